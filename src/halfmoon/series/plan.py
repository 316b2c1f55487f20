"""What every fit of one job shares, and how its trainings share the cores."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset.splits import TimeSplitter
from halfmoon.messages import Message
from halfmoon.monitor import Cancelled, Monitor
from halfmoon.options.series import Forecasting
from halfmoon.recipe import Recipe
from halfmoon.series.calendar import Calendar
from halfmoon.threads import cores, work_through
from halfmoon.training.families import one_blas_thread

Item = TypeVar("Item")
Result = TypeVar("Result")

RECURRENT_SETTINGS = ("hidden", "activation", "init", "init_bias", "optimizer", "damping", "epochs")
_WORK = {"quick": 0.25, "normal": 1.0, "thorough": 3.0}


@dataclass(frozen=True)
class ForecastPlan:
    options: Forecasting
    pinned: dict[str, Any]  # Recipe's fields
    calendar: Calendar
    horizon: int

    @property
    def work(self) -> float:
        return _WORK[self.options.effort]

    @property
    def allows_recurrent(self) -> bool:
        return set(self.pinned) <= set(RECURRENT_SETTINGS) and self.pinned.get("optimizer", "lm") == "lm"

    def recipe(self, **settings: Any) -> Recipe:
        """Of a recurrent network."""
        return Recipe(optimizer="lm").replace(**settings | self.pinned)

    def seed(self, k: int) -> int:
        return (self.options.seed * 1000 + k) % 2**63

    def input_lags(self, otherwise: Sequence[int]) -> tuple[int, ...]:
        lags = self.options.lags
        return tuple(self.options.input_lags or ((0, *lags) if lags else otherwise))


def cut_at(positions: Array, share: float) -> int:
    """The position that has this share of the rows before it."""
    return int(positions[TimeSplitter(np.arange(len(positions)), positions).hold_out(1 - share).held_out].min())


def each(
    items: Sequence[Item], work: Callable[[Item, Callable[[], None]], Result], monitor: Monitor, stage: Message
) -> list[Result]:
    """work(item, look_in) for each, side by side. It calls `look_in` often, which raises once it should stop."""
    results: dict[int, Result] = {}
    stop = threading.Event()

    def look_in() -> None:
        if stop.is_set() or monitor.cancelled.is_set():
            raise Cancelled

    def do(k: int) -> None:
        results[k] = work(items[k], look_in)

    with one_blas_thread([Recipe(optimizer="lm")]):
        work_through(range(len(items)), do, cores(), stop, lambda: monitor.show(len(results) / len(items), stage))
    return [results[k] for k in range(len(items))]
