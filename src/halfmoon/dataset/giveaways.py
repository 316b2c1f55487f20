"""Inputs that tell the answer in this table, and that a new row will not have: a row counter, or the target again."""

from collections.abc import Callable

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset import headings
from halfmoon.dataset.clock import drifts
from halfmoon.dataset.fields import Field, distinct, spaced
from halfmoon.errors import Doubt
from halfmoon.messages import Cell, Message, Option

_FEWEST_ROWS = 12  # in fewer, a match could be chance
_SAMPLE = 2000
_SCALES: list[tuple[Callable[[Array], Array], Callable[[Array], Array]]] = [
    (np.positive, np.positive),
    (np.log, np.positive),
    (np.positive, np.log),
    (np.log1p, np.positive),
    (np.positive, np.log1p),
    (np.reciprocal, np.positive),  # miles a gallon, and litres for 100 km
]


def _ask(field: Field, problem: Message, *more: Option) -> Doubt:
    return Doubt(
        "{problem}; leave it out, or name it among the inputs if new rows will have it",
        answers=[Option("ignore", field.name), *more, Option("inputs")],
        cell=Cell(field.name),
        problem=problem,
    )


def counts_rows(field: Field) -> bool:
    """Whole numbers that differ in every row and leave few gaps, in any order."""
    first = field.values[:200]
    if field.kind != "number" or len(distinct(first)) < len(first) or (first != first.round()).any():
        return False
    levels, rows = distinct(field.values), len(field.values)
    if len(levels) < max(0.98 * rows, 8) or (levels != levels.round()).any():
        return False
    is_sorted = abs(np.sign(np.diff(first)).mean()) == 1
    return bool(np.mean(np.diff(levels) == 1) > (0.6 if is_sorted and levels[0] <= 1 else 0.9))


def why_counter(field: Field, targets: list[Field], rows: Array) -> Message | None:
    """A count of days or cycles is an input. One that starts far from 1 may be a setting that was swept."""
    if not counts_rows(field):
        return None
    is_quantity = targets[0].labels is None
    if headings.suggests(headings.ELAPSED, field.name) and (is_quantity or len(field.name) > 1):
        return None
    if is_quantity and np.nanmin(field.values) not in (0, 1, 2) and drifts(field.values, targets, [], rows):
        problem = Message("column {name!r} counts the rows, and the target follows it", name=field.name)
        raise _ask(field, problem, Option("time", field.name))
    return Message("a row counter")


def _same_classes(a: Array, b: Array) -> bool:
    """Whether each value of one goes with one value of the other, but for a slip in a hundred."""
    (a_levels, a), (b_levels, b) = np.unique(a, return_inverse=True), np.unique(b, return_inverse=True)
    if min(len(a_levels), len(b_levels)) < 2 or max(len(a_levels), len(b_levels)) > len(a) / 3:
        return False
    counts = np.zeros((len(a_levels), len(b_levels)), int)
    np.add.at(counts, (a, b), 1)
    slips = 2 * len(a) - counts.max(axis=0).sum() - counts.max(axis=1).sum()
    return bool(slips <= 0.02 * (len(a) - counts.sum(axis=0).max()))


def _rounding(values: Array) -> float:
    """The last decimal place that the numbers use."""
    for places in range(7):
        if np.allclose(values, values.round(places), rtol=1e-12, atol=0):
            return 10.0**-places
    return 0.0


def _same_quantity(a: Array, b: Array) -> bool:
    """Whether one is the other in other units, to within the rounding of their digits."""
    if min(len(np.unique(a)), len(np.unique(b))) < 3:
        return False
    with np.errstate(all="ignore"):
        if not abs(np.corrcoef(a.argsort().argsort(), b.argsort().argsort())[0, 1]) > 0.8:
            return False
        for first, second in _SCALES:
            x, y = first(a), second(b)
            if np.isfinite(x).all() and np.isfinite(y).all() and abs(np.corrcoef(x, y)[0, 1]) > 0.995:
                line = np.polynomial.Polynomial.fit(x, y, 1)
                slack = abs(line(first(a + _rounding(a))) - line(x)) + abs(second(b + _rounding(b)) - y)
                if np.mean(abs(line(x) - y) <= 0.6 * slack + 1e-5 * y.std()) >= 0.99:
                    return True
    return False


def why_copy(field: Field, target: Field, rows: Array) -> Message | None:
    """A name that says so settles it. Otherwise the match could be a law of nature, so the user must say."""
    sample = spaced(rows, _SAMPLE)
    sample = sample[field.present[sample] & target.present[sample]]
    if len(sample) < _FEWEST_ROWS:
        return None
    a, b = field.values[sample], target.values[sample]
    is_same = _same_classes if target.labels or field.labels else _same_quantity
    steps = np.diff(a)
    is_swept = field.labels is None and np.allclose(steps, steps[0])  # a measured target does not rise in even steps
    if is_swept or not is_same(a, b):
        return None
    if headings.are_related(field.name, target.name):
        return Message("the target {target!r} again", target=target.name)
    problem = Message(
        "column {name!r} is the target {target!r} again, in other units or another spelling",
        name=field.name,
        target=target.name,
    )
    raise _ask(field, problem)
