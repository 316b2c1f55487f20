"""Checks on arguments. Each returns the value in the form the package uses, or raises an error that names it."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfmoon.errors import InputError
from halfmoon.messages import Message

Array = NDArray[Any]

LARGEST_SEED = 2**63 - 1


def whole(name: str, value: Any, low: int, high: int = 10**12) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(
            "{name} must be a whole number from {low} to {high:,}, not {value!r}",
            name=name,
            low=low,
            high=high,
            value=value,
        )
    return int(value)


def number(
    name: str, value: Any, at_least: float = -math.inf, above: float = -math.inf, below: float = math.inf
) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not (above < float(value) < below) or value < at_least:
        bounds = [
            Message(" at least {x:g}", x=at_least),
            Message(" above {x:g}", x=above),
            Message(" below {x:g}", x=below),
        ]
        limits: Message | str = ""
        for bound in bounds:
            if math.isfinite(bound.values["x"]):
                limits = Message("{first} and{second}", first=limits, second=bound) if limits else bound
        raise InputError("{name} must be a finite number{limits}, not {value!r}", name=name, limits=limits, value=value)
    return float(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError("{name} must be True or False, not {value!r}", name=name, value=value)
    return bool(value)


def choice(name: str, value: Any, choices: Iterable[str]) -> str:
    if not isinstance(value, str) or value.lower() not in choices:
        raise InputError(
            "{name} must be one of {choices}, not {value!r}", name=name, choices=", ".join(choices), value=value
        )
    return value.lower()


def numbers(name: str, values: Any, dtype: Any = np.float64) -> Array:
    """A non-empty array of finite numbers that fit `dtype`. Arrays of float32 and float64 are not copied."""
    if np.ma.isMaskedArray(values) and values.mask.any():
        raise InputError(f"{name} has masked values")
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"it holds {array.dtype}")
        if array.dtype not in (np.float32, np.float64) or not array.flags.aligned:
            array = array.astype(dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be a rectangular array of real numbers: {error}") from None
    if array.size == 0:
        raise InputError(f"{name} is empty: its shape is {array.shape}")
    largest = float(np.finfo(dtype).max)
    if not (-largest <= float(array.min()) and float(array.max()) <= largest):
        place = np.argwhere(~(np.abs(np.atleast_1d(array)) <= np.float64(largest)))[0].tolist()
        value = np.atleast_1d(array)[tuple(place)]
        raise InputError(f"{name}{place} is {value}, but every value must be finite in {np.dtype(dtype)}")
    return array


def matrix(name: str, values: Any, dtype: Any = np.float64) -> Array:
    """As `numbers`, with shape (rows, columns). A flat array is one column."""
    array = numbers(name, values, dtype)
    if array.ndim not in (1, 2):
        raise InputError(f"{name} must have shape (rows, columns), not {array.shape}")
    return array if array.ndim == 2 else array[:, None]


def inputs(name: str, values: Any, dtype: Any = np.float64) -> Any:
    """As `matrix`, but a SciPy sparse matrix stays sparse: by rows, with 64-bit indices."""
    if not is_sparse(values):
        return matrix(name, values, dtype)
    if values.ndim != 2 or 0 in values.shape:
        raise InputError(f"{name} must have shape (rows, columns), not {values.shape}")
    given = values.tocsr()
    rows = type(given)(given)  # shares its arrays, but is ours to change
    rows.check_format()
    rows.data = numbers(name, rows.data, dtype) if rows.nnz else rows.data.astype(dtype)
    rows.indptr, rows.indices = (np.require(part, np.int64, "C") for part in (rows.indptr, rows.indices))
    return rows


def is_sparse(values: Any) -> bool:
    return hasattr(values, "tocsr")
