"""Back-propagation in plain NumPy, one row at a time, in the notation of the lecture.

W[m] has shape (neurons, inputs), b[m] has shape (neurons,), and f[m] names layer m's activation.
Python counts the layers from 0, so layer m takes a[m] and gives a[m + 1].
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfmoon.activations import ACTIVATIONS
from halfmoon.losses import LOSSES

Array = NDArray[Any]
Layers = Sequence[Array]


def forward(W: Layers, b: Layers, f: Sequence[str], p: Array) -> tuple[list[Array], list[Array]]:
    """The net inputs n and outputs a of every layer. `p` is one row, or a matrix of rows."""
    n, a = [], [p]
    for m in range(len(W)):
        n.append(a[m] @ W[m].T + b[m])
        if f[m] == "softmax":
            a.append(np.exp(n[m] - np.logaddexp.reduce(n[m], axis=-1, keepdims=True)))
        else:
            a.append(ACTIVATIONS[f[m]].function(n[m]))
    return n, a


def error(loss: str, f: str, n: Array, a: Array, t: Array) -> tuple[float, Array]:
    """The loss F of one row, and the output layer's sensitivity dF/dn."""
    n, slope = (n - np.logaddexp.reduce(n), None) if f == "softmax" else (n, ACTIVATIONS[f].slope(n, a))
    shares, d = LOSSES[loss](n, a, t, slope)
    return shares.sum(), d


def backward(W: Layers, f: Sequence[str], n: Layers, a: Layers, last: Array) -> list[Array]:
    """The sensitivity d = dF/dn of every layer, from that of the last."""
    d = [last]
    for m in reversed(range(len(W) - 1)):
        d.insert(0, ACTIVATIONS[f[m]].slope(n[m], a[m + 1]) * (W[m + 1].T @ d[0]))
    return d


def gradient(
    W: Layers, b: Layers, f: Sequence[str], p: Array, t: Array, loss: str = "squared"
) -> tuple[float, list[Array], list[Array]]:
    """F, dF/dW and dF/db for one row."""
    n, a = forward(W, b, f, p)
    F, last = error(loss, f[-1], n[-1], a[-1], t)
    d = backward(W, f, n, a, last)
    return F, [np.outer(d[m], a[m]) for m in range(len(W))], d


def step(W: Layers, b: Layers, f: Sequence[str], p: Array, t: Array, rate: float, loss: str = "squared") -> float:
    """Learn from one row, changing W and b in place. Returns the row's loss before the change."""
    F, dW, db = gradient(W, b, f, p, t, loss)
    for m in range(len(W)):
        W[m][...] -= rate * dW[m]
        b[m][...] -= rate * db[m]
    return F
