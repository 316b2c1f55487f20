"""Losses. Each gives every output's share of a row's loss F, and its sensitivity dF/dn.

The arguments are the output layer's net input n, output a = f(n), target t and slope f'(n).
These NumPy formulas are the only copy: the textbook calls them, and the kernels compile them.
"""

import numpy as np

from halfmoon.activations import Values, softplus


def squared(n: Values, a: Values, t: Values, slope: Values) -> tuple[Values, Values]:
    e = t - a
    return e * e, -2 * slope * e


def binary_cross_entropy(n: Values, a: Values, t: Values, slope: Values) -> tuple[Values, Values]:
    """-t log(a) - (1 - t) log(1 - a) for a sigmoid, in a form that never takes the log of 0."""
    return softplus(n) - t * n, a - t


def softmax_cross_entropy(n: Values, a: Values, t: Values, slope: Values) -> tuple[Values, Values]:
    """-t log(a). The caller has shifted the net inputs so that a = exp(n)."""
    return -t * n, a - t


def poisson(n: Values, a: Values, t: Values, slope: Values) -> tuple[Values, Values]:
    """Half the deviance, t log(t / a) - t + a, for a = exp(n)."""
    return t * (np.log(np.maximum(t, 1e-7)) - n - 1) + a, a - t


LOSSES = {loss.__name__: loss for loss in (squared, binary_cross_entropy, softmax_cross_entropy, poisson)}
