"""All that differs between predicting quantities and predicting classes.

targets     (rows, targets) in the table's units, with NaN where unknown; or (rows, 1) of indices into the labels
outputs     (rows, width): what networks give, and are trained towards
results     (rows, targets) in the table's units; or (rows, classes) of probabilities
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from halfmoon.checks import Array
from halfmoon.model import scores
from halfmoon.model.schema import Category, Quantity
from halfmoon.model.transforms import FLAT, scales
from halfmoon.options.fitting import CLASSIFICATION, REGRESSION
from halfmoon.program import Matrix

_HEADROOM = 0.5  # on a log scale, above the highest target that trained


class Head(ABC):
    task: ClassVar[str]
    measure: ClassVar[str]  # the headline score

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """Of the targets."""

    @property
    @abstractmethod
    def width(self) -> int: ...

    @property
    @abstractmethod
    def loss(self) -> str: ...

    @abstractmethod
    def encode(self, targets: Array) -> Array:
        """The outputs to train towards."""

    @abstractmethod
    def decode(self, outputs: Matrix) -> Matrix:
        """The results."""

    @abstractmethod
    def predictions(self, results: Array) -> Array:
        """Quantities or labels, as `Model.predict` gives them."""

    @abstractmethod
    def errors(self, outputs: Array, t: Array) -> Array:
        """Each row's error against its encoded targets, by which a search compares networks."""

    @abstractmethod
    def calibrated(self, outputs: Array, targets: Array) -> Self:
        """Corrected by outputs for rows that the networks had not seen."""

    @abstractmethod
    def guess(self, targets: Array) -> Array:
        """One row of results that uses no input: the means, or the classes' shares."""

    @abstractmethod
    def score(self, targets: Array, results: Array) -> dict[str, Any]: ...


@dataclass(frozen=True, eq=False)
class Quantities(Head):
    """output = (y - centre) / spread, where y is the target, or on a log scale, log(target + shift)."""

    task = REGRESSION
    measure = "rmse"

    columns: tuple[Quantity, ...]
    centres: Array
    spreads: Array
    is_log: Array
    shifts: Array
    floors: Array  # 0 for a target that was never negative, and otherwise -FLAT

    @classmethod
    def learn(
        cls,
        columns: Sequence[Quantity],
        targets: Array,
        span: tuple[float, float] | None = None,
        is_log: Array | None = None,
    ) -> Self:
        """A target on a log scale is never negative. If it can be 0, it is shifted by a tenth of its usual size."""
        is_log = np.zeros(len(columns), bool) if is_log is None else is_log
        pairs = zip(targets.T, is_log, strict=True)
        shifts = np.array([np.median(y[y > 0]) / 10 if logged and (y == 0).any() else 0.0 for y, logged in pairs])
        floors = np.array([0.0 if column.low >= 0 else -FLAT for column in columns])
        head = cls(tuple(columns), np.zeros(len(columns)), np.ones(len(columns)), is_log, shifts, floors)
        centres, spreads = scales(head.encode(targets), span)
        return replace(head, centres=centres, spreads=np.where(spreads == FLAT, 0, spreads))

    @classmethod
    def joined(cls, parts: Sequence[Self], places: Sequence[Array]) -> Self:
        order = np.argsort(np.concatenate(places))
        columns = [column for part in parts for column in part.columns]
        names = ("centres", "spreads", "is_log", "shifts", "floors")
        arrays = (np.concatenate([getattr(part, name) for part in parts])[order] for name in names)
        return cls(tuple(columns[k] for k in order), *arrays)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def loss(self) -> str:
        return "squared"

    @cached_property
    def _has_log(self) -> bool:
        return bool(self.is_log.any())

    @cached_property
    def _ceilings(self) -> Array:
        """Past these the exponential goes on as its tangent, or one stray input could give any number at all."""
        highest = np.array([column.high for column in self.columns]) + self.shifts
        return np.asarray(np.log(np.where(self.is_log & (highest > 0), highest, 1)) + _HEADROOM)

    @cached_property
    def _has_floor(self) -> bool:
        return bool((self.floors > -FLAT).any())

    def encode(self, targets: Array) -> Array:
        if self._has_log:
            targets = np.where(self.is_log, np.log(np.maximum(targets + self.shifts, 1 / FLAT)), targets)
        return np.asarray((targets - self.centres) / np.where(self.spreads > 0, self.spreads, 1))

    def decode(self, outputs: Matrix) -> Matrix:
        y = outputs * self.spreads + self.centres
        if self._has_log:
            within = np.minimum(y, self._ceilings)
            grown = np.exp(within) * (1 + y - within) - self.shifts
            y = grown if self.is_log.all() else np.where(self.is_log, grown, y)
        return np.maximum(y, self.floors) if self._has_floor else y

    def predictions(self, results: Array) -> Array:
        return results[:, 0] if self.width == 1 else results

    def errors(self, outputs: Array, t: Array) -> Array:
        return np.asarray(np.square(outputs - t, dtype=float).mean(axis=-1))

    def calibrated(self, outputs: Array, targets: Array) -> Self:
        """The mean of logarithms is below the logarithm of the mean, so a log scale is lifted (after Duan, 1983)."""
        misses = (self.encode(targets) - outputs) * self.spreads * self.is_log
        return replace(self, centres=self.centres + np.log(np.exp(np.clip(misses, -2, 2)).mean(axis=0)))

    def guess(self, targets: Array) -> Array:
        return np.asarray(np.nanmean(targets, axis=0))

    def score(self, targets: Array, results: Array) -> dict[str, Any]:
        return scores.quantity_scores(targets, results, self.names)


