"""The tutorial notebook, run in a real kernel."""

import os
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

PROGRESS = """
import time
from halfmoon.progress import Progress

with Progress("counting", at_once=True) as bar:
    for step in range(3):
        bar.show(step / 2, "a < b")
        time.sleep(0.25)
"""


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    """With one more cell, and the messages that it sent."""
    notebook = nbformat.read(Path(__file__).parents[1] / "docs" / "tutorial.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(PROGRESS))
    messages = []

    class Client(NotebookClient):
        def process_message(self, message, cell, index):
            if cell is notebook.cells[-1]:
                messages.append(message)
            return super().process_message(message, cell, index)

    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    Client(notebook, timeout=600).execute(cwd=tmp_path_factory.mktemp("tutorial"), env=environment)
    return notebook, messages


def test_every_cell_runs_and_its_results_show(notebook):
    outputs = [output for cell in notebook[0].cells for output in cell.get("outputs", [])]
    results = [output.data.get("text/html", "") for output in outputs if output.output_type == "execute_result"]
    assert len(results) == 7
    assert all("<table" in html and "<img" in html for html in results)
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 3
    printed = "".join(output.get("text", "") for output in outputs)
    assert "Warning" not in printed
    assert float(re.search(r"test accuracy (.*)%", printed)[1]) > 94


def test_progress_updates_one_output_in_place(notebook):
    kinds = [message["msg_type"] for message in notebook[1]]
    assert (kinds.count("display_data"), kinds.count("update_display_data"), kinds.count("stream")) == (1, 4, 0)
    *_, full, emptied = (one["content"]["data"] for one in notebook[1] if one["msg_type"] == "update_display_data")
    assert "100% a &lt; b" in full["text/html"]
    assert emptied == {"text/plain": ""}
