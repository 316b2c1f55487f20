"""A model's own figure, for a notebook."""

from typing import TYPE_CHECKING

import numpy as np

from halfmoon.display import literal
from halfmoon.model import Model
from halfmoon.model.heads import Classes
from halfmoon.model.profiles import profiles, typical_point
from halfmoon.model.schema import Category

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TRIED, _MOST_DRAWN = 200, 6  # inputs


def draw_profiles(model: Model, axes: "Axes") -> None:
    """The first target, or the last class, as each of the inputs that move it most runs over its range."""
    tried = profiles(model, typical_point(model), range(min(len(model.inputs), _MOST_TRIED)))
    k = -1 if isinstance(model.head, Classes) else 0
    for profile in sorted(tried, key=lambda one: -np.ptp(one.results[:, k]))[:_MOST_DRAWN]:
        column, settings = model.schema.columns[profile.input], profile.settings
        shares = 100 * (settings - settings[0]) / (np.ptp(settings) or 1)
        axes.plot(
            shares, profile.results[:, k], "o" if isinstance(column, Category) else "-", label=literal(column.name)
        )
    result = f"probability of {model.head.labels[-1]}" if isinstance(model.head, Classes) else model.targets[0]
    axes.set(xlabel="input, from its lowest to its highest (%)", ylabel=literal(result))
    axes.legend(frameon=False)
