"""The regular grid that a series' times lie on. A position counts its steps."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.messages import Message

YEAR, SECOND = 365.2425, 1 / 86400  # in days
_MONTH_SPANS = (1, 2, 3, 4, 6, 12, 24, 36, 48, 60, 120)


@dataclass(frozen=True)
class Calendar:
    """Times are plain numbers, or else days since 1970.

    With `slots`, the grid has only these steps of each week: working days, say, or opening hours.
    """

    unit: str = "row"  # row, number, day or month
    step: float = 1.0
    anchor: float = 0.0  # the time of position 0; for months, counted from January 1970
    slots: tuple[int, ...] = ()
    days: tuple[int, ...] = (1,)  # of the month, or its last if it has fewer. With several, a step is part of a month

    @property
    def is_dated(self) -> bool:
        return self.unit in ("day", "month")

    def positions(self, times: Array) -> Array:
        """The nearest of each."""
        if len(self.days) > 1:
            months = _months(times)
            nearest = np.abs(np.subtract.outer(_dates(times).day.to_numpy(), self.days)).argmin(axis=1)
            return np.asarray((months - self.anchor).astype(int) * len(self.days) + nearest)
        counts = np.rint(((_months(times) if self.unit == "month" else times) - self.anchor) / self.step).astype(int)
        if not self.slots:
            return np.asarray(counts)
        weeks, slots = np.divmod(counts, round(7 / self.step))
        return np.asarray(weeks * len(self.slots) + np.searchsorted(self.slots, slots, side="right") - 1)

    def times(self, positions: Array) -> pd.Index:
        if self.slots:
            weeks, places = np.divmod(positions, len(self.slots))
            positions = weeks * round(7 / self.step) + np.array(self.slots)[places]
        times = self.anchor + positions * self.step
        if self.unit == "month":
            months = np.floor(times + 1e-6).astype(int).astype("datetime64[M]")
            days = months.astype("datetime64[D]") + (np.array(self.days)[positions % len(self.days)] - 1)
            return pd.DatetimeIndex(np.minimum(days, (months + 1).astype("datetime64[D]") - 1))
        if self.unit == "day":
            return pd.DatetimeIndex(np.rint(times * 86_400_000).astype(int).astype("datetime64[ms]"))
        return pd.Index(times.astype(int) if self.step % 1 == self.anchor % 1 == 0 else times.round(12))

    @property
    def year(self) -> float:
        """In steps; infinite without dates."""
        if self.unit == "month":
            return 12 / self.step
        if self.unit != "day":
            return np.inf
        return YEAR / 7 * len(self.slots) if self.slots else YEAR / self.step

    def seasons(self) -> list[int]:
        """The steps in a day and in a week; or, for longer steps, in a year."""
        if not self.is_dated:
            return []
        if self.unit == "month" or self.step > 3.5:
            return [round(self.year)] if self.year > 1.5 else []
        day, week = 1 / self.step, 7 / self.step
        if self.slots:
            week = len(self.slots)
            day = week / len({slot // round(day) for slot in self.slots})
        return [round(steps) for steps in (day, week) if steps > 1.5 and abs(steps - round(steps)) < 1e-3]

    def describe(self) -> Message:
        if not self.is_dated:
            return Message("one row") if self.unit == "row" else Message("{step:g}", step=self.step)
        step = self.step
        if len(self.days) > 1:
            return Message("{count} times a month", count=len(self.days))
        if self.unit == "month":
            return Message("{step:g} yr", step=step / 12) if step % 12 == 0 else Message("{step:g} mo", step=step)
        if step >= 1:
            length = Message("{step:g} d", step=step)
        elif step * 24 > 0.999:
            length = Message("{step:g} h", step=step * 24)
        elif step * 1440 > 0.999:
            length = Message("{step:g} min", step=step * 1440)
        else:
            length = Message("{step:g} s", step=step * 86400)
        if self.slots:
            return Message("{length}, {count} times a week", length=length, count=len(self.slots))
        return length


def _dates(days: Array) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.floor(days + 1e-6).astype(int).astype("datetime64[D]"))


def _months(days: Array) -> Array:
    return np.asarray(_dates(days).to_numpy().astype("datetime64[M]").astype(float))


def _days_of_month(times: Array, step: float) -> tuple[int, ...]:
    """Those of half-months or ten-day periods, if the times keep to two or three. The last day is 31."""
    if not 9 < step < 17 or len(np.unique(times)) < 8:
        return ()
    dates = _dates(times)
    days = np.unique(np.where(dates.is_month_end, 31, dates.day))
    return tuple(days.tolist()) if len(days) == round(YEAR / 12 / step) else ()


def intervals(times: Array, series: Array) -> Array:
    """Between each time and the next later one of its series."""
    order = np.lexsort((times, series))
    gaps = np.diff(times[order])
    return np.asarray(gaps[(gaps > 0) & (np.diff(series[order]) == 0)])


def find_calendar(times: Array, series: Array, is_dated: bool) -> Calendar:
    gaps = intervals(times, series)
    if not len(gaps):
        return Calendar("day" if is_dated else "number", anchor=float(times[0]))
    usual = float(np.quantile(gaps, 0.3, method="lower"))
    step = float(gaps[(gaps > 0.55 * usual) & (gaps < 1.8 * usual)].mean())
    if not is_dated:
        return _fitted(Calendar("number", float(f"{usual:.9g}"), float(times.max())), times, step)
    span = min(_MONTH_SPANS, key=lambda months: abs(months * YEAR / 12 - step))
    if abs(span * YEAR / 12 / step - 1) < 0.04:
        dates = _dates(times)
        day = int(np.median(dates.day))
        is_end = day > 25 and dates.day.nunique() > 2
        return Calendar("month", float(span), float(_months(times).max()), days=(31 if is_end or day > 28 else day,))
    if days := _days_of_month(times, step):
        return Calendar("month", 1 / len(days), float(_months(times).max()), days=days)
    grain = max((one for one in (SECOND, 60 * SECOND, 1 / 24, 1.0) if one < 1.05 * step), default=SECOND / 1000)
    whole = max(round(step / grain), 1) * grain
    phase = np.angle(np.exp(2j * np.pi * (times / whole % 1)).mean()) / (2 * np.pi) * whole
    if len(phases := np.unique(np.round(times % whole / SECOND, 3))) <= 2:  # exact, but perhaps for summer time
        phase = np.round(times.max() % whole / SECOND, 3) * SECOND if len(phases) == 2 else phases[0] * SECOND
    calendar = _fitted(Calendar("day", whole, float(phase)), times, step)
    return _with_slots(calendar, times) if calendar.step == whole <= 1 else calendar


def _fitted(calendar: Calendar, times: Array, mean_step: float) -> Calendar:
    """The calendar, if the times keep to it. They do not if they were rounded, or if a logger's clock runs fast."""
    if np.quantile(np.abs(((times - calendar.anchor) / calendar.step + 0.5) % 1 - 0.5), 0.8) < 0.2:
        return calendar
    return replace(calendar, step=mean_step, anchor=float(times.max()))


def _with_slots(calendar: Calendar, times: Array) -> Calendar:
    """Without the days of the week, and the times of day, that hardly ever have a row."""
    per_day = round(1 / calendar.step)
    if abs(per_day * calendar.step - 1) > 1e-9 or per_day > 1440:
        return calendar
    calendar = replace(calendar, anchor=(calendar.anchor + 1e-9) % calendar.step - 1e-9)
    days, places = np.divmod(np.unique(calendar.positions(times)), per_day)
    span, kept = days[-1] - days[0] + 1, []
    for values, cycle, is_seen in ((days % 7, 7, span >= 14), (places, per_day, span >= 3)):
        counts = np.bincount(values, minlength=cycle)
        kept.append(counts > 0.2 * counts.max() if is_seen else np.ones(cycle, bool))
    is_kept = np.outer(*kept)
    return calendar if is_kept.all() else replace(calendar, slots=tuple(np.flatnonzero(is_kept).tolist()))
