"""The files of a fit."""

from pathlib import Path

import numpy as np

from halfmoon.dataset import Dataset
from halfmoon.evaluation.result import Evaluation
from halfmoon.search.observations import values_of
from halfmoon.tables.writing import Output

MODEL, REPORT, HELD_OUT, PREDICTIONS = "model.halfmoon", "report.html", "held_out.csv", "predictions.csv"


def file_names(dataset: Dataset) -> list[str]:
    return [MODEL, REPORT, HELD_OUT, *([PREDICTIONS] if len(dataset.rows) < len(dataset.table) else [])]


def write_tables(evaluation: Evaluation, folder: Path, language: str = "en") -> None:
    """The held-out predictions, and those for any rows that have no target."""
    dataset, model, held_out = evaluation.dataset, evaluation.model, evaluation.held_out()
    if evaluation.method == "test_file" or "repeat" in held_out:
        held_out.insert(0, "sample", held_out.index + 1)
        Output(None, held_out).write(folder / HELD_OUT)
    else:
        repeated = [f"actual {name}" for name in model.targets if len(dataset.target_places) == len(model.targets)]
        Output(dataset.table, held_out.drop(columns=repeated), held_out.index.to_numpy()).write(folder / HELD_OUT)
    if len(waiting := np.setdiff1d(np.arange(len(dataset.table)), dataset.rows)):
        added = model.frame(values_of(model.schema.columns, dataset.inputs, waiting), language=language)
        Output(dataset.table, added, waiting).write(folder / PREDICTIONS)
