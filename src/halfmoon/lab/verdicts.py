"""Verdicts on claims, computed from 95% intervals over seeds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from halfmoon.checks import Array

HOLDS, FAILS, INCONCLUSIVE = "holds", "does not hold", "inconclusive"
_RESAMPLES = 4000


class Estimate(NamedTuple):
    estimate: float
    low: float
    high: float


def share(events: Array) -> Estimate:
    """Wilson's interval for the share of true values."""
    low, high = binomtest(int(events.sum()), len(events)).proportion_ci(method="wilson")
    return Estimate(float(events.mean()), float(low), float(high))


def share_gap(events: Array, others: Array) -> Estimate:
    """Newcombe's interval for one share minus another."""
    a, b = share(events), share(others)
    gap = a.estimate - b.estimate
    below, above = np.hypot(a.estimate - a.low, b.high - b.estimate), np.hypot(a.high - a.estimate, b.estimate - b.low)
    return Estimate(gap, gap - below, gap + above)


def bootstrap(statistic: Callable[[Array], Array], *samples: Array) -> Estimate:
    """The percentile interval of a statistic of (samples, ..., seeds). All samples share their resampled seeds."""
    data = np.array(samples, float)
    picks = np.random.default_rng(0).integers(data.shape[1], size=(_RESAMPLES, data.shape[1]))
    low, high = np.quantile(statistic(data[:, picks]), [0.025, 0.975])
    return Estimate(float(statistic(data)), float(low), float(high))


def mean(values: Array) -> Estimate:
    return bootstrap(lambda data: data[0].mean(axis=-1), values)


def mean_gap(values: Array, others: Array) -> Estimate:
    return mean(values - others)


def mean_spread(*samples: Array) -> Estimate:
    """The highest mean minus the lowest."""
    return bootstrap(lambda data: np.ptp(data.mean(axis=-1), axis=0), *samples)


def median_ratio(values: Array, others: Array) -> Estimate:
    return bootstrap(lambda data: np.divide(*np.median(data, axis=-1)), values, others)


def median_spread(*samples: Array) -> Estimate:
    """The highest median over the lowest."""
    return bootstrap(lambda data: np.median(data, axis=-1).max(axis=0) / np.median(data, axis=-1).min(axis=0), *samples)


@dataclass(frozen=True)
class Check:
    """A claim that a measure is at least, or at most, a threshold."""

    measure: str
    of: str
    interval: Estimate
    threshold: float
    at_least: bool = True

    @property
    def verdict(self) -> str:
        _, low, high = self.interval
        if low >= self.threshold if self.at_least else high <= self.threshold:
            return HOLDS
        return FAILS if (high < self.threshold if self.at_least else low > self.threshold) else INCONCLUSIVE


def verdict(checks: list[Check]) -> str:
    """A claim holds if all its checks do, and does not hold if any one fails."""
    verdicts = {check.verdict for check in checks}
    return FAILS if FAILS in verdicts else INCONCLUSIVE if INCONCLUSIVE in verdicts else HOLDS


def claim(name: str, checks: list[Check]) -> dict[str, object]:
    """A claim with its verdict, as the results hold it."""
    rows = [vars(check) | {"interval": check.interval._asdict(), "verdict": check.verdict} for check in checks]
    return {"name": name, "verdict": verdict(checks), "checks": rows}
