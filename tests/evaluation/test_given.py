"""Scoring a model that was fitted elsewhere."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from generated import QUICK, covered, noise, rmse, wavy

import halfmoon as hm
from halfmoon.cli import main


@pytest.fixture(scope="module")
def model():
    return hm.fit(wavy(300), hidden=8, optimizer="lm", **QUICK)


def test_the_scores_are_those_of_its_predictions(model):
    table = wavy(200, 1)
    shuffled = pd.concat([table, table[:5].assign(y=np.nan)], ignore_index=True)[["y", "c", "a", "b"]].assign(note="x")
    x, y = table[list("abc")].to_numpy(), table.y.to_numpy()
    for evaluation in (
        hm.score(model, shuffled),
        hm.score(model, x, y),
        hm.score(model, table.to_numpy()),
        hm.score(model, table.rename(columns={"y": "measured"}), target="measured"),
    ):
        assert evaluation.scores["test"]["rmse"] == pytest.approx(rmse(model, table))
        assert evaluation.coverage == covered(model, table).mean()
        assert list(evaluation.importance) == ["a", "b", "c"]


@pytest.mark.parametrize(("language", "claims"), [("en", ["had not seen", "test"]), ("zh", ["未见过", "测试"])])
def test_the_page_of_a_bare_model_does_not_say_that_the_rows_were_unseen(model, language, claims, tmp_path):
    evaluation = hm.score(replace(model, intervals=(), domain=None, search={}), wavy(60))
    evaluation.write_report(tmp_path / "report.html", language)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    words = "".join(part.partition(">")[2] for part in page.split("<"))
    assert [claim for claim in claims if claim in words] == []
    assert (tmp_path / "figures" / "surfaces_1.svg").exists()
    assert list(evaluation.held_out()) == ["actual y", "predicted y"]


def test_classes_as_labels_or_one_hot_and_a_class_that_is_new(tmp_path):
    x = noise(150)
    y = pd.cut(x.a, [-9, -0.5, 0.5, 9], labels=["low", "mid", "high"]).astype(str)
    model = hm.fit(x, y.rename("y"), hidden=[], **QUICK)
    right = model.predict(x) == y
    for truth in (y.to_numpy(), pd.get_dummies(y)[["mid", "high", "low"]].astype(int)):
        assert hm.score(model, x, truth).scores["test"]["accuracy"] == right.mean()
    evaluation = hm.score(model, x.assign(y=y.where(x.index >= 10, "new")))
    assert evaluation.scores["test"]["accuracy"] == right[10:].sum() / 150
    evaluation.write_report(tmp_path / "report.html")
    assert pd.read_csv(tmp_path / "figures" / "confusion.csv").set_index("actual").loc["new"].sum() == 10
    with pytest.raises(hm.InputError, match="none of the model's classes"):
        hm.score(model, x.assign(y="other"))


def test_faults(model):
    for table, problem in (
        (wavy(9).drop(columns="y"), "lacks the model's columns 'y'"),
        (wavy(9).assign(y=np.nan), "no row"),
    ):
        with pytest.raises(hm.InputError, match=problem):
            hm.score(model, table)


def test_the_command_takes_even_one_row_and_spares_a_fit(model, tmp_path, capsys):
    model.save(tmp_path / "model.halfmoon")
    wavy(1, 2).to_csv(tmp_path / "new.csv", index=False)
    command = ["score", str(tmp_path), str(tmp_path / "new.csv"), "--out", str(tmp_path), "--json"]
    assert main(command) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["test"]["rmse"] == pytest.approx(rmse(model, wavy(1, 2)))
    assert "on 1 row of this table" in err
    assert "predicted y" in pd.read_csv(tmp_path / "scored.csv")
    (tmp_path / "held_out.csv").touch()
    assert main(command) == 1
    assert main([*command, "--force"]) == 0
    assert (tmp_path / "model.halfmoon").exists()
