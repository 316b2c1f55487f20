"""A NARX model: a network beside a linear path, both fed the delayed inputs and their own delayed outputs."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from halfmoon.activations import ACTIVATIONS
from halfmoon.checks import Array
from halfmoon.kernels.free_run import Loop, run_windows
from halfmoon.kernels.layout import Layout, aligned_zeros, lane_count, plan, views
from halfmoon.program import Matrix, affine

_LANES = lane_count(np.float64)


class Windows(NamedTuple):
    """Stretches of a record, each run free from the past before its start."""

    starts: Array
    lengths: Array

    def steps(self) -> Array:
        """For their rows end to end: how many of its window's rows come before each."""
        return np.asarray(np.arange(self.lengths.sum()) - np.repeat(self.lengths.cumsum() - self.lengths, self.lengths))

    def rows(self) -> Array:
        return np.asarray(np.repeat(self.starts, self.lengths) + self.steps())

    def cut(self, length: int) -> "Windows":
        """The same rows in windows no longer than this."""
        firsts = np.flatnonzero(self.steps() % length == 0)
        return Windows(self.rows()[firsts], np.diff(firsts, append=self.lengths.sum()))

    def thinned(self, most_rows: int) -> "Windows":
        """An even choice of the windows, with about this many rows in all."""
        count = max(len(self.starts) * most_rows // max(int(self.lengths.sum()), 1), 1)
        kept = np.linspace(len(self.starts) - 1, 0, min(count, len(self.starts))).astype(int)[::-1]
        return Windows(self.starts[kept], self.lengths[kept])


@dataclass(frozen=True, eq=False)
class Narx:
    """y(t) = linear x + offsets + network(x), where x[r] is column columns[r] of a record at t - delays[r].

    The record's first columns are y, and they come first in x too. The network may have no layers.
    The last outputs may be latent states, which are never measured. They are columns -1, -2 and so on, and start at 0.
    """

    columns: Array
    delays: Array
    linear: Array  # (outputs, inputs)
    offsets: Array
    weights: tuple[Array, ...] = ()
    biases: tuple[Array, ...] = ()
    activations: tuple[str, ...] = ()

    @property
    def sizes(self) -> tuple[int, ...]:
        return (len(self.columns), *map(len, self.biases))

    @property
    def latents(self) -> int:
        return max(-int(self.columns.min()), 0)

    @property
    def measured(self) -> int:
        return len(self.offsets) - self.latents

    @property
    def layout(self) -> Layout:
        return plan(self.sizes, self.activations, _LANES, for_prediction=True)

    @cached_property
    def loop(self) -> Loop:
        parameters = aligned_zeros((self.layout.size + 1,), float)
        for places, given in zip(views(self.layout, parameters), (self.weights, self.biases), strict=True):
            for place, values in zip(places, given, strict=True):
                place[...] = values
        linear = aligned_zeros((len(self.offsets), -(-len(self.columns) // _LANES) * _LANES), float)
        linear[:, : len(self.columns)] = self.linear
        columns, delays = (np.array(numbers, np.int64) for numbers in (self.columns, self.delays))
        offsets = np.array(self.offsets, float)
        return Loop(columns, delays, self.measured, linear, offsets, self.layout.layers, parameters)

    def step(self, x: Matrix) -> Matrix:
        """What the kernel does at each step, as a formula for the exports."""
        path = affine(x, self.linear, self.offsets)
        for weights, biases, name in zip(self.weights, self.biases, self.activations, strict=True):
            x = ACTIVATIONS[name].function(affine(x, weights, biases))
        return path + x if self.weights else path

    def run(self, record: Array, windows: Windows, trace: Array | None = None) -> Array:
        """The outputs (rows of the windows, measured). `trace` (those rows, layout.slots) gets each neuron's value."""
        starts, lengths = (np.array(numbers, np.int64) for numbers in windows)
        is_outside = (starts < self.delays.max()) | (starts + lengths > len(record))
        if is_outside.any() or self.columns.max() >= record.shape[1]:
            raise IndexError("a window reaches outside the record")
        outputs = np.empty((lengths.sum(), len(self.offsets)))
        trace = np.zeros((1, self.layout.slots)) if trace is None else trace
        run_windows(self.loop, np.require(record, float, ["C", "W"]), starts, lengths, outputs, trace)
        return outputs[:, : self.measured]
