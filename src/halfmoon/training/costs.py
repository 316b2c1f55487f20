"""Which pass suits a piece of work, from rough counts of processor cycles.

The counts depend only on the work, never on a timing, so the same call always takes the same path.
"""

import math
from itertools import pairwise

import numpy as np

from halfmoon.errors import InputError
from halfmoon.kernels.layout import lane_count
from halfmoon.recipe import DESCENT, Recipe, parameter_count

CYCLES_PER_SECOND = 2.5e9  # a first guess at the pace, which training then measures

_UPDATE_CYCLES = 12  # for one vector of parameters
_MEETING_CYCLES = 2000  # for two threads to meet
_TRANSFER_CYCLES = 12  # for one vector of gradient to cross between cores
_PYTHON_CYCLES = 400_000  # in an epoch of a second-order optimizer
_CALL_CYCLES = 30_000  # for Python to call a kernel
_GENE_CYCLES = 40  # for NumPy to breed or move one
_MAX_SHARDS = 16
_MAX_TRANSFER = 1 << 21  # vectors of gradient in one step, from every thread to every other

MAX_MARQUARDT_PARAMETERS = 20_000
MAX_MARQUARDT_SYSTEM = 8000  # the side of the matrix that is factored


def _marquardt_cycles(optimizer: str, parameters: int, residuals: int, lanes: int) -> float:
    """For the products and the factors of an epoch. Refuses a system that is too large."""
    side = min(parameters, residuals)
    if parameters > MAX_MARQUARDT_PARAMETERS or side > MAX_MARQUARDT_SYSTEM:
        gigabytes = 3 * 8 * parameters * side / 1e9
        raise InputError(
            "optimizer {optimizer} would need about {gigabytes:,.1f} GB for {count:,} weights; "
            "its limit is {usual:,} weights, or {most:,} if the rows are few. "
            "Use optimizer adam or lbfgs, or fewer neurons",
            optimizer=optimizer,
            gigabytes=gigabytes,
            count=parameters,
            usual=MAX_MARQUARDT_SYSTEM,
            most=MAX_MARQUARDT_PARAMETERS,
        )
    products = parameters * residuals * (side + 20) * (0.7 / lanes if side == parameters else 0.3)
    return products + side**3 / 8 + 30 * side**2


def passes_per_epoch(recipe: Recipe, sizes: tuple[int, ...], rows: int) -> float:
    """An epoch's multiplications, as a number of forward passes over the rows. A gradient takes three."""
    if recipe.optimizer not in ("lm", "bayes"):
        return 3
    parameters, outputs = parameter_count(sizes), sizes[-1]
    side = min(parameters, rows * outputs)
    jacobian, trial = 1 + 2 * outputs, 1
    return jacobian + outputs * side / 2 + side**3 / 6 / (rows * parameters) + trial


class Costs:
    """Cycles for one step of a recipe on `rows` rows."""

    def __init__(self, recipe: Recipe, sizes: tuple[int, ...], rows: int, lanes: int | None = None) -> None:
        self.batch = min(recipe.batch_size or rows, rows)
        self.steps_per_epoch = -(-rows // self.batch)
        self._lanes = lanes = lanes or lane_count(recipe.dtype)
        self._vectors = -(-self.batch // lanes)
        weights, neurons = sum(a * b for a, b in pairwise(sizes)), sum(sizes[1:])
        self.parameters = parameter_count(sizes)
        self._lines = sum((min(pair) + 1) * -(-max(pair) // lanes) for pair in pairwise(sizes))  # vectors of parameters

        update = _UPDATE_CYCLES * (self.batch > 1 or recipe.optimizer != "sgd")
        spill = 1 + np.searchsorted([400, 4000, 16000], self.parameters) / 2  # out of each cache in turn
        self.by_neuron = self.batch * (60 * len(sizes) + 6.5 * self._lines) + update * self._lines
        self.by_row = self._vectors * (3.3 * weights + 20 * neurons) + 300 * len(sizes) + 24 * self._lines
        self.by_network = float(spill * (self.batch * (4.5 * weights + 24 * neurons + 80) + update * self.parameters))
        self.alone = min(self.by_neuron, self.by_row)
        # One network's loss on all the rows, for a genetic algorithm or a swarm. A forward pass is a third of a step.
        in_lanes = spill * rows * (1.5 * weights + 16 * neurons + 40) / lanes
        by_row = rows / lanes * (1.1 * weights + 14 * neurons) + _CALL_CYCLES
        self.scores_in_lanes = bool(in_lanes < by_row)
        generation = recipe.population * (min(in_lanes, by_row) + _GENE_CYCLES * self.parameters) + 5 * _CALL_CYCLES
        self.evolution = float(recipe.generations * generation) if recipe.evolves else 0.0
        self._descent = recipe.optimizer in DESCENT
        self._compiled = self.by_row
        if recipe.optimizer in ("lm", "bayes"):
            self._compiled += self.by_row + _marquardt_cycles(
                recipe.optimizer, self.parameters, rows * sizes[-1], lanes
            )
        if not self._descent:
            self.alone = self._compiled + _PYTHON_CYCLES

    @property
    def mostly_python(self) -> bool:
        """Whether a step spends so long holding the GIL that threads would only hinder each other."""
        return not self._descent and self._compiled < _PYTHON_CYCLES

    @property
    def can_use_threads(self) -> bool:
        return self.shards(_MAX_SHARDS) > 1 if self._descent else not self.mostly_python

    def members(self, networks: int) -> int:
        """How many of these networks should share a vector. One group counts as two, since it leaves cores idle."""
        groups = max(-(-networks // self._lanes), 2)
        return self._lanes if self._descent and groups * self.by_network < networks * self.alone else 1

    def shards(self, threads: int) -> int:
        """Into how many shards to cut a batch. One of a single vector would load each weight for only one product."""
        most = min(threads, self._vectors // 2, _MAX_SHARDS, math.isqrt(_MAX_TRANSFER // self._lines))
        if most < 2 or not self._descent or self.by_neuron < self.by_row:
            return 1
        exchange = _MEETING_CYCLES + _TRANSFER_CYCLES * self._lines
        return min(range(1, most + 1), key=lambda shards: self.by_row / shards + (shards - 1) * exchange)
