"""What each column of a table is to a series model, and how a table becomes a record."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.dataset.wild import find_sentinels
from halfmoon.errors import InputError
from halfmoon.messages import Cell, Message, Option
from halfmoon.narx import Windows
from halfmoon.series.calendar import Calendar, intervals
from halfmoon.series.record import Record
from halfmoon.series.times import TimeColumns, place_of
from halfmoon.tables import cells
from halfmoon.tables.table import Table

_MOST_STEPS_PER_ROW = 5


class Input(NamedTuple):
    """A column of numbers; or of labels, with a column of the record for each."""

    name: str
    labels: list[str] | None = None
    blank_is_none: bool = False  # as beside a tick; otherwise a blank is a gap

    @property
    def names(self) -> list[str]:
        return [self.name] if self.labels is None else [f"{self.name} = {label}" for label in self.labels]

    def read(self, table: Table) -> Array:
        return np.nan_to_num(self.given(table)) if self.blank_is_none else self.given(table)

    def given(self, table: Table) -> Array:
        """With NaN for every blank."""
        if self.labels is None:
            return table.numbers(place_of(table, self.name))[:, None]
        codes, labels = table.labels(place_of(table, self.name))
        marks = np.array([[label_key(label) == label_key(own) for own in self.labels] for label in labels], float)
        return np.asarray(np.vstack([marks.reshape(-1, len(self.labels)), np.full(len(self.labels), np.nan)])[codes])


def label_key(label: Any) -> str:
    return cells.key(label).casefold()


class Placed(NamedTuple):
    """A table on the grid."""

    record: Record
    rows: Array  # the record's row for each of the table's, or -1
    series: list[tuple[Any, ...]]  # the labels of each

    def waiting(self) -> Array:
        """The table's rows that come after the last measured target of their series."""
        return np.flatnonzero((self.rows >= 0) & (self.rows >= self.record.ends[self.rows]))

    def continued(self, steps: int) -> "Placed":
        """With so many blank rows after each series' last value, in place of any that the table has there."""
        past = self.record.past()
        firsts, lengths = past.spans(np.ones(len(past), bool))
        grid = Windows(past.positions[firsts], lengths + steps)
        values = np.full((grid.lengths.sum(), past.values.shape[1]), np.nan)
        values[grid.steps() < np.repeat(lengths, grid.lengths)] = past.values
        record = replace(
            past, values=values, series=np.repeat(past.series[firsts], grid.lengths), positions=grid.rows()
        )
        return Placed(record, np.full(len(self.rows), -1), self.series)


def series_in(table: Table, group: list[str], known: list[tuple[Any, ...]]) -> tuple[Array, list[tuple[Any, ...]]]:
    """Each row's series, or -1 if it names none; and their labels, the `known` ones first."""
    if not group:
        return np.zeros(len(table), int), [()]
    codes, labels = zip(*(table.labels(place_of(table, name)) for name in group), strict=True)
    combined, distinct = pd.MultiIndex.from_arrays(codes).factorize()
    numbers, series, found = {tuple(map(cells.key, one)): k for k, one in enumerate(known)}, list(known), []
    for indices in distinct:
        if min(indices) < 0:
            found.append(-1)
            continue
        one = tuple(own[k] for own, k in zip(labels, indices, strict=True))
        found.append(numbers.setdefault(tuple(map(cells.key, one)), len(series)))
        if found[-1] == len(series):
            series.append(one)
    return np.array(found)[combined], series


