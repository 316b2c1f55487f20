"""The networks of one or two recipes, from the same seeds, kept at the same epoch."""

import math
import time
from typing import Any

from halfmoon import explain
from halfmoon.errors import InputError
from halfmoon.network import Network
from halfmoon.playground.problems import Problem
from halfmoon.playground.settings import EPOCHS, MAX_WEIGHTS, SEEDS, Settings
from halfmoon.recipe import DESCENT, EVOLVED, Recipe, parameter_count, usable_by
from halfmoon.training.costs import CYCLES_PER_SECOND, Costs
from halfmoon.training.examples import Examples
from halfmoon.training.stepped import SteppedRun

_WORK_SECONDS = 0.025  # for one frame; networks that are not reached wait for the next
_LONGEST_STEP_SECONDS, _LONGEST_EVOLUTION_SECONDS = 0.1, 2.0
_POPULATION, _GENERATIONS = 20, 30  # fewer than usual, since every seed evolves at each change of a setting
# Epochs a second: at first, and more for each one done. The quick start is seen slowly, and the long tail quickly.
_FIRST_PACE, _PACE_GROWTH = 1.0, 0.35

_MANY_WEIGHTS = "this network has {weights:,} weights, and the limit here is {limit:,}. Use fewer neurons"
_SLOW_EVOLUTION = "evolving {weights:,} weights on {rows:,} rows is too slow to watch. Use fewer neurons or rows"
_SLOW_STEP = (
    "a step with {weights:,} weights on {rows:,} rows is too slow to watch. "
    "Use fewer neurons, or Adam with small batches"
)


def _recipe(settings: Settings, problem: Problem) -> Recipe:
    hidden = [int(width) for width in settings["hidden"].split(",") if width]
    names = (settings["activation"] or "tanh").split(",")
    names = (names + names[-1:] * len(hidden))[: len(hidden)]
    fields: dict[str, Any] = {"hidden": hidden, "activation": names[0] if len(set(names)) == 1 else names}
    if problem.classes and settings["output"] != "softmax":
        fields["output"] = settings["output"]
    elif problem.classes:
        fields["loss"] = "softmax_cross_entropy" if problem.data.t.shape[1] > 1 else "binary_cross_entropy"
    if settings["init"] in EVOLVED:
        fields |= {"init": settings["init"], "population": _POPULATION, "generations": _GENERATIONS}
    else:
        fields["init"] = float(settings["init"])
    fields["learning_rate"] = float(settings["learning_rate"])
    fields["batch_size"] = None if settings["batch_size"] == "all" else int(settings["batch_size"])
    optimizer = settings["optimizer"]
    return Recipe(**usable_by(optimizer, fields), optimizer=optimizer, shuffle=problem.shuffle, epochs=EPOCHS)


class Side:
    """One recipe, from every seed."""

    def __init__(self, settings: Settings, problem: Problem) -> None:
        self.recipe, data = _recipe(settings, problem), problem.data
        self.sizes = self.recipe.sizes(data.x.shape[1], data.t.shape[1])
        if (weights := parameter_count(self.sizes)) > MAX_WEIGHTS:
            raise InputError(_MANY_WEIGHTS, weights=weights, limit=MAX_WEIGHTS)
        costs = Costs(self.recipe, self.sizes, len(data.x))
        if costs.alone > _LONGEST_STEP_SECONDS * CYCLES_PER_SECOND:
            raise InputError(_SLOW_STEP, weights=weights, rows=len(data.x))
        if SEEDS * costs.evolution > _LONGEST_EVOLUTION_SECONDS * CYCLES_PER_SECOND:
            raise InputError(_SLOW_EVOLUTION, weights=weights, rows=len(data.x))
        self.data = data = data.signed() if self.recipe.output == "tanh" else data
        self.training, test = Examples(data.x, data.t), Examples(data.test_x, data.test_t)
        self.networks = [SteppedRun(self.recipe, seed, self.training, test) for seed in range(SEEDS)]
        self.last_steps: dict[int, tuple[Network, int]] = {}  # by seed: the network before a single step, and the row

    @property
    def is_textbook(self) -> bool:
        """Whether a step is the one that `explain` works out."""
        return self.recipe.optimizer == "sgd" and self.recipe.batch_size == 1

    def step(self) -> None:
        running = ((seed, one) for seed, one in enumerate(self.networks) if one.state == "running")
        self.last_steps = {seed: (one.network, one.step()) for seed, one in running}

    def worked_step(self, seed: int) -> explain.WorkedStep:
        before, row = self.last_steps[seed]
        rate = self.recipe.learning_rate if self.recipe.optimizer in DESCENT else None
        return explain.work_step(before, self.training.x[row], self.training.t[row], rate or 1, self.recipe.loss)


class Race:
    def __init__(self, problem: Problem, recipes: list[Settings]) -> None:
        self.problem, self.sides = problem, [Side(settings, problem) for settings in recipes]
        self._networks = [one for side in self.sides for one in side.networks]
        self._epochs = 0.0  # where all of them are headed

    @property
    def running(self) -> bool:
        return any(one.state == "running" for one in self._networks)

    @property
    def behind(self) -> bool:
        return any(one.is_behind(self._epochs) for one in self._networks)

    def play(self, seconds: float) -> None:
        """Move the finishing line on by what this much watching is worth, once all have reached it."""
        for side in self.sides:
            side.last_steps = {}
        if not self.behind:
            self._epochs += seconds * (_FIRST_PACE + _PACE_GROWTH * self._epochs)

    def pause(self) -> None:
        """At the end of an epoch, which is where the script can repeat a run to."""
        self._epochs = math.ceil(self._epochs)

    def step(self) -> None:
        for side in self.sides:
            side.step()
        self._epochs = min((one.epochs for one in self._networks if one.state == "running"), default=self._epochs)

    def catch_up(self) -> None:
        """One frame's worth of training, for the hindmost first."""
        deadline = time.monotonic() + _WORK_SECONDS
        for one in sorted(self._networks, key=lambda one: one.epochs):
            while one.is_behind(self._epochs) and (left := deadline - time.monotonic()) > 0:
                one.approach(self._epochs, left)
