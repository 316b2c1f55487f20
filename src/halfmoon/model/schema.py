"""The columns that a model takes, and how a table becomes its matrix of values.

That matrix is float64, with a column for each input and NaN for a blank. A date is days since 1970, and a label is
its index among the column's labels, or UNSEEN.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.messages import Message, listed
from halfmoon.program import Matrix
from halfmoon.tables import cells
from halfmoon.tables.table import Table

UNSEEN = -1  # a label that never trained. It counts as the average of the others
BLANK = -2  # no label, in a column whose blanks the networks have learnt


@dataclass(frozen=True)
class Quantity:
    """A number or a date. `low` and `high` are the training range."""

    name: str
    place: int  # among the table's columns
    low: float
    high: float
    fill: float  # for a blank: the median
    kind: str = "number"
    date_order: str | None = None
    sentinels: tuple[float, ...] = ()  # numbers that mean a blank
    is_whole: bool = False
    is_duration: bool = False  # its table wrote it as 1:30, and its values are seconds

    @classmethod
    def learn(cls, name: str, place: int, values: Array, **more: Any) -> Self:
        known = values[~np.isnan(values)] if not np.isnan(values).all() else np.zeros(1)
        is_whole = bool((known == known.round()).all())
        low, high, median = float(known.min()), float(known.max()), float(np.median(known))
        return cls(name, place, low, high, median, is_whole=is_whole, **more)

    def read(self, table: Table, c: int) -> Array:
        return table.dates(c, self.date_order)[0] if self.kind == "date" else table.numbers(c)


@dataclass(frozen=True)
class Category:
    name: str
    place: int
    labels: tuple[Any, ...]
    shares: tuple[float, ...]  # of the training rows
    fill: float = UNSEEN

    kind = "category"
    sentinels = ()

    @property
    def blank_is_label(self) -> bool:
        """As in a column of ticks. A dash that is merely one of the labels does not make it so."""
        return cells.NO_LABEL in self.labels and self.fill == self.labels.index(cells.NO_LABEL)

    def recode(self, codes: Array, labels: list[Any]) -> Array:
        """From indices into other labels, with NaN or -1 for a blank."""
        found = [UNSEEN if code is None else code for code in cells.match_labels(labels, list(self.labels))]
        blank = self.fill if self.blank_is_label else np.nan
        return np.asarray(np.array([*found, blank], float)[np.nan_to_num(codes, nan=-1).astype(int)])

    def read(self, table: Table, c: int) -> Array:
        return self.recode(*table.labels(c, settle_case=False))


Column = Quantity | Category


class Inputs(NamedTuple):
    """The values in the two forms that transforms take."""

    given: Matrix  # with NaN for a blank
    filled: Matrix

    def beside(self, more: Array) -> "Inputs":
        return Inputs(np.hstack([self.given, more]), np.hstack([self.filled, more]))


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]  # the inputs
    target_places: tuple[int, ...]
    named: bool  # whether the training table had a header
    width: int  # how many columns it had

    @classmethod
    def of_arrays(cls, values: Array, names: list[str], targets: int = 1) -> Self:
        """For a matrix of numbers, whose targets are given apart."""
        columns = tuple(Quantity.learn(name, c, values[:, c]) for c, name in enumerate(names))
        return cls(columns, tuple(range(len(names), len(names) + targets)), named=True, width=len(names))

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def is_numeric(self) -> bool:
        return all(column.kind == "number" for column in self.columns)

    @cached_property
    def _fills(self) -> Array:
        return np.array([column.fill for column in self.columns], float)

    @cached_property
    def _sentinels(self) -> list[Array]:
        """Vectors with each column's first sentinel, then its second. Infinity stands where there is none."""
        most = max(len(column.sentinels) for column in self.columns)
        return [np.array([(*one.sentinels, np.inf, np.inf)[k] for one in self.columns]) for k in range(most)]

    def inputs(self, values: Matrix) -> Inputs:
        for sentinels in self._sentinels:
            values = np.where(np.equal(values, sentinels), np.nan, values)
        return Inputs(values, np.where(np.isnan(values), self._fills, values))

    def locate(self, table: Table, wanted: list[tuple[str, int]]) -> list[int]:
        """Columns, given by name and place: by name, or by position if either table has no header."""
        found = [table.find(name) for name, _ in wanted]
        if (table.named and self.named) or (None not in found and (table.named or table.labelled)):
            if absent := [name for (name, _), place in zip(wanted, found, strict=True) if place is None]:
                origin = table.origin or Message("the table")
                problem = "{origin} lacks the model's columns {names}"
                raise InputError(problem, origin=origin, names=listed(map(repr, absent), 10))
            return [place for place in found if place is not None]
        places = [place for _, place in wanted]
        everything = list(range(max(self.width, max(places) + 1)))
        everything += [place for place in self.target_places if table.joined and place not in everything]
        without_targets = [place for place in everything if place not in self.target_places]
        for layout in (everything, without_targets, [column.place for column in self.columns]):
            if len(layout) == len(table.names) and set(places) <= set(layout):
                positions = {place: c for c, place in enumerate(layout)}
                return [positions[place] for place in places]
        raise self._mismatch(table)

    def _mismatch(self, table: Table) -> InputError:
        expected = Message("the model's {count} inputs", count=len(self.columns))
        if self.width > len(self.columns):
            expected = Message(
                "{inputs}, or all {count} columns that it was fitted on", inputs=expected, count=self.width
            )
        return InputError(
            "{origin} has {count} columns and there are no names to match; expected {expected}",
            origin=table.origin or "x",
            count=len(table.names),
            expected=expected,
        )

    def read(self, table: Table) -> Array:
        places = self.locate(table, [(column.name, column.place) for column in self.columns])
        values = np.empty((len(table), len(places)), order="F")
        for k, (column, c) in enumerate(zip(self.columns, places, strict=True)):
            values[:, k] = column.read(table, c)
        return values