@dataclass(frozen=True, eq=False)
class Classes(Head):
    """Two classes need one output, the probability of the second. More have an output each."""

    task = CLASSIFICATION
    measure = "accuracy"

    column: Category
    weights: Array  # the class named is the one whose probability times its weight is greatest
    sharpness: float = 1.0  # probabilities are raised to this power, and scaled to sum to 1: temperature scaling

    @classmethod
    def learn(cls, column: Category, balanced: bool = False, threshold: float | None = None) -> Self:
        """A class with no training rows is never named."""
        shares = np.array(column.shares)
        weights = np.where(shares > 0, 1 / np.maximum(shares, 1e-300) if balanced else 1.0, 0.0)
        if threshold is not None:
            is_rarer = np.arange(2) == (shares[1] <= shares[0])
            weights = np.where(is_rarer, 1 - threshold, threshold)
        return cls(column, weights)

    @property
    def names(self) -> list[str]:
        return [self.column.name]

    @cached_property
    def labels(self) -> Array:
        is_text = any(isinstance(label, str) for label in self.column.labels)
        return np.array(self.column.labels, object if is_text else None)

    @property
    def width(self) -> int:
        return 1 if len(self.labels) == 2 else len(self.labels)

    @property
    def loss(self) -> str:
        return "binary_cross_entropy" if self.width == 1 else "softmax_cross_entropy"

    def encode(self, targets: Array) -> Array:
        return np.asarray(targets == np.arange(len(self.labels))[-self.width :], np.float32)

    def decode(self, outputs: Matrix) -> Matrix:
        if self.width == 1:
            outputs = np.hstack([1 - outputs, outputs])
        shares = np.minimum(np.maximum(outputs, 1e-300), 1)
        if self.sharpness != 1:
            shares = np.exp(self.sharpness * np.log(shares / shares.max(axis=1, keepdims=True)))
        return shares / shares.sum(axis=1, keepdims=True)

    @property
    def is_weighted(self) -> bool:
        return bool(np.ptp(self.weights[self.weights > 0]))

    def decide(self, results: Array) -> Array:
        return np.asarray((results * self.weights).argmax(axis=1))

    def predictions(self, results: Array) -> Array:
        return np.asarray(self.labels[self.decide(results)])

    def errors(self, outputs: Array, t: Array) -> Array:
        """The log loss, with a floor that keeps one confident miss from deciding a search."""
        chances = np.abs(1 - t - outputs)[..., 0] if self.width == 1 else (outputs * t).sum(axis=-1)
        return np.asarray(-np.log(np.maximum(chances, 1e-4), dtype=float))

    def calibrated(self, outputs: Array, targets: Array) -> Self:
        """The sharpness with the least log loss, drawn towards 1 where the rows are too few to say."""
        step = len(outputs) * len(self.labels) // 500_000 + 1
        outputs, truth = outputs[::step].astype(float), targets[::step, 0].astype(int)

        def penalised_loss(head: Classes) -> float:
            chances = scores.chances_of(truth, head.decode(outputs))
            return float(-np.log(np.maximum(chances, 1e-4)).sum() + 8 * np.log(head.sharpness) ** 2)

        return min((replace(self, sharpness=2 ** (k / 12)) for k in range(-18, 19)), key=penalised_loss)

    def guess(self, targets: Array) -> Array:
        return np.asarray(np.bincount(targets[:, 0].astype(int), minlength=len(self.labels)) / len(targets))

    def score(self, targets: Array, results: Array) -> dict[str, Any]:
        return scores.class_scores(targets[:, 0].astype(int), self.decide(results), results, list(self.column.labels))
