"""Runs an activation's NumPy formula on a stand-in, so that each export spells it out from the one copy."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from halfmoon.activations import ACTIVATIONS

Emit = Callable[..., str]  # from a ufunc's name and its operands (terms or numbers) to a term


class _Term(NDArrayOperatorsMixin):
    def __init__(self, text: str, emit: Emit) -> None:
        self.text, self._emit = text, emit

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **_: Any) -> "_Term":
        terms = (one.text if isinstance(one, _Term) else float(one) for one in operands)
        return _Term(self._emit(ufunc.__name__, *terms), self._emit)


def spell(activation: str, argument: str, emit: Emit) -> str:
    return str(ACTIVATIONS[activation].function(_Term(argument, emit)).text)
