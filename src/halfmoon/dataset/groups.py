"""Which rows belong together, so that a split must not part them.

Equal inputs mean one of two things. Readings of one specimen belong together, since a new row will be of another
specimen. Replicates of a design do not, since a new row will repeat one of its settings.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from halfmoon.checks import Array
from halfmoon.dataset import headings
from halfmoon.dataset.fields import Field, distinct, spaced
from halfmoon.dataset.unfit import holds_whole_numbers
from halfmoon.messages import Message, listed
from halfmoon.tables import cells
from halfmoon.tables.table import Table

_FEW_LEVELS = 12
_HUGE = 0.1  # of the rows. New rows will repeat a point that is this common
_NEAR = 0.3  # of the distance to the next specimen
_MOST_READINGS = 40  # of one specimen, among nearly equal rows
_CLUMPED = 0.3  # of the rows
_MOST_INPUTS = 200  # to measure nearness by
_TREE_INPUTS = 6  # a tree finds neighbours quickly only in so few dimensions
_MOST_PAIRS = 1e9  # rows times rows times inputs, for a search in more


class Grouping(NamedTuple):
    groups: Array  # a number from 0 for each row
    notice: Message | None = None
    is_replicated: bool = False


def row_codes(columns: Iterable[Array]) -> Array:
    """Numbers from 0, equal for rows that are equal in every column."""
    hashes = np.zeros(1, np.uint64)
    for column in columns:
        hashes = hashes * np.uint64(0x100000001B3) + pd.util.hash_array(np.nan_to_num(column + 0.0, nan=1e300))
    return np.asarray(pd.factorize(hashes)[0])


def is_group_column(table: Table, c: int, kind: str) -> bool:
    """An identifier that repeats. With very few values it is a label, such as one of three machines."""
    name, column = table.names[c], table.column(c)
    is_being = headings.suggests(headings.BEING, name)
    if kind not in ("number", "text") or not (is_being or headings.suggests(headings.GROUP, name)):
        return False
    is_count = kind == "number" and is_being and headings.words(name).endswith("s")  # such as "customers"
    if kind == "number" and (is_count or not holds_whole_numbers(table, c)):
        return False
    return bool((3 if is_being else 5) <= column.nunique() < column.count())


def _linked(count: int, first: Array, second: Array) -> Array:
    """The groups that these pairs of rows make."""
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return np.asarray(csgraph.connected_components(links, directed=False)[1])


def _merged(*groupings: Array) -> Array:
    """Rows that are together in any of these."""
    groupings = tuple(one for one in groupings if one.max() + 1 < len(one)) or groupings[:1]
    if len(groupings) == 1:
        return groupings[0]
    leaders = [np.unique(one, return_index=True)[1][one] for one in groupings]
    return _linked(len(leaders[0]), np.tile(np.arange(len(leaders[0])), len(leaders)), np.concatenate(leaders))


def _apart(groups: Array, loose: Array) -> Array:
    """The same, with each of the `loose` rows in a group of its own."""
    return np.asarray(pd.factorize(np.where(loose, -1 - np.arange(len(groups)), groups))[0])


def named_groups(table: Table, places: list[int], rows: Array, insisted: bool) -> Grouping:
    """Columns that the user names are one key together. Of those that were found, each binds its own rows."""
    keys = [spellings(table, c, rows).factorize()[0] for c in places]
    if insisted:
        groups = _apart(row_codes(keys), np.all(np.array(keys) < 0, axis=0))
    else:
        each = [_apart(key, key < 0) for key in keys]
        groups = _merged(*each)
        if np.bincount(groups).max() > len(rows) / 2:  # they cross, as customers and products do
            beings = [k for k, c in enumerate(places) if headings.suggests(headings.BEING, table.names[c])]
            best = beings[0] if beings else 0
            places, groups = [places[best]], each[best]
    notice = Message(
        "rows with the same {names} stay on one side of every split ({count:,} groups)",
        names=listed(repr(table.names[c]) for c in places),
        count=groups.max() + 1,
    )
    return Grouping(groups, notice)


def spellings(table: Table, c: int, rows: Array) -> pd.Series:
    """The names of the rows' groups, with S01 and s01 as one."""
    codes, names = table.column(c).iloc[rows].factorize()
    keys = [None if cells.is_blank(name) else cells.key(name).casefold() for name in names]
    return pd.Series(np.array([*keys, None], object)[codes])


def _is_factor(field: Field, rows: Array) -> bool:
    """Whether its values were chosen: labels, a few levels, or most of the points of a grid."""
    levels = distinct(field.values[spaced(rows, 20_000)])
    if field.labels is not None or len(levels) <= _FEW_LEVELS:
        return True
    return bool(len(levels) > 0.5 * (levels[-1] - levels[0]) / np.diff(levels).min())


def _pairs(groups: Array) -> float:
    sizes = np.bincount(groups).astype(float)
    return float(sizes @ (sizes - 1))


