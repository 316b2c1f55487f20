"""What response curves and surfaces both show: which results, and the settings as a user writes them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from halfmoon.checks import Array
from halfmoon.evaluation.report.chart import Say
from halfmoon.evaluation.result import Evaluation
from halfmoon.model.heads import Classes
from halfmoon.model.schema import Category, Column
from halfmoon.report.labels import shortened
from halfmoon.report.page import COLOURS

_LONG_NUMBER = 100_000
_MINUTES_A_DAY = 24 * 60


def outputs_of(evaluation: Evaluation, k: int) -> list[int]:
    """The results to draw: the target, the rarer of two classes, or the commonest classes."""
    if not isinstance(head := evaluation.model.head, Classes):
        return [k]
    if evaluation.rarer is not None:
        return [evaluation.rarer]
    return sorted(np.argsort(np.negative(head.column.shares), kind="stable")[: len(COLOURS)].tolist())


def result_name(evaluation: Evaluation, say: Say, outputs: list[int], width: int) -> str:
    if len(outputs) > 1:
        return say("figure.probability")
    (name,) = shortened([evaluation.names[outputs[0]]], width, two_lines=True, among=evaluation.names)
    return name if evaluation.rarer is None else f"P({name})"


def as_written(column: Column, values: Array) -> list[Any]:
    """Labels, dates or numbers."""
    if isinstance(column, Category):
        return [column.labels[int(code)] if code >= 0 else "" for code in values]
    if column.kind != "date":
        return list(values.tolist())
    minutes = np.datetime_as_string((values * _MINUTES_A_DAY).round().astype("datetime64[m]"))
    return ["" if text == "NaT" else text.replace("T", " ").removesuffix(" 00:00") for text in minutes.tolist()]


def is_cramped(names: list[str], settings: list[Array]) -> bool:
    """Whether the labels are so long that the panels need more room."""
    return any("\n" in name for name in names) or any(np.abs(one).max() >= _LONG_NUMBER for one in settings)


def mark_dates(axis: Any, column: Column, settings: Array) -> None:
    if column.kind == "date":
        places = np.quantile(settings, [0.2, 0.8])
        places = places.round() if np.ptp(settings) > 5 else places  # over a few days, the time of day matters
        axis.set_ticks(places, [text.replace(" ", "\n") for text in as_written(column, places)], size=7)


def add_legend(axes: Axes, evaluation: Evaluation, outputs: list[int]) -> None:
    names = shortened([evaluation.names[j] for j in outputs], 16, among=evaluation.names)
    keys = [Patch(color=colour) for colour in COLOURS[: len(outputs)]]
    axes.legend(keys, names, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, handlelength=0.8, labelspacing=0.2)
