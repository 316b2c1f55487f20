"""The report of `halfmoon fit`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import confusion_matrix, roc_curve

from halfmoon.checks import Array
from halfmoon.evaluation import account
from halfmoon.evaluation.predictions import Predictions
from halfmoon.evaluation.result import Evaluation
from halfmoon.messages import amount
from halfmoon.model.heads import Classes
from halfmoon.model.schema import Category
from halfmoon.recipe import Recipe
from halfmoon.report.page import BLUE, GREY, ORANGE, Page, plain
from halfmoon.training.run import Run

MOST_TARGETS, MOST_CLASSES, MOST_INPUTS = 6, 20, 20  # in figures; the tables have them all
MOST_SAMPLES, MOST_POINTS = 200, 5000


def write_report(evaluation: Evaluation, path: Path, language: str) -> None:
    page = Page("halfmoon.evaluation", language, png=True)
    if isinstance(evaluation.model.head, Classes):
        _draw_classes(page, evaluation)
    else:
        for k in range(min(len(evaluation.names), MOST_TARGETS)):
            _draw_samples(page, evaluation, k)
            _draw_scatter(page, evaluation, k)
    if evaluation.curve:
        _draw_training(page, evaluation.curve)
    if evaluation.importance:
        _draw_inputs(page, evaluation)
    limits = {"targets": MOST_TARGETS, "samples": MOST_SAMPLES}
    page.write("fit.html", path, e=evaluation, account=account, amount=amount, limits=limits, Recipe=Recipe)


def _known(part: Predictions, k: int) -> tuple[Array, Array]:
    """A target's truth and predictions."""
    is_known = ~np.isnan(part.truth[:, k])
    return part.truth[is_known, k], part.outputs[is_known, k]


def _draw_samples(page: Page, evaluation: Evaluation, k: int) -> None:
    test, name = evaluation.predictions["test"], plain(evaluation.names[k])
    truth, predicted = _known(test, k)
    with page.figure(f"samples_{k + 1}") as figure:
        axes = figure.add_subplot(xlabel=page.say("figure.sample"), ylabel=name)
        samples = np.arange(min(len(truth), MOST_SAMPLES))
        for values, marker, colour, label in ((truth, "o-", BLUE, "actual"), (predicted, "x--", ORANGE, "predicted")):
            style: Any = {"color": colour, "markersize": 3, "linewidth": 0.6, "label": page.say(f"figure.{label}")}
            axes.plot(samples + 1, values[samples], marker, **style)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    with page.figure(f"errors_{k + 1}", 5, 2.4) as figure:
        axes = figure.add_subplot(xlabel=page.say("figure.error", name=name), ylabel=page.say("figure.rows"))
        errors = predicted - truth
        reach = np.abs(errors).max() or 1
        bins = int(np.clip(1.5 * len(errors) ** 0.5, 7, 51)) | 1  # odd, so that one is centred on 0
        axes.hist(errors, bins=bins, range=(-reach, reach), edgecolor="white", linewidth=0.4)
        axes.axvline(0, color="black", linewidth=0.8)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))


