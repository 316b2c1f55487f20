"""The page about a forecast. It only draws what the evaluation holds."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.messages import LANGUAGES, amount, as_flag
from halfmoon.report.page import BLUE, GREY, ORANGE, Page, plain
from halfmoon.series import account
from halfmoon.series.evaluation import SeriesEvaluation, TargetScores

_MOST_TARGETS, _MOST_SERIES, _MOST_LAGS, _MOST_ROWS = 6, 3, 12, 48
_MOST_POINTS = 3000
_PAST_FORECASTS = 8
_BASELINE_STYLES: dict[str, Any] = {"last value": ":", "last season": "--", "mean": (0, (8, 3)), "linear": "-."}


def write_report(evaluation: SeriesEvaluation, path: Path, language: str) -> None:
    page = Page("halfmoon.series", checks.choice("language", language, LANGUAGES))
    outcomes, schema = evaluation.outcomes[:_MOST_TARGETS], evaluation.model.schema
    for k, outcome in enumerate(outcomes):
        tested = outcome.held_out.iloc[:, 1 : 1 + len(schema.group)]
        panels = [("past", _draw_past, tested)]
        if evaluation.ahead:
            panels.append(("forecast", _draw_forecast, evaluation.ahead.places.iloc[:, 1:]))
        for name, draw, labels in panels:
            shown = list(labels.drop_duplicates().head(_MOST_SERIES).to_numpy()) if schema.group else [np.empty(0)]
            with page.figure(f"{name}-{k + 1}", height=0.9 + 2.1 * len(shown)) as figure:
                for axes, series in zip(figure.subplots(len(shown), squeeze=False)[:, 0], shown, strict=True):
                    draw(axes, page, evaluation, k, series)
                    _label_series(axes, evaluation, outcome, series)
                figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
        with page.figure(f"steps-{k + 1}", height=2.7) as figure:
            _draw_steps(figure.subplots(), page, outcome, language)
            figure.legend(loc="outside upper center", ncols=3)
        with page.figure(f"residuals-{k + 1}", height=2.2) as figure:
            _draw_autocorrelation(figure.subplots(), page, outcome)
        with page.figure(f"lags-{k + 1}", height=0.8 + 0.2 * min(len(outcome.influences), _MOST_LAGS)) as figure:
            _draw_influences(figure.subplots(), page, outcome)
    page.write(
        "series.html",
        path,
        e=evaluation,
        outcomes=outcomes,
        account=account,
        amount=amount,
        worded=lambda message: message.worded(language, as_flag),
        first_rows=_first_rows(evaluation),
    )


def _first_rows(evaluation: SeriesEvaluation) -> pd.DataFrame | None:
    if evaluation.ahead is None:
        return None
    frame, places, _ = evaluation.ahead
    return pd.concat([places[:_MOST_ROWS].astype(str), frame.iloc[:_MOST_ROWS, :-1].map(amount)], axis=1)


def _of_series(frame: pd.DataFrame, series: Array) -> pd.DataFrame:
    """Its first column is the time, and the next name the series."""
    return frame[(frame.iloc[:, 1 : 1 + len(series)].to_numpy() == series).all(axis=1)]


def _times(frame: pd.DataFrame) -> Array:
    times = frame.iloc[:, 0]
    return np.asarray(times.dt.tz_localize(None) if times.dtype.kind == "M" else times)


def _thinned(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.iloc[:: len(frame) // _MOST_POINTS + 1]


def _label_series(axes: Axes, evaluation: SeriesEvaluation, outcome: TargetScores, series: Array) -> None:
    axes.set(ylabel=plain(outcome.target), title=plain(", ".join(map(str, series)), 60))
    if evaluation.model.schema.calendar.is_dated:
        formats = ["%Y", "%Y-%m", "%m-%d", "%H:%M", "%H:%M", "%M:%S"]  # digits suit either language
        firsts, offsets = (
            ["", "%Y-%m", "%m-%d", "%m-%d", "%H:%M", "%H:%M"],
            ["", "", "%Y", "%Y", "%Y-%m-%d", "%Y-%m-%d %Hh"],
        )
        formatter = dates.ConciseDateFormatter(axes.xaxis.get_major_locator(), None, formats, offsets, firsts)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(formatter)
    else:
        axes.set_xlabel(plain(evaluation.history.columns[0]))


def _draw_forecast(axes: Axes, page: Page, evaluation: SeriesEvaluation, k: int, series: Array) -> None:
    assert evaluation.forecast is not None
    ahead, first = _of_series(evaluation.forecast, series), 1 + len(series)
    context = max(3 * len(ahead), 2 * min(evaluation.model.seasons, default=0), 30)
    past = _thinned(_of_series(evaluation.history, series).tail(context if evaluation.model.horizon else len(ahead)))
    ahead = _thinned(ahead)
    predicted, low, high = ahead.iloc[:, first + 3 * k :].iloc[:, :3].to_numpy().T
    axes.plot(_times(past), past.iloc[:, first + k], color=GREY, linewidth=1.1, label=page.say("axis.actual"))
    marker = "o" if len(ahead) <= 30 else ""
    axes.plot(_times(ahead), predicted, color=BLUE, marker=marker, markersize=2.5, label=page.say("axis.forecast"))
    label = page.say("axis.band", level=evaluation.level)
    axes.fill_between(
        _times(ahead), low, high, color=BLUE, alpha=0.2, linewidth=1 if len(ahead) > 1 else 8, label=label
    )


def _draw_past(axes: Axes, page: Page, evaluation: SeriesEvaluation, k: int, series: Array) -> None:
    """The latest forecasts that do not overlap."""
    tested = _of_series(evaluation.outcomes[k].held_out, series)
    runs: list[pd.DataFrame] = []
    most = max(_PAST_FORECASTS, 80 // (evaluation.model.horizon or 80))
    longest = tested.iloc[:, -3].max()
    for _, run in reversed(list(tested.groupby(tested.iloc[:, -4]))):
        is_apart = _times(run)[-1] < _times(runs[-1])[0] if runs else run.iloc[-1, -3] == longest
        if is_apart and len(runs) < most:
            runs.append(run)
    past = _of_series(evaluation.history, series)
    past = _thinned(past[(_times(past) >= _times(runs[-1])[0]) & (_times(past) <= _times(runs[0])[-1])])
    axes.plot(_times(past), past.iloc[:, 1 + len(series) + k], color=GREY, linewidth=1.1, label=page.say("axis.actual"))
    for run in map(_thinned, runs):
        (line,) = axes.plot(
            _times(run), run.iloc[:, -1], "o-", color=ORANGE, linewidth=1.1, markersize=3.5, markevery=[0]
        )
    line.set_label(page.say("axis.past"))


def _draw_steps(axes: Axes, page: Page, outcome: TargetScores, language: str) -> None:
    """A long run is averaged in stretches."""
    width = len(outcome.by_step) // 200 + 1 if outcome.origins > 3 else len(outcome.by_step) // 25 + 1
    errors = outcome.by_step.reset_index(names="step")
    errors = errors.groupby(errors.index // width).mean()
    for name in outcome.by_step:
        style, colour = _BASELINE_STYLES.get(name, "-"), BLUE if name == "model" else GREY
        label, marker = account.NAMES[name].worded(language), "o" if len(errors) < 16 else ""
        axes.plot(errors["step"], errors[name], linestyle=style, color=colour, marker=marker, markersize=3, label=label)
    axes.set(xlabel=page.say("axis.step"), ylabel="MAE", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _draw_autocorrelation(axes: Axes, page: Page, outcome: TargetScores) -> None:
    axes.axhspan(-outcome.chance, outcome.chance, color=GREY, alpha=0.15, linewidth=0)
    axes.bar(np.arange(1, len(outcome.autocorrelation) + 1), outcome.autocorrelation, width=0.5, color=BLUE)
    axes.axhline(0, color=GREY, linewidth=0.6)
    axes.set(xlabel=page.say("axis.lag"), ylabel=page.say("axis.autocorrelation"))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _draw_influences(axes: Axes, page: Page, outcome: TargetScores) -> None:
    top = outcome.influences.head(_MOST_LAGS)[::-1]
    labels = [
        f"{plain(name)} (t − {lag})" if lag else f"{plain(name)} (t)"
        for name, lag in zip(top["column"], top["lag"], strict=True)
    ]
    colours = np.where(top["column"] == outcome.target, BLUE, ORANGE)
    axes.barh(np.arange(len(top)), top["influence"], color=colours, tick_label=labels)
    axes.set_xlabel(page.say("axis.influence"))
