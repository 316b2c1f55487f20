"""SGD, Adam and Rprop: picks the pass that suits the work, and runs the kernel in slices of time."""

import time

import numpy as np

from halfmoon.checks import Array, is_sparse
from halfmoon.kernels import job, team
from halfmoon.kernels.by_network import network_space
from halfmoon.kernels.by_neuron import neuron_space
from halfmoon.kernels.descent import descend
from halfmoon.kernels.layout import aligned_zeros, lane_count
from halfmoon.kernels.neurons import LOSS_CODES
from halfmoon.kernels.stopping import RUNNING
from halfmoon.kernels.updates import RULE_CODES
from halfmoon.training.cohort import Cohort, Entrants
from halfmoon.training.costs import CYCLES_PER_SECOND, Costs
from halfmoon.training.examples import Examples
from halfmoon.training.teamwork import Pace, descend_together

_MAX_RECORDS = 1 << 18  # epochs times networks in one slice


class Descent(Cohort):
    """With `members` above 1, the networks share SIMD lanes. Otherwise each batch may be shared among `threads`."""

    def __init__(
        self, entrants: Entrants, training: Examples, validation: Examples | None, members: int = 1, threads: int = 1
    ) -> None:
        super().__init__(entrants, training, validation, members)
        recipe, layout, groups = self.recipe, self.layout, len(self.parameters)
        costs = Costs(recipe, self.sizes, len(training))
        lanes, batch, self.steps_per_epoch = lane_count(recipe.dtype), costs.batch, costs.steps_per_epoch
        shards = costs.shards(threads if members == 1 else 1)

        self._space: object
        if members > 1:
            self._space = network_space(layout, recipe.dtype)
        elif costs.by_neuron < costs.by_row and not any(one and is_sparse(one.x) for one in (training, validation)):
            self._space = neuron_space(layout, recipe.dtype)
        else:
            self._space = team.team_space(layout, recipe.dtype, shards)
        cycles = groups * (costs.by_network if members > 1 else costs.alone)
        self._pace = Pace(cycles / CYCLES_PER_SECOND, can_share=shards > 1)

        self._most_epochs = _MAX_RECORDS // self.watches.size + 1  # in one slice

        self._settings = aligned_zeros((groups, job.SETTINGS, lanes), recipe.dtype)
        self._settings[:, job.BETA1] = self.each("beta1" if recipe.optimizer == "adam" else "momentum")
        for row, name in ((job.BETA2, "beta2"), (job.EPSILON, "epsilon"), (job.DECAY, "weight_decay")):
            self._settings[:, row] = self.each(name)
        self._settings[:, job.BETA1_POWER : job.BETA2_POWER + 1] = 1
        self._moments = aligned_zeros((groups, 2, self.parameters.shape[1]), recipe.dtype)
        self._sums = np.zeros((2, groups, members))
        self._clock = np.zeros(1, job.CLOCK)
        self._order = np.empty(len(training), np.uint32) if recipe.shuffle and batch < len(training) else None
        self._shuffled = np.full(1, -1)

        plain = recipe.optimizer == "sgd" and not any(r.momentum or r.weight_decay for r in self.recipes)
        method = job.Method(
            loss=LOSS_CODES[recipe.loss],
            rule=RULE_CODES["nesterov" if recipe.nesterov else recipe.optimizer],
            batch_size=batch,
            trained=(layout.size if recipe.train_biases else layout.first_bias) * members,
            direct=plain and batch == 1,
            order_seed=-1 if self._order is None else recipe.order_seed,
            members=members,
        )
        rows = training.rows(self._order)
        held_out = validation.rows() if validation else rows._replace(size=0)
        self._job = job.Job(layout, method, rows, held_out, self.parameters, self._moments, self._settings)

    def memory(self) -> dict[str, Array]:
        powers = self._settings[:, job.BETA1_POWER : job.BETA2_POWER + 1]
        return super().memory() | {"moments": self._moments, "powers": powers, "sums": self._sums, "clock": self._clock}

    def halt(self, reason: int) -> None:
        """What was learned so far in this epoch counts, unless it is still to be validated or is unsound."""
        if not self.validation:
            members = self.watches.shape[1]
            now, kept = (array.reshape(len(array), -1, members) for array in (self.parameters, self.kept))
            np.copyto(kept, now, where=((self.watches["reason"] == RUNNING) & np.isfinite(now).all(axis=1))[:, None])
        super().halt(reason)

    def fractions(self) -> Array:
        within = self._clock["position"][0] / len(self.training)
        return np.asarray(np.minimum(super().fractions() + within / self.outcomes()["last_epoch"], 1))

    def _rates(self, epochs: Array) -> Array:
        """(epochs, recipes)."""
        return np.column_stack([recipe.rates(epochs) for recipe in self.recipes])

    def _orders(self, epochs: range) -> Array:
        """None, so that the kernel shuffles."""
        return np.empty((0, 0), np.uint32)

    def steps_taken(self) -> int:
        epoch, position = self._clock[0].item()
        return int(epoch * self.steps_per_epoch + position // self._job.method.batch_size)

    def row_presented(self, step: int) -> int:
        """The first row of the batch of a step in the latest epoch."""
        position = step % self.steps_per_epoch * self._job.method.batch_size
        return position if self._order is None else int(self._order[position])

    def advance(self, seconds: float) -> None:
        first = int(self._clock["epoch"][0])
        left = int(self.watches["last_epoch"].max()) - first
        together, steps = self._pace.plan(seconds, left * self.steps_per_epoch)
        steps = min(steps, self.last_step - self.steps_taken())
        epochs = min(steps // self.steps_per_epoch + 2, left, self._most_epochs)
        rates = self._rates(np.arange(first, first + epochs))
        losses = np.full((2, epochs, *self.watches.shape), np.nan)
        records = self._clock, self._shuffled, self.watches, self.kept, self._sums
        ledger = job.Ledger(
            *records, self._orders(range(first, first + epochs)), rates.take(self.recipe_of, axis=1), losses
        )

        began, taken = time.perf_counter(), self.steps_taken()
        if together:
            spent = descend_together(self._space, self._job, ledger, steps)
        else:
            descend(self._space, self._job, ledger, steps)
            spent = time.perf_counter() - began
        self._pace.record(together, max(spent, 1e-6), max(self.steps_taken() - taken, 1))
        self.history.append(losses[:, : int(self._clock["epoch"][0]) - first])
