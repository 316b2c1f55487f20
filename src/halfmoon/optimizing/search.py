"""Differential evolution (Storn and Price, 1997), run once for each answer or each stretch of a Pareto front.

Every row that was tried is kept. Each run starts from the best of them for its purpose, and the answers are
chosen among them all.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import differential_evolution

from halfmoon.checks import Array
from halfmoon.messages import Message
from halfmoon.monitor import Monitor
from halfmoon.optimizing.evidence import Evidence
from halfmoon.optimizing.question import Question
from halfmoon.optimizing.space import Space
from halfmoon.optimizing.trials import Judge, Trials, squashed, usual_size

Energy = Callable[[Trials], Array]  # less is better, and below 1 for a row that may be an answer

ANSWERS, ANSWERS_ON_A_FRONT = 5, 20
_RANDOM_STARTS = 1000
_POPULATION = 96
_LONG, _SHORT = 150, 35  # generations
_MOST_SHORT_RUNS = 9
_APART = 0.25  # answers differ by this much, where each input's range is 1


class Search:
    def __init__(self, question: Question, space: Space, evidence: Evidence, monitor: Monitor) -> None:
        self._space, self._monitor, self._question = space, monitor, question
        self._random = np.random.default_rng(question.options.seed)
        starts = self._random.random((_RANDOM_STARTS, len(space.free)))
        if domain := question.model.domain:
            starts = np.vstack([space.cube(domain.values), starts])
        self.judge = Judge(question, space, starts[::4], evidence)
        self._tried = self.judge.trials(starts)
        self._centres = [
            np.median(one[np.isfinite(one)]) if np.isfinite(one).any() else 0 for one in self._tried.costs.T
        ]
        self._sizes = [usual_size(one) for one in self._tried.costs.T]
        self._done, self._planned = 0, 1

    def answers(self) -> Array:
        """Their values: the best first, or along the front from the best by the first goal."""
        count = self._question.options.answers
        if len(self._question.goals) == 1:
            return self._distinct(count or ANSWERS)
        return self._front(count or ANSWERS_ON_A_FRONT)

    def _energy(self, trials: Trials, goal: int = 0, excess: Array | float = 0) -> Array:
        """`excess` is of one more condition, which counts after all the others."""
        cost = squashed((trials.costs[:, goal] - self._centres[goal]) / self._sizes[goal])
        energy = np.where(np.greater(excess, 0), 1 + squashed(np.asarray(excess)), cost)
        return np.where(trials.faults > 0, 1 + trials.faults, energy)

    def _evolve(self, energy: Energy, generations: int) -> int:
        """Gives the best row so far."""
        batches = [self._tried]

        def judged(cube: Array) -> Array:
            self._done += 1
            self._monitor.show(self._done / self._planned, Message("searching"))
            batches.append(self.judge.trials(cube.T))
            return energy(batches[-1])

        if sides := len(self._space.free):
            # The best rows, and some from ever further down, so that the population is varied.
            ranks = np.geomspace(1, len(self._tried.cube) / 4, _POPULATION).astype(int) + np.arange(_POPULATION) - 1
            differential_evolution(
                judged,
                [(0, 1)] * sides,
                strategy="randtobest1bin",
                maxiter=generations,
                tol=0,
                atol=1e-6,
                recombination=0.9,
                seed=self._random,
                polish=False,
                init=self._tried.cube[np.argsort(energy(self._tried), kind="stable")[ranks]],
                updating="deferred",
                vectorized=True,
            )
        self._tried = Trials(*map(np.concatenate, zip(*batches, strict=True)))
        return int(energy(self._tried).argmin())

    def _best(self, goal: int) -> int:
        best = self._evolve(partial(self._energy, goal=goal), _LONG)
        if fault := self._tried.faults[best]:
            raise self.judge.refusal(self._tried.values[best], fault)
        return best

    def _distinct(self, count: int) -> Array:
        def apart_from(rows: list[int], trials: Trials) -> Array:
            nearest = np.min([self._space.distances(trials.values, self._tried.values[r]) for r in rows], axis=0)
            return self._energy(trials, excess=_APART - nearest)

        runs = min(count - 1, _MOST_SHORT_RUNS)
        self._planned = _LONG + runs * _SHORT
        found = [self._best(0)]
        for _ in range(runs):
            found.append(self._evolve(partial(apart_from, found), _SHORT))

        tried, chosen = self._tried, list[int]()
        left = np.flatnonzero(tried.faults == 0)
        left = left[np.argsort(tried.costs[left, 0], kind="stable")]
        while len(left) and len(chosen) < count:  # afresh, since a later run may have beaten an earlier one
            chosen.append(left[0])
            left = left[self._space.distances(tried.values[left], tried.values[left[0]]) >= _APART]
        return np.asarray(tried.values[chosen])

    def _front(self, count: int) -> Array:
        """Between the front's two ends, each goal in turn is optimised under a limit on the other."""

        def limited(other: int, limit: float, trials: Trials) -> Array:
            return self._energy(trials, 1 - other, (trials.costs[:, other] - limit) / self._sizes[other])

        self._planned = 2 * _LONG + _MOST_SHORT_RUNS * _SHORT
        self._best(0)
        self._best(1)
        for k, share in enumerate(np.linspace(0, 1, _MOST_SHORT_RUNS)):
            row = self._along_front(np.array([share]))[0]
            other = k % 2 if share < 1 else 1
            self._evolve(partial(limited, other, self._tried.costs[row, other]), _SHORT)
        return np.asarray(self._tried.values[self._along_front(np.linspace(0, 1, count))])

    def _along_front(self, shares: Array) -> Array:
        """Of the rows that no other beats by both goals, those nearest to these shares of the front's length."""
        costs = np.nan_to_num(self._tried.costs, posinf=1e300)
        rows = np.flatnonzero(self._tried.faults == 0)
        rows = rows[np.lexsort(costs[rows].T[::-1])]
        rows = rows[np.diff(np.minimum.accumulate(costs[rows, 1]), prepend=np.inf) < 0]
        steps = np.diff(costs[rows], axis=0, prepend=costs[rows[:1]])
        lengths = np.linalg.norm(steps / np.maximum(np.ptp(costs[rows], axis=0), 1e-300), axis=1).cumsum()
        return np.asarray(rows[np.unique(np.abs(lengths - shares[:, None] * lengths[-1]).argmin(axis=1))])
