"""How far from the training rows an answer may lie.

A row gets a caution when it is further from the nearest of them than new rows usually are. That suits rows that come
by chance. An optimiser seeks out the model's mistakes, so it is held closer wherever the conditions allow.
"""

import numpy as np

from halfmoon.checks import Array
from halfmoon.model import Model

_NOVELTY = 0.999  # above 1 a row has a caution
_LONE_NOVELTY = 0.5  # for a network whose mistakes no others average out
_LEVERAGE = 1.5  # times the greatest of any row. Without it, a designed experiment's wide gaps would reach far outside


class Evidence:
    def __init__(self, model: Model, is_close: bool) -> None:
        self._schema, self._domain = model.schema, model.domain if is_close else None
        first, *others = model.networks
        self._novelty = _LONE_NOVELTY if is_close and not others and len(first.weights) > 1 else _NOVELTY
        if self._domain:
            rows = self._whitened(self._domain.values)
            self._centre = rows.mean(axis=0)
            self._leverage = _LEVERAGE * np.square(rows - self._centre).sum(axis=1).max() or 1

    def _whitened(self, values: Array) -> Array:
        assert self._domain
        return np.asarray(self._domain.encoding.apply(self._schema.inputs(values)) @ self._domain.whitening)

    def excess(self, values: Array, novelty: Array) -> Array:
        """Above 0 for a row that lies too far."""
        if not self._domain:
            return novelty - self._novelty
        leverage = np.square(self._whitened(values) - self._centre).sum(axis=1)
        return np.asarray(np.maximum(novelty - self._novelty, leverage / self._leverage - 1))
