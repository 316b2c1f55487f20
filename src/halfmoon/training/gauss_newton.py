"""The linear algebra of a damped Gauss-Newton step: (J'J + diag(damping + penalty)) step = -(J'r + penalty w).

`Primal` solves that as it stands, and never holds all of J. `Dual` solves the smaller system that Woodbury's identity
gives when the residuals are fewer than the weights. Both raise LinAlgError if rounding leaves the system indefinite.
"""

from collections.abc import Iterable

import numpy as np
from scipy.linalg.lapack import dpotrs

from halfmoon.checks import Array
from halfmoon.kernels.lapack import cholesky, inverse_cholesky


def _solve(matrix: Array, diagonal: Array | float, right: Array) -> Array:
    return np.asarray(dpotrs(cholesky(matrix, diagonal).T, right, lower=True)[0])


class Primal:
    """`products` is the upper triangle of [J r]'[J r]."""

    def __init__(self, products: Array) -> None:
        self._curvature, self.slope = products[:-1, :-1], products[:-1, -1]  # J'J and J'r

    def step(self, damping: float, penalty: Array, weights: Array) -> Array:
        return -_solve(self._curvature, damping + penalty, self.slope + penalty * weights)

    def determined(self, penalty: Array) -> Array:
        """For each parameter, the share from 0 to 1 that the data decides rather than the penalty."""
        inverse = inverse_cholesky(self._curvature, penalty)
        return np.asarray(1 - penalty * np.einsum("ij,ij->i", inverse, inverse))


class Dual:
    def __init__(self, chunks: Iterable[Array]) -> None:
        whole = np.hstack([chunk.astype(float) for chunk in chunks])
        self._transposed, self._residuals = whole[:-1], whole[-1]
        self.slope = self._transposed @ self._residuals

    def step(self, damping: float, penalty: Array, weights: Array) -> Array:
        root, shrink = np.sqrt(damping + penalty), penalty * weights / (damping + penalty)
        scaled = self._transposed / root[:, None]
        multipliers = _solve(scaled.T @ scaled, 1, shrink @ self._transposed - self._residuals)
        return np.asarray(scaled @ multipliers / root - shrink)

    def determined(self, penalty: Array) -> Array:
        scaled = self._transposed / np.sqrt(penalty)[:, None]
        whitened = scaled @ inverse_cholesky(scaled.T @ scaled, 1)
        return np.asarray(np.einsum("ij,ij->i", whitened, whitened))
