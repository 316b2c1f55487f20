import numpy as np
import pytest
import reference
from scipy import sparse

import halfmoon as hm
from halfmoon.monitor import Monitor
from halfmoon.training import evolution

METHODS = ("ga", "pso")
STILL = {"learning_rate": 1e-30, "epochs": 1}  # so that the run ends with its start


@pytest.mark.parametrize("method", [evolution.genetic, evolution.swarm])
def test_each_method_finds_the_bottom_of_a_bowl_far_better_than_chance(method):
    rng = np.random.default_rng(0)
    bottom, chance = rng.uniform(-0.8, 0.8, 12), rng.uniform(-1, 1, (5000, 12))

    def height(points):
        return np.square(points - bottom).sum(axis=1)

    *_, (_, losses) = method(chance[:50], height, rng, 100)
    assert losses.min() < 0.01 * height(chance).min()


@pytest.mark.parametrize("init", METHODS)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"hidden": [90, 90], "init_range": 0.2},  # too large for the lanes
        {"loss": "softmax_cross_entropy", "activation": "radbas"},
        {"init_bias": 0.5, "train_biases": False, "init_range": 3},
    ],
)
def test_the_best_fitness_is_the_training_loss_of_the_start(init, settings):
    recipe = hm.Recipe(init=init, population=7, generations=12, **STILL, **settings)
    x, t = reference.problem(30, 3, 2, recipe)
    run = hm.train(x, t, recipe)
    assert run.best_fitness.shape == (12,)
    assert (np.diff(run.best_fitness) <= 0).all()
    assert run.best_fitness[-1] < run.best_fitness[0]
    assert run.best_fitness[-1] == pytest.approx(reference.mean_loss(run.network, x, t, recipe.loss), rel=1e-9)
    assert np.abs(reference.flat(run.network)).max() <= recipe.init_range
    assert recipe.init_bias is None or (run.network.biases[0] == 0.5).all()
    np.testing.assert_allclose(hm.train(sparse.csr_array(x), t, recipe).best_fitness, run.best_fitness)


@pytest.mark.parametrize("init", METHODS)
def test_fitness_sees_only_the_weighted_training_rows(init):
    (x, t), recipe = hm.sine(), hm.Recipe(init=init, generations=10, **STILL)
    plain = hm.train(x[:15], t[:15], recipe).best_fitness
    np.testing.assert_array_equal(hm.train(x[:15], t[:15], recipe, validation=(x, -t)).best_fitness, plain)
    np.testing.assert_allclose(hm.train(x, t, recipe, sample_weight=np.arange(21) < 15).best_fitness, plain)


@pytest.mark.parametrize("optimizer", ["sgd", "lm"])
def test_a_sweep_evolves_each_network_as_train_does_and_counts_its_work(optimizer):
    recipe = hm.Recipe(hidden=[3], init="ga", population=6, generations=5, epochs=4, optimizer=optimizer)
    result = hm.sweep(*hm.sine(), recipe, vary={"init": ["glorot", *METHODS]}, seeds=11)
    for k in (3, 14, 32):
        run = hm.train(*hm.sine(), result.recipe(k), seed=int(result.seeds[k]))
        np.testing.assert_allclose(reference.flat(result.network(k)), reference.flat(run.network), atol=1e-8)
    np.testing.assert_array_equal(result.best_fitness[32], run.best_fitness)
    np.testing.assert_array_equal(result.best_fitness[11:22, 0], result.best_fitness[22:, 0])  # paired by seed
    assert np.isnan(result.best_fitness[:11]).all()
    assert result.evaluations.tolist() == [0] * 11 + [30] * 22
    assert (result.work[0] == 12) if optimizer == "sgd" else (result.work[0] > 12)
    assert result.to_frame()["work"][11] == result.work[0] + 30


def test_given_weights_are_not_evolved_and_a_resumed_run_keeps_its_fitness():
    recipe = hm.Recipe(init="pso", generations=5, epochs=3)
    first = hm.train(*hm.sine(), recipe)
    resumed, whole = (hm.train(*hm.sine(), recipe.replace(epochs=6), resume=run) for run in (first, None))
    np.testing.assert_array_equal(resumed.losses, whole.losses)
    np.testing.assert_array_equal(resumed.best_fitness, whole.best_fitness)
    assert hm.train(*hm.sine(), recipe, start=first.network).best_fitness is None


def test_a_time_limit_and_a_monitor_reach_the_generations():
    endless = hm.Recipe(init="ga", generations=100_000, epochs=1)
    run = hm.train(*hm.double_moon(1000), endless.replace(time_limit=0.1))
    assert len(run.best_fitness) < 100_000
    assert len(run.losses) == 1

    stages = []
    monitor = Monitor(lambda fraction, stage: (stages.append(str(stage)), monitor.cancel()))
    with pytest.raises(KeyboardInterrupt):
        hm.train(*hm.sine(), endless, progress=monitor)
    assert stages[0].startswith("generation 1, loss")


def test_refusals():
    with pytest.raises(hm.InputError, match="population applies to init ga or pso"):
        hm.Recipe(population=20)
    with pytest.raises(hm.InputError, match="population may have"):
        hm.train(*hm.sine(), hm.Recipe(init="ga", hidden=[2000, 2000]))
    assert hm.Recipe(init="ga", population=20).replace(init="he") == hm.Recipe(init="he")
