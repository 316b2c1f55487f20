"""Formulas and conditions as a user types them. The text is parsed against a table of operations, and never run.

A formula is a function of points: a matrix with a model's values, and then its results, in each row.
"""

import ast
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.tables import cells

MAX_LENGTH = 10_000
_MAX_DEPTH = 300
_FAR = 2.0**200  # a step beside which any constant vanishes, so that a coefficient comes out exactly

_OPERATORS: dict[type[ast.AST], Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_FUNCTIONS = {"abs": np.abs, "exp": np.exp, "log": np.log, "sqrt": np.sqrt}
_RELATIONS = {ast.LtE: "<=", ast.Lt: "<", ast.Eq: "=", ast.GtE: "<=", ast.Gt: "<"}
_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "×": "*", "÷": "/", "−": "-", "^": "**"})


@dataclass(frozen=True, eq=False)
class Formula:
    function: Callable[[Array], Any]
    uses: tuple[int, ...]  # columns of the points

    def __call__(self, points: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.broadcast_to(self.function(points), len(points)).astype(float)

    @cached_property
    def line(self) -> tuple[Array, float] | None:
        """A coefficient for each of `uses`, and a constant; or None if the formula is not linear."""
        count = len(self.uses)
        others = np.random.default_rng(0).normal(size=(20, count)) * np.geomspace(0.01, 1e12, 20)[:, None]
        probes = np.vstack([np.zeros(count), _FAR * np.eye(count), others])
        points = np.zeros((len(probes), max(self.uses, default=0) + 1))
        points[:, list(self.uses)] = probes
        found = self(points)
        if not np.isfinite(found).all():
            return None
        coefficients = (found[1 : count + 1] - found[0]) / _FAR
        return (coefficients, float(found[0])) if np.allclose(probes @ coefficients + found[0], found) else None


@dataclass(frozen=True, eq=False)
class Condition:
    """gap <= 0, gap < 0 or gap = 0."""

    text: str
    gap: Formula
    relation: str


class Parser:
    """`names` gives the column of the points that each name stands for. A name may hold any characters."""

    def __init__(self, names: dict[str, int], unknown: Callable[[str], InputError]) -> None:
        self._names, self._unknown = {name.casefold(): c for name, c in names.items()} | names, unknown
        longest_first = sorted(names, key=len, reverse=True)
        bare = "|".join(re.escape(name) for name in longest_first if not re.fullmatch(r"[\d.\s]*", name)) or "(?!)"
        self._tokens = re.compile(
            rf"(?P<bare>{bare})(?!\w)|(?P<mark>[`'\"])(?P<quoted>.+?)(?P=mark)|(?P<date>\d{{4}}-\d\d-\d\d)"
            r"|(?P<spelled>\d+:[0-5]\d(?::[0-5]\d)?|\d+\.?\d* ?%)"
            r"|(?P<number>(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)(?P<times>\s*(?=[^\W\d]))?|(?P<word>[^\W\d]\w*)",
            re.IGNORECASE,
        )

    def column(self, name: str) -> int | None:
        name = name.strip()
        spellings = name, name.casefold(), name.strip("`'\""), name.strip("`'\"").casefold()
        return next((self._names[one] for one in spellings if one in self._names), None)

    def formula(self, text: str) -> Formula:
        if (c := self.column(text)) is not None:
            return Formula(lambda points: points[:, c], (c,))
        return _formula(self._tree(text), text)

    def conditions(self, text: str) -> list[Condition]:
        """Two for a range, such as 100 <= cement <= 300."""
        tree, found = self._tree(text), []
        for part in tree.values if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And) else [tree]:
            if not isinstance(part, ast.Compare) or any(type(sign) not in _RELATIONS for sign in part.ops):
                raise InputError("{text!r} is not a condition; compare two sides with <=, >= or =", text=text)
            for sign, (left, right) in zip(part.ops, pairwise([part.left, *part.comparators]), strict=True):
                if isinstance(sign, ast.Gt | ast.GtE):
                    left, right = right, left
                gap = _formula(ast.BinOp(left, ast.Sub(), right), text)
                if isinstance(sign, ast.Eq) and not gap.line:
                    gap = _without_ratio(left, right, text) or gap
                found.append(Condition(text, gap, _RELATIONS[type(sign)]))
        return found

    def _term(self, token: re.Match[str]) -> str:
        if token["number"]:
            return f" {min(float(token['number']), 1e308)!r} " + ("" if token["times"] is None else "*")
        if token["spelled"]:  # 1:30 or 5%, as a table's cell is read
            return f" {min(cells.any_number(token['spelled']), 1e308)!r} "
        if token["date"]:
            return f" ({np.datetime64(token['date']).astype(int)}) "
        name = token["bare"] or token["quoted"] or token["word"]
        if (c := self.column(name)) is not None:
            return f" column{c} "
        if name.lower() not in (*_FUNCTIONS, "and"):
            raise self._unknown(name)
        return f" {name.lower()} "

    def _tree(self, text: str) -> ast.expr:
        if len(text) > MAX_LENGTH:
            raise InputError("a formula may have {most:,} characters; this one is longer", most=MAX_LENGTH)
        try:
            source = unicodedata.normalize("NFKC", self._tokens.sub(self._term, text)).translate(_SIGNS)
            source = re.sub(r"(?<![<>=!])=(?!=)", "==", " ".join(source.split())).replace("* and", "and")
            return ast.parse(source.replace("#", "?"), mode="eval").body  # or the rest would pass for a comment
        except InputError:
            raise
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise _unreadable(text) from None


def _unreadable(text: str) -> InputError:
    return InputError(
        "cannot read {text!r}; use names, numbers such as 1200.5, + - * / ^, brackets, abs, exp, log and sqrt",
        text=text[:200],
    )


def _without_ratio(left: ast.expr, right: ast.expr, text: str) -> Formula | None:
    """water / cement = 0.4 is the linear water = 0.4 cement, which can be solved exactly."""
    for ratio, other in ((left, right), (right, left)):
        if isinstance(ratio, ast.BinOp) and isinstance(ratio.op, ast.Div):
            gap = _formula(ast.BinOp(ratio.left, ast.Sub(), ast.BinOp(other, ast.Mult(), ratio.right)), text)
            return gap if gap.line else None
    return None


def _formula(tree: ast.expr, text: str) -> Formula:
    uses: set[int] = set()

    def function_of(node: ast.expr, depth: int) -> Callable[[Array], Any]:
        if depth > _MAX_DEPTH:
            raise _unreadable(text)
        match node:
            case ast.Name(id=name) if name.startswith("column"):
                uses.add(c := int(name.removeprefix("column")))
                return lambda points: points[:, c]
            case ast.Constant(value=int() | float() as number):
                return lambda points: float(number)
            case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
                operation, operands = _OPERATORS[type(sign)], [operand]
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
                operation, operands = _OPERATORS[type(sign)], [left, right]
            case ast.Call(func=ast.Name(id=name), args=[operand], keywords=[]) if name in _FUNCTIONS:
                operation, operands = _FUNCTIONS[name], [operand]
            case _:
                raise _unreadable(text)
        parts = [function_of(one, depth + 1) for one in operands]
        return lambda points: operation(*[part(points) for part in parts])

    function = function_of(tree, 0)
    if not uses:
        raise InputError("{text!r} names no input and no target", text=text)
    return Formula(function, tuple(sorted(uses)))
