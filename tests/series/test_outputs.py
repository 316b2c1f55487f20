"""The model file, the exports, the report and the commands."""

import ctypes
import json
import runpy
import shutil
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pytest

import halfmoon as hm
from halfmoon.cli import main
from halfmoon.export import export
from halfmoon.series.outputs import write_tables


@pytest.fixture(params=["shop", "tank", "stores"])
def case(request, shop, tank, blank):
    """A model, a table for it, and what its export takes beside the table: the first time and the series."""
    evaluation = request.getfixturevalue(f"{request.param}_evaluation")
    if request.param == "shop":
        return evaluation.model, blank(shop(250)[3:], 240, "sales", "visits"), {"start": 19726.0}
    if request.param == "tank":
        return evaluation.model, blank(tank(seed=2), 3, "level"), {}
    more = {"start": 18292.0} if any(one.pattern.waves for one in evaluation.model.predictors) else {}
    return evaluation.model, blank(evaluation.history[28:], 25, "units", "returns"), more | {"series": 1}


def test_a_saved_model_gives_the_same_forecast(case, tmp_path):
    model, table, _ = case
    model.save(tmp_path / "m.halfmoon")
    pd.testing.assert_frame_equal(
        hm.load(tmp_path / "m.halfmoon").predict_frame(table), model.predict_frame(table), check_exact=True
    )


@pytest.mark.parametrize(("key", "value"), [("columns", 99), ("columns", -5), ("delays", -1), ("delays", 0)])
def test_a_damaged_file_is_refused(key, value, tank_evaluation, tmp_path):
    path = tmp_path / "m.halfmoon"
    tank_evaluation.model.save(path)
    with zipfile.ZipFile(path) as archive:
        document = json.loads(archive.read("model.json"))
    document["predictors"][0]["members"]["recurrent"]["models"][0][key][0] = value
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps(document))
    with pytest.raises(hm.InputError, match="damaged"):
        hm.load(path)


def test_the_python_export_equals_predict(case, tmp_path):
    model, table, more = case
    export(model, "python", tmp_path / "m.py")
    more = more | ({"start": table.iloc[0, 0]} if "start" in more else {})
    np.testing.assert_allclose(
        runpy.run_path(tmp_path / "m.py")["predict"](table, **more), model.predict(table), rtol=1e-5
    )


@pytest.mark.parametrize(("frequency", "season"), [("ME", 12), ("QS", 4), ("B", 5), ("SME", 24)])
def test_an_export_finds_its_place_in_the_calendar(frequency, season, blank, tmp_path):
    y = np.sin(2 * np.pi * np.arange(58) / season) + np.random.default_rng(0).normal(0, 0.2, 58)
    table = pd.DataFrame({"when": pd.date_range("2019-02-01", periods=58, freq=frequency), "y": y})
    model, newer = hm.fit_series(table, horizon=2, lags=[1], progress=False), blank(table[7:], 49, "y")
    export(model, "python", tmp_path / "m.py")
    predicted = runpy.run_path(tmp_path / "m.py")["predict"](newer, newer.when.iloc[0])
    np.testing.assert_allclose(predicted, model.predict(newer), atol=1e-6)


@pytest.mark.parametrize("tick", ["TRUE", "1", "x"])
def test_the_python_export_reads_ticks_as_pandas_gives_them(tick, shop, blank, tmp_path):
    table = shop(50)[["day", "sales"]].assign(offer=[None, tick, tick, None, None] * 10)
    table = blank(table.assign(sales=table.sales + 40 * table.offer.notna()), 45, "sales")
    table.to_csv(path := tmp_path / "sales.csv", index=False)
    model = hm.fit_series(path, "sales", progress=False)
    export(model, "python", tmp_path / "m.py")
    start = [table.day[0]] if any(one.pattern.waves for one in model.predictors) else []
    predicted = runpy.run_path(tmp_path / "m.py")["predict"](pd.read_csv(path), *start)
    np.testing.assert_allclose(predicted, model.predict(path), rtol=1e-5)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_c_export_equals_predict(case, tmp_path):
    model, table, more = case
    export(model, "c", tmp_path / "m.c")
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "m.c", "-o", "m.so", "-lm"], cwd=tmp_path, check=True)
    values, expected = np.ascontiguousarray(model.read(table).record.values), model.predict(table)
    out, others = np.zeros(expected.shape), [ctypes.c_double(v) if k == "start" else v for k, v in more.items()]
    assert ctypes.CDLL(tmp_path / "m.so").m_predict(values.ctypes, len(values), *others, out.ctypes) == len(out)
    np.testing.assert_allclose(out, expected, rtol=1e-5)


@pytest.mark.skipif(not shutil.which("octave"), reason="needs Octave")
def test_the_matlab_export_equals_predict(case, tmp_path):
    model, table, more = case
    export(model, "matlab", tmp_path / "series_model.m")
    np.savetxt(tmp_path / "x.txt", model.read(table).record.values)
    others = "".join(f", {value + (key == 'series')}" for key, value in more.items())
    script = f"y = series_model(load('x.txt'){others}); save('-ascii', '-double', 'y.txt', 'y')"
    subprocess.run(["octave", "--no-gui", "--quiet", "--eval", script], cwd=tmp_path, check=True)
    np.testing.assert_allclose(np.loadtxt(tmp_path / "y.txt"), model.predict(table), rtol=1e-5)


def test_the_report_has_every_figure_and_keeps_text_as_text(stores_evaluation, tank_evaluation, tmp_path):
    stores_evaluation.write_report(tmp_path / "report.html", "zh")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("<figure>") == 10
    assert "重复最后一个值" in page
    assert "south */ &lt;b&gt;" in page
    tank_evaluation.write_report(tmp_path / "report.html")
    assert "in free run over the latest 60 rows" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_written_forecast_has_plain_dates(stores_evaluation, tmp_path):
    write_tables(stores_evaluation, tmp_path)
    lines = (tmp_path / "forecast.csv").read_text(encoding="utf-8").splitlines()
    assert lines[1].startswith("2022-05-31,north,")
    assert lines[4].startswith("2022-05-31,'=south")


def test_the_commands_forecast_and_then_go_on_from_newer_rows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(
        {
            "year": range(2000, 2025),
            "demand": 100 + 4 * np.arange(25) + np.resize([0.1, -0.2, 0, 0.1, 0.2, -0.1, -0.1], 25),
        }
    )
    table[:20].to_csv("old.csv", index=False)
    table.to_csv("new.csv", index=False)
    assert main(["forecast", "old.csv", "--horizon", "2", "--out", "out", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["horizon"] == 2
    assert main(["predict", "out", "new.csv", "--out", "next.csv"]) == 0
    for name, years in (("out/forecast.csv", [2020, 2021]), ("next.csv", [2025, 2026])):
        forecast = pd.read_csv(name)
        assert list(forecast.year) == years
        np.testing.assert_allclose(forecast["predicted demand"], 100 + 4 * (np.array(years) - 2000), atol=0.6)
