"""Which rows belong together, so that a split must not part them: those that a column names as one."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from halfmoon.checks import Array
from halfmoon.dataset import headings
from halfmoon.dataset.unfit import holds_whole_numbers
from halfmoon.messages import Message, listed
from halfmoon.tables import cells
from halfmoon.tables.table import Table


class Grouping(NamedTuple):
    groups: Array  # a number from 0 for each row
    notice: Message | None = None
    is_replicated: bool = False

    @property
    def is_none(self) -> bool:
        return bool(self.groups.max() + 1 == len(self.groups)) and not self.is_replicated


def row_codes(columns: Iterable[Array]) -> Array:
    """Numbers from 0, equal for rows that are equal in every column."""
    hashes = np.zeros(1, np.uint64)
    for column in columns:  # fmin gives every NaN the same bits, and adding 0 does so for -0
        hashes = hashes * np.uint64(0x100000001B3) + pd.util.hash_array(np.fmin(column + 0.0, 1e300))
    return np.asarray(pd.factorize(hashes)[0])


def _names(table: Table, c: int) -> pd.Series:
    """A name may be typed only in the first of its rows."""
    column = table.column(c)
    count = column.count()
    is_typed_once = count <= 0.6 * len(column) and pd.notna(column.iloc[0]) and column.nunique() == count
    return column.ffill() if is_typed_once else column


def is_group_column(table: Table, c: int, kind: str) -> bool:
    """An identifier that repeats. With very few values it is a label, such as one of three machines."""
    name = table.names[c]
    is_being = headings.suggests(headings.BEING, name)
    if kind not in ("number", "text") or not (is_being or headings.suggests(headings.GROUP, name)):
        return False
    is_count = kind == "number" and is_being and headings.words(name).endswith("s")  # such as "customers"
    is_surely_named = is_being and headings.suggests(headings.GROUP, name)  # a pipe's ID is its inner diameter
    if kind == "number" and (is_count or not (is_surely_named or holds_whole_numbers(table, c))):
        return False
    if headings.suggests(headings.KIND, name):
        return False
    column = _names(table, c)
    return bool((3 if is_being else 5) <= column.nunique() < column.count())


def linked(count: int, first: Array, second: Array) -> Array:
    """The groups that these pairs of rows make."""
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return np.asarray(csgraph.connected_components(links, directed=False)[1])


def merged(*groupings: Array) -> Array:
    """Rows that are together in any of these."""
    groupings = tuple(one for one in groupings if one.max() + 1 < len(one)) or groupings[:1]
    if len(groupings) == 1:
        return groupings[0]
    leaders = [np.unique(one, return_index=True)[1][one] for one in groupings]
    return linked(len(leaders[0]), np.tile(np.arange(len(leaders[0])), len(leaders)), np.concatenate(leaders))


def apart(groups: Array, loose: Array) -> Array:
    """The same, with each of the `loose` rows in a group of its own."""
    return np.asarray(pd.factorize(np.where(loose, -1 - np.arange(len(groups)), groups))[0])


def named_groups(table: Table, places: list[int], rows: Array, insisted: bool) -> Grouping:
    """Columns that the user names are one key together. Of those that were found, each binds its own rows."""
    keys = [spellings(table, c, rows).factorize()[0] for c in places]
    if insisted:
        groups = apart(row_codes(keys), np.all(np.array(keys) < 0, axis=0))
    else:
        each = [apart(key, key < 0) for key in keys]
        groups = merged(*each)
        if np.bincount(groups).max() > len(rows) / 2:  # they cross, as customers and products do
            beings = [k for k, c in enumerate(places) if headings.suggests(headings.BEING, table.names[c])]
            best = beings[0] if beings else 0
            places, groups = [places[best]], each[best]
    return Grouping(groups, same_names([table.names[c] for c in places], groups))


def same_names(names: list[str], groups: Array) -> Message:
    text = "rows with the same {names} stay on one side of every split ({count:,} groups)"
    return Message(text, names=listed(map(repr, names)), count=groups.max() + 1)


def indexed_groups(table: Table, rows: Array) -> Grouping | None:
    """A DataFrame may keep its subjects in its index."""
    index = table.frame.index
    names = [str(name) for name in index.names]
    if any(headings.suggests(pattern, name) for name in names for pattern in (headings.BEING, headings.GROUP)):
        levels = Table(index.to_frame(index=False), names)
        if places := [c for c in range(len(names)) if is_group_column(levels, c, levels.kind(c))]:
            return named_groups(levels, places, rows, insisted=False)
    return None


def spellings(table: Table, c: int, rows: Array) -> pd.Series:
    """The names of the rows' groups, with S01 and s01 as one."""
    codes, names = _names(table, c).iloc[rows].factorize()
    keys = [None if cells.is_blank(name) else cells.key(name).casefold() for name in names]
    return pd.Series(np.array([*keys, None], object)[codes])


def together(first: Grouping, second: Grouping) -> Grouping:
    """Both groupings at once, unless that would leave too little to split."""
    both = merged(first.groups, second.groups)
    is_enough = both.max() + 1 >= 0.5 * (first.groups.max() + 1)
    return Grouping(both if is_enough else first.groups, first.notice, second.is_replicated)
