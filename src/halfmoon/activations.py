"""Transfer functions, each with its slope beneath it.

These NumPy formulas are the only copy: the textbook calls them, and the kernels compile them to vector code.
A slope is given the net input n and the output a = f(n). Most use only a, so the kernels need not keep n for them.
A user's own activation has no entry here. Its "name" is its two formulas as text, such as "wave: sin(n); cos(n)".
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from halfmoon import expressions
from halfmoon.errors import InputError

Values = Any  # an array, or a kernel's vector


def linear(n: Values) -> Values:
    return n


def linear_slope(n: Values, a: Values) -> Values:
    return 1.0


@np.errstate(over="ignore")
def sigmoid(n: Values) -> Values:
    return 1 / (1 + np.exp(-n))


def sigmoid_slope(n: Values, a: Values) -> Values:
    return a - a * a


def tanh(n: Values) -> Values:
    return np.tanh(n)


def tanh_slope(n: Values, a: Values) -> Values:
    return 1 - a * a


def relu(n: Values) -> Values:
    return np.maximum(n, 0)


def relu_slope(n: Values, a: Values) -> Values:
    return np.where(a > 0, 1.0, 0.0)


def leaky_relu(n: Values) -> Values:
    return np.maximum(n, 0.01 * n)


def leaky_relu_slope(n: Values, a: Values) -> Values:
    return np.where(a > 0, 1.0, 0.01)


def elu(n: Values) -> Values:
    return np.maximum(n, 0) + (np.exp(np.minimum(n, 0)) - 1)


def elu_slope(n: Values, a: Values) -> Values:
    return np.minimum(a + 1, 1)


def softplus(n: Values) -> Values:
    return np.maximum(n, 0) + np.log1p(np.exp(-np.abs(n)))  # log(1 + exp(n)), the smooth ReLU


def softplus_slope(n: Values, a: Values) -> Values:
    return 1 - np.exp(-a)


def exp(n: Values) -> Values:
    return np.exp(n)


def exp_slope(n: Values, a: Values) -> Values:
    return a


def satlin(n: Values) -> Values:
    return np.minimum(np.maximum(n, 0), 1)


def satlin_slope(n: Values, a: Values) -> Values:
    return np.where(n > 0, np.where(n < 1, 1.0, 0.0), 0.0)


def radbas(n: Values) -> Values:
    return np.exp(-n * n)


def radbas_slope(n: Values, a: Values) -> Values:
    return -2 * n * a


class Activation(NamedTuple):
    function: Callable[[Values], Values]
    slope: Callable[[Values, Values], Values]
    low: float = -np.inf  # the range of its outputs
    high: float = np.inf
    needs_net_input: bool = False  # for its slope


class _Table(dict[str, Activation]):
    def __missing__(self, definition: str) -> Activation:
        if not is_own(definition):
            raise KeyError(definition)
        return _define(definition)[1]


ACTIVATIONS = _Table(
    linear=Activation(linear, linear_slope),
    sigmoid=Activation(sigmoid, sigmoid_slope, 0, 1),
    tanh=Activation(tanh, tanh_slope, -1, 1),
    relu=Activation(relu, relu_slope, 0),
    leaky_relu=Activation(leaky_relu, leaky_relu_slope),
    elu=Activation(elu, elu_slope, -1),
    softplus=Activation(softplus, softplus_slope, 0),
    exp=Activation(exp, exp_slope, 0),
    satlin=Activation(satlin, satlin_slope, 0, 1, needs_net_input=True),
    radbas=Activation(radbas, radbas_slope, 0, 1, needs_net_input=True),
)
ALIASES = {"purelin": "linear", "logsig": "sigmoid", "tansig": "tanh", "poslin": "relu"}  # MATLAB's names


def is_own(name: Any) -> bool:
    return isinstance(name, str) and ";" in name


def label(name: str) -> str:
    """What to call an activation in a table or a figure."""
    return name.partition(";")[0].partition(":")[0]


def standard_name(definition: str) -> str:
    """A user's own activation, checked, in its one spelling."""
    return _define(definition)[0]


@lru_cache(maxsize=256)
def _define(definition: str) -> tuple[str, Activation]:
    head, _, slope_text = definition.partition(";")
    name, colon, function_text = head.rpartition(":")
    if colon and not name.strip().isidentifier():
        raise InputError("an activation's name must be one word, not {name!r}", name=name)
    (function_text, function), (slope_text, slope) = expressions.parse(function_text), expressions.parse(slope_text)
    _check_slope(function, slope)
    formulas = f"{function_text}; {slope_text}"
    activation = Activation(function, lambda n, a: slope(n), needs_net_input=True)
    return f"{name.strip()}: {formulas}" if colon else formulas, activation


def _check_slope(function: expressions.Formula, slope: expressions.Formula, h: float = 1e-6) -> None:
    """Against central differences. The steps between the points are irrational, so that none is a corner."""
    steps = np.arange(1, 400) * np.pi / 125
    n = np.concatenate([[0], np.column_stack([steps, -steps]).ravel()])
    a, given = np.broadcast_arrays(function(n), slope(n), n)[:2]
    if (unsound := ~(np.isfinite(a) & np.isfinite(given))).any():
        raise InputError(
            "an activation and its slope must be finite, but at n = {n:.4g} they are {a:.4g} and {slope:.4g}",
            n=n[unsound][0],
            a=a[unsound][0],
            slope=given[unsound][0],
        )
    n, a, given = n[1:], a[1:], given[1:]  # 0 is a corner of many
    measured = np.broadcast_to((function(n + h) - function(n - h)) / (2 * h), n.shape)
    excess = np.abs(given - measured) / (1e-4 * np.abs(measured) + 1e-6 * (1 + np.abs(a)))
    if not excess.max() <= 1:
        worst = np.argmax(np.abs(given - measured) * (excess > 1))
        raise InputError(
            "the slope does not match the activation: at n = {n:.4g} it is {given:.6g}, "
            "but finite differences give {measured:.6g}",
            n=n[worst],
            given=given[worst],
            measured=measured[worst],
        )
    if not given.any():
        raise InputError("this activation's slope is 0 everywhere, so back-propagation cannot train through it")
