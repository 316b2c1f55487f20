"""Inputs that tell the answer in this table, and that a new row will not have: a row counter, or the target again."""

from collections.abc import Callable

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset import headings
from halfmoon.dataset.clock import drifts, is_date_as_number
from halfmoon.dataset.fields import Field, distinct, spaced
from halfmoon.errors import Doubt
from halfmoon.messages import Cell, Message, Option

_FEWEST_ROWS = 12  # in fewer, a match could be chance, unless the names agree too
_SLIPS = 0.03  # the share of a copy that may be mistyped
_SAMPLE = 2000
_FEWEST_IN_BAND = 10  # different values, on average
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


def _counts_rows(values: Array) -> bool:
    """Whole numbers that differ in nearly every row and leave few gaps, in any order."""
    first = values[:200]
    if len(distinct(first)) < 0.95 * len(first) or (first % 1 > 0).any():
        return False
    levels = distinct(values)
    if len(levels) < max(0.95 * len(values), 8) or (levels % 1 > 0).any():
        return False
    is_sorted = abs(np.nanmean(np.sign(np.diff(first)))) > 0.95
    return bool(np.mean(np.diff(levels) == 1) > (0.6 if is_sorted and levels[0] <= 1 else 0.9))


def _numbers_sorted_classes(values: Array, classes: Array) -> bool:
    """Whole numbers that only rise, by any steps, down a table that holds one class after another."""
    if len(values) < _FEWEST_ROWS or not (np.diff(values[:200]) > 0).all():
        return False
    is_serial = (np.diff(values) > 0).all() and not (values % 1).any()
    return bool(is_serial and np.count_nonzero(np.diff(classes)) < len(distinct(classes)))


def _may_be_swept(field: Field, targets: list[Field], rows: Array) -> bool:
    """A setting that the target follows: one that starts far from 1, or that all but fixes it.

    A table that was sorted by its target rises too, but in steps as uneven as chance makes them.
    """
    if not drifts(field.values, targets, [], rows):
        return False
    rows = rows[field.present[rows] & targets[0].present[rows]]
    x, y = field.values[rows], targets[0].values[rows]
    steps = np.diff(y[x.argsort()])
    was_sorted = ((steps >= 0).all() or (steps <= 0).all()) and steps.std() > 0.7 * abs(steps.mean())
    return bool(x.min() not in (0, 1, 2) or (not was_sorted and abs(np.corrcoef(x, y)[0, 1]) > 0.95))


def _is_time(field: Field, is_quantity: bool) -> bool:
    is_elapsed = headings.suggests(headings.ELAPSED, field.name) and (is_quantity or len(field.name) > 1)
    return is_elapsed or headings.suggests(headings.YEAR, field.name) or is_date_as_number(field.name, field.values)


def why_counter(field: Field, targets: list[Field], rows: Array) -> Message | None:
    """A count of days or cycles is an input. One that may be a setting is a question."""
    if field.kind != "number":
        return None
    is_quantity, counts = targets[0].labels is None, _counts_rows(field.values)
    if counts:
        is_doubtful = is_quantity and _may_be_swept(field, targets, rows)
    else:
        is_doubtful = not is_quantity and _numbers_sorted_classes(field.values[rows], targets[0].values[rows])
    if not (counts or is_doubtful) or _is_time(field, is_quantity):
        return None
    if is_doubtful:
        problem = Message("column {name!r} counts the rows, and the target follows it", name=field.name)
        raise _ask(field, problem, Option("time", field.name))
    return Message("a row counter")


def _same_classes(a: Array, b: Array) -> bool:
    """Whether each value of one goes with one value of the other, but for a few slips."""
    (a_levels, a), (b_levels, b) = np.unique(a, return_inverse=True), np.unique(b, return_inverse=True)
    if min(len(a_levels), len(b_levels)) < 2 or max(len(a_levels), len(b_levels)) > len(a) / 3:
        return False
    counts = np.zeros((len(a_levels), len(b_levels)), int)
    np.add.at(counts, (a, b), 1)
    slips = len(a) - min(counts.max(axis=0).sum(), counts.max(axis=1).sum())
    outside_commonest = len(a) - counts.sum(axis=0).max()
    return bool(outside_commonest >= 3 and slips <= _SLIPS * outside_commonest)


def _rounding(values: Array) -> float:
    """The last decimal place that the numbers use."""
    for places in range(7):
        if np.allclose(values, values.round(places), rtol=1e-12, atol=0):
            return 10.0**-places
    return 0.0


def _rank_gaps(a: Array, b: Array) -> Array:
    """How far each row is from its place if one rose with the other, or fell."""
    a_ranks, b_ranks = a.argsort().argsort(), b.argsort().argsort()
    return np.asarray(min(abs(a_ranks - b_ranks), abs(a_ranks + b_ranks - len(a) + 1), key=np.sum))


def _ranks_agree(a: Array, b: Array) -> bool:
    return bool(np.count_nonzero(_rank_gaps(a, b) > 0.1 * len(a)) <= len(a) / 2)


