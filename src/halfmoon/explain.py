"""One step of back-propagation on one row, with every number, worked out by the textbook module."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from halfmoon import textbook
from halfmoon.activations import ACTIVATIONS, label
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
class WorkedLayer:
    activation: str
    W: Array
    b: Array
    n: Array
    a: Array
    d: Array  # the sensitivity dF/dn, by elementwise products
    dW: Array
    new_W: Array
    new_b: Array

    @property
    def slopes(self) -> Array:
        return np.broadcast_to(ACTIVATIONS[self.activation].slope(self.n, self.a), self.a.shape)


@dataclass(frozen=True)
class WorkedStep:
    p: Array
    t: Array
    rate: float
    loss: str
    e: Array
    F: float
    layers: list[WorkedLayer]


def work_step(network: Network, p: ArrayLike, t: ArrayLike, rate: float, loss: str = "squared") -> WorkedStep:
    f, loss = network.activations, Recipe(loss=loss, output=network.activations[-1]).loss
    W, b = ([part.astype(float) for part in parts] for parts in (network.weights, network.biases))
    p, t, rate = numbers("input", p).ravel(), numbers("target", t).ravel(), number("learning_rate", rate, above=0)
    for name, given, wanted in (("input", p, network.sizes[0]), ("target", t, network.sizes[-1])):
        if len(given) != wanted:
            raise InputError(f"{name} has {len(given)} numbers, but these weights need {wanted}")
    if (count := sum(part.size for part in W + b)) > MAX_PARAMETERS:
        raise InputError(f"{count:,} weights are too many to print; the limit is {MAX_PARAMETERS:,}")
    Examples(p[None], t[None]).check_targets(loss, f[-1])

    n, a = textbook.forward(W, b, f, p)
    F, dW, d = textbook.gradient(W, b, f, p, t, loss)
    new_W, new_b = [w.copy() for w in W], [bias.copy() for bias in b]
    textbook.step(new_W, new_b, f, p, t, rate, loss)
    layers = [WorkedLayer(*parts) for parts in zip(f, W, b, n, a[1:], d, dW, new_W, new_b, strict=True)]
    return WorkedStep(p, t, rate, loss, t - a[-1], float(F), layers)


class Derivations(NamedTuple):
    """A layer's derivatives, reached in other ways."""

    d_by_jacobians: Array
    dW_by_chain_rule: Array
    dW_by_differences: Array
    db_by_differences: Array


class GradientCheck(NamedTuple):
    layers: list[Derivations]
    new_F: float
    largest_gap: float  # between the gradient and its finite differences


def check_step(step: WorkedStep) -> GradientCheck:
    layers = step.layers
    f, W, b = ([getattr(layer, name) for layer in layers] for name in ("activation", "W", "b"))

    def loss_of(W: list[Array], b: list[Array]) -> float:
        n, a = textbook.forward(W, b, f, step.p)
        return float(textbook.error(step.loss, f[-1], n[-1], a[-1], step.t)[0])

    def differences(part: Array, h: float = 1e-6) -> Array:
        slopes = np.empty_like(part)
        for place, centre in np.ndenumerate(part.copy()):
            part[place] = centre + h
            above = loss_of(W, b)
            part[place] = centre - h
            slopes[place] = (above - loss_of(W, b)) / (2 * h)
            part[place] = centre
        return slopes

    derived: list[Derivations] = []
    by_jacobians = by_terms = layers[-1].d
    gaps = []
    for m, layer in reversed(list(enumerate(layers))):
        if derived:
            by_jacobians = np.diag(layer.slopes) @ W[m + 1].T @ by_jacobians
            by_terms = np.array([sum(by_terms * W[m + 1][:, i]) * slope for i, slope in enumerate(layer.slopes)])
        by_chain_rule = np.array(
            [[dF_dn * dn_dw for dn_dw in (layers[m - 1].a if m else step.p)] for dF_dn in by_terms]
        )
        dW, db = differences(W[m]), differences(b[m])
        derived.insert(0, Derivations(by_jacobians, by_chain_rule, dW, db))
        gaps += [np.abs(layer.dW - dW).max(), np.abs(layer.d - db).max()]
    return GradientCheck(
        derived, loss_of([one.new_W for one in layers], [one.new_b for one in layers]), float(max(gaps))
    )


