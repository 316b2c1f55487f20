"""The vector exp, tanh and log1p, reached through one-neuron networks, against SciPy and NumPy."""

import numpy as np
import pytest
from scipy import special

import halfmoon as hm

TRUTH = {"sigmoid": special.expit, "tanh": np.tanh, "softplus": lambda n: np.logaddexp(0, n)}


@pytest.mark.parametrize("name", TRUTH)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_functions_are_right_to_rounding(name, dtype):
    sizes = np.concatenate([np.geomspace(1e-12, 80, 5000), np.linspace(0, 20, 5001)])
    n = np.concatenate([sizes, -sizes]).astype(dtype)
    got = hm.Network([np.ones((1, 1), dtype)], [[0]], [name], flat=True).predict(n)
    truth = TRUTH[name](n.astype(float))
    assert np.all(np.abs(got - truth) <= (4 + np.abs(n)) * np.finfo(dtype).eps * np.abs(truth))


@pytest.mark.parametrize("name", TRUTH)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_huge_arguments_saturate(name, dtype):
    n = np.array([-1e30, -1e4, 1e4, 1e30], dtype)
    got = hm.Network([np.ones((1, 1), dtype)], [[0]], [name], flat=True).predict(n)
    np.testing.assert_allclose(got, TRUTH[name](n), atol=1e-30)


@pytest.mark.parametrize("name", [*TRUTH, "relu", "leaky_relu"])
def test_nan_is_never_swallowed(name):
    network = hm.Network([[[1.0]]], [[0]], [name])
    network.biases[0][0] = np.nan
    assert np.isnan(network.predict([1.0])).all()


def test_training_leaves_denormal_numbers_working():
    hm.train(*hm.xor(), hm.Recipe(epochs=1))
    assert np.float64(1e-310) * np.float64(2) > 0
