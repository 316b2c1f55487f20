"""Ridge regression, solved exactly: a network with no hidden layer, at the weight decay that the folds prefer."""

from typing import Any

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset.fields import spaced
from halfmoon.dataset.splits import Split
from halfmoon.network import Network
from halfmoon.search.observations import dense

DECAYS = 10.0 ** np.arange(-12, 4.1, 0.5)
_MOST_PRODUCTS = 2e10
_LARGEST_SYSTEM = 1500
_CHUNK_CELLS = 1 << 20


class RidgePath:
    """The solutions for every decay, from one eigendecomposition."""

    def __init__(self, x: Any, t: Array, rows: Array) -> None:
        features = x.shape[1]
        rows = spaced(rows, _LARGEST_SYSTEM if features > _LARGEST_SYSTEM else int(_MOST_PRODUCTS / features**2))
        chunks = np.array_split(rows, len(rows) * features // _CHUNK_CELLS + 1)
        self._centres = sum(dense(x[chunk]).sum(axis=0, dtype=float) for chunk in chunks) / len(rows)
        self._means = t[rows].mean(axis=0, dtype=float)
        if features <= len(rows):
            products, slopes = np.zeros((features, features)), np.zeros((features, t.shape[1]))
            for chunk in chunks:
                block = dense(x[chunk]) - self._centres
                products += block.T @ block
                slopes += block.T @ (t[chunk] - self._means)
            squares, self._axes = np.linalg.eigh(products)
            self._slopes = self._axes.T @ slopes
        else:
            block = dense(x[rows]) - self._centres
            squares, axes = np.linalg.eigh(block @ block.T)
            self._axes, self._slopes = block.T @ axes, axes.T @ (t[rows] - self._means)
        is_real = squares > 1e-14 * squares.max()
        self._shrinking = is_real / (np.abs(squares) + len(rows) * DECAYS[:, None])

    def errors(self, x: Any, t: Array, rows: Array) -> Array:
        """The summed squared error on these rows, for each decay."""
        rows = spaced(rows, max(_CHUNK_CELLS // x.shape[1], 500))
        turned, wanted = (dense(x[rows]) - self._centres) @ self._axes, t[rows] - self._means
        return np.array([np.square(turned @ (one[:, None] * self._slopes) - wanted).sum() for one in self._shrinking])

    def network(self, k: int) -> Network:
        weights = (self._axes @ (self._shrinking[k][:, None] * self._slopes)).T
        return Network([weights], [self._means - weights @ self._centres], ["linear"])


def best_decay(paths: list[RidgePath], x: Any, t: Array, folds: list[Split]) -> int:
    """An index into DECAYS."""
    return int(np.argmin(sum(path.errors(x, t, fold.held_out) for path, fold in zip(paths, folds, strict=True))))
