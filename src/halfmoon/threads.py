"""Plain threads over kernels that release the GIL. No thread outlives a call, so forking stays safe."""

import ctypes
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import ContextVar, copy_context
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")

_in_company = ContextVar("in_company", default=False)

if sys.platform == "linux":
    _current_core = ctypes.CDLL(None).sched_getcpu

    def _move(core: int, steps: int) -> None:
        """Hop to a core of our own. In a virtual machine Linux can leave a new thread beside its parent for seconds."""
        allowed = os.sched_getaffinity(0)
        ring = sorted(allowed, key=lambda other: (other < core, other))
        os.sched_setaffinity(0, {ring[steps % len(ring)]})
        os.sched_setaffinity(0, allowed)

else:
    _current_core = int

    def _move(core: int, steps: int) -> None:
        pass


def cores() -> int:
    """How many cores this process may use, within its affinity and its container's quota."""
    return _count_cores(len(os.sched_getaffinity(0)) if sys.platform == "linux" else None)


def free_cores() -> int:
    """As `cores`, but 1 for work that is already running side by side with other work."""
    return 1 if _in_company.get() else cores()


@cache
def _count_cores(affinity: int | None) -> int:
    """Counted again only if the affinity has changed. Importing joblib takes a twentieth of a second."""
    from joblib import cpu_count

    return int(cpu_count())


def side_by_side(work: Callable[[int], object], count: int, abandon: Callable[[], object] = lambda: None) -> None:
    """Run work(0) on this thread and work(1) to work(count - 1) on others. If any fails, `abandon` hurries the rest."""

    def guarded(rank: int) -> None:
        try:
            _move(home, rank)
            work(rank)
        except BaseException as error:
            errors.append(error)
            abandon()

    home = _current_core()
    alone = _in_company.set(_in_company.get() or count > 1)
    others = [threading.Thread(target=copy_context().run, args=[guarded, rank]) for rank in range(1, count)]
    errors: list[BaseException] = []
    try:
        for other in others:
            other.start()
        work(0)
    except BaseException:
        abandon()
        raise
    finally:
        _in_company.reset(alone)
        for other in filter(threading.Thread.is_alive, others):
            other.join()
    if errors:
        raise min(errors, key=lambda error: isinstance(error, KeyboardInterrupt))  # the cause, not the hurry


def work_through(
    items: Sequence[Item],
    work: Callable[[Item], object],
    workers: int,
    stop: threading.Event,
    watch: Callable[[], object],
) -> None:
    """Workers take the items in turn until `stop` is set. This thread calls `watch`, and works only if alone."""
    queue, workers, leaving = deque(items), min(workers, len(items)), threading.Semaphore(0)

    def serve(rank: int) -> None:
        if rank == 0 and workers > 1:
            for _ in range(workers):
                while not (leaving.acquire(timeout=0.1) or stop.is_set()):
                    watch()
            return
        try:
            while not stop.is_set():
                try:
                    item = queue.popleft()
                except IndexError:
                    break
                work(item)
                if rank == 0:
                    watch()
        finally:
            leaving.release()

    side_by_side(serve, workers + (workers > 1), abandon=stop.set)
