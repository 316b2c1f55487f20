"""The default model on shapes of data that it must get right, each judged on fresh rows from its generator."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from generated import QUICK, covered, noise, rmse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import RidgeCV

import halfmoon as hm


def fitted(make, rows, **options):
    model = hm.fit(make(rows, np.random.default_rng(10)), "y", **{"progress": False} | options)
    return model, make(4000, np.random.default_rng(11))


def uniform(rows, rng, columns="ab"):
    return pd.DataFrame(rng.uniform(size=(rows, len(columns))), columns=list(columns))


def test_a_target_over_many_decades_has_a_small_relative_error():
    def make(rows, rng):
        table = uniform(rows, rng)
        return table.assign(y=np.exp(9 * table.a + 2 * table.b**2 + rng.normal(0, 0.05, rows)))

    model, fresh = fitted(make, 200)
    assert np.abs(model.predict(fresh) / fresh.y - 1).mean() < 0.06
    assert model.predict_interval(fresh)[0].min() > 0
    assert model.predict({"a": 5, "b": 0.5})[0] < 100 * fresh.y.max()  # a stray input is not exponentiated


def test_a_target_that_was_never_negative_stays_so():
    def make(rows, rng):
        table = uniform(rows, rng)
        return table.assign(y=np.maximum(0, 8 * table.a - 4 + rng.normal(0, 0.5, rows)))

    model, fresh = fitted(make, 150, **QUICK)
    assert min(model.predict(fresh).min(), model.predict_interval(fresh)[0].min()) == 0


@pytest.mark.parametrize(("rows", "inputs"), [(60, 5), (150, 30), (1000, 3)])
def test_a_linear_table_loses_nothing_to_ridge_regression(rows, inputs):
    def make(count, rng):
        x = rng.normal(size=(count, inputs))
        return pd.DataFrame(x).add_prefix("x").assign(y=x @ np.linspace(-1, 2, inputs) + rng.normal(size=count))

    (model, fresh), table = fitted(make, rows), make(rows, np.random.default_rng(10))
    ridge = RidgeCV(np.logspace(-4, 3, 15)).fit(table.iloc[:, :-1], table.y).predict(fresh.iloc[:, :-1])
    assert rmse(model, fresh) < 1.02 * np.sqrt(np.mean((ridge - fresh.y) ** 2))


def test_idle_columns_cost_little():
    def make(rows, rng):
        x = rng.uniform(-2, 2, (rows, 50))
        return pd.DataFrame(x).add_prefix("x").assign(y=x[:, 7] ** 2 + x[:, 20] * x[:, 41] + rng.normal(0, 0.3, rows))

    assert rmse(*fitted(make, 500)) < 0.42


def test_thresholds_and_blanks_are_learnt_and_the_probabilities_are_calibrated():
    def make(rows, rng):
        table = uniform(rows, rng, "abcdef")
        table["c"] = table.c.mask(rng.random(rows) < 0.3)
        chance = 0.1 + 0.6 * ((table.a > 0.63) & (table.b < 0.4)) + 0.25 * table.c.isna()
        return table.assign(y=rng.random(rows) < chance, chance=chance)

    model, fresh = fitted(make, 3000, ignore="chance")
    told = model.predict_proba(fresh)[:, 1]
    table = make(3000, np.random.default_rng(10))
    trees = HistGradientBoostingClassifier(early_stopping=True, random_state=0).fit(table.iloc[:, :6], table.y)
    assert (
        np.abs(told - fresh.chance).mean() < np.abs(trees.predict_proba(fresh.iloc[:, :6])[:, 1] - fresh.chance).mean()
    )
    assert told.mean() == pytest.approx(fresh.y.mean(), abs=0.02)


def test_intervals_follow_the_noise():
    def make(rows, rng):
        table = uniform(rows, rng)
        return table.assign(y=np.sin(4 * table.b) + rng.normal(size=rows) * (0.1 + table.a**2))

    model, fresh = fitted(make, 1500)
    shares = covered(model, fresh).groupby(pd.qcut(fresh.a, 4), observed=True).mean()
    assert shares.between(0.84, 0.96).all()


def test_a_combination_unlike_any_trained_on_has_a_caution_and_a_wide_interval():
    def make(rows, rng):
        table = pd.DataFrame(rng.dirichlet([2, 2, 2], rows), columns=list("abc"))
        return table.assign(y=np.sin(4 * table.a) + table.b + rng.normal(0, 0.05, rows))

    model, fresh = fitted(make, 300, **QUICK)
    usual, odd = model.predict_frame(fresh), model.predict_frame({"a": 0.6, "b": 0.6, "c": 0.6})
    assert (usual.caution != "").mean() < 0.05
    assert odd.caution[0] == "a combination of inputs unlike any trained on"
    assert (odd["90% high y"] - odd["90% low y"])[0] > 3 * (usual["90% high y"] - usual["90% low y"]).median()


@pytest.mark.parametrize("options", [{}, {"preset": "fitnet"}], ids=str)
def test_a_row_that_lacks_one_target_trains_the_other(options, tmp_path):
    table = uniform(200, np.random.default_rng(0))
    truth = np.column_stack([np.sin(4 * table.a), 100 * table.a * table.b])
    table = table.assign(
        u=np.where(table.index % 2, truth[:, 0], np.nan), v=np.where(table.index % 2, np.nan, truth[:, 1])
    )
    hm.fit(table, ["u", "v"], **QUICK, **options).save(tmp_path / "m")
    errors = np.abs(hm.load(tmp_path / "m").predict(table) - truth).mean(axis=0)
    assert (errors < 0.05 * truth.std(axis=0)).all()


def test_a_thousand_labels_never_become_a_dense_matrix():
    rng = np.random.default_rng(0)
    codes, effects = rng.integers(1000, size=22_000), rng.normal(size=1000)
    table = noise(22_000, "a").assign(town=[f"town {code}" for code in codes])
    table["y"] = effects[codes] + table.a + rng.normal(0, 0.3, 22_000)
    hm.fit(table[:300], "y", ignore="town", **QUICK)  # compiling is not counted
    tracemalloc.start()
    model = hm.fit(table[:20_000], "y", **QUICK)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rmse(model, table[20_000:]) < 0.34
    assert peak < 0.6 * 20_000 * 1000 * 8
