"""Trains a search's networks on all cores, within its time limit."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.progress import Progress
from halfmoon.recipe import Recipe
from halfmoon.search.candidates import Shape
from halfmoon.tables.splits import Split
from halfmoon.threads import cores, work_through
from halfmoon.training.driver import catching_interrupt, drive
from halfmoon.training.examples import Examples
from halfmoon.training.families import enrol_seed, one_blas_thread
from halfmoon.training.run import Run, finish


@dataclass(frozen=True)
class Problem:
    """Encoded training rows."""

    x: Array
    t: Array
    weights: Array | None

    @property
    def shape(self) -> Shape:
        return Shape(len(self.x), self.x.shape[1], self.t.shape[1])

    def examples(self, rows: Array | slice) -> Examples:
        return Examples(self.x[rows], self.t[rows], None if self.weights is None else self.weights[rows])

    def error(self, rows: Array, outputs: Array) -> float:
        """The mean squared error. On probabilities that is Brier's score, which one confident miss cannot swamp."""
        errors = np.square(outputs - self.t[rows], dtype=float).mean(axis=1)
        return float(np.average(errors, weights=None if self.weights is None else self.weights[rows]))


class Job(NamedTuple):
    recipe: Recipe
    seed: int
    split: Split | None = None  # None trains on every row
    validation: str | None = None  # "stop" at its minimum, or just "watch" it for the learning curve


class Trainer:
    def __init__(self, problem: Problem, bar: Progress, cycles: float, interrupted: threading.Event) -> None:
        self._problem, self._bar, self._cycles, self._interrupted = problem, bar, cycles, interrupted
        self.spent = 0.0

    def train(self, jobs: Sequence[Job], deadline: float) -> list[Run | None]:
        """A job that would begin after the deadline gives None, unless nothing has been trained yet."""
        problem, runs = self._problem, dict[int, Run]()
        everything = problem.examples(slice(None))

        def work(k: int) -> None:
            recipe, seed, split, validation = jobs[k]
            if (left := deadline - time.monotonic()) <= 0 and k:
                return
            limits = {"order_seed": recipe.order_seed or seed, "time_limit": max(left, 0.05) if left < np.inf else None}
            recipe = recipe.replace(**limits | ({"patience": recipe.epochs} if validation == "watch" else {}))
            training = problem.examples(split[0]) if split else everything
            held_out = problem.examples(split[1]) if split and validation else None
            cohort = enrol_seed(recipe, seed, training, held_out)
            drive(cohort, self._interrupted, lambda: None)
            if validation == "watch" and np.isfinite(cohort.parameters).all():
                cohort.kept[...] = cohort.parameters
            runs[k] = finish(cohort, 0)
            self.spent += problem.shape.cycles(recipe)

        # Without a deadline the longest go first, so that the cores finish together.
        order = sorted(range(len(jobs)), key=lambda k: -problem.shape.cycles(jobs[k].recipe) * (deadline == np.inf))
        with one_blas_thread([job.recipe for job in jobs]):
            work_through(
                order, work, cores(), self._interrupted, lambda: self._bar.show(min(self.spent / self._cycles, 0.99))
            )
        if self._interrupted.is_set():
            raise KeyboardInterrupt
        return [runs.get(k) for k in range(len(jobs))]


@contextmanager
def training(problem: Problem, cycles: float, progress: bool) -> Iterator[Trainer]:
    with catching_interrupt() as interrupted, Progress("fitting", progress) as bar:
        yield Trainer(problem, bar, cycles, interrupted)
