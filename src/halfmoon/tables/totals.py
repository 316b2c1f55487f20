"""Rows that sum a table up or remark on it, and so are not data.

A label such as SD or Max only says which statistic to test. The row's numbers must really be that statistic.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.tables import cells

Statistic = Callable[[Array], Any]
Rows = slice | Array

_DEVIATIONS: list[Statistic] = [partial(np.std, ddof=1), np.std]
_STATISTICS: dict[str, list[Statistic]] = {
    r"(sub[ -]?)?totals?|sums?|summe|gesamt|somme|overall|[Σ∑]|[合总小共] ?计|总和|求和|汇总": [np.sum, np.mean],
    r"means?|averages?|avg|mittelwert|moyenne|平均|均值": [np.mean],
    r"median|中位数": [np.median],
    r"min(imum)?|最[小低]": [np.min],
    r"max(imum)?|最[大高]": [np.max],
    r"std|st\.? ?dev|s\.?d|deviation|标准偏?差": _DEVIATIONS,
    r"var(iance)?|方差": [partial(np.var, ddof=1), np.var],
    r"count|n|计数|个数": [len],
}
_NAMES = {re.compile(rf"(?<![a-z])({words})(?![a-z])", re.IGNORECASE): ones for words, ones in _STATISTICS.items()}
_ANY_NAME = re.compile("|".join(pattern.pattern for pattern in _NAMES), re.IGNORECASE)
_MOST_FOOTER_ROWS = 20
_MOST_SUBTOTALS = 2000
_LONG_TABLE = 50_000  # rows; beyond it only a footer is looked for


def summary_rows(frame: pd.DataFrame, numeric: set[int], point: str, unlabelled: bool) -> list[int]:
    """Their labels in the frame. `unlabelled` also looks for totals that have only their numbers to show for it."""
    rows = _Rows(frame, numeric, point)
    start = rows.footer_start(unlabelled)
    inner = frame.index[rows.subtotals(start)]
    if inner.empty:
        return list(frame.index[start:])
    rest = frame.iloc[:start].drop(index=inner)  # without the subtotals, a grand total adds up
    return sorted([*inner, *rest.index[_Rows(rest, numeric, point).footer_start(unlabelled) :], *frame.index[start:]])


def _named_statistics(label: Any) -> list[Statistic]:
    text = cells.tidy(label) if isinstance(label, str) and len(label) < 60 else ""
    return [statistic for pattern, ones in _NAMES.items() if pattern.search(text) for statistic in ones]


class _Rows:
    """A row is given by its position in the frame."""

    def __init__(self, frame: pd.DataFrame, numeric: set[int], point: str) -> None:
        self.frame, self._numeric, self._point = frame, numeric, point
        self._columns = {c: column.to_numpy() for c, column in frame.items()}
        self._numbers: dict[int, Array] = {}
        self._rows: dict[int, dict[int, Any]] = {}

    def _filled(self, row: int) -> dict[int, Any]:
        if row not in self._rows:
            given = ((c, column[row]) for c, column in self._columns.items())
            self._rows[row] = {c: cell for c, cell in given if not cells.is_blank(cell)}
        return self._rows[row]

    def _values(self, row: int) -> dict[int, float]:
        values = {c: cells.any_number(cell, self._point) for c, cell in self._filled(row).items() if c in self._numeric}
        return {c: value for c, value in values.items() if not np.isnan(value)}

    def _column(self, c: int, rows: Rows) -> Array:
        if c not in self._numbers:
            column = self._columns[c]
            if column.dtype.kind == "O":
                codes, distinct = pd.factorize(column)
                column = np.array([*(cells.any_number(cell, self._point) for cell in distinct), np.nan])[codes]
            self._numbers[c] = column.astype(float, copy=False)
        values = self._numbers[c][rows]
        return np.asarray(values[np.isfinite(values)])

    def _label(self, row: int) -> tuple[int, str] | None:
        """Its first cell, if that is a word which the rows above do not have."""
        c, cell = next(iter(self._filled(row).items()), (0, ""))
        if cells.kind_of(cell) != "text" or cells.is_typo(cell) or cell in self._columns[c][max(row - 2000, 0) : row]:
            return None
        return c, cell

    def _equals(self, c: int, value: float, statistic: Statistic, rows: Rows, rounded: bool) -> bool:
        column = self._column(c, rows)
        if len(column) < (1 if statistic is np.sum else 2):
            return False
        decimals = len(np.format_float_positional(value, trim="-").partition(".")[2])
        with np.errstate(all="ignore"):
            rounding = min(0.51 * 10.0**-decimals, 0.1 * np.ptp(column[:1000])) if rounded else 0
            return bool(abs(value - statistic(column)) <= 1e-6 * abs(value) + rounding)

    def _is_as_labelled(self, row: int, label: Any, rows: Rows) -> bool:
        """Whether most of its numbers are what the label says. A sum may be out of date, and still tops each column."""
        statistics, values = _named_statistics(label), self._values(row)
        if not statistics:
            return False
        if not values:
            return any(isinstance(cell, cells.UncomputedFormula) for cell in self._filled(row).values())
        right = {c: any(self._equals(c, value, one, rows, True) for one in statistics) for c, value in values.items()}
        telling = [c for c in values if len(np.unique(self._column(c, rows)[:1000])) > 2]  # 0 or 1 matches by chance
        if all(right.values()) or sum(right[c] for c in telling) > max(len(telling) / 2, 1):
            return True
        tops = (value > 2 * np.abs(self._column(c, rows)).max(initial=0) > 0 for c, value in values.items())
        return np.sum in statistics and sum(tops) > len(values) / 2

    def _is_set_apart(self, row: int) -> bool:
        """By a blank row above it, in a table that has none between its last rows."""
        steps = np.diff(self.frame.index[max(row - 2, 0) : row + 1])
        return len(steps) == 2 and bool(steps[1] > steps[0])

    def _is_unlabelled_total(self, row: int, end: int) -> bool:
        """Whether all its numbers are one statistic of the rows before `end`.

        Unless blanks set it apart it must be exact, and no centre point of a design.
        """
        values, filled, above = self._values(row), self._filled(row), slice(end)
        if end < 4 or not any(values.values()) or (len(values) == 1 and len(filled) > 1):
            return False
        apart = self._is_set_apart(end) or len(filled) < len(self._filled(end - 1))
        statistics: list[Statistic] = [np.sum, np.mean]
        if len(self.frame) <= _LONG_TABLE:
            statistics += _DEVIATIONS
        if row > end or self._is_set_apart(end):
            statistics += [np.min, np.max, np.median]
        for statistic in statistics:
            if all(self._equals(c, value, statistic, above, apart and value % 1 > 0) for c, value in values.items()):
                is_new = all(value % 1 and value not in self._column(c, above) for c, value in values.items())
                is_large = any(abs(value) > np.abs(self._column(c, above)).max() for c, value in values.items())
                return row > end or apart or is_new or (statistic is np.sum and is_large)
        return False

    def _is_note(self, row: int) -> bool:
        """Words alone; or a statistic's name in a column of numbers, where no data could have it."""
        label, filled = self._label(row), self._filled(row)
        if label is None:
            return False
        kinds = {cells.kind_of(cell) for c, cell in filled.items() if c in self._numeric} - {"missing"}
        if (kinds == {"text"} and "number" not in map(cells.kind_of, filled.values())) or (
            len(filled) == 1 and len(self._columns) > 2
        ):
            return True
        return label[0] in self._numeric and bool(_named_statistics(label[1]))

    def _is_total(self, row: int, end: int, unlabelled: bool) -> bool:
        label = self._label(row)
        if label and self._is_as_labelled(row, label[1], slice(end)):
            return True
        return unlabelled and self._is_unlabelled_total(row, end)

    def footer_start(self, unlabelled: bool) -> int:
        """A footer holds totals of the rows above it, notes, and a few labelled rows that go with them."""
        count = len(self.frame)
        plain_rows, start = 1 if count > _LONG_TABLE else 4, count
        for end in range(count - 1, max(count - _MOST_FOOTER_ROWS, 0), -1):
            label = self._label(end)
            is_marked = label is not None and (self._is_set_apart(end) or bool(_named_statistics(label[1])))
            plain_rows -= not (is_marked or self._is_note(end))
            if plain_rows < 0 and label is None:
                break
            if self._is_footer(end, unlabelled and plain_rows >= 0, is_marked and start == count):
                start = end
        return start

    def _is_footer(self, end: int, unlabelled: bool, may_wait: bool) -> bool:
        """`may_wait` lets other rows come before the first total."""
        totals = others = 0
        for row in range(end, len(self.frame)):
            if self._is_total(row, end, unlabelled):
                totals += 1
            elif not self._is_note(row):
                if not ((totals or may_wait) and self._could_accompany(row, end)):
                    return False
                others += 1
        return others <= 2 * totals

    def _could_accompany(self, row: int, end: int) -> bool:
        """Such as the time of each maximum. It names a statistic, follows an extreme, or is set apart."""
        label, above = self._label(row), self._label(row - 1)
        follows_extreme = above is not None and bool({np.min, np.max} & set(_named_statistics(above[1])))
        return label is not None and (bool(_named_statistics(label[1])) or follows_extreme or self._is_set_apart(end))

    def subtotals(self, end: int) -> list[int]:
        """Labelled totals of the block above them, or of the whole table, wherever they stand before `end`."""
        if end > _LONG_TABLE:
            return []
        labels: dict[int, tuple[int, str]] = {}
        for c in [c for c, column in self._columns.items() if column.dtype.kind == "O"][:3]:
            column = pd.Series(self._columns[c][:end], dtype=object)
            named = [cell for cell in column.unique() if isinstance(cell, str) and _ANY_NAME.search(cell[:60])]
            if named and len(rows := np.flatnonzero(column.isin(named))) <= min(_MOST_SUBTOTALS, len(column) / 2):
                labels = {int(row): (c, column[row]) for row in rows} | labels
        plain = np.delete(np.arange(end), list(labels))
        verdicts: dict[str, dict[int, bool]] = defaultdict(dict)
        start = 0
        for row, (c, label) in sorted(labels.items()):
            block = plain[np.searchsorted(plain, start) : np.searchsorted(plain, row)]
            is_total = c in self._numeric and bool({np.sum, np.mean} & set(_named_statistics(label)))
            is_total = is_total or self._is_as_labelled(row, label, block)
            verdicts[label][row] = is_total or (row == 0 and self._is_as_labelled(row, label, plain))
            if verdicts[label][row] and row + 1 not in labels:
                start = row
        trusted = [rows for rows in verdicts.values() if sum(rows.values()) > len(rows) / 2]  # not by chance
        return [row for rows in trusted for row, is_total in rows.items() if is_total]
