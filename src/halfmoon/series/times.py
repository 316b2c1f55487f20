"""Which columns tell a row's time, and what time they tell."""

import re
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
_DAYS_IN = {"week": 7.0, "day": 1.0, "hour": 1 / 24, "minute": 1 / 1440, "clock": 1 / 86400}
_OFFSET = re.compile(r"\d:\d\d(?::[\d.]+)? ?([+-])(\d\d):?(\d\d)\s*$")
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d)?")
_PERIOD = re.compile(r"\d{4}\W*(Q\d|M\d\d?|年?第?\d季度)|Q\d\W*\d{4}", re.IGNORECASE)


@dataclass(frozen=True)
class TimeColumns:
    """`parts` names the column of each: a date, index, period, digits, serial or number; or a year, month and so on."""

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
        elif "period" in places:
            years, parts = np.divmod(np.rint(100 * _part(table, places["period"])), 100)
            times = _month_starts(years, 3 * parts - 2 if _is_quarters(table, places["period"]) else parts)
        elif "year" in places:
            months = np.ones(len(table))
            if "month" in places:
                months = _part(table, places["month"])
            elif "quarter" in places:
                months = 3 * _part(table, places["quarter"]) - 2
            times = _month_starts(_part(table, places["year"], merged=True), months)
        for part, days in _DAYS_IN.items():
            if part in places:
                times = times + days * (_part(table, places[part]) - (1 if part in ("week", "day") else 0))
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


def _is_quarters(table: Table, c: int) -> bool:
    return bool(re.search("[Qq季]", str(table.column(c).dropna().iloc[0])))


def _month_starts(years: Array, months: Array) -> Array:
    counts = 12 * (years - 1970) + months - 1
    days = np.nan_to_num(counts).astype(int).astype("datetime64[M]").astype("datetime64[D]").astype(float)
    return np.where(np.isnan(counts) | (months < 1) | (months > 12), np.nan, days)


def _from_digits(numbers: Array) -> Array:
    """202401, 20240131 or 2024013123."""
    width = len(f"{np.nanmax(numbers):.0f}")
    whole = {6: numbers * 10_000 + 100, 8: numbers * 100}.get(width, numbers)
    years, months, days, hours = whole // 10**6, whole // 10**4 % 100, whole // 100 % 100, whole % 100
    is_date = (years >= 1700) & (years < 2300) & (days >= 1) & (days <= 31) & (hours <= 24) & (numbers % 1 == 0)
    return np.where(is_date, _month_starts(years, months) + days - 1 + hours / 24, np.nan)


def _stamp(table: Table, c: int) -> str | None:
    """How one column tells the date, if it does."""
    kind, given = table.kind(c), table.column(c).dropna()
    if kind == "date":
        return "date"
    if kind == "text":
        return "period" if _PERIOD.fullmatch(cells.tidy(str(given.iloc[0]))) else None
    is_named = any(headings.suggests(pattern, table.names[c]) for pattern in (headings.STAMP, *_PARTS.values()))
    if kind != "number" or not (is_named or c == 0):
        return None
    numbers = table.numbers(c)
    if (np.isnan(_from_digits(numbers)) == np.isnan(numbers)).all():
        return "digits"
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
        if table.kind(c) == "number" and _CLOCK.fullmatch(str(table.column(c).iloc[0]).strip()):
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
