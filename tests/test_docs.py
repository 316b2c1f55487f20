"""Every sample in the docs is run, and the reference is held to the code."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import halfmoon as hm
from halfmoon.activations import ACTIVATIONS
from halfmoon.cli import main
from halfmoon.examples import electricity
from halfmoon.recipe import FIELDS
from halfmoon.web import server

ROOT = Path(__file__).parents[1]
PATHS = [*ROOT.glob("README*.md"), ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in sorted(PATHS)}
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["optional-dependencies"]


def samples(page, language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL))


COMMANDS = {
    shlex.join(words)
    for line in samples("".join(PAGES.values()), "sh").splitlines()
    for part in line.split("&&")
    if (words := shlex.split(part, comments=True))
}


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    folder, x = tmp_path_factory.mktemp("samples"), np.random.default_rng(0).uniform(size=(160, 2))
    table = pd.DataFrame(x, columns=["water", "cement"]).assign(strength=40 * x[:, 1] / (0.5 + x[:, 0]))
    table.to_csv(folder / "data.csv", index=False)
    table.to_excel(folder / "data.xlsx", index=False)
    table.iloc[:5, :2].to_excel(folder / "new.xlsx", index=False)
    savemat(folder / "data.mat", {"P": x.T, "T": table.strength.to_numpy()[None]})
    hm.fit(table, hidden=[2], effort="quick").save(folder / "halfmoon-fit" / "model.halfmoon")
    load = electricity(days=3)[24:]
    for name in ("load.csv", "newer.csv"):
        load.to_csv(folder / name, index=False)
    table[:40].to_csv(folder / "tank.csv", index=False)
    assert main(["forecast", str(folder / "load.csv"), "--out", str(folder / "halfmoon-forecast")]) == 0
    return folder


@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if "```python" in text])
def test_the_python_runs(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(samples(PAGES[name], "python"), {"__name__": "__main__"})
    assert capsys.readouterr().out


@pytest.mark.parametrize("command", sorted(one for one in COMMANDS if one.startswith("halfmoon")))
def test_the_commands_run(command, users_files, tmp_path, monkeypatch, capsys):
    """The whole lab gets fewer seeds, and a site stops once it is ready to serve."""
    monkeypatch.chdir(shutil.copytree(users_files, tmp_path / "here"))
    monkeypatch.setattr(server.webbrowser, "open", print)
    monkeypatch.setattr(server.web, "run_app", lambda *_, **__: None)
    monkeypatch.setattr(server.Site, "_warm_up", lambda _: None)
    before = set(Path().rglob("*"))
    assert main(shlex.split(command)[1:] + ["--set", "seeds=2"] * (command == "halfmoon lab")) == 0
    assert capsys.readouterr().out or set(Path().rglob("*")) > before


def test_the_other_commands_are_those_of_ci():
    assert {one for one in COMMANDS if not one.startswith(("halfmoon", "pip install"))} == {"pytest"}
    assert set(re.findall(r'"\.\[(\w+)\]"', "".join(PAGES.values()))) <= set(EXTRAS)


def test_everything_is_documented():
    assert [name for name in (*FIELDS, *ACTIVATIONS) if f"`{name}`" not in PAGES["training.md"]] == []
    assert [name for name in hm.__all__ if f"`hm.{name}" not in PAGES["reference.md"]] == []
    assert [name for name in EXTRAS if f"`{name}`" not in PAGES["reference.md"]] == []


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.name)
def test_the_links_lead_somewhere(path):
    assert [link for link in re.findall(r"\]\(([^)#]+)", PAGES[path.name]) if not (path.parent / link).exists()] == []