def _same_quantity(a: Array, b: Array) -> bool:
    """Whether one is the other in other units, to within the rounding of their digits.

    What was rounded to a few levels fills the space between them, and a strong factor's effect does not.
    """
    if not _ranks_agree(spaced(a, 200), spaced(b, 200)):
        return False
    a_count, b_count = len(np.unique(a)), len(np.unique(b))
    if min(a_count, b_count) < 3:
        return False
    gaps = _rank_gaps(a, b)
    is_typical = gaps <= np.quantile(gaps, 1 - 2 * _SLIPS, method="higher")  # so that no slip tilts the line
    a_step, b_step = _rounding(a), _rounding(b)
    with np.errstate(all="ignore"):
        for first, second in _SCALES:
            x, y = first(a), second(b)
            if abs(np.corrcoef(x[is_typical], y[is_typical])[0, 1]) > 0.995:
                line = np.polynomial.Polynomial.fit(x[is_typical], y[is_typical], 1)
                slack = abs(line(first(a + a_step)) - line(x)) + abs(second(b + b_step) - y)
                misses = abs(line(x) - y)
                if np.mean(misses <= 0.6 * slack + 1e-5 * y[is_typical].std()) >= 1 - _SLIPS:
                    return bool(b_count < _FEWEST_IN_BAND * a_count or np.nanmedian(misses / slack) > 0.15)
    return False


def _is_banded(bands: Array, values: Array) -> bool:
    """Whether each band holds one stretch of the values, and ends where the next begins, as a grade does.

    A strong factor may part them too, but then they thin out between its levels.
    """
    if not 2 <= (count := len(np.unique(bands))) <= len(values) / _FEWEST_IN_BAND:
        return False
    levels, bands = np.unique([values, bands], axis=1)
    cuts = np.flatnonzero(np.diff(bands)) + 1
    if len(cuts) >= count or len(levels) < _FEWEST_IN_BAND * count:
        return False
    stretches = np.split(levels, cuts)
    if len(levels) - max(map(len, stretches)) < _FEWEST_IN_BAND / 2:  # a rare flag may mark the extremes by chance
        return False
    usual = np.array([np.ptp(stretch) / max(len(stretch) - 1, 1) for stretch in stretches])
    at_cuts = np.array([np.diff(levels[max(cut - 3, 0) : cut + 3]).mean() for cut in cuts])
    return bool(np.mean(at_cuts < 1.5 * np.maximum(usual[:-1], usual[1:])) > 0.5)


def _is_graded(field: Field, target: Field, rows: Array) -> bool:
    """Its name must say so too, since a direction or a gear can part a quantity just as bands do."""
    is_rank = headings.suggests(headings.RANK, field.name)
    if target.labels or not (is_rank or headings.suggests(headings.BAND, field.name)):
        return False
    rows = rows[field.present[rows]]
    if len(rows) < _FEWEST_ROWS:
        return False
    a, b = field.values[rows], target.values[rows]
    return bool(_rank_gaps(a, b).mean() < _SLIPS * len(a)) if is_rank else _is_banded(a, b)


def _marks_its_class(field: Field, target: Field, rows: Array) -> bool:
    """Whether it is named after a class and marks just that one, as a one-hot column such as grade_B does."""
    if not target.labels or len(distinct(field.values[rows])) != 2:
        return False
    names = {headings.words(field.name), headings.words(field.name).removeprefix(f"{headings.words(target.name)} ")}
    named = (k for k, label in enumerate(target.labels) if headings.words(str(label)) in names)
    return any(_same_classes(field.values[rows], target.values[rows] == k) for k in named)


def _is_swept(values: Array) -> bool:
    """A measured target does not rise in even steps."""
    steps = np.diff(values)
    return bool(np.allclose(steps, steps[0]))


def _is_copy(field: Field, target: Field, rows: Array, is_related: bool) -> bool:
    """Its blanks may be the copy: a cause or a cost of failure is given only for what failed.

    A number that most rows have is a measurement, and its absence is a fair sign.
    """
    is_mostly_blank = field.present[rows].mean() < 0.5
    if target.labels and len(rows) >= _FEWEST_ROWS:
        is_measurement = field.kind == "number" and not is_mostly_blank and len(distinct(field.values[rows])) > 1
        if (is_related or not is_measurement) and _same_classes(field.present[rows], target.values[rows]):
            return True
    rows = rows[field.present[rows]]
    if len(rows) < (_FEWEST_ROWS / 2 if is_related else _FEWEST_ROWS):
        return False
    a, b = field.values[rows], target.values[rows]
    if target.labels or field.labels:  # a finding that only a few rows have may well settle their class
        return (is_related or not is_mostly_blank) and _same_classes(a, b)
    return _same_quantity(a, b) and (is_related or not _is_swept(a))


def why_copy(field: Field, target: Field, rows: Array) -> Message | None:
    """A name that says so settles it. Otherwise the match could be a law of nature, so the user must say."""
    sample = spaced(rows, _SAMPLE)
    sample = sample[target.present[sample]]
    again = Message("the target {target!r} again", target=target.name)
    is_related = headings.are_related(field.name, target.name)
    if _marks_its_class(field, target, sample):
        return again
    names = {"name": field.name, "target": target.name}
    if _is_copy(field, target, sample, is_related):
        problem = Message("column {name!r} is the target {target!r} again, in other units or another spelling", **names)
    elif _is_graded(field, target, sample):
        problem = Message("column {name!r} is the target {target!r} again, in bands or as a rank", **names)
    else:
        return None
    if is_related:
        return again
    raise _ask(field, problem)
