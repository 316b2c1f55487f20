"""Splits that do not leak: equal inputs stay together, classes keep their shares, and the future stays out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.tables.roles import CLASSIFICATION, Dataset

Split = tuple[Array, Array]  # which rows train and which are held out, as indices into the splitter's own rows


def row_hashes(columns: Iterable[Array]) -> Array:
    """Equal for rows that are equal in every column."""
    hashes: Any = np.uint64(0)
    for column in columns:
        hashes = hashes * np.uint64(0x100000001B3) + pd.util.hash_array(np.nan_to_num(column + 0.0, nan=1e300))
    return np.asarray(hashes)


@dataclass(frozen=True)
class Splitter:
    """Each row's group, class and time. A group always stays whole."""

    groups: Array
    classes: Array
    times: Array | None
    seed: int

    @classmethod
    def of(cls, dataset: Dataset, seed: int, by_time: bool = True) -> "Splitter":
        """For `dataset.rows`."""
        rows = dataset.rows
        hashes = row_hashes(field.values[rows] for field in dataset.inputs)
        classes = dataset.targets[0].values[rows] if dataset.task == CLASSIFICATION else np.zeros(len(rows), int)
        clock = dataset.clock if by_time else None
        times = pd.Series(clock.values[rows]).ffill().bfill().to_numpy() if clock else None
        return cls(pd.factorize(hashes)[0], classes, times, seed)

    def within(self, rows: Array) -> "Splitter":
        times = None if self.times is None else self.times[rows]
        return Splitter(pd.factorize(self.groups[rows])[0], self.classes[rows], times, self.seed + 1)

    def places(self) -> Array:
        """Each row's place from 0 to 1: evenly spread within each class, or in order of time."""
        count = int(self.groups.max()) + 1
        if count < 2:
            raise InputError("too few rows have different inputs for any to be held out")
        if self.times is not None:
            earliest = pd.Series(self.times).groupby(self.groups).transform("min")
            return np.asarray((earliest.rank() - 0.5) / len(earliest))
        firsts = np.unique(self.groups, return_index=True)[1]
        groups = pd.DataFrame({"label": self.classes[firsts], "size": np.bincount(self.groups)})
        shuffled = groups.iloc[np.random.default_rng(self.seed).permutation(count)]
        sizes = shuffled.groupby("label")["size"]
        middles = (sizes.cumsum() - shuffled["size"] / 2) / sizes.transform("sum")
        return np.asarray(middles.where(sizes.cumcount() > 0, 0).sort_index().to_numpy()[self.groups])

    def hold_out(self, share: float) -> Split:
        """The first group of every class always trains."""
        places = self.places()
        if places.max() == places.min():
            raise InputError("too few rows of each class differ for any to be held out")
        held = (places >= min(1 - share, places.max())) & (places > places.min())
        return np.flatnonzero(~held), np.flatnonzero(held)

    def folds(self, count: int) -> list[Split]:
        """Each row is held out once. In time order the first half never is, and a fold trains only on its past."""
        places = self.places()
        if self.times is None:
            order = np.lexsort(
                (self.groups, places, self.classes[np.unique(self.groups, return_index=True)[1]][self.groups])
            )
            folds = np.empty(len(order), int)
            folds[order] = pd.factorize(self.groups[order])[0] % count
            splits = [(folds != fold, folds == fold) for fold in range(count)]
        else:
            folds = np.floor((2 * places - 1) * count)
            splits = [(folds < fold, folds == fold) for fold in range(count)]
        return [(np.flatnonzero(a), np.flatnonzero(b)) for a, b in splits if a.any() and b.any()] or [
            self.hold_out(0.5)
        ]
