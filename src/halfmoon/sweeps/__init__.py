"""Many networks at once: every combination of some settings, times some seeds."""

import threading
from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from halfmoon import checks
from halfmoon.errors import InputError
from halfmoon.progress import Progress
from halfmoon.recipe import Recipe
from halfmoon.sweeps.grid import Grid
from halfmoon.sweeps.result import Sweep
from halfmoon.sweeps.tasks import Task, divide
from halfmoon.threads import cores, side_by_side
from halfmoon.training.cohort import Cohort
from halfmoon.training.descent import Descent
from halfmoon.training.driver import SLICE_SECONDS, catching_interrupt, drive
from halfmoon.training.examples import Examples, prepare

__all__ = ["Sweep", "sweep"]


def sweep(
    x: ArrayLike,
    t: ArrayLike,
    recipe: Recipe | None = None,
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    seeds: int | Iterable[int] = 1,
    validation: tuple[ArrayLike, ...] | None = None,
    sample_weight: ArrayLike | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> Sweep:
    """Train a network for each combination of the settings in `vary` and each seed, as `train` would.

    `seeds` is a count, meaning 0 to seeds - 1, or the seeds themselves. Ctrl-C returns what has been done.
    """
    if not isinstance(recipe, Recipe | None):
        raise InputError(f"recipe must be a halfmoon.Recipe, not {type(recipe).__name__}")
    threads = cores() if threads is None else min(checks.whole("threads", threads, 1), cores())
    grid = Grid(recipe or Recipe(), vary, seeds)
    training, held_out = prepare(x, t, sample_weight, validation, grid.recipes)
    result = Sweep(grid, training, validated=held_out is not None)
    tasks = divide(grid, training, threads)

    # A last few tasks would leave most cores idle, so each gets them all if its batches can be shared.
    spare = len(tasks) % threads
    last = tasks[-spare:] if 0 < spare <= threads // 2 and all(task.shareable for task in tasks[-spare:]) else []
    with catching_interrupt() as interrupted, Progress("sweep", progress) as bar:
        runner = _Runner(result, training, held_out, interrupted, bar)
        runner.run(tasks[: len(tasks) - len(last)], workers=threads, threads=1)
        runner.run(last, workers=1, threads=threads)
    return result


class _Runner:
    def __init__(
        self, result: Sweep, training: Examples, held_out: Examples | None, interrupted: threading.Event, bar: Progress
    ) -> None:
        self._result, self._examples, self._interrupted, self._bar = result, (training, held_out), interrupted, bar
        self._done: dict[int, float] = {}  # networks' worth of work, by thread
        self._finished = 0
        self._lock = threading.Lock()

    def run(self, tasks: list[Task], workers: int, threads: int) -> None:
        """Workers take the tasks in turn, while the calling thread stays free for Ctrl-C and the progress bar."""
        queue, workers, leaving = iter(tasks), min(workers, len(tasks)), threading.Semaphore(0)

        def work(rank: int) -> None:
            if rank == 0:
                for _ in range(workers):
                    while not (leaving.acquire(timeout=SLICE_SECONDS) or self._interrupted.is_set()):
                        self._bar.show((self._finished + sum(self._done.copy().values())) / len(self._result))
                return
            try:
                while not self._interrupted.is_set():
                    with self._lock:
                        task = next(queue, None)
                    if task is None:
                        break
                    self._train(rank, task, Descent(task.entrants(), *self._examples, task.members, threads))
            finally:
                leaving.release()

        side_by_side(work, workers + 1, abandon=self._interrupted.set)

    def _train(self, rank: int, task: Task, cohort: Cohort) -> None:
        drive(cohort, self._interrupted, lambda: self._done.update({rank: cohort.fractions().sum()}))
        self._result.record(task.networks, cohort)
        with self._lock:
            self._done[rank] = 0
            self._finished += len(task.networks)
