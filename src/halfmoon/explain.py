"""One step of back-propagation on one row, with every number, worked out by the textbook module."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from halfmoon import textbook
from halfmoon.activations import ACTIVATIONS
from halfmoon.checks import Array, number, numbers
from halfmoon.errors import InputError
from halfmoon.network import Network
from halfmoon.recipe import Recipe
from halfmoon.training.examples import Examples

LECTURE_WEIGHTS = [[[-0.27], [-0.41]], [[0.09, -0.17]]]
LECTURE_BIASES = [[-0.48, -0.13], [0.48]]
LECTURE_INPUT, LECTURE_TARGET, LECTURE_RATE = 1.0, 1 + np.sin(np.pi / 4), 0.1
MAX_PARAMETERS = 10_000


@dataclass(frozen=True)
class Layer:
    activation: str
    W: Array
    b: Array
    n: Array
    a: Array
    d: Array  # the sensitivity dF/dn, by elementwise products
    d_by_jacobians: Array
    dW: Array
    dW_by_chain_rule: Array
    dW_by_differences: Array
    db_by_differences: Array
    new_W: Array
    new_b: Array


@dataclass(frozen=True)
class Step:
    p: Array
    t: Array
    rate: float
    loss: str
    e: Array
    F: float
    new_F: float
    layers: list[Layer]

    @property
    def largest_gap(self) -> float:
        """Between the gradient and its finite differences."""
        gaps = (
            np.append(layer.dW - layer.dW_by_differences, layer.d - layer.db_by_differences) for layer in self.layers
        )
        return float(max(np.abs(gap).max() for gap in gaps))


def work_step(network: Network, p: ArrayLike, t: ArrayLike, rate: float, loss: str = "squared") -> Step:
    f, loss = network.activations, Recipe(loss=loss, output=network.activations[-1]).loss
    W, b = ([part.astype(float) for part in parts] for parts in (network.weights, network.biases))
    p, t, rate = numbers("input", p).ravel(), numbers("target", t).ravel(), number("learning_rate", rate, above=0)
    for name, given, wanted in (("input", p, network.sizes[0]), ("target", t, network.sizes[-1])):
        if len(given) != wanted:
            raise InputError(f"{name} has {len(given)} numbers, but these weights need {wanted}")
    if (count := sum(part.size for part in W + b)) > MAX_PARAMETERS:
        raise InputError(f"{count:,} weights are too many to print; the limit is {MAX_PARAMETERS:,}")
    Examples(p[None], t[None]).check_targets(loss, f[-1])

    def loss_of(W: list[Array], b: list[Array]) -> float:
        n, a = textbook.forward(W, b, f, p)
        return float(textbook.error(loss, f[-1], n[-1], a[-1], t)[0])

    def differences(part: Array, h: float = 1e-6) -> Array:
        slopes = np.empty_like(part)
        for place, centre in np.ndenumerate(part.copy()):
            part[place] = centre + h
            above = loss_of(W, b)
            part[place] = centre - h
            slopes[place] = (above - loss_of(W, b)) / (2 * h)
            part[place] = centre
        return slopes

    n, a = textbook.forward(W, b, f, p)
    F, dW, d = textbook.gradient(W, b, f, p, t, loss)
    new_W, new_b = [w.copy() for w in W], [bias.copy() for bias in b]
    textbook.step(new_W, new_b, f, p, t, rate, loss)

    layers: list[Layer] = []
    by_jacobians = by_terms = d[-1]
    for m in reversed(range(len(W))):
        if layers:
            slopes = np.broadcast_to(ACTIVATIONS[f[m]].slope(a[m + 1]), n[m].shape)
            by_jacobians = np.diag(slopes) @ W[m + 1].T @ by_jacobians
            by_terms = np.array([sum(by_terms * W[m + 1][:, i]) * slope for i, slope in enumerate(slopes)])
        by_chain_rule = np.array([[dF_dn * dn_dw for dn_dw in a[m]] for dF_dn in by_terms])
        gradients = dW[m], by_chain_rule, differences(W[m]), differences(b[m])
        layers.insert(0, Layer(f[m], W[m], b[m], n[m], a[m + 1], d[m], by_jacobians, *gradients, new_W[m], new_b[m]))
    return Step(p, t, rate, loss, t - a[-1], float(F), loss_of(new_W, new_b), layers)


_LOSS_FORMULAS = {
    "squared": ("e'e", "-2 f'(n{m}) * e"),
    "binary_cross_entropy": ("-t'log(a) - (1-t)'log(1-a)", "a{m} - t"),
    "softmax_cross_entropy": ("-t'log(a)", "a{m} - t"),
    "poisson": ("sum(t * log(t/a) - t + a)", "a{m} - t"),
}


def narrate(step: Step) -> str:
    """The step as plain ASCII text."""
    last, lines = len(step.layers), []

    def show(formula: str, values: Array | float) -> None:
        for k, row in enumerate(np.atleast_2d(values)):
            lines.append(f"  {formula if k == 0 else '':<36}" + "".join(f" {value:10.6f}" for value in row))

    sizes = "-".join(str(len(values)) for values in (step.p, *(layer.a for layer in step.layers)))
    lines.append(f"One step of a {sizes} network. ' is the transpose, and * multiplies element by element.\n\nGiven")
    for formula, values in (("a0 = p, the input", step.p), ("t, the target", step.t), ("rate", step.rate)):
        show(formula, values)
    numbered = list(enumerate(step.layers, 1))
    for m, layer in numbered:
        show(f"W{m}, a line for each neuron", layer.W)
        show(f"b{m}", layer.b)
    lines.append("\nForward")
    for m, layer in numbered:
        show(f"n{m} = W{m} a{m - 1} + b{m}", layer.n)
        show(f"a{m} = {layer.activation}(n{m})", layer.a)
    lines.append("\nError")
    show(f"e = t - a{last}", step.e)
    show(f"F = {_LOSS_FORMULAS[step.loss][0]}", step.F)
    lines.append("\nBackward: the sensitivities d = dF/dn")
    for m, layer in reversed(numbered):
        if m < last or step.loss == "squared":
            show(f"f'(n{m})", np.broadcast_to(ACTIVATIONS[layer.activation].slope(layer.a), layer.a.shape))
        formula = _LOSS_FORMULAS[step.loss][1].format(m=m) if m == last else f"f'(n{m}) * (W{m + 1}' d{m + 1})"
        show(f"d{m} = {formula}", layer.d)
    lines.append("\nUpdate")
    for m, layer in reversed(numbered):
        show(f"dF/dW{m} = d{m} a{m - 1}'", layer.dW)
        show(f"new W{m} = W{m} - rate dF/dW{m}", layer.new_W)
        show(f"new b{m} = b{m} - rate d{m}", layer.new_b)
    lines.append("\nCheck")
    for m, layer in reversed(numbered):
        show(f"dF/dW{m} by finite differences", layer.dW_by_differences)
    show("F after the step", step.new_F)
    lines.append(f"  The gradient and its finite differences differ by at most {step.largest_gap:.1e}.")
    return "\n".join(lines)
