"""The structures worth trying on a system."""

from dataclasses import replace
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.series.plan import ForecastPlan
from halfmoon.series.record import Signals
from halfmoon.series.recurrent import Structure

MANY_ROWS = 4000
_LONGEST_DEAD_TIME = 200
_DECAYS = (1.5, 0.5, 3.0, 1.0)  # for few rows


class SystemSize(NamedTuple):
    lags: int
    input_lags: int
    neurons: int = 0
    latent_lags: int = 0
    activation: str = "tanh"
    relative: bool = False  # as for a position, which has no level to return to
    affine: bool = False


_LINEAR = (
    *(SystemSize(*orders) for orders in ((1, 1), (1, 3), (2, 2), (2, 4), (3, 3), (4, 8))),
    SystemSize(2, 2, relative=True),
    SystemSize(3, 2, relative=True),
)
_FOR_FEW_ROWS = (
    SystemSize(0, 2, 5, latent_lags=3),
    SystemSize(1, 1, 5, latent_lags=2),
    SystemSize(2, 2, 3),
    SystemSize(0, 2, 4, latent_lags=3),
    SystemSize(2, 8, 5),
    SystemSize(1, 1, 4, latent_lags=1),
    SystemSize(3, 4, 5),
    SystemSize(1, 12, 4),
    SystemSize(2, 2, 4, relative=True),
)
_FOR_MANY_ROWS = (
    SystemSize(4, 4, 10),
    SystemSize(4, 4, 12, activation="softplus"),
    SystemSize(2, 2, 8, relative=True),
    SystemSize(6, 28, 12, activation="softplus"),
    SystemSize(0, 3, 8, latent_lags=3),
    SystemSize(3, 3, 12, relative=True),
    SystemSize(8, 8, 10),
    SystemSize(2, 2, 8),
    SystemSize(2, 2, 8, latent_lags=2),
    SystemSize(3, 3, 14, activation="softplus"),
    SystemSize(2, 1, 4, relative=True, affine=True),
    SystemSize(3, 3, 8, activation="softplus", affine=True),
    SystemSize(2, 0, 3, relative=True, affine=True),
    SystemSize(4, 4, 8, affine=True),
    SystemSize(6, 16, 12),
)
LONGEST_DELAY = _LONGEST_DEAD_TIME + max(shape.input_lags for shape in _FOR_MANY_ROWS)


def dead_times(signals: Signals, rows: Array) -> list[int]:
    """For each input: just short of the first of the three delays that best explain the next change of the targets."""
    targets, values = signals.truth.shape[1], signals.values
    longest = min(_LONGEST_DEAD_TIME, len(rows) // 10)
    rows = rows[:: len(rows) // 3000 + 1]
    past, y = (
        np.hstack([np.ones((len(rows), 1)), *(values[rows - lag, :targets] for lag in (1, 2))]),
        values[rows, :targets],
    )
    found = []
    for column in range(targets, values.shape[1]):
        errors = []
        for delay in range(longest + 1):
            x = np.hstack([past, values[rows[:, None] - delay - np.arange(3), column]])
            errors.append(np.square(y - x @ np.linalg.lstsq(x, y)[0]).sum())
        best = int(np.argmin(errors))
        is_as_good = np.array(errors[best : best + 3]) <= errors[best] + 0.02 * np.ptp(errors)
        found.append(max(best + int(is_as_good.sum()) - 2, 0))
    return found


def _structure(shape: SystemSize, plan: ForecastPlan, late: list[int], **settings: Any) -> Structure:
    lags, latent_lags = plan.options.lags, shape.latent_lags
    if lags or not late:  # a latent state would reach past pinned lags, and needs an input to drive it
        lags, latent_lags = lags or range(1, shape.lags + latent_lags + 1), 0
    inputs = tuple(plan.input_lags(range(first, first + shape.input_lags + 1)) for first in late)
    lags = tuple(lags or range(1, shape.lags + 1))
    return Structure(lags, inputs, latent_lags=latent_lags, relative=shape.relative, affine=shape.affine, **settings)


def structures_for(plan: ForecastPlan, late: list[int], rows: int) -> list[Structure]:
    """The linear ones, and then the networks, which come round again with and without the dead times `late`."""
    has_many, timings = rows >= MANY_ROWS, ([0] * len(late), late)
    linear = [_structure(shape, plan, timing, floor=1e-6) for shape in _LINEAR for timing in timings]
    shapes, networks = _FOR_MANY_ROWS if has_many else _FOR_FEW_ROWS, []
    count = max(round(plan.work * (30 if has_many else min(99, 80_000 / rows))), 6)
    for k, shape in enumerate(islice(cycle(shapes), count)):
        turn = k // len(shapes)
        init = 0.8 if shape.latent_lags else min(1.2 / np.sqrt(shape.lags + shape.input_lags), 0.5)
        recipe = plan.recipe(hidden=(shape.neurons,), activation=shape.activation, init=init)
        is_prompt = turn % 2 == (0 if max(late, default=0) < 3 * shape.input_lags else 1)
        structure = _structure(shape, plan, timings[0 if is_prompt else 1], recipe=recipe, ridge=0.01)
        if has_many:
            networks.append(replace(structure, floor=1e-4 if shape.relative else 1e-3))
        else:
            networks.append(replace(structure, decay=_DECAYS[turn // 2 % len(_DECAYS)]))
    return [*dict.fromkeys(linear), *networks]
