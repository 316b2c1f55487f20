"""A user's formulas, against the very NumPy functions that they were traced from."""

import math
import pickle

import numpy as np
import pytest
import reference
from scipy import special

import halfmoon as hm
from halfmoon import explain
from halfmoon.activations import ACTIVATIONS, label


def swish(n):
    return n / (1 + np.exp(-n))


def swish_slope(n):
    s = special.expit(n)
    return s + n * s * (1 - s)


def doubled(n):
    a = n.copy()
    a *= 2
    return a


PAIRS = {
    "swish": (swish, swish_slope),
    "sine": (np.sin, np.cos),
    "fast sine": (lambda n: np.sin(30 * n), lambda n: 30 * np.cos(30 * n)),
    "morlet": (
        lambda n: np.cos(1.75 * n) * np.e ** (-(n**2) / 2),
        lambda n, a: -1.75 * np.sin(1.75 * n) * np.exp(-np.square(n) / 2) - n * a,
    ),
    "arctan": (np.arctan, lambda n: (1 + n**2) ** -1),
    "arcsinh": (np.arcsinh, lambda n: (1 + n * n) ** -0.5),
    "softsign": (lambda n: n / (1 + abs(n)), lambda n: 1 / (1 + np.abs(n)) ** 2),
    "selu": (
        lambda n: 1.05 * np.where(n >= 0, n, 1.67 * np.expm1(n)),
        lambda n: np.where(n <= 0, 1.05 * 1.67 * np.exp(n), 1.05),
    ),
    "relu6": (lambda n: np.clip(n, 0, 6), lambda n: ((n > 0) & (n < 6)).astype(float)),
    "open clip": (lambda n: np.clip(n, a_min=None, a_max=2), lambda n: n < 2),
    "relu": (lambda n: np.maximum(0, n), lambda n: np.heaviside(n, 0)),
    "log": (lambda n: np.log(1e-9 + np.logaddexp(0, n)), lambda n: special.expit(n) / (1e-9 + np.logaddexp(0, n))),
    "by its output": (np.tanh, lambda a: 1 - a**2),
    "cosh": (np.tanh, lambda n: 1 / np.cosh(n) ** 2),
    "in place": (doubled, lambda n: 2 * np.ones_like(n)),
    "constant slope": (lambda n: 1 - 3 * n, lambda n: -3),
}


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 2e-5), ("float64", 1e-12)])
def test_the_kernels_compute_the_function_and_its_slope(name, dtype, tolerance):
    function, slope = PAIRS[name]
    own, n = hm.activation(function, slope), np.linspace(-9, 9, 1000).astype(dtype)
    start = hm.Network([np.zeros((len(n), 1), dtype)], [n], [own])
    n = n.astype(float)
    np.testing.assert_allclose(start.predict([0])[0], function(n), rtol=tolerance, atol=tolerance)

    # With a - t = -1/2 a step of rate 1 adds the slope to each bias.
    recipe = hm.Recipe(hidden=[], output=own, learning_rate=1, epochs=1, dtype=dtype)
    moved = hm.train([[0]], [function(n) + 0.5], recipe, start=start).network.biases[0] - n
    measured = (function(n + 1e-6) - function(n - 1e-6)) / 2e-6
    np.testing.assert_allclose(moved, measured, rtol=100 * tolerance, atol=max(100 * tolerance, 1e-6))


def test_it_trains_sweeps_and_explains_like_the_built_in_one():
    x, t = hm.sine()
    own = hm.activation(lambda n: 1 / (1 + np.exp(-n)), lambda a: a * (1 - a), name="mine")
    for optimizer in ("adam", "lm", "lbfgs"):
        recipe = hm.Recipe(hidden=[3], optimizer=optimizer, epochs=8)
        both = hm.sweep(x, t, recipe, vary={"activation": ["sigmoid", own]}, seeds=9)
        np.testing.assert_allclose(both.weights[9:], both.weights[:9], atol=1e-5)
    step = explain.work_step(both.network(9), [1], [2], 0.1)
    assert explain.check_step(step).largest_gap < 1e-7
    assert "a1 = mine(n1)" in explain.narrate(step)


def test_it_is_text_that_another_process_can_read(python):
    own = hm.activation(swish, swish_slope)
    assert own.startswith("swish: n / (1 + exp(-n)); ")
    assert hm.Recipe(activation=own).activation == own
    network = reference.start_of(hm.Recipe(activation=own), 1, 1)
    run = python("-c", f"import pickle; print(pickle.loads({pickle.dumps(network)}).predict([2.0]).item())")
    assert float(run.stdout) == network.predict([2.0]).item()
    assert label(hm.Recipe(activation="n^2;2*n").activation) == "n ** 2"


@pytest.mark.parametrize(
    ("function", "slope", "message"),
    [
        (np.sin, np.sin, "finite differences give"),
        (swish, special.expit, "does not match"),
        (np.tanh, lambda n: 1.001 - np.tanh(n) ** 2, "does not match"),
        (special.erf, np.cos, "cannot use erf"),
        (lambda n: n - np.mean(n), np.cos, "cannot use mean"),
        (lambda n: n / n.sum(), np.cos, r"cannot use \.sum"),
        (lambda n: math.sin(n), np.cos, r"math module.*math\.sin\(n\)"),
        (lambda n: n if n > 0 else 0, np.cos, "np.where"),
        (lambda n: n[n > 0], np.cos, "indexing"),
        (lambda n: np.asarray(n), np.cos, "np.asarray"),
        (lambda n: n * np.ones(3), np.cos, "single finite numbers"),
        (lambda n: None, np.cos, "not None"),
        (lambda n, beta: n, np.cos, "beta"),
        (np.log, np.reciprocal, "must be finite"),
        (np.sign, np.zeros_like, "0 everywhere"),
        (np.sin, "cos", "a function and its slope"),
    ],
)
def test_a_mistake_is_named(function, slope, message):
    with pytest.raises(hm.InputError, match=message):
        hm.activation(function, slope)


@pytest.mark.parametrize(
    "text",
    [
        "print(1); 1",
        "n.real; 1",
        "x; 1",
        "n +; 1",
        "two words: n; 1",
        "n; 1; 1",
        "9 ** 9 ** 9 * n; 1",
        "n / 0; 1",
        "-" * 3000 + "n; 1",
        "(" * 1000 + "n" + ")" * 1000 + "; 1",
        "n" + " + n" * 100_000 + "; 1",
    ],
    ids=lambda text: text[:20],
)
def test_text_that_is_no_formula_is_refused(text):
    with pytest.raises(hm.InputError):
        hm.Recipe(activation=text)


def test_matlabs_activations():
    n = np.array([-2, 0, 0.5, 3.0])
    for name, expected in {"poslin": [0, 0, 0.5, 3], "satlin": [0, 0, 0.5, 1], "radbas": np.exp(-(n**2))}.items():
        network = hm.Network([[[1]]], [[0]], [name], flat=True)
        np.testing.assert_allclose(network.predict(n), expected, rtol=1e-14)
        np.testing.assert_allclose(ACTIVATIONS[network.activations[0]].function(n), expected)
