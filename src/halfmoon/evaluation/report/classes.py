"""Charts of the classes that were named, and of their probabilities."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from halfmoon.checks import Array
from halfmoon.evaluation import rates
from halfmoon.evaluation.report.chart import Chart, Say
from halfmoon.evaluation.result import Evaluation
from halfmoon.report.labels import shortened, width_of
from halfmoon.report.page import BLUE, COLOURS, GREY

_MOST_CLASSES = 40
_NAME_WIDTH = 22


def charts(evaluation: Evaluation, say: Say, k: int) -> Iterator[Chart]:
    yield confusion(evaluation, say)
    if curves := evaluation.rates(_commonest(evaluation)):
        yield from (_curves(evaluation, say, curves, kind) for kind in ("roc", "precision_recall"))
    yield _calibration(evaluation, say)


def _commonest(evaluation: Evaluation) -> Array:
    counts = np.bincount(evaluation.predictions["test"].truth, minlength=len(evaluation.names))
    return np.sort(np.argsort(-counts, kind="stable")[:_MOST_CLASSES])


def _cut_short(evaluation: Evaluation, say: Say) -> str:
    count = len(evaluation.names)
    return say("scores.commonest", shown=_MOST_CLASSES, count=count) if count > _MOST_CLASSES else ""


def confusion(evaluation: Evaluation, say: Say) -> Chart:
    test, shown = evaluation.predictions["test"], _commonest(evaluation)
    everything = rates.confusion(test, len(evaluation.names))
    counts = everything[np.ix_(shown, shown)]
    names = shortened([evaluation.names[k] for k in shown], _NAME_WIDTH, among=evaluation.names)
    longest, digits = max(map(width_of, names)), len(str(counts.max()))
    square = min(1.8 + max(0.25, 0.08 * digits) * len(shown), 6.5)  # inches
    points = 72 * square / len(shown)  # of a cell
    is_upright = 6 * longest > points

    def draw(axes: Axes) -> None:
        axes.pcolormesh(*[np.arange(len(shown) + 1) - 0.5] * 2, counts, cmap="Blues", vmin=0, rasterized=len(shown) > 9)
        style: Any = {"ha": "center", "va": "center", "size": min(9, 1.35 * points / digits), "in_layout": False}
        for (i, j), count in np.ndenumerate(counts):
            if count or len(shown) < 6:
                axes.text(j, i, str(count), color="white" if count > counts.max() / 2 else "black", **style)
        size = min(9, 0.75 * points)
        axes.set_xticks(range(len(shown)), names, rotation=90 if is_upright else 0, size=size)
        axes.set_yticks(range(len(shown)), names, size=size)
        axes.set(xlabel=say("figure.predicted"), ylabel=say("figure.actual"), ylim=(len(shown) - 0.5, -0.5))

    table = pd.DataFrame(everything, columns=[f"predicted {name}" for name in evaluation.names])
    table.insert(0, "actual", evaluation.names, allow_duplicates=True)
    caption = say("scores.confusion") + _cut_short(evaluation, say)
    if test.repeats > 1:
        caption += say("scores.repeated", count=test.repeats)
    margin = 0.5 + 0.07 * longest
    return Chart("confusion", caption, {"": table}, draw, (square + margin, square + (margin if is_upright else 0.6)))


def _curves(evaluation: Evaluation, say: Say, curves: dict[int, rates.Rates], kind: str) -> Chart:
    """The weakest classes have colours and names."""
    by_class, is_roc = evaluation.scores["test"]["by_class"], kind == "roc"
    areas = {k: by_class[k]["auc"] if is_roc else one.average_precision for k, one in curves.items()}
    named = sorted(sorted(areas, key=areas.__getitem__)[: len(COLOURS) - 1])
    names = shortened([evaluation.names[k] for k in named], _NAME_WIDTH, among=evaluation.names)
    across, up = ("false_positives", "true_positives") if is_roc else ("recall", "precision")

    def points(one: rates.Rates) -> tuple[Array, Array]:
        if is_roc:
            return np.r_[0, one.false_positives], np.r_[0, one.recall]
        return np.r_[0, one.recall], np.r_[one.precision[0], one.precision]

    def draw(axes: Axes) -> None:
        style: Any = {"drawstyle": "default" if is_roc else "steps-pre"}
        for k in sorted(curves.keys() - set(named)):
            axes.plot(*points(curves[k]), color="#cccccc", linewidth=0.7, **style)
        lines = [axes.plot(*points(curves[k]), linewidth=1.2, **style)[0] for k in named]
        if is_roc:
            axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=0.8)
        if evaluation.threshold is not None:
            _mark_decision(axes, evaluation, named[0], is_roc)
        axes.set(xlabel=say(f"figure.{across}"), ylabel=say(f"figure.{up}"), xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        texts = [f"{name} ({'AUC' if is_roc else 'AP'} {areas[k]:.3f})" for name, k in zip(names, named, strict=True)]
        axes.legend(lines, texts, loc="center left", bbox_to_anchor=(1, 0.5))

    caption = say(f"scores.{kind}") + _cut_short(evaluation, say)
    if len(named) < len(curves):
        caption += say("scores.weakest", named=len(named), count=len(curves) - len(named))
    if evaluation.rarer is None and len(curves) < min(len(evaluation.names), _MOST_CLASSES):
        caption += say("scores.no_curve")
    if evaluation.threshold is not None:
        caption += say("scores.decision", threshold=evaluation.threshold)
    table = pd.concat(_rates_table(evaluation.names[k], one, is_roc) for k, one in curves.items())
    return Chart(kind, caption, {"": table}, draw, (5 + 0.075 * max(map(width_of, names)), 3.3))


def _rates_table(label: object, one: rates.Rates, is_roc: bool) -> pd.DataFrame:
    both = {"recall": one.recall, "precision": one.precision}
    if is_roc:
        both = {"false positive rate": one.false_positives, "true positive rate": one.recall}
    return pd.DataFrame({"class": label, "threshold": one.thresholds} | both)


def _mark_decision(axes: Axes, evaluation: Evaluation, k: int, is_roc: bool) -> None:
    test, own = evaluation.predictions["test"], evaluation.scores["test"]["by_class"][k]
    if is_roc:
        axes.plot(np.mean(test.named[test.truth != k] == k), own["recall"], "o", color="black", markersize=5)
    elif (test.named == k).any():
        axes.plot(own["recall"], own["precision"], "o", color="black", markersize=5)


def _calibration(evaluation: Evaluation, say: Say) -> Chart:
    stated, observed, rows = evaluation.calibration

    def draw(axes: Axes) -> None:
        axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=0.8)
        axes.plot(stated, observed, color=BLUE, linewidth=0.8)
        axes.scatter(stated, observed, 5 + 150 * rows / rows.max(), BLUE, linewidths=0, clip_on=False)
        axes.set(xlabel=say("figure.stated"), ylabel=say("figure.observed"))

    caption = say("scores.calibration")
    if evaluation.rarer is not None:
        caption = say("scores.calibration_of", name=evaluation.names[evaluation.rarer])
    table = pd.DataFrame({"mean probability": stated, "share that came true": observed, "rows": rows})
    return Chart("calibration", caption + say("scores.calibrated"), {"": table}, draw, (3.6, 3.3))
