"""Which rows are later than which, if a model of this table will be asked about the future."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.dataset import headings
from halfmoon.dataset.fields import Field, distinct, read_field, spaced
from halfmoon.errors import InputError
from halfmoon.messages import Cell, Option
from halfmoon.randomness import own_generator
from halfmoon.tables import cells
from halfmoon.tables.table import Table

_FEWEST_TIMES = 5
_YEARS = (1800, 2200)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_CHINESE_NUMBERS = ["一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二"]
_FEWEST_COUNTED = 20  # days or cycles. Fewer are the levels of a factor
_SURE = 4  # standard errors


class Clock(NamedTuple):
    names: tuple[str, ...]  # of its columns; none if it is the order of the rows
    times: Array  # for every row of the table


def by_rows(table: Table) -> Clock:
    return Clock((), np.arange(len(table), dtype=float))


def calendar_number(label: object) -> float:
    """Of "March", "Q3", "3月", "第三季度", "2024Q3" or "2024年第三季度"."""
    text = cells.tidy(str(label)).lower()
    if text[:3] in _MONTHS:
        return _MONTHS.index(text[:3]) + 1
    year, _, rest = text.rpartition("年")
    if (bare := rest.strip("第月份季度")) in _CHINESE_NUMBERS:
        text = f"{year} {_CHINESE_NUMBERS.index(bare) + 1}"
    digits = "".join(letter if letter.isdecimal() else " " for letter in text).split()
    if not 0 < len(digits) <= 2:
        return np.nan
    parts = sorted(map(int, digits), reverse=True)
    return parts[0] + (parts[1] / 100 if len(parts) > 1 else 0)


def _readings(table: Table, c: int) -> Iterator[Array]:
    """A column as numbers that rise with time. A date whose day and month could be swapped has two readings."""
    kind = table.kind(c)
    if kind == "date":
        for order in ("dmy", "mdy"):
            yield table.dates(c, order)[0]
    elif kind == "number":
        yield table.numbers(c)
    elif kind == "text":
        field = read_field(table, c, kind)
        numbers = np.array([*map(calendar_number, field.labels or []), np.nan])
        if not np.isnan(numbers[:-1]).any():
            yield numbers[np.nan_to_num(field.values, nan=-1).astype(int)]


def _combined(parts: list[Array]) -> Array:
    """The rank of each row, by the first part and then by the next."""
    ranks = np.unique(np.column_stack(parts), axis=0, return_inverse=True)[1].ravel()
    return np.where(np.isnan(parts[0]), np.nan, ranks)


def named_clock(table: Table, places: list[int]) -> Clock:
    parts = []
    for c in places:
        times = table.dates(c)[0] if table.kind(c) == "date" else next(_readings(table, c), None)
        if times is None:
            name = table.names[c]
            problem = "{option}: column {name!r} holds neither dates nor numbers"
            raise InputError(problem, cell=Cell(name), option=Option("time"), name=name)
        parts.append(times)
    return Clock(tuple(table.names[c] for c in places), parts[0] if len(parts) == 1 else _combined(parts))


def _calendar(table: Table, places: list[int]) -> Iterator[Clock]:
    """A year, with any quarter, month and week; then a day, and if there is one, an hour."""

    def named(pattern: re.Pattern[str], low: float = -np.inf, high: float = np.inf) -> list[int]:
        for c in places:
            if headings.suggests(pattern, table.names[c]):
                numbers = next(_readings(table, c), None)
                if numbers is not None and _lies_within(numbers, low, high):
                    return [c]
        return []

    with suppress(InputError):
        if year := named(headings.YEAR):
            parts = [c for pattern in headings.PARTS_OF_YEAR for c in named(pattern)]
            if day := named(headings.DAY):
                parts += day + named(headings.HOUR)
            yield named_clock(table, year + parts)
        elif month := named(headings.SOME_MONTH, 1, 12):  # "month sold" goes with "year sold", not "year built"
            places = [c for c in places if abs(c - month[0]) <= 2]
            if year := named(headings.SOME_YEAR, *_YEARS):
                yield named_clock(table, year + month)


def _lies_within(numbers: Array, low: float, high: float) -> bool:
    return bool(low <= np.fmin.reduce(numbers) and np.fmax.reduce(numbers) <= high)


def _is_packed_date(numbers: Array) -> bool:
    """202401 or 20240131. So many numbers do not all hold a month by chance."""
    for day_digits in (1, 100):
        if _lies_within(numbers / (100 * day_digits), *_YEARS):
            levels = distinct(numbers)
            is_whole = (levels == levels.round()).all()
            return bool(is_whole and len(levels) >= _FEWEST_TIMES and _lies_within(levels // day_digits % 100, 1, 12))
    return False


def is_date_as_number(name: str, numbers: Array) -> bool:
    """202401 under any name. Under a date's: a year with its fraction, Excel's 45292, or Unix's seconds."""
    spans = [_YEARS, (1e4, 1e5), (1e8, 5e9), (1e11, 5e12), (1e13, 3e13)]
    is_named_so = headings.suggests(headings.DATE, name)
    return _is_packed_date(numbers) or (is_named_so and any(_lies_within(numbers, *span) for span in spans))