def _draw_scatter(page: Page, evaluation: Evaluation, k: int) -> None:
    parts = {name: part for name, part in evaluation.predictions.items() if name in ("train", "validation", "test")}
    if "validation" in parts:  # MATLAB's four panels
        parts["all"] = Predictions.joined([replace(part, bounds=parts["train"].bounds) for part in parts.values()])
    with page.figure(f"scatter_{k + 1}", 7, 3.5 * len(parts) / 2) as figure:
        panels = figure.subplots(len(parts) // 2, 2, sharex=True, sharey=True, squeeze=False).ravel()
        for axes, (name, part) in zip(panels, parts.items(), strict=True):
            (truth, predicted), every = _known(part, k), len(part.truth) // MOST_POINTS + 1
            axes.plot(
                truth[::every],
                predicted[::every],
                "o",
                markersize=2.5,
                alpha=0.6,
                markeredgewidth=0,
                rasterized=len(truth) > 1000,
            )
            axes.axline((truth[0], truth[0]), slope=1, color=GREY, linestyle="--", linewidth=0.8)
            title = page.say(f"part.{name}")
            if np.ptp(truth) > 0 and predicted.std() > 0:
                line, ends = np.polynomial.Polynomial.fit(truth, predicted, 1), np.array([truth.min(), truth.max()])
                axes.plot(ends, line(ends), color=ORANGE, linewidth=1)
                title += f": R = {np.corrcoef(truth, predicted)[0, 1]:.4f}"
            target = plain(evaluation.names[k])
            axes.set(
                title=title,
                xlabel=f"{page.say('figure.actual')} {target}",
                ylabel=f"{page.say('figure.predicted')} {target}",
            )
            axes.set_box_aspect(1)


def _commonest(truth: Array, count: int, most: int) -> Array:
    return np.sort(np.argsort(-np.bincount(truth, minlength=count), kind="stable")[:most])


def _draw_classes(page: Page, evaluation: Evaluation) -> None:
    test, labels = evaluation.predictions["test"], [plain(label, 16) for label in evaluation.names]
    shown = _commonest(test.truth, len(labels), MOST_CLASSES)
    counts, side = confusion_matrix(test.truth, test.named, labels=shown), 2.6 + 0.25 * len(shown)
    with page.figure("confusion", side, side) as figure:
        axes = figure.add_subplot(xlabel=page.say("figure.predicted"), ylabel=page.say("figure.actual"))
        axes.imshow(counts, "Blues", vmin=0)
        for (i, j), count in np.ndenumerate(counts):
            if count or len(shown) < 6:
                axes.text(
                    j, i, str(count), ha="center", va="center", color="white" if count > counts.max() / 2 else "black"
                )
        names = [labels[k] for k in shown]
        slant: Any = {"rotation": 45, "ha": "right"} if max(map(len, names)) > 4 else {}
        axes.set_xticks(range(len(shown)), names, **slant)
        axes.set_yticks(range(len(shown)), names)
    with page.figure("roc", 5.6, 3.4) as figure:
        axes = figure.add_subplot(xlabel=page.say("figure.false_positives"), ylabel=page.say("figure.true_positives"))
        lines, names = [], []
        for k in _commonest(test.truth, len(labels), 10)[len(labels) == 2 :]:
            if (area := evaluation.scores["test"]["by_class"][k]["auc"]) is not None:
                lines += axes.plot(*roc_curve(test.truth == k, test.outputs[:, k])[:2], linewidth=1.2)
                names.append(f"{labels[k]} (AUC {area:.3f})")
        axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=0.8)
        axes.set_box_aspect(1)
        axes.legend(lines, names, loc="center left", bbox_to_anchor=(1, 0.5))


def _draw_training(page: Page, run: Run) -> None:
    with page.figure("learning", 5, 2.8) as figure:
        axes = figure.add_subplot(xlabel=page.say("figure.epoch"), ylabel=page.say("figure.loss"))
        for name, losses in (("train", run.losses), ("validation", run.validation_losses)):
            if losses is not None:
                epochs = np.arange(1, len(losses) + 1)
                axes.semilogy(epochs, np.maximum(losses, 1e-30), label=page.say(f"part.{name}"), linewidth=1.1)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()


def _draw_inputs(page: Page, evaluation: Evaluation) -> None:
    model, ranked = evaluation.model, list(evaluation.importance)[:MOST_INPUTS]
    with page.figure("importance", 6, 0.8 + 0.22 * len(ranked)) as figure:
        axes = figure.add_subplot(xlabel=page.say("figure.importance"))
        axes.barh(range(len(ranked)), [100 * evaluation.importance[name] for name in ranked])
        axes.set_yticks(range(len(ranked)), list(map(plain, ranked)))
        axes.invert_yaxis()

    ranked = ranked[: len(evaluation.responses)]
    classes = list(model.classes) if isinstance(model.head, Classes) else None
    columns = min(len(ranked), 4 if len(ranked) > 6 else 3)
    series = list(range(len(classes)))[len(classes) == 2 : 10] if classes else [0]
    with page.figure("responses", 1 + 1.75 * max(columns, 2), 0.4 + 1.9 * -(-len(ranked) // columns)) as figure:
        panels = figure.subplots(-(-len(ranked) // columns), columns, sharey=True, squeeze=False).ravel()
        for axes, (k, settings, means) in zip(panels, evaluation.responses, strict=False):
            lines = _draw_response(axes, model.schema.columns[k], settings, means[:, series])
        for axes in panels[len(ranked) :]:
            axes.remove()
        figure.supylabel(page.say("figure.probability") if classes else plain(model.targets[0]), fontsize=9)
        if classes:
            figure.legend(lines, [plain(classes[k], 16) for k in series], loc="outside upper center", ncols=5)


def _draw_response(axes: Axes, column: Any, settings: Array, means: Array) -> list[Any]:
    axes.set_xlabel(plain(column.name, 22))
    if isinstance(column, Category):
        axes.set_xticks(range(len(settings)), [plain(column.labels[k], 10) for k in settings], rotation=40, ha="right")
        axes.margins(x=0.2)
        return axes.plot(means, "o", markersize=4)
    if column.kind == "date":
        ends = settings[[0, -1]]
        axes.set_xticks(ends, [str(np.datetime64(int(day), "D")) for day in ends], fontsize=7)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(3))
    return axes.plot(settings, means, linewidth=1.3)
