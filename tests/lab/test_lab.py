import json
import re
import tomllib
from importlib.resources import files

import pytest
from matplotlib import font_manager

from halfmoon.cli import main
from halfmoon.lab import EXPERIMENTS
from halfmoon.report import page


def lab(folder, *arguments):
    assert main(["lab", "--out", str(folder), *arguments]) == 0
    results = json.loads((folder / "results.json").read_text(encoding="utf-8"))
    return results["experiments"], (folder / "index.html").read_text(encoding="utf-8")


def test_the_whole_lab(tmp_path):
    results, html = lab(tmp_path, "--set", "seeds=4")
    assert list(results) == list(EXPERIMENTS)
    assert results["step"]["layers"][1]["d"] == pytest.approx([-2.521650], abs=5e-7)
    assert (results["sine"]["fits"], results["homework"]["fits"]) == (True, False)
    assert results["homework"]["solved"]["dense_error"] < 1e-3
    assert results["moons"]["test_errors"] <= 4
    assert results["report"]["test_accuracy"] > 0.99
    verdicts = {claim["name"]: claim["verdict"] for one in results.values() for claim in one.get("claims", [])}
    assert verdicts["perceptron_is_bad"] == verdicts["small_rates_are_slow"] == "holds"
    sine = results["cures"]["speed"]["sine"]["optimizers"]
    assert 20 * sine["lm"]["epochs"] < sine["sgd"]["epochs"]

    assert not re.search(r'(src|href)="(?!data:|#)', html)
    assert html.count("<figure>") == len(list((tmp_path / "figures").iterdir()))


def test_one_experiment_changed_in_chinese_without_chinese_fonts(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "_fonts", lambda: [font_manager.fontManager.defaultFamily["ttf"]])
    results, html = lab(tmp_path, "--lang", "zh", "--only", "moons", "--set", "distance=2", "--set", "hidden=3x2")
    assert (list(results), results["moons"]["sizes"], results["moons"]["data"]["distance"]) == (
        ["moons"],
        [2, 3, 2, 1],
        2,
    )
    assert "双月分类" in html
    assert re.search(
        "<text[^>]*sans-serif[^>]*>均方误差<", (tmp_path / "figures" / "moons.svg").read_text(encoding="utf-8")
    )


@pytest.mark.parametrize("change", ["learning_rate=1e6", "optimizer=lm", "activation=relu"])
def test_any_setting_still_gives_a_page(tmp_path, change):
    only = [flag for name in ("2", "moons", "5", "starts") for flag in ("--only", name)]
    results, _ = lab(tmp_path, *only, "--set", "seeds=2", "--set", "epochs=20", "--set", change)
    assert (results["sine"]["stop_reason"] == "diverged") == (change == "learning_rate=1e6")


def test_only_a_students_own_unreachable_output_is_warned_of(tmp_path, capsys):
    brief = "--set", "seeds=2", "--set", "epochs=2"
    lab(tmp_path, "--only", "activations", *brief)
    assert "cannot reach" not in capsys.readouterr().err
    lab(tmp_path, "--only", "moons", "--set", "output=sigmoid", *brief)
    assert "cannot reach" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only", "9"], "--only takes"),
        (["--only", "2", "--set", "distance=1"], "cannot change 'distance'"),
        (["--set", "epochs=0"], "epochs must"),
    ],
)
def test_refusals(tmp_path, capsys, arguments, message):
    assert main(["lab", "--out", str(tmp_path), *arguments]) == 1
    assert message in capsys.readouterr().err


def test_the_students_script_runs_without_halfmoon(tmp_path, python):
    lab(tmp_path, "--only", "1")
    assert "halfmoon" not in (tmp_path / "half_moon.py").read_text(encoding="utf-8")
    printed = python(tmp_path / "half_moon.py", MPLBACKEND="agg").stdout.decode()
    assert int(re.search(r"(\d+) test errors of 2000", printed)[1]) <= 4


@pytest.mark.parametrize("package", ["halfmoon.lab", "halfmoon.evaluation"])
def test_both_languages_say_the_same_things(package):
    def blanks(language):
        words = tomllib.loads((files(package) / "templates" / f"{language}.toml").read_text(encoding="utf-8"))
        return {
            (part, key): set(re.findall("{.*?}", text)) for part, texts in words.items() for key, text in texts.items()
        }

    assert blanks("en") == blanks("zh")
