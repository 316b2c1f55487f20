"""A network's loss as a function of one flat vector of its free parameters."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from halfmoon.checks import Array
from halfmoon.kernels.by_row import block_capacity, block_memory
from halfmoon.kernels.derivatives import CURVATURE, GRADIENT, JACOBIAN, LOSS, SPARE_LINES, Probe, measure
from halfmoon.kernels.layout import Layout, aligned_zeros, lane_count, views
from halfmoon.kernels.neurons import LOSS_CODES
from halfmoon.recipe import Recipe
from halfmoon.training.examples import Examples

_CHUNK_COLUMNS = 1024  # of the Jacobian at a time
_MOST_IN_KERNEL = 400  # parameters. With more, BLAS multiplies as fast
_ROWS_IN_SUM = 4096  # before it passes to float64


class Objective:
    """The vector runs layer by layer and neuron by neuron: a neuron's weights, then its bias unless that is frozen."""

    def __init__(self, layout: Layout, recipe: Recipe, training: Examples) -> None:
        self._training, self._dtype = training, recipe.dtype
        places = zip(*views(layout, np.arange(layout.size)), strict=True)
        blocks = [np.column_stack([weights, biases]) if recipe.train_biases else weights for weights, biases in places]
        self.places = np.concatenate([block.ravel() for block in blocks])  # of the vector's numbers in the layout
        self.is_weight = self.places < layout.first_bias

        capacity = block_capacity(layout, self._dtype)
        memory = block_memory(layout, capacity, self._dtype)
        side = len(self.places) + 1 + SPARE_LINES if len(self.places) <= _MOST_IN_KERNEL else 0
        lines = aligned_zeros((side, capacity), self._dtype)
        self._probe = Probe(layout, LOSS_CODES[recipe.loss], recipe.train_biases, memory, capacity, lines)
        self._gradient = aligned_zeros((1, layout.size), self._dtype)
        self._chunk: Array | None = None

    def _measure(self, parameters: Array, examples: Examples, wanted: int) -> float:
        return measure(self._probe, parameters, examples.rows(), 0, len(examples), wanted, self._gradient)

    def loss(self, parameters: Array, examples: Examples | None = None) -> float:
        """The mean loss, on the training rows unless others are given."""
        examples = examples or self._training
        return self._measure(parameters, examples, LOSS) / len(examples)

    def loss_and_gradient(self, parameters: Array) -> tuple[float, Array]:
        loss = self._measure(parameters, self._training, GRADIENT) / len(self._training)
        return loss, self._gradient[0, self.places].astype(float)

    def _spans(self, part: int, parts: int, step: int) -> Iterator[tuple[int, int]]:
        """The rows of one of `parts` equal parts, `step` at a time."""
        begin, end = (len(self._training) * edge // parts for edge in (part, part + 1))
        return ((first, min(first + step, end)) for first in range(begin, end, step))

    def jacobians(self, parameters: Array, part: int = 0, parts: int = 1) -> Iterator[Array]:
        """J' over the residuals, (free parameters + 1, columns), a chunk of rows at a time in one reused buffer.

        Only the rows of one of `parts` equal parts are covered.
        """
        lanes, rows, outputs = lane_count(self._dtype), self._training.rows(), self._training.t.shape[1]
        step = -(-min(max(_CHUNK_COLUMNS // outputs, 1), rows.size) // lanes) * lanes
        if self._chunk is None:  # the odd vector keeps lines from evicting each other from the cache
            self._chunk = aligned_zeros((len(self.places) + 1, (step // lanes * outputs | 1) * lanes), self._dtype)
        for first, last in self._spans(part, parts, step):
            filled = measure(self._probe, parameters, rows, first, last, JACOBIAN, self._chunk)
            yield self._chunk[:, : int(filled)]

    def products(self, parameters: Array, part: int = 0, parts: int = 1) -> Array:
        """Those chunks times their transposes, summed. Only the upper triangle means anything."""
        side, rows = len(self._probe.lines), self._training.rows()
        if not side:
            return products_of(self.jacobians(parameters, part, parts))
        total: Any = None
        for first, last in self._spans(part, parts, _ROWS_IN_SUM):
            sums = np.zeros((side, side), self._dtype)
            measure(self._probe, parameters, rows, first, last, CURVATURE, sums)
            total = sums.astype(float, copy=False) if total is None else total + sums
        return np.asarray(total[:-SPARE_LINES, :-SPARE_LINES])


def products_of(chunks: Iterable[Array]) -> Array:
    total: Any = 0.0
    for chunk in chunks:
        total += (chunk @ chunk.T).astype(float, copy=False)
    return np.asarray(total)
