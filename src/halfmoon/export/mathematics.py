"""A `Program` as a few equations, which can be printed in LaTeX, and computed with just the digits that are printed.

A term is a number, a `VectorElement` or an `Operation`. Rules for blanks and unknown labels, and guards against
overflow, are left out: the page gives the first in words, and the rest never act on a number that anyone would type.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.export.elements import Elements
from halfmoon.model.schema import UNSEEN, Category, Column
from halfmoon.program import Program, Step

INPUT, BLANK, RESULT = "x", "m", "y"
_HUGE = 1e30
_SUM, _PRODUCT, _ATOM = range(3)  # how tightly a term binds
_SIGNS = {"equal": "=", "greater": ">", "less": "<"}
_FORMS = {
    "divide": r"\frac{{{}}}{{{}}}",
    "absolute": r"\left|{}\right|",
    "sqrt": r"\sqrt{{{}}}",
    "log1p": r"\ln\left(1 + {}\right)",
    "sum": r"\sum_k {}",
    "max": r"\max_k {}",
    "where": r"\begin{{cases}} {1} & \text{{if }} {0} \\ {2} & \text{{otherwise}} \end{{cases}}",
}
_FUNCTIONS = {"maximum": r"\max", "minimum": r"\min", "log": r"\ln", "arcsinh": r"\operatorname{arsinh}"}
_FUNCTIONS |= {name: f"\\{name}" for name in ("exp", "tanh", "sin", "cos", "arctan")}


class VectorElement(NamedTuple):
    vector: str
    place: int | str  # from 0; or a letter that runs over them all


class Operation(NamedTuple):
    name: str  # NumPy's
    operands: tuple[Any, ...]


class VectorFormulas(NamedTuple):
    vector: str
    terms: list[Any]


class Layer(NamedTuple):
    vector: str
    number: int
    source: str
    weights: Array
    biases: Array


def rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


class Equations:
    """`lines` define one vector each, in order. The last is the result."""

    def __init__(self, program: Program, columns: Sequence[Column]) -> None:
        self.lines: list[VectorFormulas | Layer] = []
        self.marks_blanks: set[int] = set()  # the inputs whose being blank is a feature
        self._columns, self._layers, self._others = columns, 0, 0
        self.widths, self._terms = {INPUT: len(columns)}, Elements(program, float, self._emit)
        self._terms[program.steps[0]] = [VectorElement(INPUT, c) for c in range(len(columns))]
        for step in program.steps[1:]:
            first, *rest = step.operands
            if step.operation == "affine":
                self._terms[step] = self._layer(self._vector(first, f"a^{{({self._layers})}}"), *rest)
            elif step.operation in ("sum", "max"):
                self._terms[step] = [Operation(step.operation, (VectorElement(self._vector(first), "k"),))]
            else:
                self._terms[step] = self._terms.derive(step)
        self._define(RESULT, self._terms[program.steps[-1]])

    def _vector(self, step: Step, name: str | None = None) -> str:
        """The name of a step's result, which gets a line of its own unless it has one."""
        terms = self._terms[step]
        vector = terms[0].vector if isinstance(terms[0], VectorElement) else ""
        if terms == [VectorElement(vector, j) for j in range(self.widths.get(vector, 0))]:
            return vector
        if name is None:
            self._others += 1
            name = f"u^{{({self._others})}}"
        self._terms[step] = self._define(name, terms)
        return name

    def _define(self, vector: str, terms: list[Any]) -> list[Any]:
        self.lines.append(VectorFormulas(vector, terms))
        self.widths[vector] = len(terms)
        self.marks_blanks |= {one.place for term in terms for one in _symbols(term) if one.vector == BLANK}
        return [VectorElement(vector, j) for j in range(len(terms))]

    def _layer(self, source: str, weights: Array, biases: Array) -> list[Any]:
        self._layers += 1
        vector = f"n^{{({self._layers})}}"
        self.lines.append(Layer(vector, self._layers, source, weights, biases))
        self.widths[vector] = len(weights)
        return [VectorElement(vector, j) for j in range(len(weights))]

    def _input(self, term: Any) -> Any:
        return self._columns[int(term.place)] if isinstance(term, VectorElement) and term.vector == INPUT else None

    def _emit(self, name: str, *terms: Any) -> Any:
        first, last = terms[0], terms[-1]
        if all(isinstance(one, float) for one in terms):
            return float(getattr(np, name)(*terms))
        if name == "where":
            return self._choice(*terms)
        if name == "isnan" and self._input(first):
            return VectorElement(BLANK, first.place)
        if not isinstance(last, float):
            return last if name == "multiply" and first == 1 else Operation(name, terms)
        if name == "equal" and last == UNSEEN and isinstance(self._input(first), Category):
            return 0.0
        if name == "divide" and abs(last) > 1e299:
            return 0.0
        neutral = {"add": 0, "subtract": 0, "multiply": 1, "divide": 1}.get(name)
        if last == neutral or (name in ("maximum", "minimum") and abs(last) >= _HUGE):
            return first
        if name == "equal" and isinstance(self._input(first), Category):
            return Operation("is_label", terms)
        return Operation(name, (*terms[:-1], 0.0 if abs(last) < 1e-299 else last))

    def _choice(self, test: Any, yes: Any, no: Any) -> Any:
        if isinstance(test, float):
            return yes if test else no
        column = self._input(no)
        if (
            column
            and isinstance(yes, float)
            and (np.isnan(yes) or (yes == column.fill and test == VectorElement(BLANK, no.place)))
        ):
            return no
        is_truth = test.vector == BLANK if isinstance(test, VectorElement) else test.name in (*_SIGNS, "is_label")
        return test if is_truth and (yes, no) == (1, 0) else Operation("where", (test, yes, no))

    @np.errstate(all="ignore")
    def results(self, values: Array, digits: int, weight_digits: int) -> Array:
        """For values that have no blank."""
        vectors = {INPUT: values, BLANK: np.zeros(values.shape)}

        def value_of(term: Any) -> Any:
            if isinstance(term, float):
                return np.full(len(values), rounded(term, digits))
            if isinstance(term, VectorElement):
                return vectors[term.vector] if isinstance(term.place, str) else vectors[term.vector][:, term.place]
            operands = map(value_of, term.operands)
            if term.name in ("sum", "max"):
                return getattr(np, term.name)(*operands, axis=1)
            return getattr(np, "equal" if term.name == "is_label" else term.name)(*operands).astype(float)

        for line in self.lines:
            if isinstance(line, Layer):
                weights, biases = (np.vectorize(rounded)(one, weight_digits) for one in (line.weights, line.biases))
                vectors[line.vector] = vectors[line.source] @ weights.T + biases
            else:
                vectors[line.vector] = np.column_stack([value_of(term) for term in line.terms])
        return vectors[RESULT]


