"""Trains a search's networks on its cores, within its time limit."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from halfmoon.checks import Array, is_sparse
from halfmoon.dataset.splits import Split
from halfmoon.messages import Message
from halfmoon.monitor import Monitor
from halfmoon.network import Network
from halfmoon.recipe import Recipe
from halfmoon.search.shrinkage import Shrinkage, Shrinker
from halfmoon.threads import work_through
from halfmoon.training.costs import Costs
from halfmoon.training.driver import catching_interrupt, drive
from halfmoon.training.examples import Examples
from halfmoon.training.families import one_blas_thread, solver_for_seed
from halfmoon.training.run import Run, finish

Result = TypeVar("Result")

_SET_UP_CYCLES = 1e7
_REPORT_SECONDS = 0.05


def cycles_to_train(recipe: Recipe, rows: int, features: int, outputs: int) -> float:
    """As under AVX2, so that every processor tries the same candidates."""
    costs = Costs(recipe, recipe.sizes(features, outputs), rows, lanes=32 // np.dtype(recipe.dtype).itemsize)
    return costs.alone * costs.steps_per_epoch * recipe.epochs + costs.evolution + _SET_UP_CYCLES


class Exercise(NamedTuple):
    """One network to train."""

    recipe: Recipe
    seed: int
    x: Any
    t: Array
    split: Split  # it keeps the epoch that is best on the held-out rows, if there are any
    centres: Array | None = None  # it trains on (x - centres) * gains, and is then rewritten to take x itself
    gains: Array | None = None
    shrinkage: Shrinkage | None = None
    last_epoch: int | None = None  # where to leave the recipe's schedule
    keeps_last: bool = False  # the held-out rows are only watched
    basis: Array | None = None  # (features, features), by which the centred features are multiplied before the gains
    wires: Array | None = None  # (neurons, features): the weights that the first layer may have

    @property
    def cycles(self) -> float:
        features = self.x.shape[1] if self.gains is None else int(np.count_nonzero(self.gains))
        return cycles_to_train(self.recipe, len(self.split.training), features, self.t.shape[1])

    def examples(self, rows: Array) -> Examples:
        """A feature with no gain is left out."""
        x = self.x[rows]
        if self.centres is not None:
            x -= self.centres.astype(x.dtype)
        if self.basis is not None:
            x = x @ self.basis.astype(x.dtype)
        if self.gains is None:
            return Examples(x, self.t[rows])
        if is_sparse(x):
            x.data *= self.gains[x.indices]
        else:
            x *= self.gains.astype(x.dtype)
        return Examples(x if self.gains.all() else x[:, np.flatnonzero(self.gains)], self.t[rows])

    def unscaled(self, network: Network) -> Network:
        first, bias = network.weights[0].astype(float), network.biases[0]
        if self.gains is not None:
            first, used = np.zeros((len(first), len(self.gains))), np.flatnonzero(self.gains)
            first[:, used] = network.weights[0] * self.gains[used]
        if self.basis is not None:
            first = first @ self.basis.T
        weights = [first, *network.weights[1:]]
        if network.dtype == "float32":
            weights = [_short(one) for one in weights]
        if self.centres is not None:
            bias = bias - weights[0] @ self.centres
        return Network(weights, [bias, *network.biases[1:]], network.activations)


def _short(weights: Array) -> Array:
    """In float64, with only the digits that float32 knew, which halves the size of a model's file."""
    scale = 10.0 ** (7 - np.ceil(np.log10(np.abs(weights).max() + 1e-12)))
    return np.asarray(np.round(weights.astype(float) * scale) / scale)


