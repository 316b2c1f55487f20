"""Runs of the lecture's own listings under GNU Octave, and its step by hand."""

import json
from pathlib import Path

import numpy as np
import pytest
import reference

import halfmoon as hm


def repeat(name, **settings):
    golden = json.loads((Path(__file__).parents[1] / "golden" / f"{name}.json").read_text(encoding="utf-8"))
    hidden, output = golden["activations"]
    recipe = hm.Recipe(
        hidden=golden["layers"][1], activation=hidden, output=output, batch_size=1, shuffle=False, **settings
    )
    start, end = (hm.Network(**golden[key], activations=golden["activations"]) for key in ("start", "end"))
    run = hm.train(golden["inputs"], golden["targets"], recipe, start=start)
    np.testing.assert_allclose(reference.flat(run.network), reference.flat(end), atol=1e-8, rtol=0)
    return run, golden


@pytest.mark.parametrize("name", ["sine", "homework"])
def test_function_approximation(name):
    run, golden = repeat(name, learning_rate=0.1, epochs=100)
    np.testing.assert_allclose(21 * run.losses, golden["epoch_sum_squared_error"], atol=1e-8, rtol=0)


def test_half_moons():
    run, golden = repeat("halfmoon", learning_rate=0.05, final_learning_rate=5e-6, epochs=50, goal=1e-3)
    np.testing.assert_allclose(run.losses, golden["epoch_mse"], atol=1e-8, rtol=0)
    assert (np.sign(run.network.predict(golden["test_inputs"])) != golden["test_targets"]).sum() == golden[
        "test_errors"
    ]


def test_the_step_by_hand():
    start = hm.Network([[[-0.27], [-0.41]], [[0.09, -0.17]]], [[-0.48, -0.13], [0.48]], ["logsig", "purelin"])
    recipe = hm.Recipe(hidden=[2], activation="sigmoid", learning_rate=0.1, batch_size=1, epochs=1)
    run = hm.train([1], [1 + np.sin(np.pi / 4)], recipe, start=start)
    by_hand = [-0.265055, -0.419972, 0.170900, -0.077156, -0.475055, -0.139972, 0.732165]
    assert reference.flat(run.network).round(6).tolist() == by_hand
    assert start.predict([1]).item() == pytest.approx(0.446282, abs=5e-7)
