"""From a table's values to the features that a network sees.

A transform is a class here: `learn` sets it from the training rows, and `apply` is one NumPy formula. The model file
stores its fields and every export traces its formula, so a new one needs only its class and a place in an encoding.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from halfmoon.checks import Array
from halfmoon.model.schema import UNSEEN, Category, Column, Inputs
from halfmoon.program import Matrix

FLAT = 1e300  # the spread of a column that never varied. It taught the networks nothing, so no value may move them
_LONG_TAIL = 4  # standard deviations
_LARGEST_FEATURE = 1e30


@dataclass(frozen=True, eq=False)
class Transform(ABC):
    """Every field has a number for each feature."""

    columns: Array  # the input that it comes from

    @abstractmethod
    def apply(self, inputs: Inputs) -> Matrix: ...

    def only(self, kept: Array) -> Self:
        """With just some of its features."""
        return type(self)(*(getattr(self, one.name)[kept] for one in fields(self)))


@dataclass(frozen=True, eq=False)
class Standard(Transform):
    """(x - centre) / spread."""

    centres: Array
    spreads: Array

    @classmethod
    def learn(cls, inputs: Inputs, columns: Array, span: tuple[float, float] | None = None) -> Self:
        return cls(columns, *scales(inputs.filled[:, columns], span))

    def apply(self, inputs: Inputs) -> Matrix:
        z = (inputs.filled[:, self.columns] - self.centres) / self.spreads
        return np.minimum(np.maximum(z, -_LARGEST_FEATURE), _LARGEST_FEATURE)


def scales(x: Array, span: tuple[float, float] | None = None) -> tuple[Array, Array]:
    """Centres and spreads that map each column's range onto `span`; or without one, give mean 0 and variance 1."""
    low, high = np.nanmin(x, axis=0), np.nanmax(x, axis=0)
    if span:
        spreads = (high - low) / (span[1] - span[0])
        centres = low - span[0] * spreads
    else:
        centres, spreads = np.nanmean(x, axis=0), np.nanstd(x, axis=0)
    return centres, np.where((high > low) & (spreads > 0), spreads, FLAT)


@dataclass(frozen=True, eq=False)
class Asinh(Transform):
    """gain asinh((x - centre) / spread): straight near the centre, and a logarithm in the tails."""

    centres: Array
    spreads: Array
    gains: Array

    @classmethod
    def learn(cls, inputs: Inputs, columns: Array) -> Self:
        x = inputs.filled[:, columns]
        centres = np.median(x, axis=0)
        distances = np.abs(x - centres)
        spreads = 3 * np.array([np.median(one[one > 0]) for one in distances.T])
        return cls(columns, centres, spreads, 1 / np.arcsinh((x - centres) / spreads).std(axis=0))

    def apply(self, inputs: Inputs) -> Matrix:
        return self.gains * np.arcsinh((inputs.filled[:, self.columns] - self.centres) / self.spreads)


@dataclass(frozen=True, eq=False)
class Ramps(Transform):
    """Each rises from 0 to 1 between two knots, so that a layer can bend anywhere (Gorishniy and others, 2022)."""

    lows: Array
    spans: Array

    @classmethod
    def learn(cls, inputs: Inputs, columns: Array, count: int) -> Self:
        """The knots are quantiles. A value that fills many rows, such as 0, takes only its share of one ramp."""
        knots = []
        for x in inputs.filled[:, columns].T:
            levels, rows = np.unique(x, return_counts=True)
            reached = np.minimum(rows, max(len(x) / count / 2, 1)).cumsum()
            places = np.searchsorted(reached, np.linspace(0, reached[-1], count + 1) * (1 - 1e-12))
            knots.append(np.unique(levels[places]) if len(levels) > 2 else levels[:1])
        lows, spans = (
            np.concatenate([np.empty(0), *parts]) for parts in ([k[:-1] for k in knots], map(np.diff, knots))
        )
        return cls(columns.repeat([len(one) - 1 for one in knots]), lows, spans)

    def apply(self, inputs: Inputs) -> Matrix:
        return np.minimum(np.maximum((inputs.filled[:, self.columns] - self.lows) / self.spans, 0), 1)


@dataclass(frozen=True, eq=False)
class OneHot(Transform):
    """1 for a row's own label and 0 for the others. An unseen label gets each label's share: the average."""

    codes: Array
    shares: Array

    @classmethod
    def learn(cls, columns: dict[int, Category]) -> Self:
        features = [(c, code, share) for c, one in columns.items() for code, share in enumerate(one.shares)]
        places, codes, shares = np.reshape(features, (-1, 3)).T
        return cls(places.astype(int), codes, shares)

    def apply(self, inputs: Inputs) -> Matrix:
        codes = inputs.filled[:, self.columns]
        return np.where(np.equal(codes, UNSEEN), self.shares, np.equal(codes, self.codes))


@dataclass(frozen=True, eq=False)
class Blanks(Transform):
    """1 where a cell is blank, which may itself be the signal."""

    @classmethod
    def learn(cls, inputs: Inputs) -> Self:
        return cls(np.flatnonzero(np.isnan(inputs.given).any(axis=0)))

    def apply(self, inputs: Inputs) -> Matrix:
        return np.where(np.isnan(inputs.given[:, self.columns]), 1.0, 0.0)


def transform_named(name: str) -> Any:
    return {kind.__name__.lower(): kind for kind in Transform.__subclasses__()}[name]


class Encoding:
    """Transforms side by side."""

    def __init__(self, transforms: Sequence[Transform]) -> None:
        self.transforms = tuple(one for one in transforms if len(one.columns))

    @cached_property
    def columns(self) -> Array:
        """The input that each feature comes from."""
        return np.concatenate([one.columns for one in self.transforms])

    def __len__(self) -> int:
        return len(self.columns)

    def apply(self, inputs: Inputs) -> Matrix:
        parts = [one.apply(inputs) for one in self.transforms]
        return parts[0] if len(parts) == 1 else np.hstack(parts)


def number_columns(columns: Sequence[Column]) -> Array:
    return np.flatnonzero([not isinstance(one, Category) for one in columns])


def _labels(columns: Sequence[Column]) -> OneHot:
    return OneHot.learn({c: one for c, one in enumerate(columns) if isinstance(one, Category)})


def plain_encoding(columns: Sequence[Column], inputs: Inputs, span: tuple[float, float] | None = None) -> Encoding:
    """Nothing is bent, so a straight line stays straight."""
    return Encoding([Standard.learn(inputs, number_columns(columns), span), _labels(columns), Blanks.learn(inputs)])


def smooth_encoding(columns: Sequence[Column], inputs: Inputs) -> Encoding:
    """Long tails are drawn in."""
    numbers = number_columns(columns)
    is_long = np.abs(Standard.learn(inputs, numbers).apply(inputs)).max(axis=0) > _LONG_TAIL
    scaled = Standard.learn(inputs, numbers[~is_long]), Asinh.learn(inputs, numbers[is_long])
    return Encoding([*scaled, _labels(columns), Blanks.learn(inputs)])