def _stamps(table: Table, kinds: dict[int, str], places: list[int]) -> Iterator[Clock]:
    """Dates, those kept as numbers, and periods such as 2024Q3."""
    for c in places:
        name = table.names[c]
        with suppress(InputError):  # a fault in an ignored column stops nothing
            if kinds[c] == "date":
                yield from (_with_time_of_day(table, c, days) for days in _readings(table, c))
            elif kinds[c] == "number" and is_date_as_number(name, numbers := table.numbers(c)):
                yield Clock((name,), numbers)
            elif kinds[c] == "text" and _YEARS[0] < calendar_number(table.column(c).iloc[0]) < _YEARS[1]:
                periods = (one for one in _readings(table, c) if _lies_within(one, *_YEARS) and (one % 1 > 0).any())
                yield from (Clock((name,), one) for one in periods)
    if isinstance(index := table.frame.index, pd.DatetimeIndex | pd.PeriodIndex):
        dates = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index
        yield Clock((str(index.name or "index"),), cells.days_since_1970(dates))


def _with_time_of_day(table: Table, c: int, days: Array) -> Clock:
    """A logger's few days are told apart by the hour in the next column."""
    names = tuple(table.names[c : c + 2])
    is_hour = any(headings.suggests(pattern, names[-1]) for pattern in (headings.STAMP, headings.HOUR))
    if len(names) == 2 and is_hour and len(distinct(spaced(days, 10_000))) < _FEWEST_TIMES:
        for hours in _readings(table, c + 1):
            return Clock(names, _combined([days, hours]))
    return Clock(names[:1], days)


def _counts_time(field: Field, rows: Array, is_only_input: bool) -> bool:
    """Days or cycles that rise down the table. A curve against its only input, such as t, is no forecast."""
    is_running = headings.suggests(headings.RUNNING_TIME, field.name) and not is_only_input
    if field.kind != "number" or not (is_running or headings.suggests(headings.CALENDAR_COUNT, field.name)):
        return False
    steps = np.diff(field.values[rows[field.present[rows]]])
    return bool((steps >= 0).all() and np.count_nonzero(steps) >= min(_FEWEST_COUNTED, len(steps)))


def _is_ordered(times: Array) -> bool:
    """Down the whole table, or within each of a few long runs, such as one for each site."""
    steps = np.diff(times[~np.isnan(times)])
    fewer, more = sorted([np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)])
    return bool(more >= 2 and fewer <= more / 5)


def _neighbours_agree(values: Array) -> bool:
    """Whether values that are near in this order are more alike than chance allows: next door, or in long runs."""
    ranks = pd.Series(values).rank().to_numpy()
    ranks, count = ranks - ranks.mean(), len(ranks)
    if (squares := ranks @ ranks) == 0:
        return False
    runs = np.array_split(ranks, min(10, count // 3))
    between = sum(run.sum() ** 2 / len(run) for run in runs) / squares * count  # Kruskal and Wallis's H
    is_trend = between > len(runs) + 1.5 * _SURE * np.sqrt(2 * len(runs))
    return bool(is_trend or ranks[1:] @ ranks[:-1] / squares > min(_SURE / np.sqrt(count), 0.7))


def drifts(times: Array, targets: list[Field], inputs: list[Field], rows: Array) -> bool:
    """Whether a target moves with time: itself, or what a straight line through the inputs leaves of it."""
    for target in targets:
        known = rows[target.present[rows] & ~np.isnan(times[rows])]
        if len(known) < 10:
            continue
        known = own_generator().permutation(known)[:5000]  # so that ties in time are in no order
        known = known[np.argsort(times[known], kind="stable")]
        values = target.values[known]
        others = [one.values[known] for one in inputs[: min(len(known) // 5, 50)] if one.present[known].all()]
        x = np.column_stack([np.ones(len(known)), *(one / (np.abs(one).max() or 1) for one in others)])
        residuals = values - x @ np.linalg.lstsq(x, values, rcond=None)[0]
        if _neighbours_agree(values) or (residuals.std() > 1e-6 * values.std() and _neighbours_agree(residuals)):
            return True
    return False


def find_clock(
    table: Table, kinds: dict[int, str], inputs: list[Field], targets: list[Field], rows: Array, insisted: bool
) -> Clock | None:
    """Dates in order are time. Dates in no order, or a count of days or cycles, are if the target drifts with them."""
    places = [c for c in kinds if c not in {target.place for target in targets}]
    places = [c for c in places if not headings.suggests(headings.BIRTH, table.names[c])]
    dated = [*_stamps(table, kinds, places), *_calendar(table, places)]
    is_only_input = len(inputs) == 1 and not insisted
    counts = [Clock((field.name,), field.values) for field in inputs if _counts_time(field, rows, is_only_input)]
    dated = [one for one in dated if _is_usable(one.times[rows], 2 if insisted else _FEWEST_TIMES)]
    for clock in dated:
        if _is_ordered(clock.times[rows]):
            return clock
    for clock in dated + counts:
        others = [field for field in inputs if field.name not in clock.names]
        if insisted or drifts(clock.times, targets, others, rows):
            return clock
    return by_rows(table) if insisted else None


def _is_usable(times: Array, fewest: int) -> bool:
    return bool(np.isnan(times).mean() < 0.1 and len(distinct(spaced(times, 10_000))) >= fewest)
