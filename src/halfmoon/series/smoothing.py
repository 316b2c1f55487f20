"""Repeating the past, and exponential smoothing. Each is linear in the last values, so each is a NARX model."""

from itertools import product

import numpy as np

from halfmoon.checks import Array
from halfmoon.narx import Narx, Windows
from halfmoon.series.record import Signals
from halfmoon.series.recurrent import Recurrent

LONGEST_SEASON = 200
_LEVEL_RATES = (0.03, 0.1, 0.25, 0.5, 0.75, 1.0)
_SEASON_RATES = (0.0, 0.3, 0.6)  # of the share of an error that the level leaves
_TRENDS = ((0.0, 0.0), (0.05, 0.9), (0.3, 0.9), (0.0, 1.0), (0.15, 1.0))  # rate, as a share of the level's; damping
_BEST = 5


def repeating(lag: int, targets: int = 1) -> Recurrent:
    return Recurrent((Narx(np.arange(targets), np.full(targets, lag), np.eye(targets), np.zeros(targets)),))


def smoothing_reach(season: int, length: int) -> int:
    """How many of the last values it reads."""
    return season * max(min(max(6, 48 // season), 800 // season, length * 2 // 3 // season), 2 if season == 1 else 1)


def _weights(settings: Array, season: int, reach: int) -> Array:
    """Holt and Winters' next value as weights (settings, reach) on the last values, the oldest first.

    Their recursion is linear, so it is run on the unit vectors. It starts from a straight line through the cycles'
    means, and from each place's mean distance from that line.
    """
    level_rate, season_rate, trend_rate, damping = settings.T[:, :, None]
    values, cycles = np.eye(reach), reach // season
    times = np.arange(reach) - (reach - 1) / 2
    middles = np.repeat(times.reshape(cycles, season).mean(axis=1), season)
    slope, mean = middles / max(middles @ middles, 1), np.full(reach, 1 / reach)
    profile = (values - mean - np.outer(times, slope)).reshape(cycles, season, reach).mean(axis=0)
    seasons = np.tile(profile[:, None], (1, len(settings), 1))
    level, trend = mean + (times[0] - 1) * slope, np.where(damping > 0, slope, 0)
    for t in range(reach):
        expected = level + damping * trend
        error = values[t] - expected - seasons[t % season]
        level, trend = expected + level_rate * error, damping * trend + level_rate * trend_rate * error
        if season > 1:
            seasons[t % season] += (1 - level_rate) * season_rate * error
    return np.asarray(level + damping * trend + seasons[0])


def fit_smoothing(signals: Signals, windows: Windows, season: int, reach: int) -> Recurrent:
    """The few settings with the least absolute error over these windows."""
    grid = product(_LEVEL_RATES, _SEASON_RATES if season > 1 else [0], _TRENDS)
    settings = np.array([(level, cycle, *trend) for level, cycle, trend in grid if level < 1 or not cycle])
    columns, delays, truth = np.zeros(reach, int), np.arange(reach, 0, -1), signals.truth[windows.rows()]
    models = [Narx(columns, delays, line[None], np.zeros(1)) for line in _weights(settings, season, reach)]
    errors = [np.nansum(np.abs(model.run(signals.values, windows) - truth)) for model in models]
    return Recurrent(tuple(models[k] for k in np.argsort(errors, kind="stable")[:_BEST]))