class Trainer:
    """`spent` counts the work that was asked for, and not time, so that it never depends on the threads."""

    def __init__(
        self, monitor: Monitor, budget: float, seconds: float | None, threads: int, stop: threading.Event
    ) -> None:
        self.budget, self.spent, self._done = budget, 0.0, list[float]()
        self._monitor, self._seconds, self._threads, self._stop = monitor, seconds, threads, stop
        self._began, self._stage, self._next_report = time.monotonic(), Message("preparing"), 0.0

    def begin(self, stage: Message) -> None:
        self._stage, self._next_report = stage, 0.0
        self._report()

    def _report(self) -> None:
        if time.monotonic() >= self._next_report or self._monitor.cancelled.is_set():
            self._next_report = time.monotonic() + _REPORT_SECONDS
            self._monitor.show(min(sum(self._done) / self.budget, 0.99), self._stage)

    def each(self, jobs: Sequence[Callable[[], Result]]) -> list[Result]:
        """Run them side by side."""
        results: dict[int, Result] = {}

        def work(k: int) -> None:
            results[k] = jobs[k]()

        work_through(range(len(jobs)), work, self._threads, self._stop, self._report)
        self._report()
        if self._stop.is_set():
            raise KeyboardInterrupt
        return [results[k] for k in range(len(jobs))]

    def train(self, exercises: Sequence[Exercise], share_of_time: float = 0.95) -> list[Run | None]:
        """None for one that diverges, or but for the first, that would begin after this share of the time limit."""
        if self._seconds:
            self._compile(exercises)
        deadline = self._began + share_of_time * (self._seconds or np.inf)
        order = list(range(len(exercises)))
        if not self._seconds:  # the longest go first, so that the cores finish together
            order.sort(key=lambda k: -exercises[k].cycles)
        runs = self.each([partial(self._run, exercises[k], deadline, is_first=k == 0) for k in order])
        self.spent += sum(exercise.cycles for exercise in exercises)
        return [runs[place] for place in np.argsort(order)]

    def _compile(self, exercises: Sequence[Exercise]) -> None:
        """A first use of a kernel compiles it, which does not count against the time limit."""
        began = time.monotonic()
        for one in {(one.recipe.optimizer, one.recipe.dtype): one for one in exercises}.values():
            few = one.examples(one.split.training[:64])
            solver = solver_for_seed(one.recipe.replace(epochs=1), 0, few, few)
            solver.advance(0)
            finish(solver, 0).network.predict(few.x)
        self._began += time.monotonic() - began

    def _run(self, exercise: Exercise, deadline: float, is_first: bool) -> Run | None:
        if (left := deadline - time.monotonic()) <= 0 and not is_first:
            return None
        recipe, (training, held_out) = exercise.recipe, exercise.split
        limit = max(left, 0.05) if left < np.inf else None
        recipe = recipe.replace(order_seed=recipe.order_seed or exercise.seed, time_limit=limit)
        validation = exercise.examples(held_out) if len(held_out) else None
        solver = solver_for_seed(recipe, exercise.seed, exercise.examples(training), validation)
        if exercise.last_epoch:
            solver.watches["last_epoch"] = exercise.last_epoch
        shrink = Shrinker(solver, exercise.shrinkage, exercise.wires) if exercise.shrinkage else None

        def between_slices() -> None:
            if shrink:
                shrink()
            if self._threads == 1:  # otherwise the calling thread is free to report
                self._report()

        drive(solver, self._stop, between_slices)
        if exercise.keeps_last and np.isfinite(solver.parameters).all():
            solver.kept[...] = solver.parameters
        run = finish(solver, 0)
        self._done.append(exercise.cycles)
        if run.stop_reason == "diverged":
            return None
        best_epoch = None if exercise.keeps_last else run.best_epoch
        return replace(run, network=exercise.unscaled(run.network), best_epoch=best_epoch, _memory={})


@contextmanager
def training(monitor: Monitor, budget: float, seconds: float | None, threads: int) -> Iterator[Trainer]:
    """BLAS keeps to one thread meanwhile: its own would fight ours, and its sums would depend on their number."""
    with catching_interrupt() as stop, one_blas_thread([Recipe(optimizer="lm")]):
        yield Trainer(monitor, budget, seconds, threads, stop)
