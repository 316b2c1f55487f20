"""Splits that do not leak: a group stays whole, classes keep their shares, and the future stays out."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.randomness import own_generator


class Split(NamedTuple):
    """Indices into the splitter's own rows."""

    training: Array
    held_out: Array


@dataclass(frozen=True)
class Splitter(ABC):
    groups: Array  # a number from 0 for each row
    keys: Array  # each row's class, or its time
    seed: int = 0

    def within(self, rows: Array) -> Self:
        """The rows of a lone group have only each other to be validated on."""
        groups = pd.factorize(self.groups[rows])[0]
        groups = groups if groups.any() else np.arange(len(rows))
        return replace(self, groups=groups, keys=self.keys[rows], seed=self.seed + 1)

    @abstractmethod
    def hold_out(self, share: float) -> Split: ...

    @abstractmethod
    def folds(self, count: int) -> list[Split]: ...

    @abstractmethod
    def clusters(self, rows: Array) -> Array:
        """For some held-out rows, numbers that are equal where their errors may go together."""


def _checked(splits: list[Split]) -> list[Split]:
    sound = [split for split in splits if len(split.training) and len(split.held_out)]
    if not sound:
        raise InputError("too few rows differ for any to be held out")
    return sound


class RandomSplitter(Splitter):
    def hold_out(self, share: float) -> Split:
        """The first group of every class always trains."""
        is_held = self._deal(np.array([1 - share, share])) == 1
        if not is_held.any():
            return self.folds(round(1 / min(share, 0.5)))[-1]
        return _checked([Split(np.flatnonzero(~is_held), np.flatnonzero(is_held))])[0]

    def folds(self, count: int) -> list[Split]:
        """Each row is held out once."""
        parts = self._deal(np.full(count, 1 / count))
        return _checked([Split(np.flatnonzero(parts != k), np.flatnonzero(parts == k)) for k in range(count)])

    def clusters(self, rows: Array) -> Array:
        return np.asarray(self.groups[rows])

    def _deal(self, shares: Array) -> Array:
        """Each row's part. The rarest class is dealt first, and a group takes its rows of other classes with it."""
        counts = np.bincount(self.keys)
        room, parts = np.outer(counts, shares), np.full(self.groups.max() + 1, -1)
        priorities = own_generator(self.seed).permutation(len(parts))
        rows_by_class = np.split(np.argsort(self.keys, kind="stable"), counts.cumsum()[:-1])
        dealt = np.zeros(len(shares))
        for label in np.argsort(counts, kind="stable"):
            groups, sizes = np.unique(self.groups[rows_by_class[label]], return_counts=True)
            is_placed = parts[groups] >= 0
            left = room[label] - np.bincount(parts[groups[is_placed]], sizes[is_placed], len(shares))
            order = np.flatnonzero(~is_placed)[np.argsort(priorities[groups[~is_placed]])]
            parts[groups[order]] = _share_out(sizes[order], left, shares, dealt)
            dealt += np.bincount(parts[groups], sizes, len(shares))
        return np.asarray(parts[self.groups])


def _share_out(sizes: Array, room: Array, shares: Array, dealt: Array) -> Array:
    """A part for each group. The large ones go where there is most need, and the small ones fill the room left."""
    parts, is_large = np.zeros(len(sizes), int), sizes > 0.02 * sizes.sum()
    large = np.flatnonzero(is_large)
    for turn, group in enumerate(large[np.argsort(-sizes[large], kind="stable")]):
        fits = room >= sizes[group] / 2
        need = np.where(fits, room / shares, -np.inf) if fits.any() else room
        must_train = turn == 0 and shares[0] != shares[1]
        parts[group] = 0 if must_train else np.argmax(need - 1e-9 * dealt)
        room[parts[group]] -= sizes[group]
    if len(small := sizes[~is_large]):
        edges = np.maximum(room, 0).cumsum()
        parts[~is_large] = np.searchsorted(edges / edges[-1], (small.cumsum() - small / 2) / small.sum())
    return parts


class TimeSplitter(Splitter):
    def hold_out(self, share: float) -> Split:
        return _checked([self._between(self._time_at(1 - share), np.inf)])[0]

    def folds(self, count: int) -> list[Split]:
        """Each trains on its own past, and the latest is the first. The earlier half of the rows is never held out."""
        starts = np.unique([self._time_at(0.5 + 0.5 * k / count) for k in range(count)])
        return _checked([self._between(*span) for span in zip(starts, [*starts[1:], np.inf], strict=True)][::-1])

    def clusters(self, rows: Array) -> Array:
        """Ten spells, each numbered by the count of rows before it, so that no two folds share one."""
        before = pd.Series(np.searchsorted(np.sort(self.keys), self.keys[rows]))
        return np.asarray(before.groupby((before.rank(pct=True) * 9.999).astype(int)).transform("min"))

    def _time_at(self, share: float) -> float:
        """The time that has most nearly this share of the rows before it, and at least one."""
        times, before = np.unique(np.sort(self.keys), return_index=True)
        if len(times) < 2:
            raise InputError("every row has the same time, so none is later than another")
        return float(times[1 + np.argmin(np.abs(before[1:] - share * len(self.keys)))])

    def _between(self, start: float, end: float) -> Split:
        """A group with rows on both sides of `start` goes to one side, and its other rows are used by neither."""
        is_past = self.keys < start
        is_held = ~is_past & (self.keys < end)
        both = np.intersect1d(self.groups[is_past], self.groups[is_held])
        has_newcomers = not np.isin(self.groups[is_held], both).all()
        count = max(int(0.3 * len(both)), 0 if has_newcomers else 1)
        tested, trained = np.split(own_generator(self.seed).permutation(both), [count])
        is_past &= ~np.isin(self.groups, tested)
        is_held &= ~np.isin(self.groups, trained)
        return Split(np.flatnonzero(is_past), np.flatnonzero(is_held))
