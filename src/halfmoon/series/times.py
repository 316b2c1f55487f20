"""Which columns tell a row's time, and what time they tell."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.dataset import headings
from halfmoon.dataset.clock import calendar_number
from halfmoon.dataset.fields import distinct
from halfmoon.errors import InputError
from halfmoon.messages import Cell, Message, Option
from halfmoon.tables import cells
from halfmoon.tables.table import Table

_PARTS = {
    "year": headings.YEAR,
    **dict(zip(("quarter", "month", "week"), headings.PARTS_OF_YEAR, strict=True)),
    "day": headings.DAY,
    "hour": headings.HOUR,
    "minute": re.compile("minute|min|分钟?"),
}
_GREATEST = {"year": 2300, "quarter": 4, "month": 12, "week": 53, "day": 366, "hour": 24, "minute": 59}
_DAYS_IN = {"day": 1.0, "hour": 1 / 24, "minute": 1 / 1440, "clock": 1 / 86400}
_OFFSET = re.compile(r"\d:\d\d(?::[\d.]+)? ?([+-])(\d\d):?(\d\d)\s*$")
_PERIODS = {
    "quarter": re.compile(r"\d{4}\W*(Q\d|年?第?\d季度)|Q\d\W*\d{4}", re.IGNORECASE),
    "month": re.compile(r"\d{4}\W*M\d\d?|\d\d?[-/]\d{4}", re.IGNORECASE),
    "week": re.compile(r"\d{4}\W*(K?W ?\d\d?|年?第?\d\d?周)|K?W ?\d\d?\W+\d{4}", re.IGNORECASE),
}
_YEARS = (1700, 2300)


@dataclass(frozen=True)
class TimeColumns:
    """`parts` names the column of each: a date, index, digits, serial or number; a year with a month, quarter or week
    in one cell; or a year, month and so on.
    """

    parts: dict[str, str]
    order: str | None = None  # of day and month

    @property
    def names(self) -> list[str]:
        return [name for part, name in self.parts.items() if part != "index"]

    @property
    def is_dated(self) -> bool:
        return bool(self.parts) and "number" not in self.parts

    def read(self, table: Table) -> tuple[Array, "TimeColumns"]:
        """Each row's time, as a number or as days since 1970; and these columns with the order that their dates had."""
        places = {part: place_of(table, name) for part, name in self.parts.items() if part != "index"}
        order, times = self.order, np.zeros(len(table))
        if "index" in self.parts:
            if not has_dated_index(table):
                raise InputError("the model was fitted on a table with dates as its index, and this one has none")
            index = table.frame.index
            times = cells.days_since_1970(index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index)
        elif "date" in places:
            times, order = table.dates(places["date"], order)
        elif "number" in places or "serial" in places:
            times = table.numbers(*places.values()) - (25569 if "serial" in places else 0)
        elif "digits" in places:
            times = _from_digits(table.numbers(places["digits"]))
        elif joined := [part for part in _STARTS if f"year and {part}" in places]:
            times = _STARTS[joined[0]](*_periods(table, places[f"year and {joined[0]}"]))
        elif "year" in places:
            years, part = _part(table, places["year"], merged=True), next((one for one in _STARTS if one in places), "")
            times = _STARTS[part](years, _part(table, places[part])) if part else _month_starts(years, np.ones(1))
        for part, days in _DAYS_IN.items():
            if part in places:
                times = times + days * (_part(table, places[part]) - (1 if part == "day" else 0))
        return np.asarray(times), replace(self, order=order)

    def _dates(self, table: Table) -> pd.Series:
        if "date" in self.parts:
            return table.column(place_of(table, self.parts["date"]))
        return table.frame.index.to_series() if "index" in self.parts else pd.Series([])

    def zone(self, table: Table) -> str | None:
        """The time zone of the dates, or else the last one's offset from UTC."""
        dates = self._dates(table).dropna()
        if isinstance(dates.dtype, pd.DatetimeTZDtype):
            return str(dates.dt.tz)
        offset = _OFFSET.search(str(dates.iloc[-1])) if len(dates) else None
        return f"UTC{offset[1]}{offset[2]}:{offset[3]}" if offset else None

    def offsets(self, table: Table) -> Array:
        """What to add to each row's time, which is in UTC if it has a zone, for the time on the wall. In days."""
        if self.zone(table) is None:
            return np.zeros(len(table))
        parts = self._dates(table).astype(str).str.extract(_OFFSET)
        hours, minutes = ((parts[0] + parts[k]).astype(float).fillna(0) for k in (1, 2))
        return np.asarray((hours + minutes / 60) / 24)


