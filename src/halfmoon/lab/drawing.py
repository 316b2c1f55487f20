"""Drawings that several experiments share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from halfmoon.checks import Array
from halfmoon.report.page import BLUE, ORANGE

SHADES = LinearSegmentedColormap.from_list("moons", ["#f2b58a", "#ffffff", "#9ccbe8"])


def plane(x: Array, columns: int = 150) -> tuple[Array, tuple[float, float, float, float]]:
    """A grid (lines, columns, 2) that covers the points with a margin, and its extent."""
    margin = 0.06 * np.ptp(x, axis=0).max()
    (left, bottom), (right, top) = x.min(axis=0) - margin, x.max(axis=0) + margin
    axes = np.linspace(left, right, columns), np.linspace(bottom, top, 2 * columns // 3)
    return np.stack(np.meshgrid(*axes), axis=-1), (left, right, bottom, top)


def over_plane(function: Callable[[Array], Array], x: Array, columns: int = 150) -> Array:
    grid, _ = plane(x, columns)
    values = function(grid.reshape(-1, 2))
    return values.reshape(grid.shape[:2] + values.shape[1:])


def draw_points(axes: Axes, x: Array, t: Array, size: float = 2) -> None:
    for chosen, colour, marker in ((t > 0, BLUE, "o"), (t <= 0, ORANGE, "s")):
        axes.plot(*x[chosen].T, marker, color=colour, markersize=size, markeredgewidth=0, rasterized=len(x) > 500)
    axes.set_aspect("equal")


def draw_map(axes: Axes, values: Array, x: Array, t: Array, span: tuple[float, float], size: float = 2) -> Any:
    """Values over the plane of the points `x` as colours, with a line half way along `span`."""
    extent, middle = plane(x)[1], sum(span) / 2
    image = axes.imshow(
        values, SHADES, origin="lower", extent=extent, vmin=span[0], vmax=span[1], interpolation="bilinear"
    )
    if values.min() < middle < values.max():
        axes.contour(values, [middle], colors="black", linewidths=0.9, extent=extent)
    draw_points(axes, x, t, size)
    return image
