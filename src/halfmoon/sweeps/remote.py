"""Hands a sweep's tasks to an executor, which decides where and when each runs."""

import pickle
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import takewhile
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from halfmoon.errors import InputError, needing
from halfmoon.sweeps.result import Outcome
from halfmoon.sweeps.tasks import Task
from halfmoon.training.descent import Descent
from halfmoon.training.driver import drive
from halfmoon.training.examples import Examples
from halfmoon.training.families import one_blas_thread

Data = tuple[Examples, Examples | None]  # to train on, and to validate with

_BUNDLE_SECONDS = 0.25  # a scheduler spends a few milliseconds on each
_LEAST_BUNDLES, _MOST_BUNDLES = 64, 20_000


@contextmanager
def connect(address: str) -> Iterator[Executor]:
    """The executor of the Dask scheduler at this address."""
    with needing("cluster", "--scheduler"):
        from distributed import Client
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            warnings.warn(f"the scheduler at {address} has no workers yet; waiting for one", stacklevel=1)
        yield client.get_executor()


def _bundles(tasks: list[Task]) -> list[list[Task]]:
    total = sum(task.seconds for task in tasks)
    enough, seconds = max(min(_BUNDLE_SECONDS, total / _LEAST_BUNDLES), total / _MOST_BUNDLES), float("inf")
    bundles: list[list[Task]] = []
    for task in tasks:
        if seconds >= enough:
            bundles.append([])
            seconds = 0
        bundles[-1].append(task)
        seconds += task.seconds
    return bundles


def train_networks(tasks: list[Task], stop: threading.Event | None, given: Data | Path) -> list[Outcome] | None:
    """Runs on a worker. It returns None if the data is in a file that this worker cannot see."""
    if isinstance(given, Path):
        import joblib

        if not given.exists():
            return None
        return train_networks(tasks, stop, joblib.load(given, mmap_mode="r"))
    outcomes = []
    with one_blas_thread([task.recipes[0] for task in tasks]):
        for task in tasks:
            solver = task.make_solver(*given)
            if isinstance(solver, Descent):
                solver.pace.can_share = False  # the executor shares out the cores; one thread gets the same bits
            drive(solver, stop or threading.Event(), lambda: None)
            outcomes.append(Outcome.of(solver))
    return outcomes


@contextmanager
def _shared(executor: Executor, data: Data) -> Iterator[Any]:
    """What stands for the data in a task, so that it does not travel with each."""
    if isinstance(executor, ThreadPoolExecutor):
        yield data
    elif type(executor).__module__.startswith("distributed."):
        with warnings.catch_warnings():  # unlike scattered data, a task's result outlives the loss of every worker
            warnings.filterwarnings("ignore", "Sending large graph")
            stored = executor._client.submit(pickle.loads, pickle.dumps(data), pure=False)  # type: ignore[attr-defined]
        yield stored
    else:
        import joblib

        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            joblib.dump(data, path := Path(folder, "data"))
            yield path


def hand_over(
    executor: Any,
    tasks: list[Task],
    data: Data,
    record: Callable[[Task, Outcome], None],
    interrupted: threading.Event,
    watch: Callable[[], None],
) -> None:
    """Record each task as it is finished, and call `watch` meanwhile. An error or Ctrl-C cancels the rest."""
    executor = executor.get_executor() if hasattr(executor, "get_executor") else executor  # a Dask client
    stop = interrupted if isinstance(executor, ThreadPoolExecutor) else None
    waiting: dict[Future[Any], list[Task]] = {}
    finished: SimpleQueue[Future[Any]] = SimpleQueue()

    def submit(bundle: list[Task], given: Any) -> None:
        future = executor.submit(partial(train_networks, bundle, stop), given)
        waiting[future] = bundle
        future.add_done_callback(finished.put)

    def collect(bundle: list[Task], outcomes: list[Outcome] | None) -> None:
        if outcomes is None:
            submit(bundle, data)
        else:
            for task, outcome in zip(bundle, outcomes, strict=True):
                record(task, outcome)

    with _shared(executor, data) as shared:
        try:
            for bundle in takewhile(lambda _: not interrupted.is_set(), _bundles(tasks)):
                submit(bundle, shared)
            while waiting and not interrupted.is_set():
                watch()
                with suppress(Empty):
                    future = finished.get(timeout=0.1)
                    if not interrupted.is_set():
                        collect(waiting.pop(future), future.result())
        finally:
            begun = [future for future in waiting if not future.cancel()]
        for future in begun:
            if future.done() and not future.exception() and future.result():  # Ctrl-C fails a process pool's tasks
                collect(waiting[future], future.result())
