import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

import halfmoon as hm
from halfmoon.dataset.splits import Split
from halfmoon.model.schema import Inputs
from halfmoon.model.transforms import Encoding, Ramps
from halfmoon.monitor import Monitor
from halfmoon.search.features import cosine_basis, steps
from halfmoon.search.ridge import DECAYS, RidgePath
from halfmoon.search.shrinkage import Shrinkage, draw_wires
from halfmoon.search.trainer import Exercise, training
from halfmoon.training.teamwork import Pace


@given(st.integers(5, 40), st.integers(1, 60), st.integers(12, len(DECAYS) - 1))
def test_ridge_equals_scikit_learns(rows, features, k):
    rng = np.random.default_rng(rows)
    x, t = rng.normal(size=(rows, features)), rng.normal(size=(rows, 2))
    ours = RidgePath(x, t, np.arange(rows)).network(k).predict(x)
    np.testing.assert_allclose(ours, Ridge(rows * DECAYS[k]).fit(x, t).predict(x), atol=1e-7)


def test_steps_stand_where_a_tree_cuts():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(3000, 2)).round(3)
    t = (x[:, :1] > 0.3) - 2.0 * (x[:, :1] > 0.71) + rng.normal(0, 0.3, (3000, 1))
    found, tree = steps(x, np.arange(2), t, 24), DecisionTreeRegressor(max_leaf_nodes=3).fit(x, t).tree_
    assert found.columns.tolist() == [0, 0]
    np.testing.assert_allclose(found.lows + found.spans / 2, np.sort(tree.threshold[tree.feature >= 0]), rtol=1e-6)


def test_the_lasso_shuts_out_idle_features_however_the_run_is_sliced(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1000, 20)).astype(np.float32)
    t = np.abs(x[:, :1]) + rng.normal(0, 0.3, (1000, 1))
    recipe = hm.Recipe(activation="relu", optimizer="adam", learning_rate=0.01, batch_size=32, epochs=30)
    recipe = recipe.replace(schedule="cosine")
    exercise = Exercise(recipe, 0, x, t, Split(np.arange(1000), np.empty(0, int)), shrinkage=Shrinkage(30, 1.5))

    def first_layer():
        with training(Monitor(), 1, None, 1) as trainer:
            return trainer.train([exercise])[0].network.weights[0]

    weights = first_layer()
    lengths = np.linalg.norm(weights, axis=0)
    assert lengths[1:].max() < 0.03 * lengths[0]
    monkeypatch.setattr(Pace, "plan", lambda *_: (False, 7))
    assert first_layer() == pytest.approx(weights, abs=0)


def test_a_network_trained_on_cosines_takes_the_ramps_themselves():
    x = np.random.default_rng(0).uniform(size=(400, 1))
    inputs, t = Inputs(x, x), np.sin(25 * x).astype(np.float32)
    encoding = Encoding([Ramps.learn(inputs, np.array([0]), 24)])
    ramps, basis = encoding.apply(inputs).astype(np.float32), cosine_basis(encoding)
    waves = np.corrcoef((ramps @ basis).T)
    assert np.abs(waves - np.eye(24))[:8, :8].max() < 0.2
    recipe = hm.Recipe(hidden=(), optimizer="lm", epochs=20, dtype="float32")
    exercise = Exercise(recipe, 0, ramps, t, Split(np.arange(400), np.empty(0, int)), ramps.mean(axis=0), basis=basis)
    with training(Monitor(), 1e9, None, 1) as trainer:
        (run,) = trainer.train([exercise])
    assert np.abs(run.network.predict(ramps) - t).mean() < 0.07


@given(st.integers(1, 30), st.integers(1, 6), st.integers(0, 100))
def test_each_neuron_is_wired_to_a_few_inputs_and_never_to_one_with_no_chance(inputs, fan_in, seed):
    wires = draw_wires(200, np.r_[np.ones(inputs + fan_in), 0], fan_in, seed)
    assert set(wires.sum(axis=1)) == set(range(1, fan_in + 1))
    assert not wires[:, -1].any()
