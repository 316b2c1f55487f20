"""What SGD, Adam and Rprop remember between steps, on any device, and how a run is cut into slices of time."""

from abc import abstractmethod

import numpy as np

from halfmoon.checks import Array
from halfmoon.kernels import job
from halfmoon.kernels.layout import aligned_zeros, lane_count
from halfmoon.kernels.neurons import LOSS_CODES
from halfmoon.kernels.stopping import RUNNING
from halfmoon.kernels.updates import RULE_CODES
from halfmoon.recipe import Recipe
from halfmoon.training.examples import Examples
from halfmoon.training.solver import Entrants, Solver
from halfmoon.training.teamwork import Pace


def is_direct(recipe: Recipe) -> bool:
    """Whether each row's step can go straight into the weights. The recipes of a solver agree on this."""
    return recipe.optimizer == "sgd" and recipe.batch_size == 1 and not (recipe.momentum or recipe.weight_decay)


class Stepwise(Solver):
    """A subclass sets `pace` and supplies `take_steps`. The arrays are those of `kernels/job.py`."""

    pace: Pace
    most_records = 1 << 18  # epochs times networks in one slice

    def __init__(self, entrants: Entrants, training: Examples, validation: Examples | None, members: int) -> None:
        super().__init__(entrants, training, validation, members)
        recipe, layout, groups, batch = self.recipe, self.layout, len(self.parameters), self.costs.batch
        self.steps_per_epoch = self.costs.steps_per_epoch

        self.settings = aligned_zeros((groups, job.SETTINGS, max(members, lane_count(recipe.dtype))), recipe.dtype)
        self.settings[:, job.BETA1] = self.each("beta1" if recipe.optimizer == "adam" else "momentum")
        for row, name in ((job.BETA2, "beta2"), (job.EPSILON, "epsilon"), (job.DECAY, "weight_decay")):
            self.settings[:, row] = self.each(name)
        self.settings[:, job.BETA1_POWER : job.BETA2_POWER + 1] = 1
        self.moments = aligned_zeros((groups, 2, self.parameters.shape[1]), recipe.dtype)
        self.sums, self.clock = np.zeros((2, groups, members)), np.zeros(1, job.CLOCK)

        self.method = job.Method(
            loss=LOSS_CODES[recipe.loss],
            rule=RULE_CODES["nesterov" if recipe.nesterov else recipe.optimizer],
            batch_size=batch,
            trained=(layout.size if recipe.train_biases else layout.first_bias) * members,
            direct=is_direct(recipe),
            order_seed=recipe.order_seed if recipe.shuffle and batch < len(training) else -1,
            members=members,
        )

    def memory(self) -> dict[str, Array]:
        powers = self.settings[:, job.BETA1_POWER : job.BETA2_POWER + 1]
        return super().memory() | {"moments": self.moments, "powers": powers, "sums": self.sums, "clock": self.clock}

    def halt(self, reason: int) -> None:
        """What was learned so far in this epoch counts, unless it is still to be validated or is unsound."""
        if not self.validation:
            members = self.watches.shape[1]
            now, kept = (array.reshape(len(array), -1, members) for array in (self.parameters, self.kept))
            np.copyto(kept, now, where=((self.watches["reason"] == RUNNING) & np.isfinite(now).all(axis=1))[:, None])
        super().halt(reason)

    def fractions(self) -> Array:
        within = self.clock["position"][0] / len(self.training)
        return np.asarray(np.minimum(super().fractions() + within / self.outcomes()["last_epoch"], 1))

    def steps_taken(self) -> int:
        epoch, position = self.clock[0].item()
        return int(epoch * self.steps_per_epoch + position // self.method.batch_size)

    def rates(self, epochs: range) -> Array:
        """(epochs, recipes)."""
        return np.column_stack([recipe.rates(np.arange(epochs.start, epochs.stop)) for recipe in self.recipes])

    @abstractmethod
    def take_steps(self, steps: int, epochs: range, losses: Array, together: bool) -> float:
        """Take up to `steps` within these epochs, move the clock on, and fill in `losses`. Returns the seconds."""

    def advance(self, seconds: float) -> None:
        first, taken = int(self.clock["epoch"][0]), self.steps_taken()
        left = int(self.watches["last_epoch"].max()) - first
        together, steps = self.pace.plan(seconds, left * self.steps_per_epoch)
        steps = min(steps, self.last_step - taken)
        epochs = min(steps // self.steps_per_epoch + 2, left, self.most_records // self.watches.size + 1)
        losses = np.full((2, epochs, *self.watches.shape), np.nan)
        spent = self.take_steps(steps, range(first, first + epochs), losses, together)
        self.pace.record(together, max(spent, 1e-6), max(self.steps_taken() - taken, 1))
        self.history.append(losses[:, : int(self.clock["epoch"][0]) - first])