def place_of(table: Table, name: str) -> int:
    if (place := table.find(name)) is None:
        raise InputError("the model needs a column {name!r}, and the table has none", name=name)
    return place


def has_dated_index(table: Table) -> bool:
    return isinstance(table.frame.index, pd.DatetimeIndex | pd.PeriodIndex)


def _part(table: Table, c: int, merged: bool = False) -> Array:
    """Numbers, also from such as "March". With `merged`, a value stands for the blank cells beneath it."""
    if table.kind(c) == "number":
        values = table.numbers(c)
    else:
        codes, labels = table.labels(c)
        values = np.array([*map(calendar_number, labels), np.nan])[codes]
    return np.asarray(pd.Series(values).ffill()) if merged else values


def _is_unpadded(parts: Array) -> bool:
    return bool((distinct(parts) % 10 == 0).all() and np.nanmax(parts) > 10)


def _periods(table: Table, c: int) -> tuple[Array, Array]:
    """The year and its part, from such as 2024Q3, 202403, 2024.03 or 03.2024.

    A spreadsheet drops the 0 of 2024.10. So 2024.1 is October beside 2024.09, and otherwise it is as it is written.
    """
    if table.kind(c) == "number":
        numbers = table.numbers(c)
        is_packed = np.nanmin(numbers) > 100 * _YEARS[0]
        years, parts = np.divmod((numbers if is_packed else 100 * numbers).round(6), 100)
        if is_packed or (np.nanmin(years) > _YEARS[0] and np.nanmax(parts) <= 53 and not _is_unpadded(parts)):
            return years, parts
        if np.nanmax(numbers) < 13:  # 01.2020 may have become 1.202
            return np.rint(numbers % 1 * 10_000), np.floor(numbers)
    codes, labels = table.labels(c)
    return np.divmod(np.rint(100 * np.array([*map(calendar_number, labels), np.nan]))[codes], 100)


def _month_starts(years: Array, months: Array) -> Array:
    counts = 12 * (years - 1970) + months - 1
    days = np.nan_to_num(counts).astype(int).astype("datetime64[M]").astype("datetime64[D]").astype(float)
    return np.where(np.isnan(counts) | (months < 1) | (months > 12), np.nan, days)


def _week_starts(years: Array, weeks: Array) -> Array:
    """Mondays, by ISO 8601: week 1 holds 4 January."""
    fourth = _month_starts(years, np.ones(1)) + 3
    return np.asarray(fourth - (fourth + 3) % 7 + 7 * (weeks - 1))


_STARTS: dict[str, Callable[[Array, Array], Array]] = {
    "month": _month_starts,
    "week": _week_starts,
    "quarter": lambda years, quarters: _month_starts(years, 3 * quarters - 2),
}


def _from_digits(numbers: Array) -> Array:
    """20240131 or 2024013123."""
    whole = numbers * 100 if np.nanmax(numbers) < 1e8 else numbers
    years, months, days, hours = whole // 10**6, whole // 10**4 % 100, whole // 100 % 100, whole % 100
    is_date = (
        (years >= _YEARS[0]) & (years < _YEARS[1]) & (days >= 1) & (days <= 31) & (hours <= 24) & (numbers % 1 == 0)
    )
    return np.where(is_date, _month_starts(years, months) + days - 1 + hours / 24, np.nan)


def _numbered_part(table: Table, c: int) -> str | None:
    """What follows the year in a column of such as 202403 or 2024.03. A year's fraction would sometimes be 0."""
    first = str(table.column(c).dropna().iloc[0])
    if not re.match(r"(1[7-9]|2[0-2])\d\d|\d\d?\.\d{1,4}$", first) or np.nanmax(table.numbers(c)) > 100 * _YEARS[1]:
        return None
    years, parts = map(distinct, _periods(table, c))
    if len(parts) < 2 or (parts % 1).any() or parts[0] < 1 or not _YEARS[0] <= years[0] <= years[-1] < _YEARS[1]:
        return None
    is_named = headings.suggests(_PARTS["week"], table.names[c])
    if parts[-1] > 12 or is_named:
        is_weekly = parts[-1] <= 53 and (is_named or len(years) > 1 or np.nanmin(table.numbers(c)) > 100 * _YEARS[0])
        return "week" if is_weekly else None
    return "quarter" if parts[-1] == 4 and len(years) > 1 and parts[0] == 1 and len(parts) == 4 else "month"


