"""Where a model has evidence: a sample of its training rows, and how far a new row lies from the nearest of them.

Distances are Mahalanobis's, so a row that breaks a pattern among the inputs is far even if each input is usual.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from halfmoon.checks import Array
from halfmoon.model.schema import Inputs, Schema
from halfmoon.model.transforms import Encoding
from halfmoon.randomness import own_generator

MOST_ROWS = 1000
_MOST_CELLS = 200_000
_LEAST_VARIANCE = 0.01  # so that rounding in a fixed sum is no distance
_LEAST_RADIUS = 0.5
_USUAL_SHARE = 0.99
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class Domain:
    schema: Schema
    values: Array  # of the sample, which has the lowest and highest rows of each target
    targets: Array
    encoding: Encoding  # of the inputs that matter most
    whitening: Array  # (features, features)
    radius: float = 1.0  # nearly all rows like those trained on are this near to the sample

    @classmethod
    def learn(
        cls, schema: Schema, encoding: Encoding, values: Array, targets: Array, groups: Array
    ) -> tuple[Self, Array]:
        """Also gives the rows of the sample."""
        shuffled = own_generator().permutation(len(values))
        count = int(np.clip(_MOST_CELLS // values.shape[1], 20, MOST_ROWS))
        ranked = np.argsort(np.hstack([targets, -targets])[:, :8], axis=0)[: count // 50 + 1]
        sample = np.array(list(dict.fromkeys([*ranked.ravel(), *shuffled[:count]]))[:count])
        sample.sort()
        x = encoding.apply(schema.inputs(values[shuffled[:5000]]))
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(x.T)))
        domain = cls(
            schema, values[sample], targets[sample], encoding, axes / np.sqrt(np.abs(variances) + _LEAST_VARIANCE)
        )
        # A row's twins would make every gap in a design of experiments look wide.
        tried = shuffled[:2000]
        distances = domain._distances(schema.inputs(values[tried]), groups[tried], groups[sample], least=1e-3)
        usual = distances[np.isfinite(distances)]
        radius = np.quantile(usual, _USUAL_SHARE) if len(usual) else 0
        return replace(domain, radius=max(float(radius), _LEAST_RADIUS)), sample

    @cached_property
    def _features(self) -> Array:
        return np.asarray(self.encoding.apply(self.schema.inputs(self.values)))

    @cached_property
    def _centre(self) -> Array:
        return np.asarray(self._features.mean(axis=0))

    @cached_property
    def _points(self) -> Array:
        """A line for each feature and one of squared lengths, so that one product gives every distance."""
        points = (self._features - self._centre) @ self.whitening
        return np.vstack([-2 * points.T, np.square(points).sum(axis=1)])

    def _distances(
        self, inputs: Inputs, own: Array | None = None, theirs: Array | None = None, least: float = 0
    ) -> Array:
        points = (self.encoding.apply(inputs) - self._centre) @ self.whitening
        lengths, points = np.square(points).sum(axis=1), np.hstack([points, np.ones((len(points), 1))])
        nearest = np.empty(len(points))
        for first in range(0, len(points), _BLOCK):
            block = slice(first, first + _BLOCK)
            squares = points[block] @ self._points
            if own is not None:
                squares[own[block, None] == theirs] = np.inf
            if least:
                squares[squares + lengths[block, None] < least**2] = np.inf
            nearest[block] = squares.min(axis=1)
        return np.asarray(np.sqrt(np.maximum(nearest + lengths, 0)))

    def novelty(self, inputs: Inputs, own: Array | None = None, theirs: Array | None = None) -> Array:
        """0 at a row of the sample, and above 1 for a row unlike any trained on.

        To judge training rows as if they were new, give their groups and the sample's, which are then kept apart.
        """
        return self._distances(inputs, own, theirs) / self.radius
