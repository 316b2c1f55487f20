"""Charts of what the inputs do. A target that the model has not learnt has none."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from halfmoon.evaluation.insight import Response
from halfmoon.evaluation.report.chart import Chart, Say
from halfmoon.evaluation.report.marks import add_legend, as_written, is_cramped, mark_dates, outputs_of, result_name
from halfmoon.evaluation.report.surfaces import surfaces_chart
from halfmoon.evaluation.result import Evaluation
from halfmoon.model.heads import Classes
from halfmoon.model.profiles import MOST_LABELS
from halfmoon.model.schema import Category, Column
from halfmoon.report.labels import shortened, width_of
from halfmoon.report.page import COLOURS

_MOST_BARS = 20
_DENSITY_HEIGHT = 0.13  # of a panel


def importance(evaluation: Evaluation, say: Say) -> Iterator[Chart]:
    if not (shares := evaluation.importance):
        return
    shown = list(shares)[:_MOST_BARS]

    def draw(axes: Axes) -> None:
        axes.barh(range(len(shown)), [100 * shares[name] for name in shown])
        axes.set_yticks(range(len(shown)), shortened(shown, 32, among=shares))
        axes.set(xlabel=say("figure.importance"), ylim=(len(shown) - 0.4, -0.6))

    table = pd.DataFrame({"input": list(shares), "share": list(shares.values())})
    if len(evaluation.model.targets) > 1:
        each = {f"share for {name}": table.input.map(own) for name, own in evaluation.importance_by_target.items()}
        table = pd.DataFrame(dict(table.items()) | each)
    caption = say("inputs.importance")
    if len(shown) < len(shares):
        caption += say("inputs.strongest", shown=len(shown), count=len(shares))
    yield Chart("importance", caption, {"": table}, draw, (6, 0.8 + 0.22 * len(shown)))


def effects(evaluation: Evaluation, say: Say, k: int) -> Iterator[Chart]:
    target = evaluation.model.targets[k]
    if not evaluation.verdicts[target].has_skill:
        return
    yield _responses(evaluation, say, k, evaluation.responses(target))
    is_classes = isinstance(evaluation.model.head, Classes)
    if not (is_classes and len(evaluation.model.classes) > len(COLOURS)) and (found := evaluation.surfaces(target)):
        yield surfaces_chart(evaluation, say, k, found)


def _responses(evaluation: Evaluation, say: Say, k: int, responses: list[Response]) -> Chart:
    outputs, columns = outputs_of(evaluation, k), [evaluation.model.schema.columns[one.input] for one in responses]
    names = shortened([column.name for column in columns], 22, two_lines=True, among=evaluation.model.inputs)
    is_roomy = not is_cramped(names, [one.settings for one in responses]) and len(outputs) == 1
    across = min(len(responses), 4 if len(responses) > 6 and is_roomy else 3)

    def draw(*panels: Axes) -> None:
        for axes, one, column, name in zip(panels, responses, columns, names, strict=True):
            _draw_response(axes, column, one, outputs)
            axes.set_xlabel(name)
        low, high = panels[0].get_ylim()
        panels[0].set_ylim(low - _DENSITY_HEIGHT * (high - low), high)
        if isinstance(evaluation.model.head, Classes) and low < 0.1:
            panels[0].set_yticks([tick for tick in panels[0].get_yticks() if 0 <= tick <= min(high, 1.001)])
        for axes in panels[::across]:
            axes.set_ylabel(result_name(evaluation, say, outputs, 20))
        if len(outputs) > 1:
            add_legend(panels[across - 1], evaluation, outputs)

    caption = say("inputs.responses", name=evaluation.model.targets[k])
    caption += say("inputs.spread") if len(evaluation.model.networks) > 1 else ""
    if len(responses) < len(evaluation.model.inputs):
        caption += say("inputs.strongest", shown=len(responses), count=len(evaluation.model.inputs))
    if 1 < len(outputs) < len(evaluation.model.classes):
        caption += say("scores.commonest", shown=len(outputs), count=len(evaluation.model.classes))
    if any(isinstance(column, Category) and len(column.labels) > MOST_LABELS for column in columns):
        caption += say("inputs.some_labels", shown=MOST_LABELS)
    table = pd.concat(
        _response_table(column, one, j, evaluation.names[j])
        for column, one in zip(columns, responses, strict=True)
        for j in outputs
    )
    height = 2.6 if any(isinstance(column, Category) for column in columns) else 2.1
    inches = min(1.5 + 2.2 * across, 8.2), height * -(-len(responses) // across)
    return Chart(f"responses_{k + 1}", caption, {"": table}, draw, inches, len(responses), across, shares_height=True)


def _response_table(column: Column, response: Response, j: int, name: object) -> pd.DataFrame:
    settings = pd.Series(as_written(column, response.settings), dtype=object)
    curves = {"lowest network": response.spread[0, :, j], "highest network": response.spread[1, :, j]}
    table = pd.DataFrame({"input": column.name, "setting": settings, "of": name, "mean": response.means[:, j]} | curves)
    return table.assign(**{"share of rows": response.density})


def _draw_response(axes: Axes, column: Column, response: Response, outputs: list[int]) -> None:
    is_label = isinstance(column, Category)
    places = np.arange(len(response.settings)) if is_label else response.settings
    for j, colour in zip(outputs, COLOURS, strict=False):
        if is_label:
            axes.vlines(places, *response.spread[:, :, j], color=colour, alpha=0.25, linewidth=5)
        else:
            axes.fill_between(places, *response.spread[:, :, j], color=colour, alpha=0.18, linewidth=0)
        axes.plot(places, response.means[:, j], "o" if is_label else "-", color=colour, linewidth=1.3, markersize=3.5)
    heights = _DENSITY_HEIGHT * response.density / (response.density.max() or 1)
    style: Any = {"color": "#b5b5b5", "linewidth": min(60 / len(places), 7), "zorder": 0}
    axes.vlines(places, 0, heights, transform=axes.get_xaxis_transform(), **style)
    if isinstance(column, Category):
        names = shortened(as_written(column, response.settings), 14, among=column.labels)
        is_upright = len(names) * (max(map(width_of, names)) + 1) > 22
        axes.set_xticks(places, names, rotation=90 if is_upright else 0, size=7 if is_upright else 8)
        axes.set_xlim(-0.6, len(places) - 0.4)
    mark_dates(axes.xaxis, column, response.settings)