def _stamp(table: Table, c: int) -> str | None:
    """How one column tells the date, if it does."""
    kind, given = table.kind(c), table.column(c).dropna()
    if kind == "date":
        return "date"
    if kind == "text":
        first = cells.tidy(str(given.iloc[0]))
        return next((f"year and {part}" for part, pattern in _PERIODS.items() if pattern.fullmatch(first)), None)
    is_named = any(headings.suggests(pattern, table.names[c]) for pattern in (headings.STAMP, *_PARTS.values()))
    if kind != "number" or not (is_named or c == 0):
        return None
    numbers = table.numbers(c)
    if (np.isnan(_from_digits(numbers)) == np.isnan(numbers)).all():
        return "digits"
    if part := _numbered_part(table, c):
        return f"year and {part}"
    is_serial = re.search("date|日期", table.names[c], re.IGNORECASE) and np.nanmin(numbers) > 20_000
    return "serial" if is_serial and np.nanmax(numbers) < 70_000 else None


def _is_count(table: Table, c: int) -> bool:
    """Whether a column is named as a time and does not jump about; or rises in equal steps under any name."""
    values = table.numbers(c)
    values = values[~np.isnan(values)]
    steps = np.diff(values)
    steps = steps[steps != 0]
    if len(steps) < 2:
        return False
    is_even = np.isclose(steps, np.median(steps), rtol=0.02, atol=0).mean() > 0.8
    if not headings.suggests(headings.ELAPSED, table.names[c]):
        return bool(c == 0 and is_even and np.median(steps) > 0)
    spacing = np.diff(np.unique(values))
    is_shuffled = np.isclose(spacing, np.median(spacing)).mean() > 0.8 and len(spacing) > len(values) / 2
    return bool(is_even or is_shuffled or (steps > 0).mean() > 0.95)


def _parts_among(table: Table, places: list[int]) -> dict[str, str]:
    """The columns that are named as a year, a month and so on, and whose values could be that."""
    parts: dict[str, str] = {}
    for c, (part, pattern) in product(places, _PARTS.items()):
        if headings.suggests(pattern, table.names[c]) and table.kind(c) in ("number", "text"):
            values = distinct(_part(table, c))
            if len(values) and (values % 1 == 0).all() and values[0] >= 0 and values[-1] <= _GREATEST[part]:
                parts.setdefault(part, table.names[c])
    spare = {"quarter", "week"} if "month" in parts else set()
    if "hour" not in parts:
        spare.add("minute")
    for c in places:
        if table.kind(c) == "number" and cells.is_duration(table.column(c).iloc[0]):
            parts["clock"] = table.names[c]
            spare |= {"hour", "minute"}
    return {part: parts[part] for part in (*_PARTS, "clock") if part in parts and part not in spare}


def find_time(table: Table, places: list[int], named: bool) -> TimeColumns:
    """Among these columns. If the user `named` them, all of them must be used."""
    names, parts = table.names, _parts_among(table, places)
    stamps = next(({kind: names[c]} for c in places if (kind := _stamp(table, c))), None)
    if not stamps and has_dated_index(table) and not named:
        stamps = {"index": str(table.frame.index.name or "time")}
    if stamps:
        found = TimeColumns(stamps)
        days = pd.Series(found.read(table)[0])
        if not (days % 1 > 0).any() and days.duplicated().mean() > 0.3:  # another column may have the time of day
            found = TimeColumns(stamps | {part: parts[part] for part in ("hour", "minute", "clock") if part in parts})
    elif "year" in parts and len(parts) > 1:
        found = TimeColumns(parts)
    else:
        counts = [c for c in places if table.kind(c) == "number" and (named or _is_count(table, c))]
        found = TimeColumns({"number": names[counts[0]]} if counts else {})
    for c in places if named else []:
        if names[c] not in found.names:
            problem = Message("{option}: column {name!r} does not tell the time", option=Option("time"), name=names[c])
            raise InputError(problem, cell=Cell(names[c]))
    return found
