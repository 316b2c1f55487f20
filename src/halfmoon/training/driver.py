"""The one loop that runs any optimizer: it owns the time limit, Ctrl-C and progress."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from halfmoon.kernels.stopping import INTERRUPTED, TIME_LIMIT
from halfmoon.training.solver import Solver

SLICE_SECONDS = 0.1  # kernels do not see Ctrl-C, so they return this often

_outer = ContextVar[threading.Event | None]("interrupted", default=None)


@contextmanager
def catching_interrupt() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C into an event, so that work stops between steps. A second one raises as usual.

    Work within, on this thread or those that it starts side by side, shares the event.
    """
    interrupted = _outer.get() or threading.Event()
    in_main = threading.current_thread() is threading.main_thread()
    if _outer.get() or not in_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield interrupted
        return

    def note(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, note)
    _outer.set(interrupted)
    try:
        yield interrupted
    finally:
        _outer.set(None)
        signal.signal(signal.SIGINT, signal.default_int_handler)


def drive(solver: Solver, interrupted: threading.Event, report: Callable[[], None]) -> None:
    """Train until every network has a reason to stop, calling `report` before each slice."""
    seconds, deadline = solver.recipe.time_limit or math.inf, math.inf

    def look_in() -> None:
        if interrupted.is_set():
            solver.halt(INTERRUPTED)
        elif time.monotonic() >= deadline:
            solver.halt(TIME_LIMIT)
        report()

    solver.look_in = look_in
    seconds -= solver.evolve(seconds / 2)
    if solver.recipe.time_limit and solver.running:
        solver.advance(0)  # any compiling happens before the clock starts
    deadline = time.monotonic() + seconds
    while solver.running:
        look_in()
        if solver.running:
            solver.advance(min(SLICE_SECONDS, max(deadline - time.monotonic(), 1e-6)))
    del solver.look_in  # it refers to the solver, which would otherwise wait for the garbage collector
