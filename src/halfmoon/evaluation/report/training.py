"""Charts of how one of the model's networks learnt."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from halfmoon.checks import Array
from halfmoon.curves import draw_curves, fit_scale
from halfmoon.evaluation.report.chart import Chart, Say
from halfmoon.evaluation.result import Evaluation
from halfmoon.messages import amount


def charts(evaluation: Evaluation, say: Say) -> Iterator[Chart]:
    if not (run := evaluation.curve):
        return
    if run.best_fitness is not None:
        yield _curves(say, "fitness", "generation", {"best_fitness": run.best_fitness})
    if len(run.losses):
        yield _curves(say, "learning", "epoch", {"train": run.losses, "validation": run.validation_losses})


def _curves(say: Say, name: str, step: str, curves: dict[str, Array | None]) -> Chart:
    def draw(axes: Axes) -> None:
        labelled = {say(f"part.{key}"): values for key, values in curves.items()}
        draw_curves(axes, labelled, say(f"figure.{step}"), say(f"figure.{name}"))
        fit_scale(axes)
        if axes.get_yscale() == "log":  # Matplotlib's own labels are formulas, which are slow to set
            axes.yaxis.set_major_formatter(lambda value, _: amount(value))
            low, high = axes.get_ylim()
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
            axes.yaxis.set_minor_locator(NullLocator())

    table = pd.DataFrame({key.replace("_", " "): values for key, values in curves.items() if values is not None})
    table.insert(0, step, table.index + 1)
    return Chart(name, say(f"search.{name}"), {"": table}, draw, (5, 2.6))
