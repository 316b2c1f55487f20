"""Forecasts from rolling origins on the latest rows. Nothing that makes one has seen a row at or after its origin."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.messages import Message
from halfmoon.monitor import Monitor
from halfmoon.narx import Windows
from halfmoon.series.identification import fit_system
from halfmoon.series.members import fit_members
from halfmoon.series.plan import ForecastPlan, cut_at
from halfmoon.series.predictor import Predictor, blended
from halfmoon.series.record import Record
from halfmoon.series.smoothing import repeating

_FEW_ROWS = 800  # up to here every block of origins has a fit of its own
_ROWS_PER_BLOCK = 20_000
_RESIDUALS = 2000
_RESAMPLES, _ROUNDS = 24, 8


@dataclass(frozen=True, eq=False)
class Backtest:
    """The arrays have a row for each step of each window, and a column for each of the predictor's targets."""

    predictor: Predictor  # the one to save
    windows: Windows
    is_scored: Array  # the other rows only help to set the weights or the intervals
    predicted: Array
    baselines: dict[str, Array]
    residuals: Array  # on consecutive rows: of forecasts one step ahead, or of the free run


def _joined(parts: list[Windows]) -> Windows:
    return Windows(*map(np.concatenate, zip(*parts, strict=True)))


def _baselines(predictor: Predictor, record: Record, windows: Windows) -> dict[str, Array]:
    lags = {"last value": 1} | ({"last season": predictor.pattern.season} if predictor.pattern.seasons else {})
    scaling, view = predictor.scaling, predictor.view(record)
    signals = scaling.signals(view, predictor.pattern, predictor.pattern.season)
    runs = {name: repeating(lag, view.targets).run(signals, signals.moved(windows)) for name, lag in lags.items()}
    baselines = {name: scaling.decode(run, record.series[windows.rows()]) for name, run in runs.items()}
    return baselines | {"mean": _means_before(view, windows)}


def _means_before(record: Record, windows: Windows) -> Array:
    """Of each window's own series, up to its origin."""
    values = record.values[:, : record.targets]
    sums, counts = (
        np.vstack([np.zeros(record.targets), np.nancumsum(one, axis=0)]) for one in (values, ~np.isnan(values))
    )
    ends, firsts = windows.starts, record.firsts[windows.starts]
    means = (sums[ends] - sums[firsts]) / np.maximum(counts[ends] - counts[firsts], 1)
    return np.repeat(means, windows.lengths, axis=0)


def _too_gappy() -> InputError:
    return InputError("too few of the latest rows have values, with a past before them, to test a forecast on")


def backtest_system(record: Record, plan: ForecastPlan, monitor: Monitor) -> Backtest:
    """One free run over the last fifth is scored. Shorter ones within it help to set the intervals.

    A second search has all the rows. If its model does worse even on rows that it has seen, the scored one is kept.
    """
    cut = cut_at(record.positions, 0.8)
    is_late = (record.positions >= cut) & (np.arange(len(record)) > record.firsts)
    scored = record.spans(is_late)
    if not len(scored.starts):
        raise _too_gappy()
    early = fit_system(record.before(cut), plan, monitor.part(0, 0.45))
    windows = _joined([scored, record.origins(is_late, _ROWS_PER_BLOCK, 12, plan.seed(0))])
    predicted = early.weighted(early.weights).predict(record, windows)
    baselines = _baselines(early, record, windows)
    baselines["linear"] = early.weighted({"linear": np.ones(1)}).predict(record, windows)
    truth = record.values[scored.rows(), : record.targets]
    residuals = truth - predicted[: len(truth)]
    final = fit_system(record, plan, monitor.part(0.45, 1))
    refitted = truth - final.weighted(final.weights).predict(record, scored)
    before, after = (np.nansum(np.square(errors / final.scaling.spreads)) for errors in (residuals, refitted))
    kept = final if after <= before else early
    is_scored = np.arange(len(predicted)) < len(truth)
    return Backtest(kept.weighted(kept.weights), windows, is_scored, predicted, baselines, residuals)


