import re
from pathlib import Path

import pytest

from halfmoon.recipe import FIELDS

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if "```python" in text])
def test_the_samples_run(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGES[name], re.DOTALL)), {})
    assert capsys.readouterr().out


def test_every_setting_is_documented():
    assert [name for name in FIELDS if f"`{name}`" not in PAGES["training.md"]] == []
