"""Fits every kind of forecaster to one target. The rolling origins then decide how much each counts."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from halfmoon.messages import Message
from halfmoon.monitor import Monitor
from halfmoon.narx import Narx, Windows
from halfmoon.series import smoothing
from halfmoon.series.direct import fit_direct, taps_for
from halfmoon.series.patterns import Pattern, find_knee, find_pattern
from halfmoon.series.plan import ForecastPlan, each
from halfmoon.series.predictor import LevelScaling, Member, Predictor
from halfmoon.series.record import Record, Signals
from halfmoon.series.recurrent import Recurrent, Stage, Structure, form_of, train

_FEWEST_FOR_NETWORKS = 60  # rows
_MOST_PAIRS = 2_000_000  # of origin and step, from which the direct model draws its rows


def fit_members(whole: Record, target: int, plan: ForecastPlan, monitor: Monitor) -> Predictor:
    """With equal weights."""
    record, lags = whole.about(target), plan.options.lags
    scaling = LevelScaling.of(record, find_knee(record), is_shared=False)
    scaled = scaling.encode(record.values[:, :1], record.series)[:, 0]
    pattern = find_pattern(scaled, record, plan.calendar)
    pattern = replace(pattern, lags=lags or pattern.lags)
    ages, columns = np.arange(len(record)) - record.firsts, record.values.shape[1] + 2 * len(pattern.waves)
    length = int(ages.max()) + 1

    taps = taps_for(pattern, plan, record.known, columns, len(record))
    season = max((one for one in pattern.seasons if one <= smoothing.LONGEST_SEASON), default=1)
    smoothing_reach = smoothing.smoothing_reach(season, length)
    signals = scaling.signals(record, pattern, max(int(taps[:, 1].max()), smoothing_reach, pattern.season, 8))
    is_allowed = record.is_measured & (
        ages >= min(max(*pattern.lags, pattern.season), ages[record.is_measured].max() * 3 // 4)
    )

    def windows(horizon: int, rows: float) -> Windows:
        return signals.moved(record.origins(is_allowed, horizon, max(int(rows) // horizon, 8), plan.seed(0)))

    members: dict[str, Member] = {}
    is_free = not (lags or plan.pinned)
    if is_free:
        members["last value"] = smoothing.repeating(1)
        members["last season"] = smoothing.repeating(pattern.season)
        members["smoothing"] = smoothing.fit_smoothing(signals, windows(plan.horizon, 6000), season, smoothing_reach)
    has_networks = len(record) >= _FEWEST_FOR_NETWORKS or bool(plan.pinned)
    if plan.allows_recurrent:
        structures = _structures(pattern, plan, record, has_networks)
        members |= _fit_recurrent(structures, signals, windows, plan, monitor.part(0, 0.4))
    if has_networks:
        origins = windows(plan.horizon, _MOST_PAIRS)
        members["direct"] = fit_direct(taps, pattern.has_trend, signals, origins, plan, monitor.part(0.4, 1))
    leash = (np.nanmax(scaled) - np.nanmin(scaled)) * (1.5 + 3 * plan.horizon / length)
    return Predictor(target, scaling, pattern, members, dict.fromkeys(members, np.ones(1) / len(members)), float(leash))


def _structures(
    pattern: Pattern, plan: ForecastPlan, record: Record, has_networks: bool
) -> list[tuple[str, Structure]]:
    known = plan.input_lags((0, 1, 2) if len(record) > 2000 else (0, 1))
    inputs = (*[known] * record.known, *[(0,)] * (2 * len(pattern.waves)))
    linear = Structure(pattern.lags, inputs, relative=pattern.has_trend, ridge=3.0)
    structures = [] if plan.pinned else [("linear", linear)]
    if has_networks:
        count = len(linear.taps(1)[0])
        neurons = int(np.clip(min(len(record) / 8, 500) / count, 3, 14))
        recipe = plan.recipe(hidden=(neurons,), init=1.2 / np.sqrt(count))
        starts = 1 if plan.work < 1 else 5 if len(record) < 2000 or plan.work > 1 else 3
        structures += [("recurrent", replace(linear, recipe=recipe, decay=3.0, floor=0.1))] * starts
    return structures


def _fit_recurrent(
    structures: list[tuple[str, Structure]],
    signals: Signals,
    windows: Callable[[int, float], Windows],
    plan: ForecastPlan,
    monitor: Monitor,
) -> dict[str, Member]:
    """Each is trained on its errors one step ahead, and then further ahead. Overlapping windows add no evidence."""
    lengths = sorted({1, min(plan.horizon, 4), min(plan.horizon, 100)})
    stages = []
    for length in lengths:
        chosen = windows(length, 12_000 * min(plan.work, 2))
        overlap = chosen.lengths.sum() / len(np.unique(chosen.rows()))
        stages.append(Stage(chosen, plan.pinned.get("epochs", 45 // len(lengths)), overlap * np.sqrt(length)))

    def work(k: int, look_in: Callable[[], None]) -> Narx:
        structure = structures[k][1]
        form = form_of(structure, signals, stages[0].windows.starts, plan.seed(k))
        return form.model(train(structure, form, form.start(plan.seed(k)), signals, stages, look_in))

    models = each(range(len(structures)), work, monitor, Message("training on the free run"))
    return {
        name: Recurrent(tuple(model for model, (own, _) in zip(models, structures, strict=True) if own == name))
        for name in dict(structures)
    }