def backtest_forecast(record: Record, target: int, plan: ForecastPlan, monitor: Monitor) -> Backtest:
    """The origins lie in three blocks. Each is blended as the earlier ones advise, so the first is not scored."""
    is_short = len(record) <= _FEW_ROWS
    shares = (0.55, 0.7, 0.85) if is_short else (0.7, 0.8, 0.9)
    cuts = [*sorted({cut_at(record.positions, share) for share in shares}), int(record.positions.max()) + 1]
    fits, ages = (len(cuts) if is_short else 2), np.arange(len(record)) - record.firsts
    view, blocks = record.about(target), list[_Block]()
    for k, (start, end) in enumerate(pairwise(cuts)):
        past = record.before(start)
        if not (view.is_measured & (ages > 0) & (record.positions < start)).any():
            continue
        if is_short or not blocks:
            turn = k if is_short else 0
            fitted = fit_members(past, target, plan, monitor.part(turn / fits, (turn + 1) / fits))
        monitor.show(min(k + 1, fits - 1) / fits, Message("forecasting from rolling origins"))
        predictor = fitted.knowing(past)
        is_allowed = (record.positions >= start) & (record.positions < end) & (ages >= predictor.pattern.season)
        is_allowed &= (record.positions[record.firsts] < start - 1) & np.roll(view.is_measured, 1)
        most = int(np.clip(_ROWS_PER_BLOCK // plan.horizon, 12, 500))
        windows = view.origins(is_allowed, plan.horizon, most, plan.seed(k))
        if view.is_measured[windows.rows()].any():
            blocks.append(_Block.of(predictor, record, windows, is_allowed, start))
    if len(blocks) < 2:
        raise _too_gappy()

    predicted = []
    for k, block in enumerate(blocks):
        weights = _weights(blocks[: max(k, 1)], block.start if k else np.inf, list(block.forecasts), plan)
        scaled = blended(block.forecasts, weights, block.windows.steps())
        predicted.append(block.predictor.scaling.decode(scaled, record.series[block.windows.rows()]))
    latest = np.flatnonzero(block.is_allowed)[-_RESIDUALS:]
    next_values = block.predictor.weighted(weights).predict(record, Windows(latest, np.ones_like(latest)))

    baselines = [_baselines(block.predictor, record, block.windows) for block in blocks]
    names = dict.fromkeys(name for one in baselines for name in one)
    final = fit_members(record, target, plan, monitor.part(1 - 1 / fits, 1))
    windows = _joined([block.windows for block in blocks])
    return Backtest(
        final.weighted(_weights(blocks, np.inf, list(final.members), plan)),
        windows,
        np.arange(windows.lengths.sum()) >= len(predicted[0]),
        np.vstack(predicted),
        {name: np.vstack([one.get(name, one["last value"]) for one in baselines]) for name in names},
        record.values[latest, target : target + 1] - next_values,
    )


@dataclass(frozen=True, eq=False)
class _Block:
    predictor: Predictor
    windows: Windows
    is_allowed: Array  # the record's rows that may be its origins
    start: int
    positions: Array  # of the windows' rows
    forecasts: dict[str, Array]  # each member's, scaled
    misses: dict[str, Array]

    @classmethod
    def of(cls, predictor: Predictor, record: Record, windows: Windows, is_allowed: Array, start: int) -> "_Block":
        signals, rows = predictor.signals(record), windows.rows()
        forecasts = predictor.run_each(signals, signals.moved(windows))
        truth = signals.truth[signals.places[rows]]
        misses = {name: (forecast - truth)[:, 0] for name, forecast in forecasts.items()}
        return cls(predictor, windows, is_allowed, start, record.positions[rows], forecasts, misses)


def _weights(blocks: list[_Block], before: float, names: list[str], plan: ForecastPlan) -> dict[str, Array]:
    """For each step, the blend with the least absolute error on the blocks' rows before some position.

    It is chosen greedily (Caruana and others, 2004) on resampled stretches of time, so that luck gains little.
    With enough origins, the first few steps have a blend of their own.
    """
    tested = [name for name in names if any(name in block.misses for block in blocks)]
    misses = np.vstack([np.column_stack([one.misses.get(name, _worst(one)) for name in tested]) for one in blocks])
    positions = np.concatenate([block.positions for block in blocks])
    steps = np.concatenate([block.windows.steps() for block in blocks])
    is_usable = (positions < before) & ~np.isnan(misses[:, 0])
    evidence = len(np.unique(positions[is_usable]))
    edges = [0, *(edge for edge in (1, 3, 8, 24) if edge < plan.horizon and evidence > 40 * edge), plan.horizon]
    random, shares = np.random.default_rng(plan.seed(0)), np.zeros((plan.horizon, len(tested)))
    for first, last in pairwise(edges):
        rows = np.flatnonzero(is_usable & (steps >= first) & (steps < last))
        rows = rows[:: len(rows) // 5000 + 1]
        if not len(rows):
            shares[first:last] = 1
            continue
        stretches = (positions[rows] - positions[rows].min()) * 8 // (np.ptp(positions[rows]) + 1)
        for _ in range(_RESAMPLES):
            importance, total = random.exponential(size=8)[stretches], np.zeros((len(rows), 1))
            for _ in range(_ROUNDS):
                best = np.argmin(importance @ np.abs(total + misses[rows]))
                total += misses[rows, best, None]
                shares[first:last, best] += 1
    shares[shares < 0.03 * shares.sum(axis=1, keepdims=True)] = 0
    return dict(zip(tested, (shares / shares.sum(axis=1, keepdims=True)).T, strict=True))


def _worst(block: _Block) -> Array:
    """Stands in for a member that a block had too short a past for."""
    return max(block.misses.values(), key=lambda misses: np.nansum(np.abs(misses)))