def _symbols(term: Any) -> list[Any]:
    if isinstance(term, Operation):
        return [symbol for one in term.operands for symbol in _symbols(one)]
    return [term] if isinstance(term, VectorElement) else []


def for_each(terms: list[Any], widths: dict[str, int]) -> Any:
    """The one term in j that all of these are, if there is one."""

    def in_j(term: Any, j: int) -> Any:
        if isinstance(term, Operation):
            return Operation(term.name, tuple(in_j(one, j) for one in term.operands))
        is_own = isinstance(term, VectorElement) and term.place == j and widths.get(term.vector) == len(terms)
        return VectorElement(term.vector, "j") if is_own else term

    general = {in_j(term, j) for j, term in enumerate(terms)}
    return general.pop() if len(general) == 1 and len(terms) > 1 else None


def latex(term: Any, digits: int, within: int = _SUM) -> str:
    """In brackets if it binds less tightly than what it stands within."""
    text, binding = _spelled(term, digits)
    return text if binding >= within else rf"\left({text}\right)"


def _spelled(term: Any, digits: int) -> tuple[str, int]:
    if isinstance(term, VectorElement):
        return f"{term.vector}_{{{term.place if isinstance(term.place, str) else term.place + 1}}}", _ATOM
    if isinstance(term, float):
        mantissa, _, exponent = repr(rounded(term, digits) + 0.0).removesuffix(".0").partition("e")
        text = rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa
        return text, _SUM if term < 0 else _PRODUCT
    name, (first, *rest), show = term.name, term.operands, partial(latex, digits=digits)
    if name in ("add", "subtract"):
        is_negative = isinstance(rest[0], float) and rest[0] < 0
        second = show(-rest[0]) if is_negative else show(rest[0], within=_SUM if name == "add" else _PRODUCT)
        return f"{show(first)} {'+' if (name == 'add') != is_negative else '-'} {second}".replace("+ -", "- "), _SUM
    if name == "multiply":
        left, right = (rest[0], first) if isinstance(rest[0], float) else (first, rest[0])
        return rf"{show(left, within=_PRODUCT)} \cdot {show(right, within=_PRODUCT)}", _PRODUCT
    if name == "negative":
        return f"-{show(first, within=_PRODUCT)}", _SUM
    if name == "square":
        return f"{{{show(first, within=_ATOM)}}}^2", _PRODUCT
    if name == "is_label":
        return rf"\left[{show(first)} = {rest[0] + 1:.0f}\right]", _ATOM
    if name in _SIGNS:
        return rf"\left[{show(first)} {_SIGNS[name]} {show(rest[0])}\right]", _ATOM
    if name in _FORMS:
        return _FORMS[name].format(*map(show, term.operands)), _SUM if name in ("sum", "max", "where") else _ATOM
    function = _FUNCTIONS.get(name, rf"\operatorname{{{name}}}")
    return rf"{function}\left({', '.join(map(show, term.operands))}\right)", _ATOM
