"""Chooses a committee for a problem, without ever seeing a test row.

1. Every candidate recipe trains on a fold or two, and all but the best few are dropped.
2. Those train on more folds. The winners are the subset whose average predicts the held-out rows best.
3. The winners train again from many starts, on all the rows. Their average is the model.

The held-out errors of step 2 also calibrate the prediction intervals.
"""

import time
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.network import Network
from halfmoon.recipe import Recipe
from halfmoon.search.candidates import budget, candidates
from halfmoon.search.contest import Contest
from halfmoon.search.trainer import Job, Problem, Trainer, training
from halfmoon.tables.splits import Split, Splitter
from halfmoon.training import Run

FINALISTS = 3
_FINAL_SHARE = 0.22  # of the budget
_MANY_ROWS = 4000  # from here a tenth of the rows is enough to judge by
_FEWEST_TO_CHOOSE_BY = 10  # distinct rows
_MOST_STARTS = {"quick": 6, "normal": 16, "thorough": 48}
_FITNET_VALIDATION = 15 / 85

FITNET = {"hidden": (10,), "optimizer": "lm", "init": "nguyen_widrow", "epochs": 1000, "patience": 6}


@dataclass(frozen=True)
class Wishes:
    pinned: dict[str, Any]  # Recipe fields
    seed: int = 0
    effort: str = "normal"
    time_limit: float | None = None
    single: bool = False
    progress: bool = True

    def deadline(self, began: float, share: float) -> float:
        return began + share * (self.time_limit or np.inf)

    def start(self, k: int) -> int:
        """The seed of the search's kth start."""
        return (self.seed * 1000 + k) % 2**63


@dataclass(frozen=True)
class Found:
    networks: list[Network]
    plan: list[Recipe]  # one for each start on all the rows
    held_out: Array  # rows
    outputs: Array  # for those rows, from networks that did not train on them
    curve: Run  # of a winner, with its validation losses
    summary: dict[str, Any]


def search(problem: Problem, splitter: Splitter, wishes: Wishes) -> Found:
    began, shape, stops = time.monotonic(), problem.shape, "patience" in wishes.pinned
    cycles, many = budget(shape.rows, wishes.effort, wishes.time_limit), shape.rows >= _MANY_ROWS
    tenths = many and splitter.times is None
    folds = splitter.folds(10 if tenths else 5)[::-1]  # in time order, the latest first
    recipes = candidates(shape, wishes.pinned, cycles, wishes.effort, wishes.single)
    if splitter.groups.max() + 1 < _FEWEST_TO_CHOOSE_BY:  # such as a truth table, where no row says much of another
        recipes = [next((recipe for recipe in recipes if sum(recipe.hidden) >= 6), recipes[-1])]

    with training(problem, cycles, wishes.progress) as trainer:
        contest = Contest(problem, folds, trainer, wishes.start, stops)
        first = contest.round(recipes, 1 if many else 2 if shape.rows > 100 else 5, wishes.deadline(began, 0.45))
        finalists = list(first.errors)[:FINALISTS]
        more = max(int(_FINAL_SHARE * cycles / sum(map(shape.cycles, finalists))), not many)
        final = contest.round(finalists, first.folds + more, wishes.deadline(began, 0.65))
        winners = contest.best_team(final, most=1 if wishes.single else FINALISTS)

        from_folds = [run.network for recipe in winners for run in contest.runs[recipe]]
        affordable = (cycles - trainer.spent) / np.mean([shape.cycles(recipe) for recipe in winners])
        starts = int(np.clip(affordable // 2 * 2, 2 if tenths else 4, _MOST_STARTS[wishes.effort]))
        plan = list(islice(cycle(winners), starts))
        networks = train_committee(trainer, problem, plan, wishes, began, folds if stops else None)
    if wishes.single:
        networks = [most_typical(networks or from_folds, problem)]
    elif tenths or not networks:  # networks that trained on nine tenths of the rows are as good as new ones
        networks += from_folds

    rows = [
        {
            "recipe": recipe.changes(),
            "folds": len(runs := contest.runs[recipe]),
            "first_error": first.errors.get(recipe),
            "final_error": final.errors.get(recipe),
            "winner": recipe in winners,
            "effective_parameters": runs[0].effective_parameters if runs else None,
        }
        for recipe in dict.fromkeys([*first.errors, *recipes])
    ]
    held_out, outputs = contest.blend(winners, final.folds)
    summary: dict[str, Any] = {"candidates": rows, "first_folds": first.folds, "final_folds": final.folds}
    summary |= {"error": problem.error(held_out, outputs)}
    return Found(networks, plan, held_out, outputs, contest.runs[winners[0]][0], summary)


def train_committee(
    trainer: Trainer, problem: Problem, plan: list[Recipe], wishes: Wishes, began: float, folds: list[Split] | None
) -> list[Network]:
    """A start for each recipe of the plan. With `folds`, each stops on one of them in turn."""
    jobs = [
        Job(recipe, wishes.start(100 + k), folds[k % len(folds)] if folds else None, "stop" if folds else None)
        for k, recipe in enumerate(plan)
    ]
    runs = trainer.train(jobs, wishes.deadline(began, 0.95))
    return [run.network for run in runs if run and run.stop_reason not in ("diverged", "time_limit")]


def most_typical(networks: list[Network], problem: Problem) -> Network:
    """The one nearest to the average of them all, which is the best guess at the truth."""
    outputs = np.array([network.predict(problem.x[:: len(problem.x) // 5000 + 1]) for network in networks])
    return networks[int(np.square(outputs - outputs.mean(axis=0)).sum(axis=(1, 2)).argmin())]


def retrain(problem: Problem, splitter: Splitter, plan: list[Recipe], wishes: Wishes) -> list[Network]:
    """The committee of an earlier search, on other rows. Empty if time ran out."""
    with training(problem, sum(map(problem.shape.cycles, plan)), wishes.progress) as trainer:
        folds = splitter.folds(5) if "patience" in wishes.pinned else None
        networks = train_committee(trainer, problem, plan, wishes, time.monotonic(), folds)
    return [most_typical(networks, problem)] if wishes.single and networks else networks


def fitnet(problem: Problem, splitter: Splitter, wishes: Wishes) -> Found:
    """MATLAB's default: one start of one network, stopped on a validation set."""
    optimizer = {"optimizer": wishes.pinned.get("optimizer", FITNET["optimizer"])}
    recipe, split = Recipe().replace(**FITNET | optimizer | wishes.pinned), splitter.hold_out(_FITNET_VALIDATION)
    with training(problem, problem.shape.cycles(recipe), wishes.progress) as trainer:
        (run,) = trainer.train([Job(recipe, wishes.seed, split, "stop")], wishes.deadline(time.monotonic(), 1))
    if not run or run.stop_reason == "diverged":
        raise InputError("the network diverged; lower learning_rate")
    summary = {
        "preset": "fitnet",
        "recipe": recipe.changes(),
        "stop_reason": run.stop_reason,
        "epochs": len(run.losses),
    }
    return Found([run.network], [], split[1], run.network.predict(problem.x[split[1]]), run, summary)
