"""Formulas of a net input n, as text. The text is parsed against a table of operations, and never run as code.

Each operation comes down to those that the kernels, the GPU and the exports can trace, so a parsed formula takes
their stand-ins as well as arrays.
"""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from halfmoon.errors import InputError

Values = Any  # an array, or a stand-in for one
Formula = Callable[[Values], Values]

MAX_LENGTH = 4000
MAX_DEPTH = 60
_MAX_WHOLE_POWER = 32


def _power(base: Values, exponent: Values) -> Values:
    if not (isinstance(exponent, float) and (2 * exponent).is_integer() and abs(exponent) <= _MAX_WHOLE_POWER):
        return np.exp(_plain(np.log(base)) * exponent)
    if exponent < 0:
        return np.divide(1.0, _power(base, -exponent))
    factors = [base] * int(exponent)
    if not exponent.is_integer():
        factors.append(np.sqrt(base))
    return math.prod(factors[1:], start=factors[0]) if factors else 1.0


def _where(condition: Values, yes: Values, no: Values) -> Values:
    """A truth value is the number 0 or 1."""
    return np.where(np.abs(condition) > 0, yes, no)


FUNCTIONS: dict[str, tuple[Callable[..., Values], int]] = {  # each with its number of arguments
    "abs": (np.abs, 1),
    "arcsinh": (lambda x: np.where(x < 0, -1.0, 1.0) * np.log(np.abs(x) + np.sqrt(x * x + 1)), 1),
    "arctan": (np.arctan, 1),
    "clip": (lambda x, low, high: np.minimum(np.maximum(x, low), high), 3),
    "cos": (np.cos, 1),
    "cosh": (lambda x: (np.exp(x) + np.exp(-x)) * 0.5, 1),
    "exp": (np.exp, 1),
    "expm1": (lambda x: np.exp(x) - 1, 1),
    "log": (np.log, 1),
    "log1p": (np.log1p, 1),
    "logaddexp": (lambda x, y: np.maximum(x, y) + np.log1p(np.exp(-np.abs(x - y))), 2),
    "maximum": (np.maximum, 2),
    "minimum": (np.minimum, 2),
    "sign": (lambda x: np.where(x > 0, 1.0, np.where(x < 0, -1.0, x)), 1),
    "sin": (np.sin, 1),
    "sinh": (lambda x: (np.exp(x) - np.exp(-x)) * 0.5, 1),
    "sqrt": (np.sqrt, 1),
    "tanh": (np.tanh, 1),
    "where": (_where, 3),
}
_OPERATORS: dict[type[ast.AST], Callable[..., Values]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: np.divide,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: lambda x: x,
    ast.Gt: lambda x, y: np.where(x > y, 1.0, 0.0),
    ast.Lt: lambda x, y: np.where(x < y, 1.0, 0.0),
    ast.GtE: lambda x, y: np.where(x < y, 0.0, 1.0),
    ast.LtE: lambda x, y: np.where(x > y, 0.0, 1.0),
}


def untraceable(operation: str) -> InputError:
    return InputError(
        "an activation cannot use {operation}; it may use + - * / **, < <= > >= and NumPy's {functions}",
        operation=operation,
        functions=", ".join(FUNCTIONS),
    )


def too_long() -> InputError:
    return InputError(
        "an activation's formula may have {length:,} characters, nested {depth} deep; this one is larger",
        length=MAX_LENGTH,
        depth=MAX_DEPTH,
    )


def parse(text: str) -> tuple[str, Formula]:
    """A formula in its standard spelling, and as a function of n."""
    if len(text) > MAX_LENGTH:
        raise too_long()
    try:
        tree = ast.parse(text.strip().replace("^", "**"), mode="eval").body
    except (RecursionError, MemoryError):
        raise too_long() from None
    except (SyntaxError, ValueError):
        raise InputError("{text!r} is not a formula of n, such as n / (1 + exp(-n))", text=text) from None
    formula = _formula_of(tree, MAX_DEPTH)
    return ast.unparse(tree), np.errstate(all="ignore")(formula)  # the side of `where` that is not taken may overflow


def _plain(value: Values) -> Values:
    """A constant as a Python number, which leaves a float32 array float32 and which every stand-in accepts."""
    is_constant = isinstance(value, np.generic) or (type(value) is np.ndarray and value.ndim == 0)
    return float(value) if is_constant else value


def _formula_of(node: ast.expr, depth: int) -> Formula:
    if depth == 0:
        raise too_long()
    match node:
        case ast.Name(id="n"):
            return lambda n: n
        case ast.Name(id="pi"):
            return lambda n: math.pi
        case ast.Constant(value=int() | float() as number) if abs(number) < 1e300:
            return lambda n: float(number)
        case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
            operation, operands = _OPERATORS[type(sign)], [operand]
        case ast.BinOp(left=left, op=sign, right=right) | ast.Compare(left=left, ops=[sign], comparators=[right]) if (
            type(sign) in _OPERATORS
        ):
            operation, operands = _OPERATORS[type(sign)], [left, right]
        case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]) if (
            name in FUNCTIONS and len(operands) == FUNCTIONS[name][1]
        ):
            operation = FUNCTIONS[name][0]
        case _:
            raise untraceable(repr(_excerpt(node)))
    parts = [_formula_of(operand, depth - 1) for operand in operands]
    return lambda n: _plain(operation(*(part(n) for part in parts)))


def _excerpt(node: ast.expr) -> str:
    try:
        return ast.unparse(node)[:60]
    except RecursionError:
        raise too_long() from None
