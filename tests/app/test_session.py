"""A tab's session, without a browser."""

import io
import json
import shlex
import threading
import time

import numpy as np
import pandas as pd
import pytest

import halfmoon as hm
from halfmoon import examples
from halfmoon.app import repeat
from halfmoon.app.session import Session
from halfmoon.app.source import JOBS, Source
from halfmoon.cli import main
from halfmoon.web import forms
from halfmoon.web.uploads import File

AWKWARD = '$(touch x) "`age`" %PATH%'
MIXES = examples.concrete(80).rename(columns={"age": AWKWARD, "slag": "blast slag"})
QUICK = {"effort": "quick", "split": "25%", "refit": False}


def as_file(table, name="my mixes.csv"):
    return File(name, table.to_csv(index=False).encode())


def opened(file, **values):
    session = Session()
    session.open_table(file, "table")
    return session, session.options(values)["source"]


def finished(session):
    while (run := session.runs()["runs"][-1])["isRunning"]:
        time.sleep(0.02)
    return run


def roles_in(source):
    return {column["name"]: column["role"] for column in source["table"]["columns"]}


@pytest.fixture(scope="module")
def fitted():
    session, _ = opened(as_file(MIXES), **QUICK)
    session.role(2, "ignore")
    session.role(4, "labels")
    session.fit()
    assert not finished(session)["failure"]
    return session


def test_a_column_takes_any_role_that_it_is_offered():
    table = MIXES.assign(ID=range(80), day=pd.date_range("2024-01-01", periods=80))
    table = table[["ID", "day", "cement", AWKWARD, "curing", "strength"]]
    first = opened(as_file(table))[1]
    assert list(roles_in(first).values()) == ["ignore", "time", "input", "input", "input", "regression"]
    for column in first["table"]["columns"]:
        for role in column["roles"]:
            source = opened(as_file(table))[0].role(column["place"], role)["source"]
            json.dumps(source, allow_nan=False)
            wanted = "regression" if role == "also" else role
            assert source["question"] or roles_in(source)[column["name"]] == wanted, (column["name"], role)


def test_a_new_target_makes_the_old_one_an_input():
    session, _ = opened(as_file(MIXES))
    roles = roles_in(session.role(0, "regression")["source"])
    assert (roles["cement"], roles["strength"]) == ("regression", "input")


def test_a_question_stands_at_its_cell_however_far_down():
    table = examples.concrete(400).astype(object)
    table.loc[200, "water"] = "18O"
    session, source = opened(as_file(table))
    row, column = source["table"]["asked"]
    line = source["table"]["lines"][row]
    assert (line["label"], line["cells"][column]) == ("202", "18O")
    answer = source["question"]["answers"][0]
    assert session.options({answer["name"]: answer["value"]})["source"]["question"] is None


def test_cells_are_shown_as_they_were_read_and_a_reading_stays_with_its_file():
    rows = range(100, 140)
    session, source = opened(File("a.csv", ("x;y\n" + "".join(f"1,{k};{k * k}\n" for k in rows)).encode()), decimal=",")
    assert list(source["table"]["lines"][1]["cells"]) == ["1.101", "10201"]
    reply = session.open_table(File("b.csv", ("x,y\n" + "".join(f"1.{k},{k * k}\n" for k in rows)).encode()), "table")
    assert list(reply["source"]["table"]["lines"][1]["cells"]) == ["1.101", "10201"]


@pytest.mark.parametrize("values", [{"folds": "1"}, {"split": "much"}, {"hidden": "0"}, {"header": "x"}])
def test_a_bad_option_is_a_question_with_its_control(values):
    question = opened(as_file(MIXES), **values)[1]["question"]
    assert question["options"] == list(values)


@pytest.mark.parametrize("job", JOBS.values())
def test_every_control_has_its_chinese(job):
    fields = forms.fields(*job.kinds)
    for name in (name for part in job.form().values() for name in part):
        assert fields[name]["label"]["zh"] != fields[name]["label"]["en"]


