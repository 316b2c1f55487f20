"""Cuts a grid into tasks: runs of networks that one kernel call can train together."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from halfmoon.checks import Array
from halfmoon.gpu.formulas import WARP
from halfmoon.kernels.layout import lane_count
from halfmoon.recipe import DESCENT, FIELDS, Recipe
from halfmoon.sweeps.grid import Grid
from halfmoon.training.costs import CYCLES_PER_SECOND, Costs
from halfmoon.training.examples import Examples
from halfmoon.training.families import make_solver
from halfmoon.training.solver import Entrants, Solver
from halfmoon.training.starts import draw_starts
from halfmoon.training.stepwise import is_direct

# Networks that differ only in these can share a vector.
_OWN_SETTINGS = {
    *("learning_rate", "final_learning_rate", "schedule", "momentum", "beta1", "beta2", "epsilon", "weight_decay"),
    *("init", "init_bias", "goal", "patience"),
}
_shared_settings = attrgetter("evolves", *(name for name in FIELDS if name not in _OWN_SETTINGS))

_TASK_SECONDS = 0.04  # long enough to hide the cost of setting a task up
_TASK_NUMBERS = 1 << 18  # parameters and losses in a task, which bounds the working memory
_CARD_NUMBERS = 1 << 27  # the same for all the tasks that are on a GPU at once
_CARD_GROUPS = 256  # a smaller task would not repay its launches


@dataclass(frozen=True, eq=False)
class Task:
    """Apart from the data it is complete, so another process can train it and get the same bits."""

    networks: Array  # indices into the grid
    recipes: list[Recipe]
    recipe_of: Array
    seeds: Array
    costs: Costs
    in_lanes: bool
    seconds: float  # a guess
    threads: int = 1

    def entrants(self, training: Examples) -> Entrants:
        first, sizes = self.recipes[0], training.sizes(self.recipes[0])
        starts = draw_starts(first, sizes, self.seeds)
        for k, recipe in enumerate(self.recipes):
            if (recipe.init, recipe.init_bias) != (first.init, first.init_bias):
                own = slice(*np.searchsorted(self.recipe_of, [k, k + 1]))
                weights, biases = draw_starts(recipe, sizes, self.seeds[own])
                for layer, drawn in zip([*starts[0], *starts[1]], [*weights, *biases], strict=True):
                    layer[own] = drawn
        return Entrants(self.recipes, self.recipe_of, starts, self.seeds.tolist())

    def make_solver(self, training: Examples, validation: Examples | None) -> Solver:
        members = lane_count(self.recipes[0].dtype) if self.in_lanes else 1
        return make_solver(self.entrants(training), training, validation, members, self.threads)


class _Family:
    """The networks of a grid that can share a vector."""

    def __init__(self, grid: Grid, settings: list[int], training: Examples) -> None:
        self._grid, self.recipe = grid, grid.recipes[settings[0]]
        self.networks = np.add.outer(np.array(settings) * len(grid.seeds), np.arange(len(grid.seeds))).ravel()
        self.costs = Costs(self.recipe, training.sizes(self.recipe), len(training))
        self.numbers = self.costs.parameters + self.recipe.epochs  # for a network

    def seconds(self, members: int) -> float:
        """For a group."""
        cycles = self.costs.by_network if members > 1 else self.costs.alone
        cycles *= self.costs.steps_per_epoch * self.recipe.epochs
        return (cycles + members * self.costs.evolution) / CYCLES_PER_SECOND

    def cut(self, members: int, most_groups: float, threads: int) -> Iterator[Task]:
        """Into equal tasks, as many for each thread."""
        grid, groups = self._grid, -(-len(self.networks) // members)
        pieces = min(groups, -(-int(np.ceil(groups / max(most_groups, 1))) // threads) * threads)
        for piece in range(pieces):
            first, last = groups * piece // pieces, groups * (piece + 1) // pieces
            networks = self.networks[first * members : last * members]
            settings, seeds = np.divmod(networks, len(grid.seeds))
            used, recipe_of = np.unique(settings, return_inverse=True)
            recipes, seconds = [grid.recipes[setting] for setting in used], (last - first) * self.seconds(members)
            yield Task(networks, recipes, recipe_of, grid.seeds[seeds], self.costs, members > 1, seconds)


def _families(grid: Grid, training: Examples) -> list[_Family]:
    families = defaultdict(list)
    for setting, recipe in enumerate(grid.recipes):
        families[_shared_settings(recipe), is_direct(recipe)].append(setting)
    return [_Family(grid, settings, training) for settings in families.values()]


def divide(grid: Grid, training: Examples, threads: int) -> tuple[list[Task], list[Task]]:
    """Tasks that cover the grid: those to run side by side, the longest first, and those to run one at a time."""
    tasks: list[Task] = []
    for family in _families(grid, training):
        members = family.costs.members(len(family.networks))
        most = min(_TASK_SECONDS / family.seconds(members), _TASK_NUMBERS / (members * family.numbers))
        alone = family.recipe.time_limit or family.recipe.optimizer not in DESCENT
        tasks += family.cut(members, 1 if alone else most, threads)
    together = sorted((task for task in tasks if not task.costs.mostly_python), key=lambda task: -task.seconds)
    in_turn = [task for task in tasks if task.costs.mostly_python]
    # A last few tasks would leave most cores idle, so each gets them all if its batches can be shared.
    spare = together[len(together) - len(together) % threads :]
    if len(spare) <= threads // 2 and all(not task.in_lanes and task.costs.shards(threads) > 1 for task in spare):
        together, in_turn = together[: len(together) - len(spare)], spare + in_turn
    return together, [replace(task, threads=threads) for task in in_turn]


def divide_for_card(grid: Grid, training: Examples, threads: int) -> list[Task]:
    """Drawing the starts and filing the results take as long as a GPU's training, so every thread has a share."""
    tasks: list[Task] = []
    for family in _families(grid, training):
        sharers = min(threads, len(family.networks) // (WARP * _CARD_GROUPS) + 1)
        tasks += family.cut(WARP, _CARD_NUMBERS / (threads * WARP * family.numbers), sharers)
    return tasks
