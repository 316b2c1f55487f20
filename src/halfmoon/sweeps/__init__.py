"""Many networks at once: every combination of some settings, times some seeds."""

import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from typing import Any

from numpy.typing import ArrayLike

from halfmoon import checks
from halfmoon.errors import InputError
from halfmoon.gpu.solver import MAX_THREADS, Card, CardDescent
from halfmoon.messages import Message
from halfmoon.monitor import Monitor, watching
from halfmoon.recipe import Recipe
from halfmoon.sweeps.grid import Grid
from halfmoon.sweeps.remote import hand_over
from halfmoon.sweeps.result import Outcome, Sweep
from halfmoon.sweeps.tasks import Task, divide, divide_for_card
from halfmoon.threads import cores, work_through
from halfmoon.training.driver import catching_interrupt, drive
from halfmoon.training.examples import prepare
from halfmoon.training.families import one_blas_thread
from halfmoon.training.solver import Solver

__all__ = ["Sweep", "sweep"]


def sweep(
    x: ArrayLike,
    t: ArrayLike,
    recipe: Recipe | None = None,
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    seeds: int | Iterable[int] = 1,
    validation: tuple[ArrayLike | None, ...] | None = None,
    sample_weight: ArrayLike | None = None,
    device: str = "cpu",
    executor: Executor | None = None,
    threads: int | None = None,
    progress: bool | Monitor = True,
) -> Sweep:
    """Train a network for each combination of the settings in `vary` and each seed, as `train` would.

    `seeds` is a count, meaning 0 to seeds - 1, or the seeds themselves. Ctrl-C returns what has been done.
    The work goes to this machine's cores, to its GPU with `device="cuda"`, or to the workers of an `executor`.
    """
    if not isinstance(recipe, Recipe | None):
        raise InputError(f"recipe must be a halfmoon.Recipe, not {type(recipe).__name__}")
    if executor is not None and (isinstance(executor, type) or not hasattr(executor, "submit")):
        raise InputError(f"executor must be a concurrent.futures.Executor that has been started, not {executor!r}")
    if (device := checks.choice("device", device, ("cpu", "cuda"))) == "cuda" and executor is not None:
        raise InputError("device cuda is this machine's GPU, and an executor's workers use their CPUs; pass only one")
    threads = cores() if threads is None else min(checks.whole("threads", threads, 1), cores())
    grid = Grid(recipe or Recipe(), vary, seeds)
    training, held_out = prepare(x, t, sample_weight, validation, grid.recipes)
    for examples in filter(None, (training, held_out)):
        examples.refuse_sparse("sweep")
    card = Card(grid.recipes, training, held_out) if device == "cuda" else None
    threads = min(threads, MAX_THREADS) if card else threads
    result = Sweep(grid, training, validated=held_out is not None)
    together, in_turn = (divide_for_card(grid, training, threads), []) if card else divide(grid, training, threads)
    caller = threading.current_thread()
    done: dict[int, float] = {}  # networks' worth of work done in each task, by its first network

    def make_solver(task: Task) -> Solver:
        return CardDescent(task.entrants(training), card) if card else task.make_solver(training, held_out)

    def run(task: Task) -> None:
        solver = make_solver(task)

        def report() -> None:
            done[task.networks[0]] = solver.fractions().sum()
            if threading.current_thread() is caller:
                watch()

        drive(solver, interrupted, report)
        record(task, Outcome.of(solver))

    def record(task: Task, outcome: Outcome) -> None:
        result.record(task.networks, outcome)
        done[task.networks[0]] = len(task.networks)

    def watch() -> None:
        monitor.show(sum(done.copy().values()) / len(result), Message("{count:,} networks", count=len(result)))

    with catching_interrupt() as interrupted, watching(progress, "sweep") as monitor, one_blas_thread(grid.recipes):
        for task in together if card else []:
            if task.recipes[0].time_limit:  # which another shape's compiling would use up
                make_solver(task).advance(0)
        if executor is None:
            work_through(together, run, threads, interrupted, watch)
            work_through(in_turn, run, 1, interrupted, watch)
        else:
            hand_over(executor, together + in_turn, (training, held_out), record, interrupted, watch)
    return result
