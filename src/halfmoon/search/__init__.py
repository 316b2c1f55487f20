"""Chooses a committee for a problem, without ever seeing a test row.

1. Every candidate recipe trains on a fold or two, and all but the best few are dropped.
2. Those train on more folds. The winners are the subset whose average predicts the held-out rows best.
3. The winners train again from many starts, on all the rows. Their average is the model.

The held-out errors of step 2 also calibrate the prediction intervals.
"""

import time
from dataclasses import dataclass, field
from itertools import combinations, cycle, islice
from typing import Any

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.network import Network
from halfmoon.recipe import Recipe
from halfmoon.search.candidates import budget, candidates
from halfmoon.search.trainer import Job, Problem, Trainer, training
from halfmoon.tables.splits import Split, Splitter
from halfmoon.training import Run

FINALISTS = 3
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


@dataclass
class Candidate:
    recipe: Recipe
    runs: list[Run] = field(default_factory=list)  # one for each fold so far
    outputs: list[Array] = field(default_factory=list)  # on those folds' held-out rows


@dataclass(frozen=True)
class Found:
    networks: list[Network]
    plan: list[Recipe]  # one for each start on all the rows
    held_out: Array  # rows
    outputs: Array  # for those rows, from networks that did not train on them
    curve: Run  # of a winner, with its validation losses
    summary: dict[str, Any]


def _held_out(folds: list[Split], count: int) -> Array:
    return np.concatenate([rows for _, rows in folds[:count]])


def _blend(members: tuple[Candidate, ...], count: int) -> Array:
    return np.asarray(np.mean([np.concatenate(member.outputs[:count]) for member in members], axis=0))


def search(problem: Problem, splitter: Splitter, wishes: Wishes) -> Found:
    began, shape, stops = time.monotonic(), problem.shape, "patience" in wishes.pinned
    cycles, many = budget(shape.rows, wishes.effort, wishes.time_limit), shape.rows >= _MANY_ROWS
    folds = splitter.folds(10 if many and splitter.times is None else 5)[::-1]  # in time order, the latest first
    field = [Candidate(recipe) for recipe in candidates(shape, wishes.pinned, cycles, wishes.effort, wishes.single)]
    if splitter.groups.max() + 1 < _FEWEST_TO_CHOOSE_BY:  # such as a truth table, where no row says much of another
        field = [next((one for one in field if sum(one.recipe.hidden) >= 6), field[-1])]

    def error(members: tuple[Candidate, ...], count: int) -> float:
        return problem.error(_held_out(folds, count), _blend(members, count))

    def run_folds(entrants: list[Candidate], count: int, share: float) -> tuple[list[Candidate], int]:
        """Bring each up to `count` folds. Returns those that came furthest, and how far."""
        wanted = [(one, k) for k in range(count) for one in entrants if k >= len(one.runs)]
        jobs = [
            Job(one.recipe, wishes.start(k), folds[k], "stop" if stops else None if k else "watch") for one, k in wanted
        ]
        for (one, k), run in zip(wanted, trainer.train(jobs, wishes.deadline(began, share)), strict=True):
            if run and run.stop_reason != "diverged" and k == len(one.runs):
                one.runs.append(run)
                one.outputs.append(run.network.predict(problem.x[folds[k][1]]))
        sound = [one for one in entrants if one.runs]
        if not sound:
            raise InputError("every network diverged; lower learning_rate, or leave it to the search")
        return sound, min(len(one.runs) for one in sound)

    with training(problem, cycles, wishes.progress) as trainer:
        tried, first = run_folds(field, min(1 if many else 2 if shape.rows > 100 else 5, len(folds)), 0.45)
        first_errors = {one.recipe: error((one,), first) for one in tried}
        finalists = sorted(tried, key=lambda one: first_errors[one.recipe])[:FINALISTS]
        more = int(0.22 * cycles / sum(shape.cycles(one.recipe) for one in finalists))
        finalists, last = run_folds(finalists, min(first + max(more, not many), len(folds)), 0.65)

        sizes = [1] if wishes.single else range(1, len(finalists) + 1)
        winners = min(
            (team for size in sizes for team in combinations(finalists, size)), key=lambda team: error(team, last)
        )
        # Networks that trained on nine tenths of the rows are as good as new ones.
        reused = [run.network for one in winners for run in one.runs] if many and splitter.times is None else []
        each = np.mean([shape.cycles(one.recipe) for one in winners])
        starts = int(np.clip((cycles - trainer.spent) / each // 2 * 2, 2 if reused else 4, _MOST_STARTS[wishes.effort]))
        plan = list(islice(cycle(one.recipe for one in winners), starts))
        networks = train_committee(trainer, problem, plan, wishes, began, folds if stops else None)
    if wishes.single:
        networks = [most_typical(networks or reused or [winners[0].runs[0].network], problem)]
    else:
        networks = networks + reused or [run.network for one in winners for run in one.runs]

    rows = [
        {
            "recipe": one.recipe.changes(),
            "folds": len(one.runs),
            "first_error": first_errors.get(one.recipe),
            "final_error": error((one,), last) if any(one is other for other in finalists) else None,
            "winner": any(one is other for other in winners),
            "effective_parameters": one.runs[0].effective_parameters if one.runs else None,
        }
        for one in sorted(field, key=lambda one: first_errors.get(one.recipe, np.inf))
    ]
    summary = {"candidates": rows, "first_folds": first, "final_folds": last, "error": error(winners, last)}
    return Found(networks, plan, _held_out(folds, last), _blend(winners, last), winners[0].runs[0], summary)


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
