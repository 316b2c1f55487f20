"""SGD, Adam and Rprop on the CPU: picks the pass that suits the work, and runs its kernel."""

import time

import numpy as np

from halfmoon.checks import Array, is_sparse
from halfmoon.kernels.by_network import network_space
from halfmoon.kernels.by_neuron import neuron_space
from halfmoon.kernels.descent import descend
from halfmoon.kernels.dropout import draw_masks
from halfmoon.kernels.job import Job, Ledger
from halfmoon.kernels.team import team_space
from halfmoon.training.costs import CYCLES_PER_SECOND
from halfmoon.training.examples import Examples
from halfmoon.training.solver import Entrants
from halfmoon.training.stepwise import Stepwise
from halfmoon.training.teamwork import Pace, descend_together


class Descent(Stepwise):
    """With `members` above 1, the networks share SIMD lanes. Otherwise each batch may be shared among `threads`."""

    def __init__(
        self, entrants: Entrants, training: Examples, validation: Examples | None, members: int = 1, threads: int = 1
    ) -> None:
        super().__init__(entrants, training, validation, members)
        layout, dtype, costs = self.layout, self.recipe.dtype, self.costs
        shards = costs.shards(threads if members == 1 else 1)
        self._space: object
        if members > 1:
            self._space = network_space(layout, dtype)
        elif costs.by_neuron < costs.by_row and not any(one and is_sparse(one.x) for one in (training, validation)):
            self._space = neuron_space(layout, dtype)
        else:
            self._space = team_space(layout, dtype, shards)
            if self.method.order_seed < 0:
                training = training.by_columns()
            validation = validation and validation.by_columns()
        cycles = len(self.parameters) * (costs.by_network if members > 1 else costs.alone)
        self.pace = Pace(cycles / CYCLES_PER_SECOND, can_share=shards > 1)

        self._order = np.empty(len(training), np.uint32) if self.method.order_seed >= 0 else None
        self._shuffled, rows = np.full(1, -1), training.rows(self._order)
        self._examples = training, validation  # keeps alive what the rows point to
        self._rows = rows, validation.rows() if validation else rows._replace(size=0)

    def drop_out(self, inputs: float, hidden: float) -> None:
        """Silence these shares of the inputs, and of hidden ReLUs. Only shuffled batches in the pass by rows do so."""
        if self.method.order_seed >= 0:
            is_relu = set(self.recipe.activations[:-1]) == {"relu"}
            self._masks = draw_masks(inputs, hidden if is_relu else 0, self.method.order_seed)
            self.method = self.method._replace(masks=self._masks.ctypes.data)

    def orders(self, epochs: range) -> Array:
        """None, so that the kernel shuffles."""
        return np.empty((0, 0), np.uint32)

    def row_presented(self, step: int) -> int:
        """The first row of the batch of a step in the latest epoch."""
        position = step % self.steps_per_epoch * self.method.batch_size
        return position if self._order is None else int(self._order[position])

    def take_steps(self, steps: int, epochs: range, losses: Array, together: bool) -> float:
        job = Job(self.layout, self.method, *self._rows, self.parameters, self.moments, self.settings)
        records = self.clock, self._shuffled, self.watches, self.kept, self.sums
        ledger = Ledger(*records, self.orders(epochs), self.rates(epochs).take(self.recipe_of, axis=1), losses)
        if together:
            return descend_together(self._space, job, ledger, steps)
        began = time.perf_counter()
        descend(self._space, job, ledger, steps)
        return time.perf_counter() - began
