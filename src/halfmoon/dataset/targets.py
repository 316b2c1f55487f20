"""Which columns are to be predicted, and whether as quantities or as classes."""

from collections.abc import Iterable

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset.fields import Field, distinct, limit_labels, read_field
from halfmoon.errors import Doubt, InputError
from halfmoon.messages import Cell, Message, Option
from halfmoon.options.fitting import CLASSIFICATION, REGRESSION
from halfmoon.tables import cells
from halfmoon.tables.table import Table

_MOST_DOUBTFUL_CLASSES = 20


def default_targets(table: Table, kinds: dict[int, str], candidates: list[int], unfit: dict[int, Message]) -> list[int]:
    """The last of the candidates; or the last few, if together they mark one class in each row."""
    if usual := [c for c in table.usual_targets if c in candidates]:
        return usual
    if not candidates:
        raise InputError("no column holds any values")
    last = candidates[-1]
    filled = np.flatnonzero(table.column(last).notna())
    if last in unfit:
        what = unfit[last]
    elif kinds[last] == "date":
        what = Message("a date")
    elif block := one_hot_block(table, kinds, reversed(candidates)):
        return block[::-1]
    elif len(filled) < (filled[-1] + 1) / 2:  # such as remarks on a few rows
        what = Message("mostly blank")
    else:
        return [last]
    name = table.names[last]
    raise Doubt(
        "the last column, {name!r}, is {what}, so the column to predict must be named",
        answers=[Option("target")],
        cell=Cell(name),
        name=name,
        what=what,
    )


def _marks(table: Table, c: int, kind: str) -> Array | None:
    """1 where a column of two values has the higher, 0 where it has the lower, and NaN for a blank."""
    if table.column(c).dtype.kind == "b":
        return np.asarray(table.column(c), float)
    if kind != "number" or table.column(c).iloc[:200].nunique() > 3:
        return None
    values = table.numbers(c)
    levels = tuple(distinct(values))
    if levels not in ((0,), (0, 1), (-1, 1), (0.1, 0.9)):
        return None
    return np.where(np.isnan(values), np.nan, values > 0.5)


def one_hot_block(table: Table, kinds: dict[int, str], columns: Iterable[int]) -> list[int]:
    """The first few of these columns, if every row has a mark in exactly one of them."""
    block, total = [], np.zeros(len(table))
    for c in columns:
        marks = _marks(table, c, kinds[c])
        if marks is None:
            break
        block.append(c)
        total += marks
        if (total > 1).any():
            break
        if len(block) > 1 and tuple(distinct(total)) == (1,):
            return block
    return []


def read_one_hot(table: Table, places: list[int]) -> Field | None:
    """The classes are the columns' names. Without names they are counted: from 1 in a file, and from 0 in an array."""
    columns = []
    for c in places:
        if (marks := _marks(table, c, table.kind(c))) is None:
            return None
        columns.append(marks)
    totals = np.sum(columns, axis=0)
    if tuple(distinct(totals)) != (1,):
        return None
    names = [table.names[c] for c in places]
    is_numbered = all(name.rstrip(")").endswith(str(k)) for k, name in enumerate(names, 1))
    labels: list[object] = [*names]
    if names == [str(k) for k in range(len(names))] or (is_numbered and (table.joined or not table.named)):
        first = 1 if table.origin and is_numbered else 0
        labels = [*range(first, first + len(names))]
    return Field("class", places[0], "category", np.where(totals == 1, np.argmax(columns, axis=0), np.nan), labels)


def read_targets(table: Table, places: list[int], kinds: dict[int, str], task: str | None) -> tuple[str, list[Field]]:
    for c in places:
        if kinds[c] == "missing":
            raise InputError("the target {name!r} holds no values", cell=Cell(table.names[c]), name=table.names[c])
        if kinds[c] == "date":
            raise InputError("the target {name!r} holds dates", cell=Cell(table.names[c]), name=table.names[c])
    if len(places) > 1 and task != REGRESSION:
        if classes := read_one_hot(table, places):
            return CLASSIFICATION, [classes]
        if task or any(kinds[c] != "number" for c in places):
            raise InputError("several targets must all be quantities; fit one model for each column of classes")
    if task == REGRESSION or len(places) > 1:
        return REGRESSION, [read_field(table, c, "number") for c in places]

    (c,) = places
    if kinds[c] == "number" and not task:
        field = read_field(table, c, "number")
        if not _has_two_classes(field):
            return REGRESSION, [field]
        levels = distinct(field.values)
        codes = np.where(field.present, np.searchsorted(levels, field.values), np.nan)
        return CLASSIFICATION, [Field(field.name, c, "category", codes, [cells.label(level) for level in levels])]
    field = read_field(table, c, "text")
    limit_labels(field, Option("task", REGRESSION))
    return CLASSIFICATION, [field]


def _has_two_classes(field: Field) -> bool:
    """Whole numbers that repeat are classes if there are two, and a question if there are a few more."""
    if len(distinct(field.values[:1000])) > _MOST_DOUBTFUL_CLASSES:
        return False
    levels = distinct(field.values)
    repeats = len(levels) <= min(0.8 * field.present.sum(), _MOST_DOUBTFUL_CLASSES)
    if not (repeats and np.array_equal(levels, levels.round())):
        return False
    if len(levels) > 2:
        raise Doubt(
            "the target {name!r} has {count} whole numbers that repeat, which could be classes or a quantity",
            answers=[Option("task", CLASSIFICATION), Option("task", REGRESSION)],
            cell=Cell(field.name),
            name=field.name,
            count=len(levels),
        )
    return True


def refuse_blank_ending(field: Field, target: Field) -> None:
    """Rows that wait for a prediction mark their column as the target, unless its blanks could be chance."""
    present = field.present
    ending = int(present[::-1].argmax())
    if ending and max(1 - present[:-ending].mean(), 0.02) ** ending < 1e-3:
        raise Doubt(
            "column {name!r} ends in {count} blank rows, as a column to be predicted would",
            answers=[Option("target", field.name), Option("target", target.name)],
            cell=Cell(field.name),
            name=field.name,
            count=ending,
        )
