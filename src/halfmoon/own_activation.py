"""A user's NumPy function and its slope, written down as the text that stands for an activation."""

import inspect
import math
import traceback
from collections.abc import Callable
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from halfmoon.activations import standard_name
from halfmoon.errors import InputError
from halfmoon.expressions import FUNCTIONS, MAX_LENGTH, too_long, untraceable

_SPELLINGS = {name: f"{name}({', '.join(['{}'] * count)})" for name, (_, count) in FUNCTIONS.items()} | {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "divide": "{} / {}",
    "power": "{} ** {}",
    "negative": "-{}",
    "positive": "{}",
    "copy": "{}",
    "greater": "{} > {}",
    "greater_equal": "{} >= {}",
    "less": "{} < {}",
    "less_equal": "{} <= {}",
    "absolute": "abs({})",
    "fabs": "abs({})",
    "square": "{} ** 2",
    "reciprocal": "1 / {}",
    "expit": "1 / (1 + exp(-{}))",
    "heaviside": "where({0} > 0, 1, where({0} < 0, 0, {1}))",
    "ones_like": "1",
    "zeros_like": "0",
    "full_like": "{1}",
    **dict.fromkeys(("bitwise_and", "logical_and"), "{} * {}"),
    **dict.fromkeys(("bitwise_or", "logical_or"), "maximum({}, {})"),
    **dict.fromkeys(("invert", "logical_not"), "1 - {}"),
}


class _Term(np.lib.mixins.NDArrayOperatorsMixin):
    """Stands in for the net input. An operation on it gives the text of the result."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise too_long()
        self.text = text

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> "_Term":
        term = _apply(ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}", operands, options)
        for out in options.get("out", ()):  # as in n *= 2
            out.text = term.text
        return term

    def __array_function__(self, function: Any, types: Any, operands: Any, options: Any) -> "_Term":
        return _clip(*operands, **options) if function is np.clip else _apply(function.__name__, operands, options)

    def astype(self, dtype: Any) -> "_Term":
        if np.dtype(dtype).kind != "f":
            raise untraceable(f"astype({np.dtype(dtype)})")
        return self.copy()

    def copy(self) -> "_Term":
        return _Term(self.text)

    def __bool__(self) -> NoReturn:
        raise InputError("an activation cannot use if, and, or, max or min; use np.where, &, |, np.maximum, np.minimum")

    def __float__(self) -> NoReturn:
        raise InputError("an activation works on arrays, so it cannot use the math module or float; use NumPy's")

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError("an activation cannot use np.array, np.asarray or np.vectorize; its input is an array already")

    def __getitem__(self, *_: Any) -> NoReturn:
        raise InputError("an activation cannot use indexing, such as n[n < 0]; use np.where")

    __setitem__ = __getitem__

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise untraceable(f".{name}")


def _clip(x: Any, a_min: Any = None, a_max: Any = None) -> _Term:
    """Either bound may be left open."""
    raised = _Term(_text(x)) if a_min is None else _apply("maximum", (x, a_min), {})
    return raised if a_max is None else _apply("minimum", (raised, a_max), {})


def _apply(name: str, operands: Any, options: dict[str, Any]) -> _Term:
    if name not in _SPELLINGS:
        raise untraceable(name)
    for option in options.keys() - {"out", "dtype"}:
        raise untraceable(f"{name}({option}=...)")
    if name in FUNCTIONS and len(operands) != FUNCTIONS[name][1]:
        raise untraceable(f"{name}({', '.join(['...'] * len(operands))})")
    return _Term(_SPELLINGS[name].format(*(f"({_text(operand)})" for operand in operands)))


def _text(value: Any) -> str:
    if isinstance(value, _Term):
        return value.text
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError("an activation's constants must be single finite numbers, not {value!r}", value=value)
    return repr(float(value)).removesuffix(".0")


def _written(formula: Callable[..., Any], *arguments: str) -> str:
    try:
        return _text(formula(*map(_Term, arguments)))
    except (InputError, TypeError) as error:
        problem = error.problem if isinstance(error, InputError) else str(error)
        source = getattr(getattr(formula, "__code__", None), "co_filename", None)
        lines = [frame.line for frame in traceback.extract_tb(error.__traceback__) if frame.filename == source]
        if not lines or not lines[-1]:
            raise InputError(problem) from None
        raise InputError("{problem}. The line is: {line}", problem=problem, line=lines[-1]) from None


def _needs_two_arguments(slope: Callable[..., Any]) -> bool:
    if not inspect.isfunction(slope):
        return False
    return sum(one.default is one.empty for one in inspect.signature(slope).parameters.values()) == 2


def activation(function: Callable[..., Any], slope: Callable[..., Any], name: str | None = None) -> str:
    """Your own activation, which goes wherever a built-in one's name does.

    `function(n)` is a NumPy formula of the net input. `slope` is its derivative: a formula of n, of the output
    a = function(n), or of both as `slope(n, a)`. Finite differences check it. The result is both formulas as text.
    """
    if not (callable(function) and callable(slope)):
        raise InputError("an activation is a function and its slope, such as activation(np.sin, np.cos)")
    output = _written(function, "n")
    if name is None and getattr(function, "__name__", "").isidentifier():
        name = function.__name__
    head = output if name is None else f"{name}: {output}"
    if _needs_two_arguments(slope):
        return standard_name(f"{head}; {_written(slope, 'n', output)}")
    of_net_input = _written(slope, "n")
    try:
        return standard_name(f"{head}; {of_net_input}")
    except InputError as error:
        try:
            return standard_name(f"{head}; {_written(slope, output)}")
        except InputError:
            raise error from None
