import signal
import tracemalloc

import numpy as np
import pytest
import reference
from scipy.optimize import least_squares
from sklearn.linear_model import BayesianRidge, LogisticRegression, Ridge

import halfmoon as hm
from halfmoon.training.examples import Examples
from halfmoon.training.gauss_newton import Dual, Primal
from halfmoon.training.objective import Objective
from halfmoon.training.whole_set import WholeSet

OPTIMIZERS = ["lm", "bayes", "lbfgs"]
LOSSES = ["squared", "binary_cross_entropy", "softmax_cross_entropy"]


def objective_of(recipe, rows, inputs, outputs):
    x, t = reference.problem(rows, inputs, outputs, recipe)
    weights, network = np.linspace(0.5, 2, rows), reference.start_of(recipe, inputs, outputs)
    return Objective(network._layout, recipe, Examples(x, t, weights)), network, x, weights / weights.mean()


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("train_biases", [True, False])
@pytest.mark.parametrize("rows", [5, 700])
def test_the_jacobian_gives_the_gradient_and_the_gauss_newton_curvature(loss, train_biases, rows):
    recipe = hm.Recipe(hidden=[4, 3], activation=["softplus", "tanh"], loss=loss, init=1, train_biases=train_biases)
    objective, network, x, weights = objective_of(recipe, rows, 2, 3)
    point, outputs = network._parameters, network.predict(x)
    whole = np.hstack([chunk.copy() for chunk in objective.jacobians(point)])
    J, residuals = whole[:-1].T, whole[-1]
    np.testing.assert_allclose(2 * J.T @ residuals / rows, objective.loss_and_gradient(point)[1], atol=1e-10)

    slopes = []
    for place in objective.places:
        centre, sides = point[place], []
        for value in (centre + 1e-6, centre - 1e-6, centre):
            point[place] = value
            sides.append(network.predict(x))
        slopes.append((sides[0] - sides[1]) / 2e-6)
    # The Fisher information, written in terms of the outputs.
    metric = dict(zip(LOSSES, (2 + 0 * outputs, 1 / np.abs(outputs * (1 - outputs)), 1 / outputs), strict=True))[loss]
    curvature = np.einsum("irk,rk,jrk->ij", slopes, metric * weights[:, None], slopes)
    np.testing.assert_allclose(2 * J.T @ J / rows, curvature / rows, atol=1e-7)


@pytest.mark.parametrize("hidden", [[], [3], [9, 5], [80]], ids=str)
@pytest.mark.parametrize(("rows", "outputs", "parts"), [(1, 1, 1), (131, 3, 2), (9000, 1, 2)])
def test_the_products_of_every_part_add_up_to_those_of_the_jacobian(hidden, rows, outputs, parts):
    objective, network, *_ = objective_of(hm.Recipe(hidden=hidden, init=1), rows, 4, outputs)
    whole = np.hstack([chunk.copy() for chunk in objective.jacobians(network._parameters)])
    found = sum(objective.products(network._parameters, part, parts) for part in range(parts))
    np.testing.assert_allclose(np.triu(found), np.triu(whole @ whole.T), rtol=1e-9, atol=1e-9)


def test_the_dual_system_gives_the_primal_step():
    objective, network, *_ = objective_of(hm.Recipe(hidden=[9], init=1), 7, 3, 2)
    weights, penalty = network._parameters[objective.places], 0.3 * objective.is_weight
    primal, dual = Primal(objective.products(network._parameters)), Dual(objective.jacobians(network._parameters))
    np.testing.assert_allclose(dual.step(0.01, penalty, weights), primal.step(0.01, penalty, weights), atol=1e-10)
    np.testing.assert_allclose(dual.determined(penalty + 0.1), primal.determined(penalty + 0.1), atol=1e-10)


@pytest.mark.parametrize("optimizer", ["lm", "lbfgs"])
def test_linear_networks_reach_the_solutions_of_scikit_learn(optimizer):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80, 3))
    y, recipe = x @ [1, -2, 0.5] + rng.normal(size=80), hm.Recipe(hidden=[], optimizer=optimizer, weight_decay=0.05)
    run = hm.train(x, y, recipe)
    assert run.stop_reason == "converged"
    np.testing.assert_allclose(run.network.predict(x), Ridge(80 * 0.05 / 2).fit(x, y).predict(x), atol=1e-6)
    classes = np.digitize(y, [-1, 1])
    network = hm.train(x, np.eye(3)[classes], recipe.replace(loss="softmax_cross_entropy")).network
    peer = LogisticRegression(C=1 / (80 * 0.05), tol=1e-10).fit(x, classes)
    np.testing.assert_allclose(network.predict(x), peer.predict_proba(x), atol=1e-5)


def test_bayes_on_a_line_is_bayesian_ridge():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 10))
    y = x @ rng.normal(size=10) + 2 * rng.normal(size=40)
    run = hm.train(x, y, hm.Recipe(hidden=[], optimizer="bayes"))
    ones = np.column_stack([x, np.ones(40)])
    peer = BayesianRidge(fit_intercept=False, tol=1e-10).fit(ones, y)
    np.testing.assert_allclose(reference.flat(run.network), peer.coef_, atol=1e-3)
    assert run.effective_parameters == pytest.approx(11 - peer.lambda_ * np.trace(peer.sigma_), abs=0.01)


