"""Numbers that cannot be measurements: -999 for "not measured", or a decimal point that has slipped.

A long tail is not wild. Its largest values grow by like ratios, so a gap counts only if it is far more than those.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset.fields import Field, distinct
from halfmoon.errors import Doubt
from halfmoon.messages import Cell, Message, Option, listed
from halfmoon.tables.table import Table

_NINES = [99, 999, 9999, 99_999, 999_999, 9_999_999, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 32_767, 32_768]
_CODES = {sign * code for code in _NINES for sign in (-1, 1)} | {-200, -888, -8888}
_LEAST_GAP = 3  # times as far from the median as the next value
_RARITY = 9  # a tail makes such a gap by chance once in e^9 columns
_RARITY_OF_TENFOLD = 6  # less proof is needed of the very gap that a slipped point makes
_TAIL = 20  # values that show how fast the tail grows


def _sentinels(values: Array) -> tuple[float, ...]:
    """A well-known code at either end of the column, well clear of the rest."""
    if np.fmin.reduce(values) not in _CODES and np.fmax.reduce(values) not in _CODES:
        return ()
    levels = distinct(values)
    rest = levels[int(levels[0] in _CODES) : len(levels) - int(levels[-1] in _CODES)]
    if len(rest) < 2:
        return ()
    low, high, span = rest[0], rest[-1], rest[-1] - rest[0]
    below = [levels[0]] if levels[0] < low - span or levels[0] < 0 <= low else []
    above = [levels[-1]] if levels[-1] > high + 2 * span else []
    return tuple(map(float, below + above))


def _far_rows(values: Array) -> Array:
    """A few rows beyond a gap that the column's own tail does not explain."""
    known = values[~np.isnan(values)]
    if len(known) < 10:
        return np.empty(0, int)
    centre, most = np.median(known[:: len(known) // 10_000 + 1]), 1 + min(len(known) // 50, 100)
    distances = np.abs(known - centre)
    if len(distances) > 2000:
        distances = np.partition(distances, -2000)[-2000:]
    farthest = np.unique(distances[distances > 0])[::-1][: most + _TAIL + 1]
    steps = -np.diff(np.log(farthest))
    for count in np.flatnonzero(steps[:most] > np.log(_LEAST_GAP))[::-1] + 1:
        tail = steps[count : count + min(_TAIL, len(known) // 3)]
        if len(tail) < 3:
            continue
        growth = np.mean(tail * np.arange(1, len(tail) + 1))  # Hill's estimate
        rows = np.flatnonzero(np.abs(values - centre) >= farthest[count - 1])
        rarity = _RARITY_OF_TENFOLD if steps[count - 1] > np.log(10) else _RARITY
        if steps[count - 1] > rarity * growth and len(rows) <= most:
            return rows
    return np.empty(0, int)


def _places(table: Table, rows: Array) -> Message:
    labels = table.frame.index[rows]
    if table.origin:
        return Message("row {rows}", rows=listed(labels + 1, 5))
    return Message("index {rows}", rows=listed(labels, 5))


def tame(table: Table, field: Field, is_target: bool, wild: str | None) -> tuple[Field, list[Message]]:
    """The field with its wild cells blank, and notices that say so.

    To drop a target's true extremes would flatter the score, so there only a well-known code goes without asking.
    """
    if field.kind != "number" or wild == "keep":
        return field, []
    sentinels = _sentinels(field.values)
    values = np.where(np.isin(field.values, sentinels), np.nan, field.values) if sentinels else field.values
    notices = list(_sentinel_notices(field, sentinels))
    if len(rows := _far_rows(values)):
        facts = {"name": field.name, "place": _places(table, rows), "value": values[rows[0]]}
        values = values.copy()
        values[rows] = np.nan
        problem = Message(
            "{place}, column {name!r}: {value:g} is far from the other values, which run from {low:g} to {high:g}",
            **facts,
            low=np.nanmin(values),
            high=np.nanmax(values),
        )
        if is_target and not wild:
            raise Doubt(
                "{problem}; correct it, or say whether to leave it out",
                answers=[Option("wild", "blank"), Option("wild", "keep")],
                cell=Cell(field.name, table.frame.index[rows[0]]),
                problem=problem,
            )
        notices.append(
            Message("{problem}, so it counts as blank ({keep} keeps it)", problem=problem, keep=Option("wild", "keep"))
        )
    return replace(field, values=values, sentinels=sentinels), notices


def _sentinel_notices(field: Field, sentinels: tuple[float, ...]) -> Iterator[Message]:
    for code in sentinels:
        yield Message(
            "{code:g} in column {name!r} means 'not measured' (cells: {count:,}; {keep} keeps it as a number)",
            code=code,
            name=field.name,
            count=np.count_nonzero(field.values == code),
            keep=Option("wild", "keep"),
        )
