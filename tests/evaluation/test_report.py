"""The report, as a reader meets it."""

import json
import re
import shutil
import subprocess
from html import unescape
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from browsing import CHROMIUM, chromium
from generated import QUICK, noise, wavy
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn import metrics

import halfmoon as hm
from halfmoon.cli import main
from halfmoon.evaluation.rates import calibration_of, rates_of

NAMES = ["<script>alert(1)</script>", "=1+1", "$x_1$", "\x1b[31m[red]温度"]
SMALL = QUICK | {"hidden": 6, "optimizer": "lm", "refit": False}


def run(*arguments):
    return main([str(argument) for argument in arguments])


def text_of(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    return " ".join(unescape(re.sub(r"<style>.*</style>|<[^>]*>", " ", page, flags=re.DOTALL)).split())


def numbers(folder, name):
    return pd.read_csv(folder / "figures" / f"{name}.csv")


def figures_in(folder):
    return {path.stem for path in (folder / "figures").glob("*.svg")}


def labels_of(figure):
    for axes in (one for parent in figure.axes for one in (parent, *parent.child_axes)):
        yield from (axes.title, *(axes.get_legend().get_texts() if axes.get_legend() else []))
        for axis in (axes.xaxis, axes.yaxis):
            low, high = sorted(axis.get_view_interval())
            ticks = [tick for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
            yield from (axis.label, *(label for tick in ticks for label in (tick.label1, tick.label2)))


@pytest.fixture
def misprints(monkeypatch):
    """Labels that overprint or are cut off, in any figure that is saved."""
    found, save = [], Figure.savefig

    def inspect(figure, *arguments, **options):
        save(figure, *arguments, **options)
        if options["format"] == "svg":
            FigureCanvasAgg(figure).draw()
            boxes = [(one.get_text(), one.get_window_extent()) for one in labels_of(figure) if one.get_visible()]
            boxes = [(text, box.padded(-1)) for text, box in boxes if text]
            found.extend(axes.get_xlabel() for axes in figure.axes if len(axes.get_xticks()) < 2)  # no scale
            found.extend(text for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4)
            found.extend((a, b) for (a, first), (b, second) in combinations(boxes, 2) if first.overlaps(second))

    monkeypatch.setattr(Figure, "savefig", inspect)
    return found


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder, frame = tmp_path_factory.mktemp("report"), noise(200, NAMES).round(3)
    frame["grade"] = np.random.default_rng(0).choice(["@SUM(A1)", "-", "$\\bad$"], 200)
    frame.assign(y=frame[NAMES[0]] * frame[NAMES[2]] + frame[NAMES[1]]).to_csv(folder / "data.csv", index=False)
    assert (
        run("fit", folder / "data.csv", "--out", folder, "--preset", "fitnet", "--init", "ga", "--generations", 5) == 0
    )
    return folder


def test_the_report_is_self_contained_and_text_stays_text(fitted):
    page = (fitted / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert NAMES[0] in unescape(page)
    assert page.count(' src="') == page.count(' src="data:') == len(figures_in(fitted))
    figure = (fitted / "figures" / "importance.svg").read_text(encoding="utf-8")
    assert "<script" not in figure
    assert ">$x_1$<" in figure
    for path in (fitted / "figures").glob("*.csv"):
        assert not re.search(r"(^|,)[=@]", path.read_text(encoding="utf-8-sig"), re.MULTILINE)


def test_every_figure_has_its_numbers(fitted):
    for_the_target = {
        f"{name}_1" for name in ("scatter", "samples", "sample_errors", "errors", "responses", "surfaces")
    }
    assert figures_in(fitted) == for_the_target | {"importance", "learning", "fitness"}
    assert all(len(numbers(fitted, name)) for name in figures_in(fitted))
    assert numbers(fitted, "fitness")["best fitness"].is_monotonic_decreasing
    errors, held_out = numbers(fitted, "sample_errors_1"), pd.read_csv(fitted / "held_out.csv")
    np.testing.assert_allclose(errors["error"], held_out["predicted y"] - held_out["y"], atol=1e-9)
    np.testing.assert_allclose(errors["actual"], pd.read_csv(fitted / "data.csv")["y"][errors["row"] - 1])


def test_a_surface_can_be_checked_with_predict(fitted):
    model, surface = hm.load(fitted / "model.halfmoon"), numbers(fitted, "surfaces_1").iloc[100]
    assert {surface["x input"], surface["y input"]} == {NAMES[0], NAMES[2]}
    held = [text.removeprefix("'") for text in numbers(fitted, "surfaces_1_held")["held at"]]
    row = dict(zip(model.inputs, held, strict=True)) | {surface["x input"]: surface.x, surface["y input"]: surface.y}
    assert model.predict(pd.DataFrame([row]))[0] == pytest.approx(surface["predicted"])


@pytest.mark.parametrize("language", ["en", "zh"])
def test_large_numbers_and_long_names_are_readable(language, tmp_path, misprints):
    names = [f"混凝土试件标准养护条件下的第{k}组掺合料用量（千克每立方米）" for k in (1, 2)]
    names += [f"temperature of the reactor at its {end}, in kelvin" for end in ("inlet", "outlet")]
    z = noise(150, names)
    frame = (500_000 + 100_000 * z).assign(supplier=[f"Supplier of the northern region {k % 14}" for k in range(150)])
    frame["房屋成交总价格（人民币元，含税费与中介服务费用）"] = 2e6 * (z.sum(axis=1) + z[names[0]] * z[names[2]] / 2)
    hm.evaluate(frame, **SMALL).write_report(tmp_path / "report.html", language)
    assert {"responses_1", "surfaces_1"} <= figures_in(tmp_path)
    assert misprints == []
    assert "e+0" not in text_of(tmp_path)


def many_classes(count):
    classes = np.arange(12 * count) % count
    frame = noise(count, "ab", 1).iloc[classes].reset_index(drop=True) + 0.4 * noise(len(classes), "ab")
    frame["fault"] = [f"滚动轴承外圈严重磨损故障类型第{k + 1}类" for k in classes]
    return hm.evaluate(frame, **QUICK, hidden=[], optimizer="adam", learning_rate=0.1, refit=False)


def test_26_classes_are_all_drawn(tmp_path, misprints):
    many_classes(26).write_report(tmp_path / "report.html")
    assert misprints == []
    drawn = (tmp_path / "figures" / "confusion.svg").read_text(encoding="utf-8")
    assert all(drawn.count(f"第{k + 1}类") == 2 for k in range(26))
    assert numbers(tmp_path, "roc")["class"].nunique() == 26
    assert "The 9 weakest classes are named, and the other 17 are grey" in text_of(tmp_path)


def test_classes_that_are_left_out_are_owned_up_to(tmp_path):
    many_classes(45).write_report(tmp_path / "report.html")
    assert text_of(tmp_path).count("Only the 40 commonest of the 45 classes") == 3
    assert numbers(tmp_path, "confusion").shape == (45, 46)


def test_a_target_without_skill_has_no_ranking_and_no_curves(tmp_path):
    frame = wavy(200).assign(luck=noise(200, seed=5).a, z=lambda table: 3 * table.c)
    evaluation = hm.evaluate(frame, ["luck", "y", "z"], inputs=list("abc"), **SMALL)
    assert {name: next(iter(own)) for name, own in evaluation.importance_by_target.items()} == {"y": "a", "z": "c"}
    evaluation.write_report(tmp_path / "report.html")
    assert {name for name in figures_in(tmp_path) if "responses" in name} == {"responses_2", "responses_3"}
    assert "surfaces_1" not in figures_in(tmp_path)
    assert list(numbers(tmp_path, "importance")) == ["input", "share", "share for y", "share for z"]


def test_one_input_and_the_notebook(tmp_path):
    evaluation = hm.evaluate(wavy(200)[["a", "y"]], **SMALL)
    evaluation.write_report(tmp_path / "report.html")
    assert "200 rows of 1 input." in text_of(tmp_path)
    assert f">{evaluation.scores['trees']['rmse']:.4g}<" in evaluation._repr_html_()
    assert evaluation.plot(ax=Figure().add_subplot()).get_xlabel() == "actual y"
    assert evaluation.plot("importance", Figure().add_subplot()).patches[0].get_width() == 100


@pytest.mark.parametrize(("step", "is_series"), [(1, True), (2, False)])
def test_options_are_spelt_as_the_caller_spells_them_and_a_series_is_told_of_forecast(
    step, is_series, tmp_path, capsys
):
    frame = noise(120, "ay")
    frame.insert(0, "day", pd.date_range("2020-01-01", periods=120 // step, freq="MS").repeat(step))
    frame.to_csv(tmp_path / "data.csv", index=False)
    assert run("fit", tmp_path / "data.csv", "--out", tmp_path, "--preset", "fitnet", "--json") == 0
    out, err = capsys.readouterr()
    assert ("halfmoon forecast" in err) == is_series
    assert "--split-by random" in text_of(tmp_path)
    assert "--split-by random" in "".join(json.loads(out)["notices"])
    if is_series:
        hm.evaluate(frame, preset="fitnet").write_report(tmp_path / "report.html")
        assert "split_by='random'" in text_of(tmp_path)


def test_a_threshold_holds_in_the_scores_the_report_and_the_saved_model(tmp_path, capsys):
    frame = noise(301, "ab")
    frame["state"] = np.where((frame.a + noise(301, seed=1).a).rank() <= 150, "faulty", "sound")  # so folds are tied
    frame.to_csv(tmp_path / "data.csv", index=False)
    options = "--effort", "quick", "--hidden", 2, "--optimizer", "adam", "--threshold", 0.2, "--json"
    assert run("fit", tmp_path / "data.csv", "--out", tmp_path, *options) == 0
    out, err = capsys.readouterr()
    summary, held_out = json.loads(out), pd.read_csv(tmp_path / "held_out.csv")
    assert summary["threshold"] == 0.2
    assert summary["test"]["accuracy"] == (held_out["state"] == held_out["predicted state"]).mean()
    for table in (held_out, hm.load(tmp_path / "model.halfmoon").predict_frame(frame)):
        assert table["probability faulty"].between(0.2, 0.5).any()
        assert ((table["predicted state"] == "faulty") == (table["probability faulty"] >= 0.2)).all()
    assert all("'faulty' is named when its probability is at least 0.2" in text for text in (err, text_of(tmp_path)))
    average = metrics.average_precision_score(held_out["state"] == "faulty", held_out["probability faulty"])
    assert f"faulty (AP {average:.3f})" in (tmp_path / "figures" / "precision_recall.svg").read_text(encoding="utf-8")
    assert numbers(tmp_path, "calibration")["rows"].sum() == 301


def test_rates_and_calibration_of_true_probabilities():
    rng = np.random.default_rng(0)
    chances = rng.beta(0.5, 2, 100_000)
    came_true = rng.random(len(chances)) < chances
    stated, observed, _ = calibration_of(came_true, chances)
    np.testing.assert_allclose(observed, stated, atol=0.03)
    found = rates_of(came_true, chances)
    assert metrics.auc(found.false_positives, found.recall) == pytest.approx(
        metrics.roc_auc_score(came_true, chances), 1e-3
    )
    assert found.precision[100] == pytest.approx(came_true[chances >= found.thresholds[100]].mean())


@pytest.mark.skipif(not (CHROMIUM and shutil.which("pdftotext")), reason="needs Chromium and Poppler")
def test_in_print_a_long_table_starts_under_its_heading(tmp_path):
    hm.evaluate(noise(40, [f"input_{k:03}" for k in range(90)]), preset="fitnet").write_report(tmp_path / "report.html")
    with chromium() as browser:
        page = browser.new_page()
        page.goto((tmp_path / "report.html").as_uri())
        page.pdf(path=tmp_path / "report.pdf")
    pages = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], encoding="utf-8").split("\f")
    assert "input_000" in next(text for text in pages if "The data" in text).partition("The data")[2]
