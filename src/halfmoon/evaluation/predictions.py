"""Predictions beside the truth, their scores, and how far those could be luck."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from halfmoon.checks import Array
from halfmoon.model import scores
from halfmoon.model.schema import Category, Column

_RESAMPLES = 1000
_MOST_CLUSTERS = 1000  # more are pooled, which leaves the variance of a mean as it is
_Z = 1.96  # for 95%
_LEAST_GAIN = 0.02  # over the linear model, to count as better


@dataclass(frozen=True)
class Predictions:
    """A row appears once for each repeat of a cross-validation."""

    rows: Array  # where they stand in their table
    truth: Array  # (rows, targets), with NaN where unknown; or (rows,) of indices into the classes
    outputs: Array  # (rows, targets), or (rows, classes) of probabilities
    named: Array  # the index of the class that was named; for quantities, empty
    bounds: Array  # (rows, 2, targets) of the 90% intervals, where there are any
    clusters: Array
    rounds: Array  # (rows, 2): the repeat and the fold

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """In the order of the table."""
        whole = {one.name: np.concatenate([getattr(part, one.name) for part in parts]) for one in fields(cls)}
        order = np.lexsort((whole["rows"], whole["rounds"][:, 0]))
        return cls(**{name: array[order] if len(array) else array for name, array in whole.items()})

    @property
    def repeats(self) -> int:
        return int(self.rounds[:, 0].max()) + 1

    def score(self, columns: tuple[Column, ...]) -> dict[str, Any]:
        count = {"rows": len(self.rows) // self.repeats}
        if not isinstance(columns[0], Category):
            return count | scores.quantity_scores(self.truth, self.outputs, [column.name for column in columns])
        found = scores.class_scores(self.truth, self.named, self.outputs, list(columns[0].labels))
        for one in found["by_class"]:
            one["rows"] //= self.repeats
        return count | found

    def coverage(self) -> Array | None:
        """For each target, the share of rows within their intervals."""
        if not len(self.bounds):
            return None
        is_within = (self.bounds[:, 0] <= self.truth) & (self.truth <= self.bounds[:, 1])
        return np.asarray(is_within.sum(axis=0) / np.maximum((~np.isnan(self.truth)).sum(axis=0), 1))

    def losses(self, target: int = 0) -> Array:
        """Each row's squared error: of a quantity, or for classes, of the probabilities (Brier's score)."""
        if self.truth.ndim == 2:
            return np.asarray(np.square(self.outputs[:, target] - self.truth[:, target]))
        return np.asarray(np.square(self.outputs).sum(axis=1) - 2 * scores.chances_of(self.truth, self.outputs) + 1)


def _resampled_means(columns: list[Array], clusters: Array) -> Array:
    """(columns, resamples), by the bootstrap of whole clusters. Rows with NaN are passed over."""
    known = ~np.isnan(columns[0])
    codes = np.unique(clusters[known], return_inverse=True)[1] % _MOST_CLUSTERS
    count = codes.max() + 1
    sums = np.array([np.bincount(codes, one[known]) for one in (np.ones(len(known)), *columns)])
    totals = sums @ np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES).T
    return np.asarray(totals[1:] / totals[0])


def _ends(resampled: Array, estimate: float, clusters: int) -> list[float]:
    """The middle 95%, widened as Student's t is where the clusters are few."""
    widening = stdtrit(clusters - 1, 0.975) / _Z * np.sqrt(clusters / (clusters - 1))
    return [float(estimate + widening * (end - estimate)) for end in np.quantile(resampled, [0.025, 0.975])]


def _wilson(share: float, rows: float) -> list[float]:
    middle, half = share + _Z**2 / (2 * rows), _Z * np.sqrt(share * (1 - share) / rows + _Z**2 / (4 * rows**2))
    return [float(np.clip((middle + sign * half) / (1 + _Z**2 / rows), 0, 1)) for sign in (-1, 1)]


def _ranges(test: Predictions, target: int) -> dict[str, list[float]]:
    clusters = len(np.unique(test.clusters))
    if test.truth.ndim == 1:
        is_right = (test.truth == test.named).astype(float)
        share, spread = is_right.mean(), _resampled_means([is_right], test.clusters)[0].var()
        rows = min(share * (1 - share) / spread, len(is_right) / test.repeats) if spread else clusters
        return {"accuracy": _wilson(share, rows)}
    if clusters < 2:
        return {}
    losses, y = test.losses(target), test.truth[:, target] - np.nanmean(test.truth[:, target])
    squares, means, mean_squares = _resampled_means([losses, y, y**2], test.clusters)
    low, high = _ends(np.sqrt(squares), np.sqrt(np.nanmean(losses)), clusters)
    ranges = {"rmse": [max(low, 0.0), high]}
    varies = mean_squares - means**2 > 1e-9 * mean_squares
    if varies.any():
        r2 = 1 - squares[varies] / (mean_squares - means**2)[varies]
        low, high = _ends(r2, 1 - np.nanmean(losses) / np.nanvar(y), clusters)
        ranges["r2"] = [low, min(high, 1.0)]
    return ranges


class Verdict(NamedTuple):
    """On one target."""

    ranges: dict[str, list[float]]  # the 95% confidence interval of each headline score
    has_skill: bool  # it surely beats guessing
    linear_suffices: bool  # the linear model has skill too, and does as well


def _has_skill(ours: Predictions, guess: Predictions, target: int) -> bool:
    """After a drift in time, anything beats the old mean. So it must also beat these rows' own mean, or shares."""
    if ours.truth.ndim == 1:
        spread = 1 - np.square(np.bincount(ours.truth) / len(ours.truth)).sum()
    else:
        spread = np.nanvar(ours.truth[:, target])
    if np.nanmean(ours.losses(target)) >= spread > 0:
        return False
    if len(np.unique(ours.clusters)) < 2:
        return False
    (gains,) = _resampled_means([guess.losses(target) - ours.losses(target)], ours.clusters)
    return bool(np.quantile(gains, 0.025) > 0)


def judge(test: Predictions, guess: Predictions, linear: Predictions, target: int) -> Verdict:
    if np.isnan(test.losses(target)).all():
        return Verdict({}, has_skill=False, linear_suffices=False)
    ours, theirs = (np.sqrt(np.nanmean(one.losses(target))) for one in (test, linear))
    suffices = bool(ours > (1 - _LEAST_GAIN) * theirs) and _has_skill(linear, guess, target)
    return Verdict(_ranges(test, target), _has_skill(test, guess, target), suffices)