def test_the_command_and_the_python_give_the_same_model(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my mixes.csv").write_bytes(fitted.download(1, "table").content)
    shown, model = fitted.details(1)["repeat"], fitted.download(1, "model").content
    assert not set("$`%") & set(shown["command"])
    assert main(shlex.split(shown["command"])[1:]) == 0
    assert (tmp_path / "halfmoon-fit" / "model.halfmoon").read_bytes() == model
    exec(shown["python"], {})
    assert (tmp_path / "model.halfmoon").read_bytes() == model


def test_a_file_name_that_a_shell_would_obey_gets_no_command():
    assert repeat.of_fit(Source.read({"table": as_file(MIXES, "$(touch x).csv")}, "fit", {}))["command"] is None


def test_every_download_and_prediction_is_the_saved_models(fitted, tmp_path):
    details = fitted.details(1)
    for offer in details["downloads"] + details["formats"]:
        if offer["what"] != "equation":  # which is for one small network
            assert fitted.download(1, offer["what"], "zh").name == offer["file"]
    saved = fitted.download(1, "model")
    (tmp_path / saved.name).write_bytes(saved.content)
    new = examples.concrete(30, seed=1).set_axis(MIXES.columns, axis=1).assign(note="=1+1")
    expected = hm.load(tmp_path / saved.name).predict_frame(new)

    session = Session()
    session.open_model(saved)
    session.predict_file(1, as_file(new))
    written = pd.read_csv(io.BytesIO(session.download(1, "predicted.csv").content))
    np.testing.assert_allclose(written["predicted strength"], expected["predicted strength"], rtol=1e-6)
    assert (written["note"] == "'=1+1").all()

    inputs = session.details(1)["model"]["inputs"]
    cells = [str(new.loc[0, one["name"]]) for one in inputs]
    point = [
        one["labels"].index(cell) if "labels" in one else float(cell) for one, cell in zip(inputs, cells, strict=True)
    ]
    (typed,), profile = session.predict_rows(1, [(1, cells)])["rows"], session.profile(1, point, [0])
    assert typed[:3] == pytest.approx(expected.iloc[0, :3].tolist())
    assert [profile[name][0] for name in ("values", "low", "high")] == pytest.approx(typed[:3])
    assert "row 7: 'x'" in session.predict_rows(1, [(7, ["x", *cells[1:]])])["question"]["text"]["en"]


def test_a_contour_has_a_line_for_each_setting_of_the_second_input(fitted):
    point = [one["typical"] for one in fitted.details(1)["model"]["inputs"]]
    found = fitted.contour(1, point, [0, 1], 0)
    point[:2] = found["settings"][0][-1], found["settings"][1][2]
    assert found["values"][2][-1] == pytest.approx(fitted.profile(1, point, [0])["values"][0])


def test_a_bare_network_predicts_without_intervals():
    network = hm.Network([[[1.0, -2.0]]], [[0.5]], ["linear"])
    session = Session()
    assert not session.open_model(File.written_by(hm.wrap(network).save, "bare.halfmoon"))["runs"][0]["canExplore"]
    assert session.predict_rows(1, [(1, ["3", "1"])])["rows"] == [[1.5, None]]


def test_a_long_file_outlives_its_temporary_copy(fitted):
    long = pd.concat([MIXES] * 600)
    assert fitted.predict_file(1, as_file(long))["rows"] == len(long)
    assert fitted.download(1, "predicted.csv").content.count(b"\n") == len(long) + 1


def test_cancelling_ends_the_work():
    session, _ = opened(as_file(examples.concrete(1500)), effort="thorough", repeats="50")
    before = set(threading.enumerate())
    session.fit()
    while not session.runs()["runs"][0]["fraction"]:
        time.sleep(0.02)
    assert session.remove(1) == {"runs": []}
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


def test_a_series_is_forecast_again_from_newer_history(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session, _ = opened(as_file(examples.electricity(10), "load.csv"), effort="quick")
    assert list(roles_in(session.mode("forecast")["source"]).values()) == ["time", "known", "target"]
    assert roles_in(session.role(1, "past")["source"])["temperature"] == "past"
    session.role(1, "known")
    session.fit()
    assert not finished(session)["failure"]
    details = json.loads(json.dumps(session.details(1), allow_nan=False))
    for offer in details["downloads"] + details["formats"]:
        (tmp_path / offer["file"]).write_bytes(session.download(1, offer["what"]).content)
    model, newer = hm.load("model.halfmoon"), examples.electricity(12)
    (drawn,) = details["results"]["figures"]
    assert drawn["ahead"]["values"] == pytest.approx(model.predict("load.csv"))
    assert drawn["ahead"]["times"][0] - drawn["past"]["times"][-1] == pytest.approx(1 / 24)
    assert session.predict_file(1, as_file(newer))["figure"]["ahead"]["values"] == pytest.approx(model.predict(newer))
    exec(details["repeat"]["python"], names := {})
    assert names["result"].model.predict(newer) == pytest.approx(model.predict(newer))


def test_a_button_makes_one_bad_cell_blank_and_the_model_remembers_it():
    table = MIXES.astype({"strength": object, "water": object})
    table.loc[3, "water"], table.loc[5, "strength"], values = "Broken", "<0.5", dict(QUICK)
    for text in ("<0.5", "Broken"):
        answer = opened(as_file(table), **values)[1]["question"]["answers"][0]
        assert (answer["name"], answer["value"]) == ("missing", text)
        values["missing"] = [*values.get("missing", []), text]
    session, source = opened(as_file(table), **values)
    assert (roles_in(source)["strength"], roles_in(source)["water"]) == ("regression", "input")
    assert "79 rows" in source["plan"]["en"]
    session.fit()
    predicted = session.predict_file(finished(session)["number"], as_file(table.replace("Broken", "broken ")))
    assert predicted["lines"][3][1][-1]["en"].endswith("filled in: water")


def test_a_series_opened_as_a_table_points_to_its_own_tab():
    months = pd.DataFrame({"month": pd.date_range("2020-01", periods=48, freq="MS"), "sales": np.arange(48.0) ** 1.5})
    assert "“Time series”" in opened(as_file(months))[1]["notices"][-1]["en"]
