"""Recipes compared on the same folds, in rounds that each reuse the networks of the last."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.recipe import Recipe
from halfmoon.search.trainer import Job, Problem, Trainer
from halfmoon.tables.splits import Split
from halfmoon.training import Run


class Round(NamedTuple):
    folds: int  # that every recipe in it finished
    errors: dict[Recipe, float]  # on those folds, the lowest first


class Contest:
    """`seed_of` gives each fold's seed. With `stops`, a network stops on its fold's held-out rows."""

    def __init__(
        self, problem: Problem, folds: list[Split], trainer: Trainer, seed_of: Callable[[int], int], stops: bool
    ) -> None:
        self._problem, self._folds, self._trainer, self._seed_of, self._stops = problem, folds, trainer, seed_of, stops
        self.runs: dict[Recipe, list[Run]] = defaultdict(list)  # one for each fold so far
        self._outputs: dict[Recipe, list[Array]] = defaultdict(list)  # on those folds' held-out rows

    def _job(self, recipe: Recipe, fold: int) -> Job:
        return Job(recipe, self._seed_of(fold), self._folds[fold], "stop" if self._stops else None if fold else "watch")

    def round(self, recipes: list[Recipe], folds: int, deadline: float) -> Round:
        """Bring each recipe up to this many folds. One that diverges on the first, or gets no time, drops out."""
        folds = min(folds, len(self._folds))
        wanted = [(recipe, k) for k in range(folds) for recipe in recipes if k >= len(self.runs[recipe])]
        runs = self._trainer.train([self._job(*one) for one in wanted], deadline)
        for (recipe, k), run in zip(wanted, runs, strict=True):
            if run and run.stop_reason != "diverged" and k == len(self.runs[recipe]):
                self.runs[recipe].append(run)
                self._outputs[recipe].append(run.network.predict(self._problem.x[self._folds[k][1]]))
        sound = [recipe for recipe in recipes if self.runs[recipe]]
        if not sound:
            raise InputError("every network diverged; lower learning_rate, or leave it to the search")
        folds = min(len(self.runs[recipe]) for recipe in sound)
        errors = {recipe: self._problem.error(*self.blend([recipe], folds)) for recipe in sound}
        return Round(folds, dict(sorted(errors.items(), key=lambda item: item[1])))

    def blend(self, team: Sequence[Recipe], folds: int) -> tuple[Array, Array]:
        """The held-out rows of the first folds, and the team's average outputs for them."""
        outputs = np.mean([np.concatenate(self._outputs[recipe][:folds]) for recipe in team], axis=0)
        return np.concatenate([rows for _, rows in self._folds[:folds]]), outputs

    def best_team(self, final: Round, most: int) -> Sequence[Recipe]:
        teams = (team for size in range(1, most + 1) for team in combinations(final.errors, size))
        return min(teams, key=lambda team: self._problem.error(*self.blend(team, final.folds)))
