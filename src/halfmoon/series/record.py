"""Series on a regular grid, and the same with their gaps filled from the past."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.narx import Windows


@dataclass(frozen=True, eq=False)
class Record:
    """One series after another, each with a row for every position from its first measured target on.

    The columns are the targets, the inputs that are known ahead, and the other inputs. NaN marks what is missing.
    """

    values: Array
    series: Array  # each row's number
    positions: Array
    targets: int
    known: int

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def firsts(self) -> Array:
        """For each row, the first row of its series."""
        return np.searchsorted(self.series, self.series)

    @cached_property
    def is_measured(self) -> Array:
        return np.asarray(~np.isnan(self.values[:, : self.targets]).all(axis=1))

    @cached_property
    def ends(self) -> Array:
        """For each row, the row after the last measured one of its series."""
        ends = np.zeros(self.series.max() + 1, int)
        ends[self.series[self.is_measured]] = np.flatnonzero(self.is_measured) + 1
        return np.asarray(np.maximum(ends[self.series], self.firsts))

    def only(self, rows: Array) -> "Record":
        return replace(self, values=self.values[rows], series=self.series[rows], positions=self.positions[rows])

    def past(self) -> "Record":
        """Without the rows to forecast."""
        return self.only(np.arange(len(self)) < self.ends)

    def before(self, position: int) -> "Record":
        return self.only(self.positions < position)

    def spans(self, is_wanted: Array) -> Windows:
        """A window for each series, over its wanted rows, which are all together."""
        rows = np.flatnonzero(is_wanted)
        _, firsts, lengths = np.unique(self.series[rows], return_index=True, return_counts=True)
        return Windows(rows[firsts], lengths)

    def origins(self, is_allowed: Array, horizon: int, most: int, seed: int) -> Windows:
        """Up to `most` windows that start on allowed rows. Each has a past, and ends where its series' values do."""
        rows = np.arange(len(self))
        starts = np.flatnonzero(is_allowed & (rows > self.firsts) & (rows < self.ends))
        if len(starts) > most:  # an even choice could fall on one place in a season
            starts = np.sort(np.random.default_rng(seed).choice(starts, most, replace=False))
        return Windows(starts, np.minimum(self.ends[starts] - starts, horizon))

    def ahead(self) -> Windows:
        return self.spans(np.arange(len(self)) >= self.ends)

    def about(self, target: int) -> "Record":
        """With only this target. The others join the inputs that are not known ahead."""
        if self.targets == 1:
            return self
        return replace(self, values=self.values[:, order_about(target, self.targets, self.values.shape[1])], targets=1)


def order_about(target: int, targets: int, columns: int) -> list[int]:
    return [target, *range(targets, columns), *(other for other in range(targets) if other != target)]


class Signals(NamedTuple):
    """What a model reads: a record that is scaled and has no gaps, with made-up rows before each series."""

    values: Array
    truth: Array  # the targets, with NaN wherever `values` is filled in or made up
    firsts: Array  # for each row, the first row of its series that is not made up
    places: Array  # the row here of each of the record's

    def moved(self, windows: Windows) -> Windows:
        """From the record's rows to these."""
        return Windows(self.places[windows.starts], windows.lengths)


def signals_of(values: Array, record: Record, season: int, reach: int) -> Signals:
    """`values` are scaled, with the record's rows. Nothing is filled in from a later row.

    A gap takes the last value; but a long one in a target takes the last season's. An input is 0 until it is given.
    The `reach` rows before a series repeat its first season, so no forecast may start within that season.
    """
    rows, targets = np.arange(len(values)), record.targets
    filled = values.copy()
    for c in np.flatnonzero(np.isnan(values).any(axis=0)):
        latest = np.maximum.accumulate(np.where(np.isnan(values[:, c]), -1, rows))
        filled[:, c] = np.where(latest >= record.firsts, values[latest, c], 0)
        if c < targets and season > 1:
            seasonal = pd.Series(values[:, c]).groupby([record.series, record.positions % season]).ffill().to_numpy()
            np.copyto(filled[:, c], seasonal, where=(rows - latest > season // 12) & ~np.isnan(seasonal))

    starts, counts = record.spans(np.ones(len(values), bool))
    padded = Windows(starts - reach, counts + reach)
    ages, firsts = padded.steps() - reach, np.repeat(starts, padded.lengths)
    cycles = np.repeat(np.minimum(counts, season), padded.lengths)
    sources = firsts + np.where(ages < 0, ages % cycles, ages)
    truth = np.where((ages < 0)[:, None], np.nan, values[sources, :targets])
    return Signals(filled[sources], truth, np.arange(len(ages)) - ages, np.flatnonzero(ages >= 0))
