"""Prediction intervals, by normalised split conformal prediction.

Half of a row's interval, on the scale of the outputs, is   quantile(level) x noise(row) x sqrt(1 + novelty(row)²).
The quantiles are those of held-out misses, each divided by its own row's last two factors.
"""

from dataclasses import dataclass

import numpy as np

from halfmoon.checks import Array
from halfmoon.model.ensemble import Ensemble
from halfmoon.model.schema import Inputs

LEVELS = np.arange(101) / 100


def conformal_quantiles(misses: Array, groups: int | None = None) -> Array:
    """For each of LEVELS: of n misses, the ceil((n + 1) level)th smallest.

    The 1 stands for a new row. Where rows come in groups, a whole new group takes its place.
    """
    newcomers = len(misses) / (groups or len(misses))
    ranks = np.clip(np.ceil((len(misses) + newcomers) * LEVELS).astype(int), 1, len(misses))
    return np.asarray(np.sort(misses)[ranks - 1])


def stretch(novelty: Array) -> Array:
    return np.asarray(np.hypot(1, novelty))


@dataclass(frozen=True, eq=False)
class Interval:
    """Of one target."""

    quantiles: Array  # for each of LEVELS
    noise: Ensemble | None = None  # from the inputs and the output, to the usual size of a miss
    noise_range: tuple[float, float] = (1.0, 1.0)

    def half_widths(self, inputs: Inputs, output: Array, novelty: Array, level: float) -> Array:
        widths = np.interp(level, LEVELS, self.quantiles) * stretch(novelty)
        if self.noise:
            widths *= np.clip(self.noise.outputs(inputs.beside(output[:, None]))[:, 0], *self.noise_range)
        return np.asarray(widths)
