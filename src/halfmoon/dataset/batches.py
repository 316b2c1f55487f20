"""Batches that only a measurement gives away. A network would learn each one's own offset from that value."""

import re

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset.fields import Field, positions

_SMALLEST_BATCH, _FEWEST_BATCHES = 3, 8
_REPEATED = 0.6  # values for each row, at most
_SAMPLE = 5000  # rows
_MOST_INPUTS, _MOST_BATCHES = 30, 500  # to analyse


def _is_round(level: float) -> bool:
    """As 20, 0.35 and 125 are."""
    return re.fullmatch(r"\d\.([05]|[27]5)?0*e.*", f"{abs(level):.6e}") is not None


def _look_measured(levels: Array) -> bool:
    """Chosen levels are round, or evenly spaced on some scale, or fill their grid."""
    gaps = np.diff(levels)
    is_uneven = np.median(np.abs(np.diff(np.log(gaps)))) > 0.4
    fills_grid = len(levels) >= 0.5 * gaps.sum() / gaps.min()
    return bool(is_uneven and not fills_grid and np.mean(list(map(_is_round, levels))) < 0.45)


def batch_mark(inputs: list[Field], rows: Array) -> Field | None:
    """A measurement that was made once for each batch of rows, as a melt's carbon is. A new batch has its own value."""
    marks = {}
    for field in inputs:
        head = field.values[rows[:_SAMPLE]]
        if field.kind != "number" or len(np.unique(head)) > _REPEATED * len(head) or not field.present[rows].all():
            continue
        values = field.values[rows]
        levels, sizes = np.unique(values, return_counts=True)
        if len(levels) < _FEWEST_BATCHES:
            continue
        small, large = np.quantile(sizes, [0.1, 0.9])
        is_in_runs = np.count_nonzero(np.diff(values)) < 1.2 * len(levels) and _is_unsorted(values)
        is_batched = small >= _SMALLEST_BATCH and (is_in_runs or large <= 2.5 * small)
        if is_batched and _look_measured(levels[:_SAMPLE]):
            marks[field] = len(levels)
    return min(marks, key=marks.__getitem__, default=None)


def differ(batches: Array, others: list[Field], target: Field, rows: Array) -> bool:
    """Whether the batches differ, by analysis of variance, in what a straight line on the other inputs leaves."""
    is_used = target.present[rows] & (batches < _MOST_BATCHES)
    if not is_used.any():
        return False
    rows, batches = rows[is_used], batches[is_used]
    sizes, y = np.bincount(batches), target.values[rows]
    y = 1.0 * (y == np.bincount(y.astype(int)).argmax()) if target.labels else y
    x = np.column_stack([np.ones(len(rows)), *(positions(one, rows) for one in others[:_MOST_INPUTS])])
    left = y - x @ np.linalg.lstsq(x, y)[0]
    means, count = (np.bincount(batches, left) / np.maximum(sizes, 1))[batches], np.count_nonzero(sizes)
    between, within = means.var() * (len(rows) - count), (left - means).var() * (count - 1)
    return bool(between > (1 + 5 / count**0.5) * within)


def _is_unsorted(values: Array) -> bool:
    return bool((np.diff(values) > 0).any() and (np.diff(values) < 0).any())
