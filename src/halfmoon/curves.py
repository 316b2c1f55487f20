"""Learning curves: of one run, and of many as a median in a band."""

from typing import TYPE_CHECKING, Any

import numpy as np

from halfmoon.checks import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def quartiles(values: Array) -> Array:
    """(3, ...) over the first axis. A run that diverged counts as worse than any other."""
    values = np.where(np.isnan(values), np.inf, values)
    low, high = np.quantile(values, [0.25, 0.75], axis=0, method="nearest")  # interpolating infinity gives NaN
    return np.array([low, np.median(values, axis=0), high])


def log_band(losses: Array) -> tuple[Array, Array]:
    """Epochs on a log scale, and the quartiles of `losses` (runs, epochs) there. A stopped run keeps its last."""
    last = np.maximum((~np.isnan(losses)).sum(axis=1), 1)
    epochs = np.unique(np.geomspace(1, last.max(), 120).round().astype(int))
    return epochs, quartiles(np.take_along_axis(losses, np.minimum(epochs, last[:, None]) - 1, axis=1))


def draw_band(axes: "Axes", steps: Array, quartiles: Array, **style: Any) -> None:
    """A median line in a band from the lower to the upper quartile."""
    low, middle, high = quartiles
    (line,) = axes.plot(steps, middle, linewidth=1.3, **style)
    axes.fill_between(steps, low, high, color=line.get_color(), alpha=0.18, linewidth=0)


def draw_curves(axes: "Axes", curves: dict[str, Array | None], step: str, measure: str) -> None:
    """Each curve that there is, against its steps from 1."""
    drawn = {label: values for label, values in curves.items() if values is not None}
    for label, values in drawn.items():
        axes.plot(np.arange(1, len(values) + 1), values, label=label, marker="." if len(values) < 10 else "")
    axes.set(xlabel=step, ylabel=measure)
    axes.locator_params("x", integer=True)
    if len(drawn) > 1:
        axes.legend()


def fit_scale(axes: "Axes") -> None:
    """A logarithmic height, if the lines are positive and span more than a factor of ten."""
    values = np.concatenate([np.empty(0), *(np.asarray(line.get_ydata()) for line in axes.lines)])
    values = values[np.isfinite(values)]
    if len(values) and values.max() / 10 > values.min() > 0:
        axes.set_yscale("log")
