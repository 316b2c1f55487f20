"""Baselines, response curves and pairs, against known generators."""

import numpy as np
import pytest
from generated import QUICK, noise, wavy
from sklearn.ensemble import HistGradientBoostingRegressor

import halfmoon as hm

SMALL = QUICK | {"hidden": 10, "optimizer": "lm", "refit": False}


def test_each_baseline_fits_its_own_kind_of_function():
    frame = noise(1000).assign(line=lambda f: f.a - f.b, bowl=lambda f: f.a * f.b, step=lambda f: np.sign(f.c) * 1.5)
    evaluation = hm.evaluate(frame, ["line", "bowl", "step"], inputs=list("abc"), **SMALL)
    fitted = {
        part: [name for name, own in evaluation.summary()[part]["by_target"].items() if own["rmse"] < 0.01]
        for part in ("baseline", "quadratic", "guess")
    }
    assert fitted == {"baseline": ["line"], "quadratic": ["line", "bowl"], "guess": []}
    rows = evaluation.predictions["test"].rows
    training = frame.drop(index=rows)
    peer = HistGradientBoostingRegressor().fit(training[list("abc")], training.bowl)
    np.testing.assert_allclose(
        evaluation.predictions["trees"].outputs[:, 1], peer.predict(frame.loc[rows, list("abc")])
    )


def test_baselines_take_blanks_labels_and_a_lone_class_and_repeat_themselves():
    frame = noise(90).assign(site=[f"s{k}" for k in range(9)] * 10)
    frame["y"] = np.where(frame.a > 0, "up", "down")
    frame.loc[0, ["site", "y"]], frame.loc[1:, "c"], frame.loc[::3, "b"] = "lone", np.nan, np.nan
    first, second = (hm.evaluate(frame, "y", folds=3, hidden=[], **QUICK).scores for _ in range(2))
    assert first == second
    assert min(first[part]["accuracy"] for part in ("baseline", "quadratic", "trees")) > 0.8


def test_many_inputs_get_no_quadratic_and_the_one_that_matters_ranks_first():
    frame = noise(300, [f"x{k}" for k in range(60)])
    evaluation = hm.evaluate(frame, np.sin(frame.x17) + 0.1 * frame.x3, hidden=[], refit=False, **QUICK)
    assert "quadratic" not in evaluation.scores
    assert next(iter(evaluation.importance)) == "x17"


def test_a_response_follows_the_generator_within_the_networks_spread():
    evaluation = hm.evaluate(wavy(600), **SMALL)
    response = evaluation.responses("y")[0]
    np.testing.assert_allclose(response.means[:, 0], 50 + 4 / 3 + 10 * np.sin(2 * response.settings), atol=0.6)
    assert (response.spread[0] < response.means).all()
    assert (response.means < response.spread[1]).all()
    assert response.density.sum() == pytest.approx(1)


def test_the_pair_that_acts_together_comes_before_stronger_inputs_that_do_not():
    frame = noise(600, "abcd").assign(y=lambda f: 2 * f.a + 2 * f.b + f.c * f.d)
    first, second, _ = hm.evaluate(frame, **SMALL).surfaces("y")
    assert (set(first.inputs), set(second.inputs)) == ({2, 3}, {0, 1})