def test_minpack_finds_nothing_lower():
    p, t = hm.sine()
    run = hm.train(p, t, hm.Recipe(hidden=[1], optimizer="lm"))
    peer = least_squares(lambda w: w[1] * np.tanh(w[0] * p[:, 0] + w[2]) + w[3] - t, [1, 1, 0, 1], method="lm")
    assert run.losses[-1] == pytest.approx(2 * peer.cost / 21, rel=1e-6)
    assert (np.diff(run.losses) < 0).all()


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_singular_problem_ends_with_finite_weights_and_a_reason(optimizer, dtype):
    column = np.linspace(-1, 1, 10)
    run = hm.train(
        np.column_stack([column, column]), column**2, hm.Recipe(hidden=[20], optimizer=optimizer, dtype=dtype)
    )
    assert run.stop_reason in ("converged", "epochs")
    assert np.isfinite(reference.flat(run.network)).all()
    assert run.losses[-1] < 1e-3


@pytest.mark.parametrize("seed", range(5))
def test_xor_with_more_weights_than_rows(seed):
    x, t = hm.xor()
    np.testing.assert_allclose(
        hm.train(x, t, hm.Recipe(hidden=[5], optimizer="lm"), seed=seed).network.predict(x), t, atol=1e-5
    )


def test_a_system_too_large_is_refused_before_it_is_built():
    with pytest.raises(hm.InputError, match=r"GB for 23,860 weights.*adam or lbfgs"):
        hm.train(np.zeros((300, 784)), np.zeros((300, 10)), hm.Recipe(hidden=[30], optimizer="lm"))


@pytest.mark.parametrize("seed", range(5))
def test_bayes_does_not_fit_the_noise(seed):
    p, dense = np.linspace(-1, 1, 41), np.linspace(-1, 1, 400)
    t = np.sin(2 * np.pi * p) + np.random.default_rng(seed).normal(0, 0.1, 41)
    run = hm.train(p, t, hm.Recipe(hidden=[20], optimizer="bayes"), seed=seed)
    assert np.sqrt(np.mean((run.network.predict(dense) - np.sin(2 * np.pi * dense)) ** 2)) < 0.08
    assert 5 < run.effective_parameters < 30


def test_the_best_of_32_starts_solves_the_homework():
    result = hm.sweep(
        *hm.sine(frequency=6), hm.Recipe(hidden=[5], activation="sigmoid", optimizer="lm", epochs=100), seeds=32
    )
    dense, truth = hm.sine(401, frequency=6)
    assert np.mean((result.network(result.final_losses.argmin()).predict(dense) - truth) ** 2) < 1e-3


@pytest.mark.parametrize("optimizer", ["lm", "bayes"])
def test_resuming_is_exact(optimizer):
    data, recipe = hm.two_spirals(60), hm.Recipe(optimizer=optimizer, epochs=5)
    resumed = hm.train(*data, recipe, resume=hm.train(*data, recipe))
    np.testing.assert_array_equal(resumed.losses, hm.train(*data, recipe.replace(epochs=10)).losses)


def test_a_sweep_across_optimizers_gives_each_the_settings_it_can_use():
    data, recipe = hm.two_spirals(60), hm.Recipe(learning_rate=0.1, batch_size=8, epochs=6)
    result = hm.sweep(*data, recipe, vary={"optimizer": ["sgd", *OPTIMIZERS]}, seeds=2, validation=data)
    for k in range(len(result)):
        run = hm.train(*data, result.recipe(k), seed=result.seeds[k], validation=data)
        np.testing.assert_allclose(result.validation_losses[k], run.validation_losses)
    assert result.to_frame()["effective_parameters"].notna().tolist() == [False] * 4 + [True] * 2 + [False] * 2


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_ctrl_c_and_goals(optimizer, monkeypatch):
    data, recipe, close = (
        hm.two_spirals(3000),
        hm.Recipe(hidden=[30], optimizer=optimizer, epochs=10**6),
        WholeSet.close_epoch,
    )
    assert hm.train(*data, recipe.replace(goal=0.95)).stop_reason == "goal"

    def close_and_interrupt(*given):
        close(*given)
        monkeypatch.undo()
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(WholeSet, "close_epoch", close_and_interrupt)
    assert hm.train(*data, recipe).stop_reason == "interrupted"


def test_threads_share_the_rows_without_changing_the_run():
    data, recipe = hm.two_spirals(5001), hm.Recipe(hidden=[30], optimizer="lm", epochs=4)
    np.testing.assert_allclose(*(hm.train(*data, recipe, threads=threads).losses for threads in (1, 3)), rtol=1e-7)


def test_memory_does_not_grow_with_the_rows():
    x, recipe = np.random.default_rng(0).normal(size=(200_000, 8)), hm.Recipe(optimizer="lm", epochs=1)
    hm.train(x[:500], x[:500, 0], recipe)
    tracemalloc.start()
    hm.train(x, x[:, 0], recipe, threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3e6
