"""Runs a NumPy formula on stand-ins, so that the exports and the GPU spell it out from the one copy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from halfmoon.activations import ACTIVATIONS

Emit = Callable[..., Any]  # from a NumPy function's name and its operands (terms or floats) to a term


class Traced(np.ndarray[Any, Any]):
    """An array of terms. Arithmetic on it computes nothing, but calls `emit` for each element."""

    emit: Emit

    def __new__(cls, terms: Any, emit: Emit) -> "Traced":
        traced = np.asarray(terms, object).view(cls)
        traced.emit = emit
        return traced

    def __array_finalize__(self, origin: Any) -> None:
        self.emit = getattr(origin, "emit", None)  # type: ignore[assignment]

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if ufunc is np.matmul:  # of which at least one is a vector
            return (operands[0] * operands[1].T).sum(axis=-1)
        if ufunc in _COMPOUND and method == "__call__":
            return _COMPOUND[ufunc](*operands)
        each = np.frompyfunc(partial(self._one, ufunc), ufunc.nin, 1)
        out = options.pop("out", None)
        result = Traced(getattr(each, method)(*(np.asarray(one, object) for one in operands), **options), self.emit)
        if out:
            out[0][...] = result
        return result

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        if function is np.outer:
            return arguments[0][:, None] * arguments[1]
        if function is np.where:
            return self.__array_ufunc__(_WHERE, "__call__", *arguments)
        return super().__array_function__(function, types, arguments, keywords)

    def _one(self, ufunc: np.ufunc, *operands: Any) -> Any:
        if ufunc in _COMPOUND:
            return _COMPOUND[ufunc](*(Traced(one, self.emit) for one in operands)).item()
        name = "where" if ufunc is _WHERE else ufunc.__name__
        return self.emit(name, *(float(one) if isinstance(one, int | float) else one for one in operands))


_WHERE = np.frompyfunc(np.where, 3, 1)
_COMPOUND: dict[np.ufunc, Callable[..., Any]] = {
    np.logaddexp: lambda a, b: np.maximum(a, b) + np.log1p(np.exp(-np.abs(a - b))),
    np.sign: lambda x: np.where(x > 0, 1, np.where(x < 0, -1, x)),
}


def spell(activation: str, argument: str, emit: Emit) -> str:
    """The term of an activation's output."""
    return str(ACTIVATIONS[activation].function(Traced(argument, emit)).item())
