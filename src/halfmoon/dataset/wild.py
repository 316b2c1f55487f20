"""Numbers that cannot be measurements: -999 for "not measured", or a decimal point that has slipped.

A long tail is not wild. Its largest values grow by like ratios, so a gap counts only if it is far more than those.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset.fields import Field, distinct, spaced
from halfmoon.errors import Doubt
from halfmoon.messages import Cell, Message, Option, listed
from halfmoon.tables.table import Table

_NINES = [99, 999, 9999, 99_999, 999_999, 9_999_999, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 32_767, 32_768]
_CODES = np.array([*_NINES, *np.negative(_NINES), -200, -888, -8888, 8888, -999.25, 65_535])
_MOST_SENTINELS = 2  # that a model keeps for a column
_LEAST_GAP = 3  # times as far from the median as the next value
_LEAP = 4.5  # times the next value, which is less than so many times the least
_SHORT = 100  # rows
_RARITY = 9  # a tail makes such a gap by chance once in e^9 columns
_RARITY_OF_TENFOLD = 6  # less proof is needed of the very gap that a slipped point makes
_TAIL = 20  # values that show how fast the tail grows


def _is_code(value: float) -> bool:
    return bool((abs(_CODES - value) < 1e-7 * abs(value)).any())  # float32 has no -999.9


def _is_sentinel(value: float, rest: Array, cells: int, is_target: bool) -> bool:
    """A well-known code that is well clear of the other levels; or in an input, any number that recurs very far off."""
    low, high, span = rest[0], rest[-1], rest[-1] - rest[0]
    gap = max(low - value, value - high)
    if not _is_code(value):
        return bool(not is_target and value != 0 and cells > 2 and len(rest) >= _TAIL and gap > 10 * span)
    if abs(value) < 999 and len(rest) < 6 and (np.diff(rest) != 1).any():  # -200 may be one of a few temperatures
        return False
    return bool(gap > 2 * span if value > high else gap > span or value < 0 <= low)


def find_sentinels(values: Array, is_target: bool) -> tuple[float, ...]:
    """Numbers for "not measured", at either end of the column."""
    ends = np.fmin.reduce(values), np.fmax.reduce(values)
    if not any(_is_code(end) or np.count_nonzero(values == end) > 2 for end in ends):
        return ()
    levels = distinct(values)
    is_suspect = np.zeros(len(levels), bool)
    for outer, inner in ((0, 1), (-1, -2)) if len(levels) > 2 else ():
        is_suspect[outer] = _is_code(levels[outer])
        is_suspect[inner] = is_suspect[outer] and _is_code(levels[inner])
    found = []
    for value in dict.fromkeys([*levels[is_suspect], *ends]):
        rest = levels[~is_suspect & (levels != value)]
        if len(rest) > 1 and _is_sentinel(value, rest, int((values == value).sum()), is_target):
            found.append(float(value))
    return tuple(found[:_MOST_SENTINELS])


def _slipped_row(values: Array) -> Array:
    """A short column shows no tail. Its largest value slipped if it leaps clear of a narrow band of the rest."""
    levels = distinct(values)
    if len(levels) < 6 or levels[0] <= 0:
        return np.empty(0, int)
    rows, leap = np.flatnonzero(values == levels[-1]), levels[-1] / levels[-2]
    has_slipped = len(rows) == 1 and leap > _LEAP > levels[-2] / levels[0]
    return rows if has_slipped else np.empty(0, int)


def _far_rows(values: Array) -> Array:
    """A few rows beyond a gap that the column's own tail does not explain."""
    known = values[~np.isnan(values)]
    if len(known) < 10:
        return _slipped_row(values)
    sample, most = np.sort(spaced(known, 10_000)), 1 + min(len(known) // 50, 100)
    centre = (sample[len(sample) // 2] + sample[(len(sample) - 1) // 2]) / 2  # the median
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
    return _slipped_row(values) if len(known) <= _SHORT else np.empty(0, int)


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
    rows = _far_rows(field.values)  # one of them may stand beyond a code, and hide it
    sentinels = find_sentinels(field.values, is_target)
    if len(rows) and not sentinels:
        sentinels = find_sentinels(np.delete(field.values, rows), is_target)
    values = field.values
    if sentinels:
        values = np.where(np.isin(values, sentinels), np.nan, values)
        rows = _far_rows(values)
    notices = list(_sentinel_notices(field, sentinels))
    if len(rows):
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