@dataclass(frozen=True, eq=False)
class SeriesSchema:
    time: TimeColumns
    calendar: Calendar
    zone: str | None  # the grid is in UTC, unless its steps are whole days or it leaves some out
    group: list[str]
    series: list[tuple[Any, ...]]
    targets: list[str]
    known: list[Input]
    past: list[Input]
    sentinels: dict[str, list[float]] = field(default_factory=dict)  # numbers that mean "not measured", by column

    @property
    def names(self) -> list[str]:
        return [*self.time.names, *self.group, *(one.name for one in (*self.known, *self.past)), *self.targets]

    @property
    def columns(self) -> list[str]:
        """Of a record."""
        return [*self.targets, *(name for one in (*self.known, *self.past) for name in one.names)]

    @property
    def known_names(self) -> list[str]:
        """For each of a record's known columns, the input that it comes from."""
        return [one.name for one in self.known for _ in one.names]

    @property
    def known_columns(self) -> int:
        return len(self.known_names)

    @property
    def _sources(self) -> list[Input]:
        """Of a record's columns."""
        return [*map(Input, self.targets), *self.known, *self.past]

    @property
    def is_local(self) -> bool:
        return self.calendar.step >= 1 or bool(self.calendar.slots)

    def times(self, positions: Array) -> pd.Index:
        times = self.calendar.times(positions + (1 if self.calendar.unit == "row" else 0))
        if self.zone is None or self.is_local:
            return times
        return pd.DatetimeIndex(times).tz_localize("UTC").tz_convert(self.zone)

    def places(self, placed: Placed, rows: Array) -> pd.DataFrame:
        """The time and the series of some of its record's rows."""
        name = " ".join(self.time.parts.values()) or "row"
        labels = pd.DataFrame(placed.series, columns=self.group).iloc[placed.record.series[rows]]
        labels.insert(0, name, self.times(placed.record.positions[rows]), allow_duplicates=True)
        return labels.reset_index(drop=True)

    def with_sentinels(self, table: Table, lows: Array, highs: Array) -> "SeriesSchema":
        """With this table's codes too, but for those within the ranges of its first columns, which were real values."""
        sentinels, ranges = dict(self.sentinels), dict(zip(self.columns, zip(lows, highs, strict=True), strict=False))
        for one in self._sources:
            if one.labels is None:
                low, high = ranges.get(one.name, (np.inf, -np.inf))
                codes = find_sentinels(one.given(table)[:, 0], is_target=True)
                if new := [code for code in codes if not low <= code <= high]:
                    sentinels[one.name] = [*sentinels.get(one.name, []), *new]
        return replace(self, sentinels=sentinels)

    def place(self, table: Table) -> Placed:
        """Rows at one position are averaged."""
        values = np.hstack([one.read(table) for one in self._sources])
        for name, codes in self.sentinels.items():
            column = values[:, self.columns.index(name)]
            column[np.isin(column, codes)] = np.nan
        is_measured = ~np.isnan(values[:, : len(self.targets)]).all(axis=1)
        series, labels = series_in(table, self.group, self.series)
        self._check_named(table, (series < 0) & is_measured, self.group)
        rows, positions = self._positions(table, series, is_measured)

        extent = pd.DataFrame({"all": positions, "measured": np.where(is_measured[rows], positions, np.nan)})
        ends, starts = extent.groupby(series[rows])["all"].max(), extent.groupby(series[rows])["measured"].min()
        if starts.empty or starts.isna().any():
            which = "".join(
                f" ({', '.join(map(str, labels[k]))})" for k in starts.index[starts.isna()][:1] if self.group
            )
            problem = "column {name!r} has no values{which}; give the past, and then the rows to forecast"
            raise InputError(problem, cell=Cell(self.targets[0]), name=self.targets[0], which=which)
        lengths = (ends - starts + 1).to_numpy(int)
        if lengths.sum() > _MOST_STEPS_PER_ROW * len(rows) + 100:
            raise self._too_sparse(table, rows, positions)
        grid = Windows(starts.to_numpy(int), lengths)

        own = np.searchsorted(starts.index, series[rows])
        ages, places = positions - grid.starts[own], np.full(len(table), -1)
        places[rows] = np.where(ages >= 0, (grid.lengths.cumsum() - grid.lengths)[own] + ages, -1)
        means = pd.DataFrame(values).groupby(places).mean().reindex(range(grid.lengths.sum())).to_numpy()
        owners = np.repeat(starts.index.to_numpy(), grid.lengths)
        record = Record(means, owners, grid.rows(), len(self.targets), self.known_columns)
        return Placed(record, places, labels)

    def _positions(self, table: Table, series: Array, is_measured: Array) -> tuple[Array, Array]:
        """The rows that have a series and a time, and their positions."""
        if not self.time.parts:
            rows = np.flatnonzero(series >= 0)
            return rows, pd.Series(series[rows]).groupby(series[rows]).cumcount().to_numpy()
        times = self.time.read(table)[0]
        self._check_named(table, np.isnan(times) & is_measured, self.time.names or self.targets)
        rows = np.flatnonzero((series >= 0) & ~np.isnan(times))
        times = (times + self.time.offsets(table))[rows] if self.is_local else times[rows]
        gaps = intervals(times, series[rows]) / self.calendar.step / (30.4 if self.calendar.unit == "month" else 1)
        if len(gaps) > 5 and (np.quantile(gaps, 0.7) < 0.6 or gaps.min() > 1.8):
            problem = "the model's step is {step}, and the times in this table have another"
            raise InputError(problem, step=self.calendar.describe())
        return rows, self.calendar.positions(times)

    def _check_named(self, table: Table, is_faulty: Array, names: list[str]) -> None:
        if is_faulty.any():
            row, places = int(is_faulty.argmax()), [place_of(table, name) for name in names]
            c = next((c for c in places if cells.is_missing(table.column(c).iloc[row])), places[0])
            raise table.fault(
                c, row, Message("does not say where this row's value belongs; correct it, or delete the row")
            )

    def _too_sparse(self, table: Table, rows: Array, positions: Array) -> InputError:
        name = (self.time.names or self.targets)[0]
        farthest = rows[np.abs(positions - np.median(positions)).argmax()]
        problem = Message(
            "is far from the other times: most steps of {step} would have no row. Correct it; or, to take each row as "
            "one step, pass {ignore}",
            step=self.calendar.describe(),
            ignore=Option("ignore", name),
        )
        return table.fault(place_of(table, name), int(farthest), problem)
