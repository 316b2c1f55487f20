from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import halfmoon as hm
from halfmoon.narx import Narx
from halfmoon.series import SeriesFitter, backtest
from halfmoon.series.identification import _Search
from halfmoon.series.smoothing import repeating


def free_run_error(model, table, blank, *targets):
    predicted = model.predict(blank(table, 50, *targets)).reshape(-1, len(targets))
    return np.sqrt(np.square(predicted - table[list(targets)][50:].to_numpy()).mean(axis=0))


def test_a_nonlinear_system_runs_free_on_new_inputs(tank_evaluation, tank, blank):
    scores = tank_evaluation.scores["level"]
    assert scores["model"]["rmse"] < scores["linear"]["rmse"] / 2
    assert free_run_error(tank_evaluation.model, tank(2000, seed=1), blank, "level") < 0.2 * tank().level.std()


def test_it_finds_a_long_dead_time_and_several_outputs(blank):
    def plant(seed):
        heat, fan = np.random.default_rng(seed).normal(size=(2, 400))
        core = lfilter([0] * 19 + [1], [1, -0.8], heat)
        return pd.DataFrame({"heat": heat, "fan": fan, "core": core, "skin": lfilter([0, 0.5], [1, -0.5], core - fan)})

    model = hm.fit_series(plant(0), ["core", "skin"], simulate=True, effort="quick", progress=False)
    assert free_run_error(model, plant(1), blank, "core", "skin").max() < 0.1


def test_a_model_that_blows_up_on_the_latest_rows_is_never_returned(blank):
    """The earlier rows grow without bound, and the latest show that this stops."""
    chance = np.random.default_rng(0)
    y = np.r_[1.15 ** np.arange(70), np.zeros(30)] + chance.normal(size=100)
    table = pd.DataFrame({"u": chance.normal(size=100), "y": y})
    model = hm.fit_series(table, simulate=True, lags=[1], effort="quick", progress=False)
    assert np.abs(model.predict(blank(table, 75, "y"))).max() < y.max()


def test_a_model_that_kicks_throw_off_is_dropped_however_well_it_fits():
    """Both fit a smooth input. The second also rectifies any jump in it, and integrates that for ever."""
    u = np.sin(np.arange(4000) / 100)
    fitter = SeriesFitter.of(pd.DataFrame({"u": u, "y": u.cumsum()}), {"simulate": True})
    taps, path = (np.array([0, 1, 1]), np.array([1, 0, 1])), (np.array([[1, 0.01, 0]]), np.zeros(1))
    layers = (np.array([[0.0, 1, -1]]), np.ones((1, 1))), (np.array([-0.1]), np.zeros(1)), ("relu", "linear")
    plain, jumpy = (SimpleNamespace(model=Narx(*taps, *path, *more)) for more in ((), layers))
    assert _Search(fitter.placed.record, fitter.plan)._steady([jumpy, plain, plain]) == [plain, plain]


def test_the_scored_model_is_kept_if_the_one_on_all_the_rows_does_worse(tank_evaluation, tank, monkeypatch):
    good = tank_evaluation.model.predictors[0]
    good = replace(good, members=good.members | {"linear": repeating(1)})
    fits = iter([good, replace(good, members=good.members | {"recurrent": repeating(1)})])
    monkeypatch.setattr(backtest, "fit_system", lambda *_: next(fits))
    model = hm.fit_series(tank(), simulate=True, progress=False)
    assert model.predictors[0].members == {"recurrent": good.members["recurrent"]}
