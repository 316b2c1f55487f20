"""One network that trains only as far as it is told, so that a person can watch it."""

import math

import numpy as np
from numpy.typing import ArrayLike

from halfmoon import checks
from halfmoon.kernels.layout import views
from halfmoon.kernels.stopping import DIVERGED, REASONS
from halfmoon.network import Network
from halfmoon.recipe import OPTIMIZERS, Recipe
from halfmoon.training.descent import Descent
from halfmoon.training.examples import Examples, prepare
from halfmoon.training.families import solver_for_seed
from halfmoon.training.objective import Objective

PAUSABLE = tuple(name for name in OPTIMIZERS if name != "lbfgs")  # SciPy runs that one to its end

_SLICE_SECONDS = 0.1


class SteppedRun:
    """It takes the very steps of `train` with this recipe and seed, on one thread. The test rows are only scored.

    `network` and `losses` are as they stand after the latest step, even one that diverged. Once the weights overflow,
    the losses are infinite and `network` is the last that was seen whole.
    """

    def __init__(self, recipe: Recipe, seed: int, training: Examples, test: Examples) -> None:
        self._solver, self._test = solver_for_seed(recipe, seed, training, None), test
        self._objective = Objective(self._solver.layout, recipe, training)
        self._solver.evolve()
        self._look()

    @property
    def best_fitness(self) -> list[float]:
        """The least loss in each generation of an evolved start."""
        return self._solver.best_fitness[0] if self._solver.best_fitness else []

    @property
    def steps(self) -> int:
        return self._solver.steps_taken()

    @property
    def epochs(self) -> float:
        return self.steps / self._solver.steps_per_epoch

    @property
    def state(self) -> str:
        """running, or why it stopped."""
        return str(REASONS[self._solver.outcomes()[0]["reason"]])

    def is_behind(self, epochs: float) -> bool:
        return self._solver.running and self._solver.steps_taken() < self._steps_in(epochs)

    def _steps_in(self, epochs: float) -> int:
        return math.floor(epochs * self._solver.steps_per_epoch + 1e-6)

    def approach(self, epochs: float, seconds: float) -> None:
        """Train for about this long at most, and no further than `epochs`, which may end within one."""
        self._advance(self._steps_in(epochs), seconds)

    def step(self) -> int:
        """Take one step, and return a row that took part: the batch's first, or of a whole set, each in turn."""
        solver, taken = self._solver, self._solver.steps_taken()
        self._advance(taken + 1, 0)
        if isinstance(solver, Descent) and solver.steps_per_epoch > 1:
            return solver.row_presented(taken)
        return taken % len(solver.training)

    def _advance(self, last_step: int, seconds: float) -> None:
        self._solver.last_step = last_step
        self._solver.advance(seconds)
        self._look()

    def _look(self) -> None:
        solver = self._solver
        parameters = solver.parameters[0]
        if not np.isfinite(parameters).all():  # no need to wait for the end of the epoch
            solver.halt(DIVERGED)
            self.losses = math.inf, math.inf
            return
        self.network = Network(*views(solver.layout, parameters), solver.recipe.activations)
        self.losses = self._objective.loss(parameters), self._objective.loss(parameters, self._test)


def train_steps(x: ArrayLike, t: ArrayLike, recipe: Recipe, *, steps: int, seed: int = 0) -> Network:
    """The network after this many of `train`'s updates, which may end within an epoch."""
    checks.choice("optimizer", recipe.optimizer, PAUSABLE)
    steps, seed = checks.whole("steps", steps, 0), checks.whole("seed", seed, 0, checks.LARGEST_SEED)
    training, _ = prepare(x, t, None, None, [recipe])
    run = SteppedRun(recipe, seed, training, training)
    while run.state == "running" and run.steps < steps:
        run._advance(steps, _SLICE_SECONDS)
    run.network.flat = training.flat
    return run.network
