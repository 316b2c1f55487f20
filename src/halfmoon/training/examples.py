"""Checked rows of inputs and targets."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from typing import Any

import numpy as np

from halfmoon import checks
from halfmoon.activations import ACTIVATIONS
from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.kernels.rows import Rows, StridedArray, address_of, table_fields
from halfmoon.messages import as_keyword
from halfmoon.recipe import Recipe
from halfmoon.training.labels import USE_SOFTMAX, classes_in, targets_for

MAX_ROWS = 2**32 - 1  # the shuffle index is uint32
_MOST_COPIED = 1 << 22  # bytes
_ONE = np.ones((1, 1))  # the weight of every row
_on_purpose = ContextVar("unreachable on purpose", default=False)


@contextmanager
def unreachable_on_purpose() -> Iterator[None]:
    """Within, and on this thread alone, targets that the output cannot reach bring no warning."""
    token = _on_purpose.set(True)
    try:
        yield
    finally:
        _on_purpose.reset(token)


class Examples:
    """Inputs (rows, inputs), targets (rows, outputs) and weights (rows, 1). Errors name them with `prefix`."""

    classes: Array | None = None  # the labels, if the targets were made from them

    def __init__(self, x: Any, t: Any, sample_weight: Any = None, *, dtype: str = "float64", prefix: str = "") -> None:
        self.x, self.t = checks.inputs(f"{prefix}x", x, dtype), checks.matrix(f"{prefix}t", t, dtype)
        self.flat, self._prefix = np.ndim(t) == 1, prefix
        if len(self) != len(self.t):
            raise InputError(f"{prefix}x has {len(self)} rows but {prefix}t has {len(self.t)}; each row is one sample")
        checks.whole(f"the number of rows in {prefix}x", len(self), 1, MAX_ROWS)
        self.low, self.high = float(self.t.min()), float(self.t.max())
        self._weights, self.mean_weight = _ONE, 1.0
        if sample_weight is not None:
            name = f"{prefix}sample_weight"
            self._weights = checks.matrix(name, sample_weight, dtype)
            if self._weights.shape != (len(self), 1):
                raise InputError(f"{name} has shape {np.shape(sample_weight)}; expected ({len(self)},)")
            self.mean_weight = float(self._weights.mean(dtype=np.float64))
            if self._weights.min() < 0 or not 0 < self.mean_weight < np.inf:
                raise InputError(f"{name} must be 0 or more in every row, and above 0 in some")

    def __len__(self) -> int:
        return int(self.x.shape[0])

    @property
    def weights(self) -> Array:
        return np.broadcast_to(self._weights, (len(self), 1))

    def sizes(self, recipe: Recipe) -> tuple[int, ...]:
        """Of the network that this recipe makes for these rows."""
        return recipe.sizes(self.x.shape[1], self.t.shape[1])

    def refuse_sparse(self, caller: str) -> None:
        if checks.is_sparse(self.x):
            raise InputError(f"{caller} needs a dense {self._prefix}x; pass x.toarray()")

    def rows(self, order: Array | None = None) -> Rows:
        """The view that kernels take. It is valid while this object and `order` live."""
        inputs, targets, weights = (StridedArray(*table_fields(array)) for array in (self.x, self.t, self._weights))
        weights = weights._replace(row_bytes=0) if len(self._weights) < len(self) else weights
        return Rows(inputs, targets, weights, len(self), self.mean_weight, 0 if order is None else address_of(order))

    def by_columns(self) -> "Examples":
        """A few examples, copied so that neighbouring rows fill a vector. Many, or sparse ones, stay as they are."""
        if checks.is_sparse(self.x) or self.x.nbytes + self.t.nbytes > _MOST_COPIED:
            return self
        other = copy(self)
        other.x, other.t = np.asfortranarray(self.x), np.asfortranarray(self.t)
        return other

    def check_targets(self, loss: str, output: str) -> None:
        name, span = f"{self._prefix}t", f"{self.low:g} to {self.high:g}"
        if loss == "squared":
            low, high = ACTIVATIONS[output].low, ACTIVATIONS[output].high
            slack = 0.25 * (high - low if high < np.inf else self.high - self.low)  # noise may cross the edge
            if (self.low < low - slack or self.high > high + slack) and not _on_purpose.get():
                reach = f"output {output} gives {low:g} to {high:g}, so it cannot reach {name}, which runs from {span}"
                advice = f"Scale the targets, or use output='linear'. For class labels, use {as_keyword(USE_SOFTMAX)}."
                warnings.warn(f"{reach}. {advice}", stacklevel=4)
        elif loss == "poisson":
            if self.low < 0:
                raise InputError(f"loss poisson needs {name} of 0 or more, but it runs from {span}")
        elif self.low < 0 or self.high > 1:
            raise InputError(f"loss {loss} needs {name} as class labels or from 0 to 1, but it runs from {span}")
        elif output == "softmax":
            blocks = np.array_split(self.t, len(self) // 65536 + 1)
            if self.t.shape[1] < 2 or any(np.abs(block.sum(axis=1) - 1).max() > 1e-5 for block in blocks):
                raise InputError(
                    f"loss {loss} needs {name} as class labels, or a column for each class and rows that sum to 1"
                )


def prepare(
    x: Any, t: Any, sample_weight: Any, validation: Any, recipes: list[Recipe], known: Array | None = None
) -> tuple[Examples, Examples | None]:
    """The training and validation examples, checked against every recipe that will use them.

    Class labels become targets: for the `known` classes of a network that trains further, or for those in `t`.
    """
    dtype, losses = min(recipe.dtype for recipe in recipes), {recipe.loss for recipe in recipes}
    classes = classes_in(t, losses)
    if classes is not None and known is not None:
        classes = known

    def examples(prefix: str, x: Any, t: Any, sample_weight: Any = None) -> Examples:
        targets = t if classes is None else targets_for(f"{prefix}t", t, classes, losses)
        made = Examples(x, targets, sample_weight, dtype=dtype, prefix=prefix)
        made.classes = classes
        return made

    training, held_out = examples("", x, t, sample_weight), None
    if validation is not None:
        if not isinstance(validation, tuple | list) or len(validation) not in (2, 3):
            raise InputError("validation must be (x, t) or (x, t, sample_weight)")
        held_out = examples("validation ", *validation)
        for name, given, wanted in (("x", held_out.x, training.x), ("t", held_out.t, training.t)):
            if given.shape[1] != wanted.shape[1]:
                raise InputError(f"validation {name} has shape {given.shape}; expected (rows, {wanted.shape[1]})")
    for loss, output in {(recipe.loss, recipe.activations[-1]) for recipe in recipes}:
        training.check_targets(loss, output)
        if held_out and loss != "squared":
            held_out.check_targets(loss, output)
    return training, held_out
