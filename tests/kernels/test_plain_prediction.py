"""A process's first predictions skip Numba, and nobody can tell."""

from itertools import pairwise

import numpy as np
import pytest

import halfmoon as hm
from halfmoon.activations import ACTIVATIONS


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("activation", [*ACTIVATIONS, "wave: sin(n) * n + n * n; cos(n) * n + sin(n) + 2 * n"])
def test_it_has_the_kernels_bits(monkeypatch, activation, dtype):
    rng = np.random.default_rng(0)
    for sizes, output in (((3, 128, 1), "linear"), ((19, 37, 5, 21), "softmax"), ((1, 70, 3), activation)):
        weights = [rng.normal(0, a**-0.5, (b, a)).astype(dtype) for a, b in pairwise(sizes)]
        biases = [rng.normal(size=b) for b in sizes[1:]]
        network = hm.Network(weights, biases, [activation] * (len(sizes) - 2) + [output])
        x, results = np.asfortranarray(rng.normal(0, 3, (203, sizes[0]))), []
        for cycles in (10**12, 0):
            monkeypatch.setattr(hm.Network, "_plain_cycles_left", cycles)
            results.append(network.predict(x))
        np.testing.assert_array_equal(*results, strict=True)


def test_numba_is_imported_only_once_it_pays(python):
    script = """
import sys, halfmoon as hm
network = hm.Network([[[1.0, 2.0]]], [[0.5]], ["tanh"])
for calls in (20, 1000):
    for _ in range(calls):
        network.predict([[1, 2]])
    print("numba" in sys.modules)
"""
    assert python("-c", script).stdout.split() == [b"False", b"True"]
