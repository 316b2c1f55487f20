"""The seasons, trend, lags and scale of one target. None is found from the rows that test it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.fft import irfft, next_fast_len, rfft
from scipy.linalg import solve_toeplitz

from halfmoon.checks import Array
from halfmoon.series.calendar import Calendar
from halfmoon.series.record import Record

_MOST_ROWS = 200_000
_LONGEST_ORDER = 24
_LONGEST_SEASON = 5000  # of those that the calendar does not suggest


@dataclass(frozen=True)
class Pattern:
    seasons: tuple[int, ...] = ()  # in steps, the shortest first
    has_trend: bool = False  # the level wanders or grows, so only differences from it can be learnt
    lags: tuple[int, ...] = ()
    waves: tuple[float, ...] = ()  # the periods of the sines and cosines that tell the place in each season

    @property
    def season(self) -> int:
        return max(self.seasons, default=1)


def differences(values: Array, series: Array, lag: int = 1) -> Array:
    """Each value less the one `lag` rows before it in its series, or NaN."""
    changes = np.full(len(values), np.nan)
    changes[lag:] = np.where(series[lag:] == series[:-lag], values[lag:] - values[:-lag], np.nan)
    return changes


def autocorrelation(values: Array, longest: int) -> Array:
    """At lags 0 to `longest`. A pair with a missing value counts as 0."""
    is_given = ~np.isnan(values)
    centred = np.where(is_given, values - values[is_given].sum() / max(is_given.sum(), 1), 0)
    size = next_fast_len(len(values) + longest + 1)
    sums = irfft(np.abs(rfft(centred, size)) ** 2, size)[: longest + 1]
    return np.asarray(sums / sums[0] if sums[0] > 1e-20 else np.zeros(longest + 1))


def find_knee(record: Record) -> float:
    """k, if asinh(y / k) is easier to predict than y, as it is where changes grow with the level; or else 0.

    As in Box and Cox's method, the likelihood of the changes is weighed by the slope of the transform.
    """
    values, series = record.values[-_MOST_ROWS:, 0], record.series[-_MOST_ROWS:]
    if not np.nanmin(values, initial=np.inf) >= 0 or not (values > 0).any():
        return 0.0
    knee = float(np.quantile(values[values > 0], 0.1) / 2)
    if (values == 0).mean() > 0.02:  # the likelihood would reward squeezing the zeros
        return 0.0
    changes = [np.abs(differences(one, series)) for one in (values, np.arcsinh(values / knee))]
    frame = pd.DataFrame({"plain": changes[0], "bent": changes[1], "slope": -np.log(np.hypot(values, knee))})
    means = frame.groupby(series).mean().query("plain > 0")
    gains = np.log(means["plain"] / means["bent"]) + means["slope"]
    return knee if gains.mean() > 0.005 else 0.0


def find_pattern(values: Array, record: Record, calendar: Calendar) -> Pattern:
    """`values` are the record's target, scaled."""
    length = int(np.bincount(record.series).max())
    values, series = values[-_MOST_ROWS:], record.series[-_MOST_ROWS:]
    seasons = _seasons(values, series, calendar, min(length, _MOST_ROWS))
    has_trend = _has_trend(values, series, max(seasons, default=1), length)
    order = _order(
        differences(values, series) if has_trend else values, min(_LONGEST_ORDER, len(values) // 8, length // 3)
    )
    lags = set(range(1, order + 2))
    for season in seasons:
        lags |= {season, season + 1}
        if len(values) > 20 * season:
            lags |= {season - 1, 2 * season}

    waves = []
    if calendar.is_dated:
        for season in set(seasons) & set(calendar.seasons()):
            period = calendar.year if season == round(calendar.year) else season
            waves += [period / k for k in range(1, min(season // 2, 2 if len(values) < 500 else 4) + 1)]
        if calendar.year > 60 and length > 1.5 * calendar.year:
            waves += [calendar.year, calendar.year / 2]
    return Pattern(tuple(seasons), has_trend, tuple(sorted(lags - {0})), tuple(sorted(waves)))


def _seasons(values: Array, series: Array, calendar: Calendar, length: int) -> list[int]:
    """Those of the calendar that the changes bear out; failing those, the first strong peak of the autocorrelation."""
    changes = differences(values, series)
    count = max(int((~np.isnan(changes)).sum()), 1)
    if count > 30:
        changes = np.clip(changes, *np.nanquantile(changes, [0.01, 0.99]))
    quick, chance = autocorrelation(changes, length + 1), 1 / np.sqrt(count)
    seasons: list[int] = []
    for season in calendar.seasons():
        if length < 1.4 * season + 2:
            break
        pairs = 1 - season / length
        if seasons:  # it must show in what the shorter season leaves
            rest = differences(values, series, seasons[0])
            slow, fast = (autocorrelation(one, season)[season] for one in (rest, differences(rest, series)))
            is_real = slow > 1.5 * chance * np.sqrt(seasons[0]) or fast > 5 * chance
        else:
            is_real = quick[season] > 2.2 * chance * np.sqrt(pairs) or _repeats(values, series, season)
        if is_real:
            seasons.append(season)
    if seasons:
        return seasons

    longest = min(length // 3, _LONGEST_SEASON)
    level = pd.Series(values).rolling(max(longest, 1), min_periods=1, center=True).mean().to_numpy()
    for correlations in (autocorrelation(values - level, longest + 1), quick[: longest + 2]):
        rises = correlations - np.minimum.accumulate(correlations)
        lags = np.arange(2, longest + 1)
        is_peak = (correlations[lags] > correlations[lags - 1]) & (correlations[lags] >= correlations[lags + 1])
        peaks = lags[
            is_peak & (correlations[lags] > max(0.6 if calendar.seasons() else 0.3, 3 * chance)) & (rises[lags] > 0.3)
        ]
        if len(peaks):
            top = peaks[np.argmax(correlations[peaks] > 0.9 * correlations[peaks].max())]
            near = peaks[(peaks >= top) & (peaks < 1.25 * top)]
            return [int(near[np.argmax(correlations[near])])]
    return []


def _repeats(values: Array, series: Array, season: int) -> bool:
    """Whether a value is nearer to that of a season ago than to that of half a season ago, as in a smooth cycle."""
    whole, half = (pd.Series(differences(values, series, lag)) for lag in (season, season // 2))
    return bool(whole.var() < half.var() * min(np.exp(-4 / np.sqrt(whole.count() + 1)), 0.9))


def _has_trend(values: Array, series: Array, season: int, length: int) -> bool:
    """Whether long stretches of a series differ in level by more than its values do within them."""
    stretch = max(length // 6 // season, 1) * season if length > 2 * season else max(length // 2, 1)
    stretch = max(stretch, 3)
    means = pd.Series(values).groupby([series, np.arange(len(values)) // stretch]).transform("mean")
    rest = pd.Series(values - means)
    if 1 < season < length / 2:
        rest -= rest.groupby([series, np.arange(len(values)) % season]).transform("mean")
    return bool(means.var() > 0.6 * rest.var())


def _order(values: Array, longest: int) -> int:
    """Of the autoregression with the least AIC."""
    correlations = autocorrelation(values, longest + 1)
    scores = [0.0]
    for order in range(1, longest + 1 if correlations[0] else 0):
        weights = solve_toeplitz(correlations[:order], correlations[1 : order + 1])
        scores.append(len(values) * np.log(max(1 - weights @ correlations[1 : order + 1], 1e-12)) + 2 * order)
    return int(np.argmin(scores))
