"""The encodings that candidates choose from, and the observations in each."""

import heapq
from functools import cached_property
from typing import Any

import numpy as np

from halfmoon.checks import Array
from halfmoon.model.transforms import Encoding, Ramps, number_columns, plain_encoding, smooth_encoding
from halfmoon.search.observations import Observations

_MOST_RAMPS, _MOST_RAMPS_IN_ALL, _MOST_RAMP_CELLS = 32, 600, 1e8
_FEWEST_RAMPS, _RAMPS_FOR_WAVES = 4, 24
_MANY_ROWS = 2000  # in fewer, a staircase up a smooth rise would fit the noise of held-out rows, and flatter the folds
_MOST_STEPS = 24  # in a column
_LEAST_GAIN = 10  # of a step, in variances of the target: over three standard errors
_FEWEST_IN_STEP = 5


def _cuts(counts: Array, sums: Array, least_gain: float, most: int) -> list[int]:
    """As a regression tree on one column cuts its levels, which have these counts of rows and sums of targets."""
    rows, totals = np.r_[0, counts.cumsum()], np.vstack([np.zeros(sums.shape[1]), sums.cumsum(axis=0)])

    def best_cut(start: int, end: int) -> tuple[float, int, int, int]:
        left, whole = rows[start + 1 : end] - rows[start], rows[end] - rows[start]
        excess = totals[start + 1 : end] - totals[start] - np.outer(left / whole, totals[end] - totals[start])
        gains = np.square(excess).sum(axis=1) * whole / (left * (whole - left))
        gains = np.r_[0, gains * (np.minimum(left, whole - left) >= _FEWEST_IN_STEP)]
        return -gains.max(), start + int(gains.argmax()), start, end

    def gain_of_line(start: int, end: int) -> float:
        ranks = (rows[start:end] + rows[start + 1 : end + 1] - rows[start] - rows[end]) / 2
        return float(np.square(ranks @ sums[start:end]).sum() / (counts[start:end] @ ranks**2))

    waiting, cuts = [best_cut(0, len(counts))], list[int]()
    while -waiting[0][0] > least_gain and len(cuts) < most:
        loss, cut, start, end = heapq.heappop(waiting)
        if rows[-1] >= _MANY_ROWS or -loss > gain_of_line(start, end) + least_gain / 2:
            cuts.append(cut)
        for span in ((start, cut), (cut, end)):
            heapq.heappush(waiting, best_cut(*span))
    return sorted(cuts)


def steps(values: Array, columns: Array, t: Array, most: int) -> Ramps:
    """The steepest of ramps, from one value to the next, where the target jumps. `t` is (rows, outputs)."""
    found = []
    for c in columns:
        levels, codes, counts = np.unique(values[:, c], return_inverse=True, return_counts=True)
        if len(levels) > 2:
            sums = np.column_stack([np.bincount(codes, one) for one in t.T])
            least_gain = (_LEAST_GAIN + 2 * (t.shape[1] - 1)) * t.var(axis=0).mean()
            found += [(c, levels[k - 1], levels[k] - levels[k - 1]) for k in _cuts(counts, sums, least_gain, most)]
    places, lows, spans = np.reshape(found, (-1, 3)).T
    return Ramps(places.astype(int), lows, spans)


def cosine_basis(encoding: Encoding) -> Array:
    """(features, features). It turns each input's ramps into cosines of its rank, the kth of them k times as small.

    A network learns fine detail sooner from waves (Tancik and others, 2020). They are sums of ramps, so a model needs
    only the ramps.
    """
    basis, first = np.eye(len(encoding)), 0
    for transform in encoding.transforms:
        if isinstance(transform, Ramps):
            for c in np.unique(transform.columns):
                places = first + np.flatnonzero(transform.columns == c)
                ranks, k = (np.arange(len(places) + 1) + 0.5) / (len(places) + 1), np.arange(1, len(places) + 1)
                basis[np.ix_(places, places)] = np.diff(np.cos(np.pi * np.outer(ranks, k)), axis=0) / k
            break  # any later ramps are steps
        first += len(transform.columns)
    return basis


class Features:
    """Each is made when it is first needed. `t` is the encoded targets."""

    def __init__(self, observations: Observations, t: Array, dtype: str) -> None:
        self._observations, self._t, self._dtype = observations, t, dtype
        self._encodings: dict[str, Encoding] = {}
        self._matrices: dict[Encoding, Any] = {}

    @property
    def inputs(self) -> int:
        return len(self._observations.schema.columns)

    def encoding(self, name: str) -> Encoding:
        if name not in self._encodings:
            columns, sample = self._observations.schema.columns, self._observations.sample
            simple = {"plain": plain_encoding, "smooth": smooth_encoding}
            if name in simple:
                self._encodings[name] = simple[name](columns, sample)
            elif name == "waves" and self._ramp_count(_RAMPS_FOR_WAVES) <= self._ramp_count(_FEWEST_RAMPS):
                self._encodings[name] = self.encoding("ramps")
            else:
                self._encodings[name] = self._with_ramps(_RAMPS_FOR_WAVES if name == "waves" else _FEWEST_RAMPS)
        return self._encodings[name]

    @cached_property
    def _numbers(self) -> Array:
        """The inputs that may have ramps. A clock has none, as the future lies past its last knot."""
        numbers = number_columns(self._observations.schema.columns)
        return numbers[~np.isin(numbers, self._observations.clock_columns)]

    @property
    def _room(self) -> float:
        """For each of those."""
        return min(_MOST_RAMPS_IN_ALL, _MOST_RAMP_CELLS / len(self._observations)) / max(len(self._numbers), 1)

    @cached_property
    def _steps(self) -> Ramps:
        t = self._t[self._observations.sample_rows, :30].astype(float)
        return steps(self._observations.sample.filled, self._numbers, t, min(_MOST_STEPS, int(self._room / 2)))

    def _ramp_count(self, fewest: int) -> int:
        return int(min(np.clip(len(self._observations) ** 0.5 / 3, fewest, _MOST_RAMPS), self._room))

    def _with_ramps(self, fewest: int) -> Encoding:
        smooth, count = self.encoding("smooth"), self._ramp_count(fewest)
        if count < 3 or not len(self._numbers):
            return smooth
        ramps = Ramps.learn(self._observations.sample, self._numbers, count)
        encoding = Encoding([*smooth.transforms, ramps, self._steps])
        return encoding if len(encoding) > len(smooth) else smooth

    @cached_property
    def cosines(self) -> Array | None:
        """The basis of the waves. With no ramps it would be the identity, which is vast for a wide table."""
        waves = self.encoding("waves")
        return None if waves is self.encoding("smooth") else cosine_basis(waves)

    def matrix(self, name: str) -> Any:
        encoding = self.encoding(name)
        if encoding not in self._matrices:
            self._matrices[encoding] = self._observations.features(encoding, self._dtype)
        return self._matrices[encoding]
