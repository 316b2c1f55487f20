"""Transfer functions, each with its slope beneath it.

These NumPy formulas are the only copy: the textbook calls them, and the kernels compile them to vector code.
A slope is written in terms of the output a = f(n), so the backward pass needs no net inputs.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Values = Any  # an array, or a kernel's vector


def linear(n: Values) -> Values:
    return n


def linear_slope(a: Values) -> Values:
    return 1.0


@np.errstate(over="ignore")
def sigmoid(n: Values) -> Values:
    return 1 / (1 + np.exp(-n))


def sigmoid_slope(a: Values) -> Values:
    return a - a * a


def tanh(n: Values) -> Values:
    return np.tanh(n)


def tanh_slope(a: Values) -> Values:
    return 1 - a * a


def relu(n: Values) -> Values:
    return np.maximum(n, 0)


def relu_slope(a: Values) -> Values:
    return np.where(a > 0, 1.0, 0.0)


def leaky_relu(n: Values) -> Values:
    return np.maximum(n, 0.01 * n)


def leaky_relu_slope(a: Values) -> Values:
    return np.where(a > 0, 1.0, 0.01)


def elu(n: Values) -> Values:
    return np.maximum(n, 0) + (np.exp(np.minimum(n, 0)) - 1)


def elu_slope(a: Values) -> Values:
    return np.minimum(a + 1, 1)


def softplus(n: Values) -> Values:
    return np.maximum(n, 0) + np.log1p(np.exp(-np.abs(n)))  # log(1 + exp(n)), the smooth ReLU


def softplus_slope(a: Values) -> Values:
    return 1 - np.exp(-a)


def exp(n: Values) -> Values:
    return np.exp(n)


def exp_slope(a: Values) -> Values:
    return a


class Activation(NamedTuple):
    function: Callable[[Values], Values]
    slope: Callable[[Values], Values]
    low: float = -np.inf  # the range of its outputs
    high: float = np.inf


ACTIVATIONS = {
    "linear": Activation(linear, linear_slope),
    "sigmoid": Activation(sigmoid, sigmoid_slope, 0, 1),
    "tanh": Activation(tanh, tanh_slope, -1, 1),
    "relu": Activation(relu, relu_slope, 0),
    "leaky_relu": Activation(leaky_relu, leaky_relu_slope),
    "elu": Activation(elu, elu_slope, -1),
    "softplus": Activation(softplus, softplus_slope, 0),
    "exp": Activation(exp, exp_slope, 0),
}
ALIASES = {"purelin": "linear", "logsig": "sigmoid", "tansig": "tanh"}  # MATLAB's names
