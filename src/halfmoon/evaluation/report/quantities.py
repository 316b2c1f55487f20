"""Charts of a quantity's predictions beside the truth."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from halfmoon.evaluation.insight import some_of
from halfmoon.evaluation.predictions import Predictions
from halfmoon.evaluation.report.chart import Chart, Say
from halfmoon.evaluation.result import Evaluation
from halfmoon.report.labels import shortened
from halfmoon.report.page import BLUE, GREY, ORANGE

_MOST_SAMPLES, _MOST_POINTS = 200, 2000


def charts(evaluation: Evaluation, say: Say, k: int) -> Iterator[Chart]:
    rows = _known(evaluation.predictions["test"], k)
    if not len(rows):
        return
    parts: list[str] = [name for name in ("train", "validation", "test") if name in evaluation.predictions]
    yield scatter(evaluation, say, k, [*parts, "all"] if "validation" in parts else parts)  # MATLAB's four panels
    name = _name(evaluation, k)
    yield _samples(rows, say, k, name)
    yield _sample_errors(rows, say, k)
    yield _histogram(rows, say, k, name)


def _name(evaluation: Evaluation, k: int) -> str:
    return shortened([evaluation.names[k]], 28, two_lines=True, among=evaluation.names)[0]


def _known(part: Predictions, k: int) -> pd.DataFrame:
    """The rows that have this target, each once, numbered from 1 as in their table."""
    kept = ~np.isnan(part.truth[:, k]) & (part.rounds[:, 0] == 0)
    return pd.DataFrame({"row": part.rows[kept] + 1, "actual": part.truth[kept, k], "predicted": part.outputs[kept, k]})


def _some(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.iloc[some_of(np.arange(len(rows)), _MOST_POINTS)]


def _caption(say: Say, key: str, shown: int, rows: int) -> str:
    return say(key) + (say("scores.some_points", shown=shown) if shown < rows else "")


def scatter(evaluation: Evaluation, say: Say, k: int, parts: list[str]) -> Chart:
    known = {name: _known(evaluation.predictions[name], k) for name in parts if name != "all"}
    if "all" in parts:
        known["all"] = pd.concat(known.values())
    shown = {name: _some(rows) for name, rows in known.items()}
    table = pd.concat([rows.assign(part=name) for name, rows in shown.items() if name != "all"])

    def draw(*panels: Axes) -> None:
        ends = table[["actual", "predicted"]].to_numpy()
        for axes, (name, rows) in zip(panels, known.items(), strict=True):
            title = say("given.test" if evaluation.is_given else f"part.{name}")
            axes.plot(shown[name].actual, shown[name].predicted, "o", markersize=3, alpha=0.6, markeredgewidth=0)
            if len(ends):
                axes.plot(*[[ends.min(), ends.max()]] * 2, "--", color=GREY, linewidth=0.8)
            if rows.actual.nunique() > 1 and rows.predicted.nunique() > 1:
                line = np.polynomial.Polynomial.fit(rows.actual, rows.predicted, 1)
                axes.plot(*line.linspace(2), color=ORANGE, linewidth=1)
                title += f": R = {rows.actual.corr(rows.predicted):.4f}"
            labels = [say(f"figure.{key}_of", name=_name(evaluation, k)) for key in ("actual", "predicted")]
            axes.set(title=title, xlabel=labels[0], ylabel=labels[1])

    across = min(len(parts), 2)
    caption = _caption(say, "scores.scatter", _MOST_POINTS, max(map(len, known.values())))
    return Chart(
        f"scatter_{k + 1}",
        caption,
        {"": table},
        draw,
        (0.3 + 3.5 * across, 3.5 * len(parts) / across),
        len(parts),
        across,
    )


def _samples(rows: pd.DataFrame, say: Say, k: int, name: str) -> Chart:
    shown = rows.iloc[:_MOST_SAMPLES]
    shown = shown.assign(sample=np.arange(len(shown)) + 1)

    def draw(axes: Axes) -> None:
        for key, marker, colour in (("actual", "o-", BLUE), ("predicted", "x--", ORANGE)):
            style: Any = {"color": colour, "markersize": 3, "linewidth": 0.6, "label": say(f"figure.{key}")}
            axes.plot(shown["sample"], shown[key], marker, **style)
        axes.set(xlabel=say("figure.sample"), ylabel=name)
        axes.locator_params("x", integer=True)
        axes.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))

    caption = say("scores.first_samples" if len(shown) < len(rows) else "scores.samples", count=len(shown))
    return Chart(f"samples_{k + 1}", caption, {"": shown}, draw, (8, 3))


def _sample_errors(rows: pd.DataFrame, say: Say, k: int) -> Chart:
    shown = _some(rows.assign(sample=np.arange(len(rows)) + 1, error=rows.predicted - rows.actual))
    shown = shown.assign(**{"relative error": shown.error / shown.actual.abs().where(shown.actual != 0)})

    def draw(axes: Axes) -> None:
        is_few = len(shown) <= _MOST_SAMPLES
        if is_few:
            axes.vlines(shown["sample"], 0, shown.error, linewidth=0.7)
        axes.plot(shown["sample"], shown.error, "o", markersize=3 if is_few else 2.2, markeredgewidth=0)
        axes.axhline(0, color="black", linewidth=0.8)
        axes.set(xlabel=say("figure.sample"), ylabel=say("figure.error"))
        axes.locator_params("x", integer=True)

    caption = _caption(say, "scores.sample_errors", len(shown), len(rows))
    return Chart(f"sample_errors_{k + 1}", caption, {"": shown}, draw, (8, 2.4))


def _histogram(rows: pd.DataFrame, say: Say, k: int, name: str) -> Chart:
    errors = rows.predicted - rows.actual
    reach = errors.abs().max() or 1
    bins = int(np.clip(1.5 * len(errors) ** 0.5, 7, 51)) | 1  # odd, so that one is centred on 0
    counts, edges = np.histogram(errors, bins, (-reach, reach))

    def draw(axes: Axes) -> None:
        axes.stairs(counts, edges, fill=True)
        axes.vlines(edges[1:], 0, counts, color="white", linewidth=0.5)
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set(xlabel=say("figure.error_of", name=name), ylabel=say("figure.rows"))
        axes.locator_params("y", integer=True)

    table = pd.DataFrame({"error from": edges[:-1], "error to": edges[1:], "rows": counts})
    return Chart(f"errors_{k + 1}", say("scores.errors"), {"": table}, draw, (5, 2.4))
