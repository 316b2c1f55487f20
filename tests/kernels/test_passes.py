"""All three passes, and teams of threads, against the textbook and against finite differences."""

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

import halfmoon as hm
from halfmoon.activations import ACTIVATIONS, label
from halfmoon.training import teamwork
from halfmoon.training.costs import Costs
from halfmoon.training.teamwork import Pace

NAMES = [name for name in ACTIVATIONS if name != "exp"]  # as a hidden layer it overflows
NAMES += [hm.activation(lambda n: np.sin(n) + n * n / 8 + 0.3, lambda n: np.cos(n) + n / 4, name="own")]
HEADS = [("squared", name) for name in NAMES] + [("binary_cross_entropy", None), ("softmax_cross_entropy", None)]
HEADS += [("poisson", None)]
OPTIMIZERS = [{}, {"momentum": 0.8}, {"momentum": 0.8, "nesterov": True}, {"optimizer": "adam", "epsilon": 1e-3}]
TOLERANCE = {"float64": 1e-10, "float32": 3e-5}


@st.composite
def cases(draw):
    hidden = draw(st.lists(st.sampled_from([1, 2, 3, 7, 16, 17, 33, 70, 128]), max_size=3))
    loss, output = draw(st.sampled_from(HEADS))
    recipe = hm.Recipe(
        hidden=hidden,
        activation=[draw(st.sampled_from(NAMES)) for _ in hidden],
        loss=loss,
        output=output,
        init=0.2,
        epochs=2,
        learning_rate=0.01,
        final_learning_rate=draw(st.sampled_from([None, 0.001])),
        batch_size=draw(st.sampled_from([None, 1, 2, 5, 16, 37])),
        weight_decay=draw(st.sampled_from([0, 0.1])),
        shuffle=draw(st.booleans()),
        train_biases=draw(st.booleans()),
        dtype=draw(st.sampled_from(list(TOLERANCE))),
        **draw(st.sampled_from(OPTIMIZERS)),
    )
    rows, inputs = draw(st.sampled_from([1, 3, 17, 50, 290])), draw(st.sampled_from([1, 2, 5, 16, 41]))
    x, t = reference.problem(rows, inputs, draw(st.sampled_from([1, 2, 5, 19])) + (loss.startswith("softmax")), recipe)
    return x, t, recipe, draw(st.sampled_from([None, np.linspace(0.5, 3, rows)]))


def assert_follows_textbook(network, losses, x, t, recipe, weights, seed=0):
    start = reference.start_of(recipe, x.shape[1], t.shape[1], seed)
    expected, expected_losses = reference.train(x, t, recipe, start, weights)
    np.testing.assert_allclose(reference.flat(network), expected, atol=TOLERANCE[recipe.dtype], rtol=0)
    np.testing.assert_allclose(losses, expected_losses, rtol=10 * TOLERANCE[recipe.dtype], atol=1e-7)


@given(cases())
def test_one_network(case):
    x, t, recipe, weights = case
    run = hm.train(x, t, recipe, sample_weight=weights)
    assert_follows_textbook(run.network, run.losses, *case)


@given(cases())
def test_networks_in_lanes(case):
    x, t, recipe, weights = case
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Costs, "members", lambda self, networks: self._lanes)
        result = hm.sweep(x, t, recipe, seeds=3, sample_weight=weights)
    assert_follows_textbook(result.network(2), result.losses[2], *case, seed=2)


@pytest.mark.parametrize("bytes_to_divide", [0, teamwork._BYTES_TO_DIVIDE])
@given(cases(), st.sampled_from([2, 3]))
def test_a_team_equals_one_thread_to_the_last_bit(bytes_to_divide, case, shards):
    x, t, recipe, weights = case
    runs = []
    for together in (False, True):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Costs, "shards", lambda self, threads: shards if self.by_row <= self.by_neuron else 1)
            patch.setattr(teamwork, "_BYTES_TO_DIVIDE", bytes_to_divide)
            patch.setattr(Pace, "plan", lambda self, *_, together=together: (together and self.can_share, 7))
            runs.append(hm.train(x, t, recipe, sample_weight=weights, validation=(x, t, weights)))
    np.testing.assert_array_equal(reference.flat(runs[0].network), reference.flat(runs[1].network))
    np.testing.assert_array_equal(runs[0].validation_losses, runs[1].validation_losses)
    if runs[1].best_epoch == 1:
        assert_follows_textbook(runs[1].network, runs[1].losses, *case)


def test_rprop():
    recipe = hm.Recipe(hidden=[9, 4], optimizer="rprop", learning_rate=0.07, epochs=25)
    x, t = reference.problem(40, 3, 2, recipe)
    run = hm.train(x, t, recipe)
    assert_follows_textbook(run.network, run.losses, x, t, recipe, None)


@pytest.mark.parametrize("activation", NAMES, ids=label)
@pytest.mark.parametrize(("loss", "output"), HEADS)
@pytest.mark.parametrize("outputs", [1, 2, 5])
def test_a_step_follows_the_gradient_of_the_reported_loss(activation, loss, output, outputs):
    recipe = hm.Recipe(
        hidden=[4, 3], activation=activation, loss=loss, output=output, learning_rate=1, epochs=1, init=1
    )
    outputs += loss.startswith("softmax")
    x, t = reference.problem(20, 2, outputs, recipe)
    start = reference.start_of(recipe, 2, outputs)
    start.weights[-1][:] *= 0.1
    start.biases[-1][:] = 0.7  # keeps a ReLU or satlin output alive
    run = hm.train(x, t, recipe, start=start)
    assert run.losses[0] == pytest.approx(reference.mean_loss(start, x, t, loss), rel=1e-12)

    gradient, differences = reference.flat(start) - reference.flat(run.network), []
    for part in (*start.weights, *start.biases):
        for place in np.ndindex(part.shape):
            centre, sides = part[place], []
            for part[place] in (centre + 1e-6, centre - 1e-6, centre):
                sides.append(reference.mean_loss(start, x, t, loss))
            differences.append((sides[0] - sides[1]) / 2e-6)
    assert np.abs(gradient).max() > 1e-3
    np.testing.assert_allclose(gradient, differences, atol=1e-6)
