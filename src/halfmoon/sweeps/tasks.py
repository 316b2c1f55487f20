"""Cuts a grid into tasks: runs of networks that one kernel call can train together."""

from collections import defaultdict
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from halfmoon.checks import Array
from halfmoon.recipe import DESCENT, FIELDS
from halfmoon.sweeps.grid import Grid
from halfmoon.training.cohort import Entrants
from halfmoon.training.costs import CYCLES_PER_SECOND, Costs
from halfmoon.training.examples import Examples
from halfmoon.training.starts import draw_starts

# Networks that differ only in these can share a vector.
_OWN_SETTINGS = {
    *("learning_rate", "final_learning_rate", "schedule", "momentum", "beta1", "beta2", "epsilon", "weight_decay"),
    *("init", "init_bias", "goal", "patience"),
}
_shared_settings = attrgetter(*(name for name in FIELDS if name not in _OWN_SETTINGS))

_TASK_SECONDS = 0.04  # long enough to hide the cost of setting a task up
_TASK_NUMBERS = 1 << 18  # parameters and losses in a task, which bounds the working memory


@dataclass(frozen=True, eq=False)
class Task:
    grid: Grid
    networks: Array  # indices into the grid
    sizes: tuple[int, ...]
    members: int
    seconds: float  # a guess
    costs: Costs

    def entrants(self) -> Entrants:
        settings, seeds = np.divmod(self.networks, len(self.grid.seeds))
        used, recipe_of = np.unique(settings, return_inverse=True)
        recipes = [self.grid.recipes[setting] for setting in used]
        starts = draw_starts(recipes[0], self.sizes, self.grid.seeds[seeds])
        for k, recipe in enumerate(recipes):
            if (recipe.init, recipe.init_bias) != (recipes[0].init, recipes[0].init_bias):
                own = slice(*np.searchsorted(recipe_of, [k, k + 1]))
                weights, biases = draw_starts(recipe, self.sizes, self.grid.seeds[seeds[own]])
                for layer, drawn in zip([*starts[0], *starts[1]], [*weights, *biases], strict=True):
                    layer[own] = drawn
        return Entrants(recipes, recipe_of, starts)


def divide(grid: Grid, training: Examples, threads: int) -> tuple[list[Task], list[Task]]:
    """Tasks that cover the grid: those to run side by side, the longest first, and those to run one at a time."""
    families = defaultdict(list)
    for setting, recipe in enumerate(grid.recipes):
        families[_shared_settings(recipe)].append(setting)
    tasks = []
    for settings in families.values():
        recipe = grid.recipes[settings[0]]
        networks = np.add.outer(np.array(settings) * len(grid.seeds), np.arange(len(grid.seeds))).ravel()
        sizes = recipe.sizes(training.x.shape[1], training.t.shape[1])
        costs = Costs(recipe, sizes, len(training))
        members = costs.members(len(networks))
        cycles = (costs.by_network if members > 1 else costs.alone) * costs.steps_per_epoch * recipe.epochs
        most = min(
            _TASK_SECONDS * CYCLES_PER_SECOND / cycles,
            _TASK_NUMBERS / (members * (costs.parameters + recipe.epochs)),
            1 if recipe.time_limit or recipe.optimizer not in DESCENT else np.inf,
        )
        groups = -(-len(networks) // members)
        pieces = min(groups, -(-int(np.ceil(groups / max(most, 1))) // threads) * threads)
        for piece in range(pieces):
            first, last = groups * piece // pieces, groups * (piece + 1) // pieces
            part, seconds = networks[first * members : last * members], (last - first) * cycles / CYCLES_PER_SECOND
            tasks.append(Task(grid, part, sizes, members, seconds, costs))
    together = sorted((task for task in tasks if not task.costs.mostly_python), key=lambda task: -task.seconds)
    in_turn = [task for task in tasks if task.costs.mostly_python]
    # A last few tasks would leave most cores idle, so each gets them all if its batches can be shared.
    spare = together[len(together) - len(together) % threads :]
    if len(spare) <= threads // 2 and all(task.members == 1 and task.costs.shards(threads) > 1 for task in spare):
        return together[: len(together) - len(spare)], spare + in_turn
    return together, in_turn