_LOSS_FORMULAS = {
    "squared": ("e'e", "-2 f'(n{m}) * e"),
    "binary_cross_entropy": ("-t'log(a) - (1-t)'log(1-a)", "a{m} - t"),
    "softmax_cross_entropy": ("-t'log(a)", "a{m} - t"),
    "poisson": ("sum(t * log(t/a) - t + a)", "a{m} - t"),
}
_HEADINGS = {"backward": "Backward: the sensitivities d = dF/dn"}

Lines = dict[str, Array | float]  # each formula's values


def stages(step: WorkedStep) -> dict[str, Lines]:
    """Every number of the step under its formula, in the order in which it is worked out."""
    last, numbered = len(step.layers), list(enumerate(step.layers, 1))
    given: Lines = {"a0 = p": step.p, "t": step.t, "rate": step.rate}
    forward: Lines = {}
    for m, layer in numbered:
        given |= {f"W{m}": layer.W, f"b{m}": layer.b}
        forward |= {f"n{m} = W{m} a{m - 1} + b{m}": layer.n, f"a{m} = {label(layer.activation)}(n{m})": layer.a}
    loss, last_sensitivity = _LOSS_FORMULAS[step.loss]
    backward: Lines = {}
    update: Lines = {}
    for m, layer in reversed(numbered):
        if m < last or step.loss == "squared":
            backward[f"f'(n{m})"] = layer.slopes
        formula = last_sensitivity.format(m=m) if m == last else f"f'(n{m}) * (W{m + 1}' d{m + 1})"
        backward[f"d{m} = {formula}"] = layer.d
        update[f"dF/dW{m} = d{m} a{m - 1}'"] = layer.dW
        update[f"new W{m} = W{m} - rate dF/dW{m}"] = layer.new_W
        update[f"new b{m} = b{m} - rate d{m}"] = layer.new_b
    error: Lines = {f"e = t - a{last}": step.e, f"F = {loss}": step.F}
    return {"given": given, "forward": forward, "error": error, "backward": backward, "update": update}


def narrate(step: WorkedStep) -> str:
    """The step and its check as plain ASCII text."""
    check = check_step(step)
    differences: Lines = {
        f"dF/dW{m} by finite differences": layer.dW_by_differences
        for m, layer in reversed(list(enumerate(check.layers, 1)))
    }
    sizes = "-".join(str(len(values)) for values in (step.p, *(layer.a for layer in step.layers)))
    text = [
        f"One step of a {sizes} network, with input p and target t. A matrix has a line for each neuron.",
        "' is the transpose, and * multiplies element by element.",
    ]
    for stage, lines in (stages(step) | {"check": differences | {"F after the step": check.new_F}}).items():
        text.append(f"\n{_HEADINGS.get(stage, stage.title())}")
        for formula, values in lines.items():
            for k, row in enumerate(np.atleast_2d(values)):
                text.append(f"  {formula if k == 0 else '':<36}" + "".join(f" {value:10.6f}" for value in row))
    text.append(f"  The gradient and its finite differences differ by at most {check.largest_gap:.1e}.")
    return "\n".join(text)


def command_for(step: WorkedStep) -> str:
    """The command that prints this step."""

    def typed(*matrices: Array) -> str:
        rows = ((" ".join(map(repr, row)) for row in np.atleast_2d(matrix).tolist()) for matrix in matrices)
        return " ".join(f'"[{"; ".join(lines)}]"' for lines in rows)

    *hidden, output = (layer.activation for layer in step.layers)
    activation = f" --activation {','.join(hidden)}" if hidden else ""
    return (
        f"halfmoon explain --rate {step.rate!r} --loss {step.loss} --output {output}{activation}"
        f" --input {typed(step.p)} --target {typed(step.t)}"
        f" --weights {typed(*(one.W for one in step.layers))} --biases {typed(*(one.b for one in step.layers))}"
    )