def _are_replicates(inputs: list[Field], rows: Array, settings: Array) -> bool:
    """Whether equal rows are only to be expected of these factors."""
    if not all(_is_factor(field, rows) for field in inputs):
        return False
    count, levels = settings.max() + 1, [len(np.unique(field.values[rows])) for field in inputs]
    is_mostly_repeated = count <= len(rows) / 2
    is_small_design = count <= _FEW_LEVELS or (count <= 50 and max(levels) <= 5 and len(inputs) <= 13)
    fills_the_grid = np.log(2 * count) >= np.log(levels).sum()
    if fills_the_grid or (is_mostly_repeated and is_small_design):
        return True
    generator = np.random.default_rng(0)
    by_chance = _pairs(row_codes(generator.permutation(field.values[rows]) for field in inputs))
    return _pairs(settings) <= 1.5 * by_chance


def _positions(field: Field, rows: Array) -> Array:
    """From 0 to 1 by deciles, so that no long tail crowds the rest. Different labels or levels lie far apart."""
    values = field.values[rows]
    if field.labels is not None or len(distinct(values)) <= min(2 * _FEW_LEVELS, len(rows) / 20):
        return np.asarray(pd.factorize(values)[0], float)
    deciles = np.unique(np.nanquantile(values, np.linspace(0, 1, 11)))
    return np.nan_to_num(np.interp(values, deciles, np.linspace(0, 1, len(deciles))), nan=0.5)


def _near_duplicates(inputs: list[Field], rows: Array) -> Array | None:
    """Tight clumps that lie clear of each other, if far more rows have one than chance gives. `rows` all differ."""
    inputs, generator = inputs[:: len(inputs) // _MOST_INPUTS + 1], np.random.default_rng(0)
    if len(rows) < 20 or sum(not _is_factor(field, rows) for field in inputs) < 2:
        return None
    points = np.column_stack([_positions(field, rows) for field in inputs])
    is_large = len(rows) ** 2 * len(inputs) > _MOST_PAIRS and len(inputs) > _TREE_INPUTS
    projection = generator.normal(size=(len(inputs), _TREE_INPUTS)) if is_large else np.eye(len(inputs))
    count = min(_MOST_READINGS, len(rows) // 4) + 1

    def share_in_clumps(tree: KDTree) -> float:
        return float(np.mean(_clump_sizes(tree.query(spaced(tree.data, 300), count)[0]) > 1))

    tree = KDTree(points @ projection, balanced_tree=False)
    excess = share_in_clumps(tree) - _CLUMPED
    if excess < 0 or excess < share_in_clumps(KDTree(generator.permuted(points, axis=0) @ projection)):
        return None
    distances, nearest = tree.query(tree.data, count)
    sizes = _clump_sizes(distances)
    reach = np.quantile(distances[sizes > 1, sizes[sizes > 1] - 1], 0.75)
    is_linked = (distances <= reach) | ((np.arange(count) < sizes[:, None]) & (distances <= 3 * reach))
    groups = _linked(len(rows), np.nonzero(is_linked)[0], nearest[is_linked])
    return groups if groups.max() + 1 > _FEW_LEVELS else None


def _clump_sizes(distances: Array) -> Array:
    """How many of a point's nearest come before a wide gap; 1 if there is none. A longer run needs less of a gap."""
    ratios = (distances[:, 1:-1] + 1e-12) / (distances[:, 2:] + 1e-12)
    run = np.arange(1, ratios.shape[1] + 1)
    clearness = ratios / np.minimum(_NEAR ** (1.5 / run), 0.7)
    return np.where(clearness.min(axis=1) < 1, clearness.argmin(axis=1) + 2, 1)


def duplicate_groups(inputs: list[Field], targets: list[Field], rows: Array) -> Grouping:
    settings = row_codes(field.values[rows] for field in inputs)
    count = settings.max() + 1
    if count < len(rows) and _are_replicates(inputs, rows, settings):
        notice = Message(
            "the rows repeat {count:,} settings of the inputs, so the score is for new rows at such settings",
            count=count,
        )
        return Grouping(_copies(settings, targets, rows), notice if count <= 0.8 * len(rows) else None, True)
    firsts = np.unique(settings, return_index=True)[1]
    clumps = _near_duplicates(inputs, rows[firsts])
    groups = settings if clumps is None else clumps[settings]
    sizes = np.bincount(groups)
    is_huge = (sizes > max(_HUGE * len(rows), 5 * np.median(sizes), 10))[groups]
    groups = _apart(groups, is_huge)
    if groups.max() + 1 == len(rows):
        return Grouping(groups)
    notice = Message(
        "rows with equal or nearly equal inputs stay on one side of every split ({count:,} groups)",
        count=groups.max() + 1,
    )
    return Grouping(groups, notice)


def _copies(settings: Array, targets: list[Field], rows: Array) -> Array:
    """True replicates differ in a finely measured target. Rows that do not were pasted twice."""
    copies = row_codes([settings, *(field.values[rows] for field in targets)])
    is_finely_measured = targets[0].labels is None and copies.max() + 1 >= 2 * (settings.max() + 1)
    return copies if is_finely_measured and np.bincount(copies).max() <= 5 else np.arange(len(rows))


def together(first: Grouping, second: Grouping) -> Grouping:
    """Both groupings at once, unless that would leave too little to split."""
    merged = _merged(first.groups, second.groups)
    is_enough = merged.max() + 1 >= 0.5 * (first.groups.max() + 1)
    return Grouping(merged if is_enough else first.groups, first.notice, second.is_replicated)
