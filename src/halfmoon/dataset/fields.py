"""Columns that have been read as numbers, dates or labels."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import Doubt, InputError
from halfmoon.messages import Cell, Message, Option, listed
from halfmoon.tables import cells
from halfmoon.tables.table import Table

MAX_LABELS = 1000
_COMMON_BLANKS = 0.3  # of the rows


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    place: int  # among the table's columns
    kind: str  # number, date or category
    values: Array  # floats, with NaN where a cell is missing; for a category, indices into the labels
    labels: list[Any] | None = None
    date_order: str | None = None
    sentinels: tuple[float, ...] = ()  # numbers that stood for "not measured", and are NaN in `values`
    is_duration: bool = False  # it is written as 1:30, and `values` are seconds

    @cached_property
    def present(self) -> Array:
        return np.asarray(~np.isnan(self.values))


def read_field(table: Table, c: int, kind: str) -> Field:
    if kind == "number":
        return Field(table.names[c], c, kind, table.numbers(c), is_duration=cells.is_duration(_first_cell(table, c)))
    if kind == "date":
        days, order = table.dates(c)
        return Field(table.names[c], c, kind, days, date_order=order)
    codes, labels = table.labels(c)
    return Field(table.names[c], c, "category", np.where(codes < 0, np.nan, codes), labels)


def _first_cell(table: Table, c: int) -> Any:
    column = table.column(c)
    return column.iloc[column.notna().argmax()] if column.dtype.kind in "Om" else None


def in_seconds(table: Table, c: int) -> list[Message]:
    """A notice, if the column holds times such as 1:30."""
    if not cells.is_duration(first := _first_cell(table, c)):
        return []
    notice = "column {name!r} is read as seconds: {cell} is {seconds:g}"
    return [Message(notice, name=table.names[c], cell=str(first), seconds=cells.any_number(first))]


def blank_is_a_label(field: Field, rows: Array) -> bool:
    """Beside a tick, or labels that many rows lack, a blank says "none" and not "unknown"."""
    blanks = 1 - field.present[rows].mean()
    if field.kind == "date" or not 0 < blanks < 1:
        return False
    return bool(len(distinct(field.values[rows])) == 1 or (field.labels and blanks >= _COMMON_BLANKS))


def with_blank_label(field: Field, rows: Array) -> Field:
    if not blank_is_a_label(field, rows):
        return field
    if field.labels is None:
        levels = distinct(field.values)
        codes, labels = np.searchsorted(levels, field.values), list(map(cells.label, levels))
    else:
        codes, labels = field.values, list(field.labels)
    if cells.NO_LABEL not in labels:
        labels.append(cells.NO_LABEL)
    codes = np.where(field.present, codes, labels.index(cells.NO_LABEL))
    return Field(field.name, field.place, "category", codes.astype(float), labels)


def limit_labels(field: Field, answer: Option) -> None:
    if (count := len(field.labels or [])) > MAX_LABELS:
        raise Doubt(
            "column {name!r} has {count:,} different labels, and the limit is {limit:,}",
            answers=[answer],
            cell=Cell(field.name),
            name=field.name,
            count=count,
            limit=MAX_LABELS,
        )


def columns_named(table: Table, option: str, wanted: Any) -> list[int]:
    """By name, or by number counted from 1."""
    if wanted is None:
        return []
    found = []
    for one in [wanted] if np.ndim(wanted) == 0 else wanted:
        place = table.find(one) if table.named or table.labelled or isinstance(one, str) else None
        parts = re.split("[,，]", str(one))
        if place is not None:
            found.append(place)
        elif str(one).isdecimal() and 1 <= int(one) <= len(table.names):
            found.append(int(one) - 1)
        elif len(parts) > 1:
            found += columns_named(table, option, parts)
        else:
            raise InputError(
                "{option}: there is no column {name!r}; the columns are {names}",
                option=Option(option),
                name=one,
                names=listed(table.names, 30),
            )
    return list(dict.fromkeys(found))


def distinct(values: Array) -> Array:
    """In rising order, without NaN."""
    return np.unique(values[~np.isnan(values)])


def spaced(rows: Array, most: int) -> Array:
    """At most so many of the rows, from end to end."""
    return rows[:: -(-len(rows) // most)]


def positions(field: Field, rows: Array) -> Array:
    """From 0 to 1 by deciles, so that no long tail crowds the rest."""
    values = field.values[rows]
    known = np.sort(spaced(values, 20_000))
    known = known[~np.isnan(known)]
    if not len(known):
        return np.zeros(len(rows))
    deciles = np.unique(known[np.arange(11) * (len(known) - 1) // 10])
    shares = np.interp(values, deciles, np.arange(len(deciles)) / max(len(deciles) - 1, 1))
    return np.where(np.isnan(values), 0.5, shares)
