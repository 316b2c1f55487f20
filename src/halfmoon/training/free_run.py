"""Levenberg-Marquardt on the error of a NARX model's free run (Narendra and Parthasarathy, 1991).

Neighbouring delays of a signal are nearly equal, so the weights are trained on z = basis x, which is uncorrelated:
y = base x + spread (A z + b + network(z)).   `base` is a first linear model, and `spread` the size of its errors.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from halfmoon.activations import ACTIVATIONS
from halfmoon.checks import Array
from halfmoon.kernels.free_run import carry_rows
from halfmoon.narx import Narx, Windows
from halfmoon.recipe import Recipe
from halfmoon.training.gauss_newton import Primal
from halfmoon.training.marquardt import damped_step
from halfmoon.training.objective import products_of
from halfmoon.training.starts import draw_starts

_CHUNK_NUMBERS = 200_000  # of the Jacobian at a time, so that they stay in the cache
_FIRST_DAMPING, _EASING, _STIFFENING = 1e-3, 1 / 3, 4.0
_LEAST_GAIN, _PATIENCE = 0.001, 6  # training ends when this many epochs lower the loss by less than this share


@dataclass(frozen=True, eq=False)
class Form:
    """How a flat vector of parameters makes a NARX model: [A b], and then [W b] of each layer."""

    base: Narx
    basis: Array
    spread: Array
    recipe: Recipe
    seen: int | None = None  # the network is fed only this many of the first z

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.recipe.sizes(len(self.basis[: self.seen]), len(self.spread))

    @cached_property
    def shapes(self) -> list[tuple[int, int]]:
        layers = [(neurons, inputs + 1) for inputs, neurons in pairwise(self.sizes)] if self.recipe.hidden else []
        return [(len(self.spread), len(self.basis) + 1), *layers]

    @property
    def size(self) -> int:
        return sum(neurons * inputs for neurons, inputs in self.shapes)

    def blocks(self, point: Array) -> list[Array]:
        parts = np.split(point, np.cumsum([neurons * inputs for neurons, inputs in self.shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def start(self, seed: int) -> Array:
        """Random hidden layers under a silent output layer: a model that behaves as `base` does."""
        point = np.zeros(self.size)
        weights, biases = draw_starts(self.recipe, self.sizes, np.array([seed]))
        for block, weight, bias in zip(self.blocks(point)[1:-1], weights, biases, strict=False):
            block[...] = np.column_stack([weight[0], bias[0]])
        return point

    def model(self, point: Array) -> Narx:
        path, *layers = (block.copy() for block in self.blocks(point))
        path *= self.spread[:, None]
        linear, offsets = self.base.linear + path[:, :-1] @ self.basis, self.base.offsets + path[:, -1]
        if not layers:
            return Narx(self.base.columns, self.base.delays, linear, offsets)
        layers[-1] *= self.spread[:, None]
        weights, biases = [layer[:, :-1] for layer in layers], tuple(layer[:, -1] for layer in layers)
        weights[0] = weights[0] @ self.basis[: self.seen]
        return Narx(self.base.columns, self.base.delays, linear, offsets, (*weights,), biases, self.recipe.activations)

    @cached_property
    def pairs(self) -> Array:
        """Each parameter's neuron and input, counted through all the blocks."""
        corners = np.cumsum([(0, 0), *self.shapes], axis=0)
        grids = [np.indices(shape).reshape(2, -1) + corners[m][:, None] for m, shape in enumerate(self.shapes)]
        return np.ascontiguousarray(np.hstack(grids), np.uint32)


