"""A network drawn as neurons and the weights between them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from halfmoon.checks import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_NEURONS = 20  # that are drawn of one layer
_POSITIVE, _NEGATIVE = "#0072b2", "#d55e00"


def draw_network(axes: "Axes", weights: Sequence[Array], activations: Sequence[str]) -> None:
    """Blue weights are positive and orange ones negative. The width is the size, beside the layer's largest."""
    from matplotlib.collections import LineCollection

    sizes = [weights[0].shape[1], *map(len, weights)]
    drawn = np.minimum(sizes, MOST_NEURONS)
    heights = [(count - 1) / 2 - np.arange(count) for count in drawn]
    for m, matrix in enumerate(weights):
        shown = matrix[:MOST_NEURONS, :MOST_NEURONS].ravel()
        lines = [[(m, source), (m + 1, target)] for target in heights[m + 1] for source in heights[m]]
        widths = 1.8 * np.abs(shown) / (np.abs(shown).max() or 1)
        colours = np.where(shown > 0, _POSITIVE, _NEGATIVE).tolist()
        axes.add_collection(LineCollection(lines, linewidths=widths, colors=colours, alpha=0.6))
    for m, places in enumerate(heights):
        size = min(130 / drawn.max(), 14)
        axes.plot(np.full(len(places), m), places, "o", markersize=size, color="#333333", markerfacecolor="white")
    counts = [
        f"{size:,}" if size == count else f"{count} of {size:,}" for size, count in zip(sizes, drawn, strict=True)
    ]
    names = [f"{count}\n{name}" for count, name in zip(counts, ["input", *activations], strict=True)]
    axes.set_xticks(range(len(sizes)), names)
    axes.set(yticks=[], xlim=(-0.3, len(weights) + 0.3), ylim=(-drawn.max() / 2, drawn.max() / 2), frame_on=False)
    axes.tick_params(length=0)
