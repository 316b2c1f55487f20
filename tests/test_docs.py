"""Every sample in the docs is run, and the reference is held to the code."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from scipy.io import savemat

import halfmoon as hm
from halfmoon.activations import ACTIVATIONS
from halfmoon.cli import main
from halfmoon.cli.parser import COMMANDS
from halfmoon.examples import concrete
from halfmoon.recipe import FIELDS
from halfmoon.web import server

ROOT = Path(__file__).parents[1]
PATHS = sorted([*ROOT.glob("README*.md"), ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")])
PAGES = {path.name: path.read_text(encoding="utf-8") for path in PATHS}
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["optional-dependencies"]

# What PowerShell 5.1, cmd and bash all pass on unchanged: a bare word of plain signs, or a word in double quotes
# without the signs that one of them expands there. PowerShell takes a bare comma for an array.
WORD = r"""(?:[\w./:=+-]+|"[^"$`%!\\“”]+")"""
PORTABLE = re.compile(rf"{WORD}(?: {WORD})*")

QUICKLY = {
    "fit": ["--effort", "quick", "--folds", "2"],
    "forecast": ["--effort", "quick"],
    "lab": ["--only", "step"],  # tests/lab runs the whole of it
    "sweep": ["--seeds", "2", "--epochs", "20"],
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def commands(page):
    return "".join(blocks(page, "sh")).splitlines()


def run(command):
    words = shlex.split(command)[1:]
    assert main(words + QUICKLY.get(words[0], [])) == 0, command


@pytest.fixture(scope="module")
def first_steps(tmp_path_factory):
    """A folder with the example tables and the concrete model, which other pages take from fit.md."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("manual"))
        run("halfmoon example")
        run("halfmoon fit halfmoon-example/concrete.csv")
        return Path.cwd()


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if blocks(page, "python")])
def test_the_python_runs(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(PAGES[name], "python")), {"__name__": "__main__"})
    assert capsys.readouterr().out


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if commands(page)])
def test_the_commands_run_in_order_and_print_the_lines_shown(name, first_steps, tmp_path, monkeypatch, capsys):
    """A site stops once it is ready to serve. Numbers depend on the effort, so only a line's first word is compared."""
    if "halfmoon example" not in "".join(commands(PAGES[name])):
        shutil.copytree(first_steps, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(server.webbrowser, "open", print)
    monkeypatch.setattr(server.web, "run_app", lambda *_, **__: None)
    monkeypatch.setattr(server.Site, "_warm_up", lambda _: None)
    for command in commands(PAGES[name]):
        if command.startswith("halfmoon"):
            run(command)
    printed, shown = capsys.readouterr().out, "".join(blocks(PAGES[name], "text"))
    assert set(re.findall(r"(?m)^\S+", shown)) <= set(re.findall(r"(?m)^\S+", printed))


@pytest.mark.parametrize("command", re.findall(r"`(halfmoon fit [^`]+)`", PAGES["files.md"]))
def test_inputs_and_targets_apart(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = concrete(160)[["cement", "water", "age", "strength"]].astype(float)
    x, y = table.iloc[:120, :3], table.iloc[:120, 3:]
    x.to_csv("inputs.csv", index=False)
    y.to_csv("targets.csv", index=False)
    with pd.ExcelWriter("book.xlsx") as book:
        x.to_excel(book, sheet_name="both", index=False)
        y.to_excel(book, sheet_name="both", index=False, startcol=5)
        x.to_excel(book, sheet_name="input", index=False)
        y.to_excel(book, sheet_name="output", index=False)
    columns = table.to_numpy().T
    savemat(
        "data.mat", {"P": columns[:3, :120], "T": columns[3:, :120], "Pt": columns[:3, 120:], "Tt": columns[3:, 120:]}
    )
    assert main([*shlex.split(command)[1:], "--preset", "fitnet", "--epochs", "5"]) == 0
    assert "120 with a target" in capsys.readouterr().out


@pytest.mark.parametrize("name", PAGES)
def test_every_command_pastes_into_powershell_cmd_and_bash(name):
    inline = re.findall(r"`((?:halfmoon |pip |python |pytest |--)[^`\n]*)`", PAGES[name])
    assert [command for command in commands(PAGES[name]) + inline if not PORTABLE.fullmatch(command)] == []
    assert set(re.findall(r"(?m)^```(\w+)", PAGES[name])) <= {"sh", "python", "text"}


@pytest.mark.parametrize(
    "tail", ["&& pytest", "# note", "'a b'", "a=1,2", "a>=1", '"$a"', '"5%"', '""', "a\\b", "a; b"]
)
def test_what_one_shell_would_misread_is_not_portable(tail):
    assert not PORTABLE.fullmatch(f"halfmoon fit {tail}")


@pytest.mark.parametrize("name", ["README.md", "README.zh.md"])
def test_the_readme_tests_as_ci_does(name):
    assert 'pip install ".[test]"\npytest\n' in blocks(PAGES[name], "sh")
    assert "pytest" in (ROOT / ".ci" / "run").read_text(encoding="utf-8").splitlines()


def test_the_readmes_are_in_step():
    english, chinese = PAGES["README.md"], PAGES["README.zh.md"]
    assert [line.split()[:2] for line in commands(english)] == [line.split()[:2] for line in commands(chinese)]
    assert re.findall(r"\]\((docs/.*?)\)", english) == re.findall(r"\]\((docs/.*?)\)", chinese)


def test_everything_is_documented():
    reference = PAGES["reference.md"]
    assert [name for name in (*FIELDS, *ACTIVATIONS) if f"`{name}`" not in PAGES["training.md"]] == []
    assert [name for name in hm.__all__ if f"`hm.{name}" not in reference] == []
    assert [name for name in COMMANDS if f"`halfmoon {name}" not in reference] == []
    assert [name for name in EXTRAS if f"`{name}`" not in reference] == []
    assert set(re.findall(r'"\.\[(\w+)\]"', "".join(PAGES.values()))) <= set(EXTRAS)
    assert [path.name for path in ROOT.glob("docs/*.md") if f"(docs/{path.name})" not in PAGES["README.md"]] == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page)
    return {"", *(re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings)}


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.name)
def test_the_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", PAGES[path.name]):
        target = path.parent / (file or path.name)
        assert target.exists()
        assert anchor in anchors(PAGES.get(target.name, "")), (file, anchor)
