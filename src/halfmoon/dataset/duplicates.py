"""Rows that belong together though no column's name says so.

Equal inputs mean one of two things. Readings of one specimen belong together, since a new row will be of another
specimen. Replicates of a design do not, since a new row will repeat one of its settings.
"""

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.dataset import batches, clumps
from halfmoon.dataset.fields import Field, distinct, spaced
from halfmoon.dataset.groups import Grouping, apart, merged, row_codes, same_names, together
from halfmoon.messages import Message, Option, in_turn, listed
from halfmoon.randomness import own_generator

_FEW_LEVELS = 12
_MANY_LEVELS = 20
_FEWEST_CHANGES = 6  # of the target, from key to key. Fewer could be thresholds
_REPEATED = 0.6  # groups for each row, at most, where most rows have a fellow
_CROSSED = 0.5  # with more of every thing under every condition tried, a new row is of a new thing
_SAMPLE = 5000  # rows
_HUGE = 0.1  # of the rows. New rows will repeat a point that is this common
_MOST_INPUTS_TO_WEIGH = 30


def _share_within(keys: Array, target: Field, rows: Array) -> float:
    """How much the target differs where the keys are equal, as a share of how much it does from one key to the next.

    It is 1 if too few keys repeat to tell, or if near keys have like targets, as they do for an input that matters.
    """
    generator = own_generator()
    order = generator.permutation(np.flatnonzero(target.present[rows] & ~np.isnan(keys)))  # ties are in no order
    order = order[np.argsort(keys[order], kind="stable")]
    ranks, is_equal = pd.Series(target.values[rows[order]]).rank(pct=True).to_numpy(), np.diff(keys[order]) == 0
    steps = np.diff([ranks, generator.permutation(ranks)])
    gaps, by_chance = steps != 0 if target.labels else steps**2
    if np.count_nonzero(gaps[~is_equal]) < _FEWEST_CHANGES or np.count_nonzero(by_chance[is_equal]) < _FEW_LEVELS:
        return 1.0
    between = gaps[~is_equal].mean()
    return float(gaps[is_equal].mean() / between) if between > by_chance.mean() / 2 else 1.0


def _arbitrary(codes: Array) -> Array:
    """The same groups, numbered in no order. Codes count down the table, which may be sorted by its target."""
    return np.asarray(own_generator().permutation(codes.max() + 1)[codes], float)


def _leaves_classes_to_learn(count: int, target: Field) -> bool:
    """With only a group or two in each class, the groups are the classes."""
    return count >= 3 * len(target.labels or [])


def tells_specimens(field: Field, target: Field, rows: Array) -> bool:
    """Whether, under any name, it has many values with a few rows each, and a model could learn their targets by heart.

    A label that moves a quantity, such as an alloy, is a factor unless the quantity is the very same in its rows.
    """
    rows = rows[:_SAMPLE][field.present[rows[:_SAMPLE]]]
    keys = field.values[rows]
    count = len(np.unique(keys))
    fewest = max(_MANY_LEVELS, len(rows) / clumps.MOST_READINGS)
    if field.kind == "date" or not fewest <= count <= _REPEATED * len(rows):
        return False
    share = _share_within(_arbitrary(keys.astype(int)) if field.labels else keys, target, rows)
    is_factor = field.labels is not None and target.labels is None and share > 0
    return share < 0.1 and not is_factor and _leaves_classes_to_learn(count, target)


def is_serial(field: Field) -> bool:
    """Labels, or whole numbers with few gaps. A measurement is neither."""
    levels = distinct(field.values)
    return bool(not (levels % 1).any() and np.mean(np.diff(levels) == 1) > 0.9)


def _is_factor(field: Field, rows: Array) -> bool:
    """Whether its values were chosen: labels, a few levels, or most of the points of a grid."""
    levels = distinct(field.values[spaced(rows, 20_000)])
    if field.labels is not None or len(levels) <= _FEW_LEVELS:
        return True
    return bool(len(levels) > 0.5 * (levels[-1] - levels[0]) / np.diff(levels).min())


def _pairs(groups: Array) -> float:
    sizes = np.bincount(groups).astype(float)
    return float(sizes @ (sizes - 1))


def _fills_the_grid(count: int, levels: list[int]) -> bool:
    """Whether so many settings are half or more of all that these levels could make."""
    return bool(np.log(2 * count) >= np.log(levels).sum())


def _are_replicates(inputs: list[Field], target: Field, rows: Array, settings: Array) -> bool:
    """Whether equal rows are only to be expected of these factors, or a few settings were measured many times over."""
    if settings.max() < min(30, len(rows) / 10) and len(distinct(target.values[rows])) > 2 * (settings.max() + 1):
        return True
    if not all(_is_factor(field, rows) for field in inputs):
        return False
    count, levels = settings.max() + 1, [len(np.unique(field.values[rows])) for field in inputs]
    is_mostly_repeated = count <= len(rows) / 2
    is_small_design = count <= _FEW_LEVELS or (count <= 50 and max(levels) <= 5 and len(inputs) <= 13)
    if _fills_the_grid(count, levels) or (is_mostly_repeated and is_small_design):
        return True
    generator = own_generator()
    by_chance = _pairs(row_codes(generator.permutation(field.values[rows]) for field in inputs))
    return _pairs(settings) <= 1.5 * by_chance


def _varied(things: Array, inputs: list[Field], rows: Array) -> list[Field]:
    """The inputs that differ among the rows of one thing: the conditions that it was tried under."""
    firsts = rows[np.unique(things, return_index=True)[1]][things]
    return [one for one in inputs if not np.array_equal(one.values[rows], one.values[firsts], equal_nan=True)]


