"""Columns that can be no input: the empty, the constant, identifiers and free text."""

import re
from typing import Any

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset import headings
from halfmoon.dataset.fields import Field, distinct
from halfmoon.errors import Doubt
from halfmoon.messages import Cell, Message, Option
from halfmoon.tables import cells
from halfmoon.tables.table import Table

EMPTY = Message("empty")
CONSTANT = Message("constant")
REMARK = Message("a remark beside the table")
IDENTIFIER = Message("an identifier")
FREE_TEXT = Message("free text")


def why_unfit(table: Table, c: int, kind: str) -> Message | None:
    """From its name and its cells, before it is read."""
    if kind == "missing":
        return EMPTY
    name, column = cells.tidy(table.names[c]), table.column(c)
    has_no_heading = table.named and name == f"column {c + 1}"
    if has_no_heading and column.count() < len(column) / 2:
        return REMARK
    is_named_so = headings.suggests(headings.IDENTIFIER, name) or headings.suggests(headings.BEING, name)
    if kind == "text":
        count, different = column.count(), column.nunique()
        if different <= count / 2 or not (different > 10 or different == count > 3):
            return None
        if is_named_so:
            return IDENTIFIER
        _refuse_units(table, c)
        return FREE_TEXT
    is_nitric_oxide = name == "NO" and c > 0
    if kind == "number" and (is_named_so or (has_no_heading and c == 0)) and not is_nitric_oxide:
        is_plural = headings.words(name).endswith("s") and headings.suggests(headings.BEING, name)  # a count of them
        if holds_whole_numbers(table, c) and column.nunique() > 0.8 * column.count() and not is_plural:
            return IDENTIFIER
    return None


def holds_whole_numbers(table: Table, c: int) -> bool:
    return all((cells.number(cell, ".") or 0.0).is_integer() for cell in table.column(c).dropna().iloc[:1000])


def _has_unit(cell: Any) -> bool:
    return bool(re.fullmatch(r"-?\d+([.,]\d+ ?| )[^\d\s]{1,5}\d?", str(cell).strip()))


def _refuse_units(table: Table, c: int) -> None:
    given, name = table.column(c).dropna(), table.names[c]
    if given.iloc[:200].map(_has_unit).mean() > 0.8:
        raise Doubt(
            "column {name!r} holds numbers with their unit, such as {text!r}; remove the unit, or leave the column out",
            answers=[Option("ignore", name)],
            cell=Cell(name, given.index[0]),
            name=name,
            text=str(given.iloc[0])[:60],
        )


def why_uninformative(field: Field, rows: Array) -> Message | None:
    """One value in some rows and blanks in the rest, such as an x, still says something."""
    if len(distinct(field.values[rows[:100]])) > 1:
        return None
    present = field.present[rows]
    if not present.any():
        return EMPTY
    return CONSTANT if present.all() and np.ptp(field.values[rows]) == 0 else None
