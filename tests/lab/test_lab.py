import json
import re
import threading
import tomllib
from importlib.resources import files

import numpy as np
import pytest
from matplotlib import font_manager

import halfmoon as hm
from halfmoon.cli import main
from halfmoon.lab import EXPERIMENTS
from halfmoon.lab.trials import convergence
from halfmoon.report import page
from halfmoon.training.examples import unreachable_on_purpose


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
    evolution = results["cures"]["evolution"]
    for contest in evolution["contests"].values():
        assert max(method["work"] for method in contest["methods"].values()) <= contest["allowed"] + 1e-6
    spent = [method["work"] for method in evolution["contests"]["moons_sgd"]["methods"].values()]
    assert min(spent) > 0.99 * max(spent)
    assert len(evolution["claims"]) == 4
    digits = results["digits"]
    assert digits["sizes"] == [64, 30, 10]
    assert np.trace(digits["confusion"]) / np.sum(digits["confusion"]) == pytest.approx(digits["test_accuracy"])
    assert (
        digits["test_accuracy"] == pytest.approx(1 - len(digits["mistakes"]) / 359) and digits["test_accuracy"] > 0.94
    )

    assert "−0.0%" not in html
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


@pytest.mark.parametrize("change", ["learning_rate=1e6", "optimizer=lm", "activation=relu", "init=ga"])
def test_any_setting_still_gives_a_page(tmp_path, change):
    names = ["2", "moons", "5", "starts"] if change == "optimizer=lm" else ["2", "moons", "5", "starts", "digits"]
    only = [flag for name in names for flag in ("--only", name)]
    results, _ = lab(tmp_path, *only, "--set", "seeds=2", "--set", "epochs=20", "--set", change)
    assert (results["sine"]["stop_reason"] == "diverged") == (change == "learning_rate=1e6")


def test_only_a_students_own_unreachable_output_is_warned_of(tmp_path, capsys):
    brief = "--set", "seeds=2", "--set", "epochs=2"
    lab(tmp_path, "--only", "activations", *brief)
    assert "cannot reach" not in capsys.readouterr().err
    lab(tmp_path, "--only", "moons", "--set", "output=sigmoid", *brief)
    assert "cannot reach" in capsys.readouterr().err


def test_no_thread_swallows_anothers_warning():
    def warn():
        hm.train(*hm.double_moon(10), hm.Recipe(output="sigmoid", epochs=1))

    with pytest.warns(UserWarning, match="cannot reach") as caught:
        with unreachable_on_purpose(), page.Page("halfmoon.lab", "en").figure("any"):
            (other := threading.Thread(target=warn)).start()
            other.join()
        with unreachable_on_purpose():
            warn()
    assert len(caught) == 1


def test_a_run_has_converged_only_if_it_ends_below_the_line():
    nan = np.nan
    errors = [[0.5, 0.005, 0.5, 0.5], [0.005, 0.5, 0.01, 0.005], [0.5, 0.001, nan, nan], [0.005, np.inf, nan, nan]]
    converged, steps = convergence(np.array(errors))
    assert (converged.tolist(), steps.tolist()) == ([False, True, True, False], [4, 3, 2, 4])


def test_a_students_edits_outlive_the_next_run(tmp_path, capsys):
    lab(tmp_path, "--only", "1")
    for name in ("half_moon.py", "index.html"):
        (tmp_path / name).write_text("mine", encoding="utf-8")
    assert main(["lab", "--out", str(tmp_path), "--only", "1"]) == 1
    assert "--force" in capsys.readouterr().err
    assert lab(tmp_path, "--only", "1", "--force")[1] != "mine"
    assert (tmp_path / "half_moon.py").read_text(encoding="utf-8") == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only", "9"], "--only takes"),
        (["--only", "2", "--set", "distance=1"], "cannot change 'distance'"),
        (["--only", "2", "--set", "population=9"], "applies to init ga or pso"),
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
            (part, key): set(re.findall("{.*?}", text))
            for part, texts in words.items()
            for key, text in texts.items()
            if not key.endswith("_one")  # English singulars
        }

    assert blanks("en") == blanks("zh")