def _share_tried(things: Array, varied: list[Field], rows: Array) -> float:
    """Of every thing under every condition."""
    conditions = row_codes(one.values[rows] for one in varied) if varied else np.zeros(len(rows))
    return float((row_codes([things, conditions]).max() + 1) / (things.max() + 1) / (conditions.max() + 1))


def _specimens(inputs: list[Field], target: Field, rows: Array, settings: Array) -> Array:
    """Rows whose measurements are alike. A label or a level parts them only if the target differs with it, as it does
    with the age of a concrete mix and not with the number of a reading; and only if a new row could be of a known one.
    """
    sample = spaced(rows, _SAMPLE)
    measured = [one for one in inputs if one.labels is None and len(distinct(one.values[sample])) > _FEW_LEVELS]
    groups = settings
    if len(measured) > 1:
        steady = clumps.steady(measured, rows)
        sites = settings if len(steady) == len(inputs) else row_codes(one.values[rows] for one in steady)
        near = clumps.near_duplicates(steady, rows[np.unique(sites, return_index=True)[1]])
        if near is not None and _leaves_classes_to_learn(near.max() + 1, target):
            sites = near[sites]
        if sites.max() < _REPEATED * len(rows) and _share_within(_arbitrary(sites), target, rows) < 0.25:
            groups = sites
        elif near is not None:
            others = [one for one in inputs if one not in steady]
            is_crossed = _share_tried(sites, _varied(sites, others, rows), rows) > _CROSSED
            groups = sites if is_crossed else row_codes([sites, *(one.values[rows] for one in others)])
    if groups.max() < _REPEATED * len(rows) or len(inputs) == 1:
        return groups
    telling = [one.values[rows] for one in measured if tells_specimens(one, target, rows)]  # such as a height
    return merged(groups, row_codes(telling)) if telling else groups


def _things(inputs: list[Field], rows: Array, settings: Array) -> Array | None:
    """Sets of rows that share two or more measurements and differ in other inputs, as a mix does at several ages."""
    if len(inputs) > _MOST_INPUTS_TO_WEIGH:
        return None
    levels: dict[Field, int] = {}
    for field in inputs:
        levels[field] = len(distinct(field.values[rows]))
        if levels[field] > _REPEATED * len(rows):
            return None
    measured, sample = [one for one in inputs if one.labels is None and levels[one] > _FEW_LEVELS], rows[:_SAMPLE]
    for swept in (None, *measured):
        own = [field for field in measured if field is not swept]
        if len(own) > 1 and row_codes(field.values[sample] for field in own).max() < _REPEATED * len(sample):
            things = row_codes(field.values[rows] for field in own)
            is_grid = _fills_the_grid(things.max() + 1, [levels[field] for field in own])
            if things.max() < _REPEATED * settings.max() and not is_grid:
                return things
    return None


def _in_huge_group(groups: Array) -> Array:
    sizes = np.bincount(groups)
    return np.asarray((sizes > max(_HUGE * len(groups), 5 * np.median(sizes), 10))[groups])


def duplicate_groups(inputs: list[Field], targets: list[Field], rows: Array) -> Grouping:
    settings = row_codes(field.values[rows] for field in inputs)
    count = settings.max() + 1
    if count < len(rows) and _are_replicates(inputs, targets[0], rows, settings):
        notice = Message(
            "the rows repeat {count:,} settings of the inputs, so the score is for new rows at such settings",
            count=count,
        )
        return Grouping(_copies(settings, targets, rows), notice if count <= 0.8 * len(rows) else None, True)
    groups = _specimens(inputs, targets[0], rows, settings)
    caveat = None
    if (things := _things(inputs, rows, settings)) is not None:
        varied = _varied(things, inputs, rows)
        names = listed(repr(field.name) for field in varied)
        if _share_tried(things, varied, rows) > _CROSSED and _leaves_classes_to_learn(things.max() + 1, targets[0]):
            groups = merged(groups, things)
            text = "rows that differ only in {names} stay on one side of every split ({count:,} groups)"
            return Grouping(groups, Message(text, names=names, count=groups.max() + 1))
        if len(varied) == 1:
            caveat = Message(
                "many rows differ only in {names}, so the score is for new rows of which as many do; to score wholly "
                "new ones, name each set in a column and pass {group}",
                names=names,
                group=Option("group"),
            )
    if len(inputs) > 1 and (mark := batches.batch_mark(inputs, rows)):
        codes = row_codes([mark.values[rows]])
        matters = batches.differ(codes, _varied(codes, inputs, rows), targets[0], rows)
        if matters and _leaves_classes_to_learn(codes.max() + 1, targets[0]):
            return together(Grouping(codes, same_names([mark.name], codes)), Grouping(groups))
    groups = row_codes([groups, np.where(_in_huge_group(groups), settings, -1)])  # there, only equal rows are bound
    groups = apart(groups, _in_huge_group(groups))
    if groups.max() + 1 == len(rows):
        return Grouping(groups, caveat)
    notice = Message(
        "rows with equal or nearly equal inputs stay on one side of every split ({count:,} groups)",
        count=groups.max() + 1,
    )
    return Grouping(groups, in_turn([notice, caveat]) if caveat else notice)


def _copies(settings: Array, targets: list[Field], rows: Array) -> Array:
    """True replicates differ in a finely measured target. Rows that do not were pasted twice."""
    copies = row_codes([settings, *(field.values[rows] for field in targets)])
    is_finely_measured = targets[0].labels is None and copies.max() + 1 >= 2 * (settings.max() + 1)
    return copies if is_finely_measured and np.bincount(copies).max() <= 5 else np.arange(len(rows))
