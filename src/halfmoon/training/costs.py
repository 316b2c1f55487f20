"""Which pass suits a piece of work, from rough counts of processor cycles.

The counts depend only on the work, never on a timing, so the same call always takes the same path.
"""

import math
from itertools import pairwise

import numpy as np

from halfmoon.kernels.layout import lane_count
from halfmoon.recipe import Recipe

CYCLES_PER_SECOND = 2.5e9  # a first guess at the pace, which training then measures

_UPDATE_CYCLES = 12  # for one vector of parameters
_MEETING_CYCLES = 2000  # for two threads to meet
_TRANSFER_CYCLES = 12  # for one vector of gradient to cross between cores
_MAX_SHARDS = 16
_MAX_TRANSFER = 1 << 21  # vectors of gradient in one step, from every thread to every other


class Costs:
    """Cycles for one step of a recipe on `rows` rows."""

    def __init__(self, recipe: Recipe, sizes: tuple[int, ...], rows: int) -> None:
        self.batch = min(recipe.batch_size or rows, rows)
        self.steps_per_epoch = -(-rows // self.batch)
        self._lanes = lanes = lane_count(recipe.dtype)
        self._vectors = -(-self.batch // lanes)
        weights, neurons = sum(a * b for a, b in pairwise(sizes)), sum(sizes[1:])
        self.parameters = weights + neurons
        self._lines = sum((min(pair) + 1) * -(-max(pair) // lanes) for pair in pairwise(sizes))  # vectors of parameters

        update = _UPDATE_CYCLES * (self.batch > 1 or recipe.optimizer != "sgd")
        spill = 1 + np.searchsorted([400, 4000, 16000], self.parameters) / 2  # out of each cache in turn
        self.by_neuron = self.batch * (60 * len(sizes) + 6.5 * self._lines) + update * self._lines
        self.by_row = self._vectors * (3.3 * weights + 20 * neurons) + 300 * len(sizes) + 24 * self._lines
        self.by_network = float(spill * (self.batch * (4.5 * weights + 24 * neurons + 80) + update * self.parameters))
        self.alone = min(self.by_neuron, self.by_row)

    def members(self, networks: int) -> int:
        """How many of these networks should share a vector. One group counts as two, since it leaves cores idle."""
        groups = max(-(-networks // self._lanes), 2)
        return self._lanes if groups * self.by_network < networks * self.alone else 1

    def shards(self, threads: int) -> int:
        """Into how many shards to cut a batch."""
        most = min(threads, self._vectors, _MAX_SHARDS, math.isqrt(_MAX_TRANSFER // self._lines))
        if most < 2 or self.by_neuron < self.by_row:
            return 1
        exchange = _MEETING_CYCLES + _TRANSFER_CYCLES * self._lines
        return min(range(1, most + 1), key=lambda shards: self.by_row / shards + (shards - 1) * exchange)
