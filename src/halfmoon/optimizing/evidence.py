"""How far from the training rows an answer may lie.

A row gets a caution when, in the inputs that matter most, it is further from the nearest of them than new rows usually
are. That suits rows that come by chance. An optimiser seeks out the model's mistakes, in every input, so it is held
closer wherever the conditions allow.
"""

import numpy as np

from halfmoon.checks import Array
from halfmoon.model import Model
from halfmoon.model.domain import Domain
from halfmoon.model.schema import Quantity
from halfmoon.model.transforms import Standard

_NOVELTY = 0.999  # above 1 a row has a caution
_LONE_NOVELTY = 0.5  # for a network whose mistakes no others average out
_LEVERAGE = 1.5  # times the greatest of any row
_RIDGE = 0.01  # added to each variance, so that rounding in a fixed sum is no distance


class _Leverage:
    """The squared Mahalanobis distance of all the numeric inputs from their centre. 1 is the greatest of any row."""

    def __init__(self, domain: Domain) -> None:
        self._schema, rows = domain.schema, domain.schema.inputs(domain.values)
        self._standard = Standard.learn(
            rows, np.flatnonzero([isinstance(one, Quantity) for one in self._schema.columns])
        )
        _, sizes, axes = np.linalg.svd(self._standard.apply(rows), full_matrices=False)
        variances = sizes**2 / len(domain.values)
        self._axes = axes.T * np.sqrt(variances / (variances + _RIDGE))  # by Woodbury's identity, for many inputs
        self._greatest = self._squares(domain.values).max() or 1

    def _squares(self, values: Array) -> Array:
        z = self._standard.apply(self._schema.inputs(values))
        return np.asarray(np.square(z).sum(axis=1) - np.square(z @ self._axes).sum(axis=1))

    def __call__(self, values: Array) -> Array:
        return self._squares(values) / self._greatest


class Evidence:
    def __init__(self, model: Model, is_close: bool) -> None:
        first, *others = model.networks
        self._novelty = _LONE_NOVELTY if is_close and not others and len(first.weights) > 1 else _NOVELTY
        self._leverage = _Leverage(model.domain) if is_close and model.domain else None

    def excess(self, values: Array, novelty: Array) -> Array:
        """Above 0 for a row that lies too far."""
        if not self._leverage:
            return novelty - self._novelty
        return np.asarray(np.maximum(novelty - self._novelty, self._leverage(values) / _LEVERAGE - 1))
