"""Charts of how two inputs act together."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from halfmoon.checks import Array
from halfmoon.evaluation.insight import some_of
from halfmoon.evaluation.report.chart import Chart, Say
from halfmoon.evaluation.report.marks import add_legend, as_written, is_cramped, mark_dates, outputs_of, result_name
from halfmoon.evaluation.result import Evaluation
from halfmoon.messages import amount
from halfmoon.model.heads import Classes
from halfmoon.model.profiles import Surface
from halfmoon.model.schema import Column
from halfmoon.report.labels import shortened
from halfmoon.report.page import COLOURS

_MOST_POINTS, _MOST_HELD = 500, 12


def surfaces_chart(evaluation: Evaluation, say: Say, k: int, surfaces: list[Surface]) -> Chart:
    model, outputs, columns = evaluation.model, outputs_of(evaluation, k), evaluation.model.schema.columns
    used = list(dict.fromkeys(c for one in surfaces for c in one.inputs))
    labels = shortened([columns[c].name for c in used], 24, two_lines=True, among=model.inputs)
    names = dict(zip(used, labels, strict=True))
    points, head = some_of(evaluation.sample, _MOST_POINTS), model.head
    if isinstance(head, Classes) and len(outputs) > 1:
        heights = [head.decide(one.results.reshape(-1, len(outputs))).reshape(one.novelty.shape) for one in surfaces]
    else:
        heights = [one.results[..., outputs[0]] for one in surfaces]

    cramped = is_cramped(list(names.values()), [settings for one in surfaces for settings in one.settings])
    across = min(len(surfaces), 2 if cramped else 3)

    def draw(*panels: Axes) -> None:
        levels = _levels(heights)
        for axes, one, height in zip(panels, surfaces, heights, strict=True):
            if len(outputs) > 1:
                style: Any = {"cmap": ListedColormap(COLOURS), "vmin": -0.5, "vmax": len(COLOURS) - 0.5}
                axes.pcolormesh(*one.settings, height.T, shading="nearest", rasterized=True, **style)
            else:
                filled = axes.contourf(*one.settings, height.T, levels)
            if one.novelty.max() > 1:
                axes.contourf(*one.settings, one.novelty.T, [1, np.inf], colors="white", alpha=0.45)
            axes.plot(*points[:, one.inputs].T, "o", markersize=2.4, color="white", mec="black", mew=0.35)
            for axis, c, settings in zip((axes.xaxis, axes.yaxis), one.inputs, one.settings, strict=True):
                axis.set_label_text(names[c])
                mark_dates(axis, columns[c], settings)
            axes.set(xlim=one.settings[0][[0, -1]], ylim=one.settings[1][[0, -1]])
        axes = panels[across - 1]
        if len(outputs) > 1:
            add_legend(axes, evaluation, outputs)
        else:
            label = result_name(evaluation, say, outputs, 24)
            axes.figure.colorbar(filled, axes.inset_axes((1.06, 0, 0.06, 1)), label=label)

    caption = say("inputs.regions" if len(outputs) > 1 else "inputs.surfaces", name=model.targets[k])
    caption += say("scores.some_points", shown=len(points)) if len(points) < len(evaluation.dataset.rows) else ""
    caption += say("inputs.pale") if any(one.novelty.max() > 1 for one in surfaces) else ""
    caption += _held(evaluation, say, k) if len(columns) > 2 else ""
    results = [head.labels[one] if isinstance(head, Classes) and len(outputs) > 1 else one for one in heights]
    tables = {
        "": pd.concat(_surface_table(columns, *pair) for pair in zip(surfaces, results, strict=True)),
        "_points": pd.DataFrame({columns[c].name: as_written(columns[c], points[:, c]) for c in used}),
        "_held": pd.DataFrame({"input": model.inputs, "held at": pd.Series(_point(evaluation), dtype=object)}),
    }
    side = 2.5 if across == 3 else 3.3
    inches = 1 + side * across, (1.3 + side / 2) * -(-len(surfaces) // across)
    return Chart(f"surfaces_{k + 1}", caption, tables, draw, inches, len(surfaces), across)


def _levels(heights: list[Array]) -> Array:
    """One scale for every panel."""
    low, high = min(one.min() for one in heights), max(one.max() for one in heights)
    return np.asarray(MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(low, high))


def _point(evaluation: Evaluation) -> list[Any]:
    pairs = zip(evaluation.model.schema.columns, evaluation.point[:, None], strict=True)
    return [as_written(column, value)[0] for column, value in pairs]


def _held(evaluation: Evaluation, say: Say, k: int) -> str:
    if len(evaluation.model.inputs) > _MOST_HELD:
        return say("inputs.held_in_file", file=f"surfaces_{k + 1}_held.csv")
    texts = (amount(value, 5) if isinstance(value, float) else value for value in _point(evaluation))
    return say("inputs.held", values=", ".join(map("{} = {}".format, evaluation.model.inputs, texts)))


def _surface_table(columns: tuple[Column, ...], surface: Surface, results: Array) -> pd.DataFrame:
    table: dict[str, Any] = {}
    for axis, c, grid in zip("xy", surface.inputs, np.meshgrid(*surface.settings, indexing="ij"), strict=True):
        table |= {f"{axis} input": columns[c].name, axis: as_written(columns[c], grid.ravel())}
    return pd.DataFrame(table | {"predicted": results.ravel(), "unlike the training rows": surface.novelty.ravel() > 1})