class FreeRun:
    """The errors over some windows of a record. `truth` has the record's outputs, with NaN where none was measured.

    The first `settling` steps of each window do not count, so that latent states have time to find their values.
    """

    def __init__(self, form: Form, record: Array, truth: Array, windows: Windows, settling: int = 0) -> None:
        self.form, self._record, self._windows, self._steps = form, record, windows, windows.steps()
        wanted = truth[windows.rows()]
        self._measured, self._wanted = ~np.isnan(wanted) & (self._steps >= settling)[:, None], np.nan_to_num(wanted)
        self.count = max(int(self._measured.sum()), 1)

    def _errors(self, model: Narx, trace: Array | None = None) -> Array:
        return np.asarray((model.run(self._record, self._windows, trace) - self._wanted) * self._measured)

    def loss(self, point: Array) -> float:
        """The summed squared error, which is infinite if the run blows up."""
        with np.errstate(all="ignore"):
            loss = float(np.square(self._errors(self.form.model(point))).sum())
        return loss if loss < np.inf else np.inf

    def jacobians(self, point: Array) -> Iterator[Array]:
        """J' over the residuals, (parameters + 1, columns), a chunk of rows at a time."""
        model, outputs = self.form.model(point), len(self.form.spread)
        trace = np.zeros((len(self._steps), model.layout.slots))
        errors = self._errors(model, trace)
        fed = int((model.columns < model.measured).sum())
        past = int(min(model.delays[:fed].max(initial=0), self._steps.max()))
        chunk = max(_CHUNK_NUMBERS // (outputs * len(point)), 256, past)
        memory = np.zeros((past + chunk, outputs, len(point) + 1))
        for first in range(0, len(trace), chunk):
            rows = slice(first, first + chunk)
            sensitivities, inputs, slopes = self._one_step(model, trace[rows], fed)
            jacobian = memory[: past + len(inputs)]
            carry_rows(sensitivities, inputs, self.form.pairs, slopes, model.loop, self._steps[rows], jacobian)
            wanted, measured = jacobian[past:, : model.measured], self._measured[rows]
            wanted[:, :, -1] = errors[rows]
            yield (wanted.reshape(measured.size, -1) if measured.all() else wanted[measured]).T
            memory[:past] = jacobian[len(inputs) :]

    def _one_step(self, model: Narx, trace: Array, fed: int) -> tuple[Array, Array, Array]:
        """Back-propagation with the past held still: each block's sensitivities and inputs, and dy/d(fed back)."""
        rows, outputs = len(trace), len(model.offsets)
        x = trace[:, : len(model.columns)]
        z, ones = x @ self.form.basis.T, np.ones((rows, 1))
        scaling = np.broadcast_to(np.diag(self.form.spread), (rows, outputs, outputs))
        sensitivities, inputs = [scaling], [z, ones]
        slopes = np.tile(model.linear[:, :fed], (rows, 1, 1))
        if model.weights:
            hidden = [trace[:, layer["target"] :][:, : layer["neurons"]] for layer in model.layout.layers[:-1]]
            backwards, by_values = [scaling], model.weights[-1]
            for m in reversed(range(len(hidden))):
                activation, net_inputs = ACTIVATIONS[model.activations[m]], None
                if activation.needs_net_input:
                    net_inputs = (hidden[m - 1] if m else x) @ model.weights[m].T + model.biases[m]
                slope = np.broadcast_to(activation.slope(net_inputs, hidden[m]), hidden[m].shape)
                backwards.append(by_values * slope[:, None])
                weights = model.weights[m] if m else model.weights[0][:, :fed]
                by_values = (backwards[-1].reshape(rows * outputs, -1) @ weights).reshape(rows, outputs, -1)
            slopes += by_values
            sensitivities += backwards[::-1]
            inputs += [part for values in (z[:, : self.form.seen], *hidden) for part in (values, ones)]
        return np.concatenate(sensitivities, axis=2), np.hstack(inputs), slopes

    def descend(self, point: Array, epochs: int, decay: Array, look_in: Callable[[], object]) -> Array:
        """Lower   log(summed loss) + sum(decay w²) / count,   which weighs the penalty against the noise left."""
        damping, losses = self.form.recipe.damping or _FIRST_DAMPING, [self.loss(point)]
        for _ in range(epochs):
            look_in()
            loss = losses[-1]
            if not 0 < loss < np.inf or (
                len(losses) > _PATIENCE and abs(losses[-_PATIENCE - 1] / loss - 1) < _LEAST_GAIN
            ):
                break
            with np.errstate(all="ignore"):
                system = Primal(products_of(self.jacobians(point)))
                step = damped_step(
                    system, point, decay * loss / self.count, loss, self.loss, damping * loss, _STIFFENING
                )
            if step is None:
                break
            point, damping = step.weights, max(step.damping / loss * _EASING, 1e-12)
            losses.append(step.loss)
        return point
