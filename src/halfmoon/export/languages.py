"""A `Program` as a function in Python, MATLAB or C. A user's text appears only as escaped ASCII."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from halfmoon.checks import Array
from halfmoon.program import Program, Step, formula

_OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "equal": "==", "greater": ">", "less": "<"}


class Printer(ABC):
    """Prints one program. Its arrays become constants that stand apart from the arithmetic."""

    nan: ClassVar[str]
    infinity: ClassVar[str]
    functions: ClassVar[dict[str, str]] = {}  # where the language's name differs from NumPy's
    operators: ClassVar[dict[str, str]] = _OPERATORS

    def __init__(self, program: Program, name: str) -> None:
        self.program, self.name, self.variables = program, name, program.names()
        self.constants: dict[str, Array] = {}

    @staticmethod
    @abstractmethod
    def string(text: Any) -> str: ...

    @abstractmethod
    def statement(self, variable: str, step: Step) -> str: ...

    @abstractmethod
    def function(self) -> str:
        """Its source, constants included. It takes values and gives results, as `Model.results` does."""

    def number(self, value: float) -> str:
        if math.isfinite(value):
            return repr(value)
        return self.nan if math.isnan(value) else f"{'-' if value < 0 else ''}{self.infinity}"

    def numbers(self, values: Array) -> str:
        return ", ".join(map(self.number, values.tolist()))

    def constant(self, array: Array) -> str:
        name = f"{self.name}_k{len(self.constants)}"
        self.constants[name] = array
        return name

    def term(self, operand: Any) -> str:
        if isinstance(operand, Step):
            return self.variables[id(operand)]
        if isinstance(operand, float):
            return f"({self.number(operand)})" if operand < 0 else self.number(operand)
        return self.constant(operand)

    def emit(self, name: str, *terms: str) -> str:
        if name == "negative":
            return f"(-{terms[0]})"
        if name in self.operators:
            return f"({terms[0]} {self.operators[name]} {terms[1]})"
        return f"{self.functions.get(name, name)}({', '.join(terms)})"

    def formula(self, step: Step) -> str:
        return formula(step, self.variables, self.term, self.emit)

    def statements(self) -> Iterator[str]:
        for step in self.program.steps[1:]:
            yield self.statement(self.variables[id(step)], step)

    @property
    def result(self) -> str:
        return self.variables[id(self.program.steps[-1])]


class Python(Printer):
    nan, infinity = "np.nan", "np.inf"

    @staticmethod
    def string(text: Any) -> str:
        return ascii(text)

    def emit(self, name: str, *terms: str) -> str:
        text = super().emit(name, *terms)
        return text if text.startswith("(") else f"np.{text}"

    def statement(self, variable: str, step: Step) -> str:
        if step.is_elementwise:
            return f"{variable} = {self.formula(step)}"
        terms = [self.term(one) for one in step.operands]
        forms = {"take": "{}[:, {}]", "affine": "{} @ {}.T + {}", "join": f"np.hstack([{', '.join(terms)}])"}
        form = forms.get(step.operation, f"{{}}.{step.operation}(axis=1, keepdims=True)")
        return f"{variable} = {form.format(*terms)}"

    def _array(self, array: Array) -> str:
        if array.ndim == 1:
            return f"np.array([{self.numbers(array)}])"
        return "np.array([\n" + "".join(f"    [{self.numbers(line)}],\n" for line in array) + "])"

    def function(self) -> str:
        body = "".join(f"    {line}\n" for line in [*self.statements(), f"return {self.result}"])
        constants = "".join(f"{name} = {self._array(array)}\n" for name, array in self.constants.items())
        return f'@np.errstate(all="ignore")\ndef {self.name}(v0):\n{body}\n\n{constants}'


class Matlab(Printer):
    nan, infinity = "NaN", "Inf"
    functions: ClassVar = {"absolute": "abs", "maximum": "max", "minimum": "min", "arcsinh": "asinh", "arctan": "atan"}
    operators: ClassVar = _OPERATORS | {"multiply": ".*", "divide": "./"}

    @staticmethod
    def string(text: Any) -> str:
        if str(text).isascii() and str(text).isprintable():
            return "'" + str(text).replace("'", "''") + "'"
        return f"native2unicode(uint8({list(str(text).encode())}), 'UTF-8')"

    def emit(self, name: str, *terms: str) -> str:
        return super().emit(f"{self.name}_where" if name == "where" else name, *terms)

    def statement(self, variable: str, step: Step) -> str:
        if step.is_elementwise:
            return f"{variable} = {self.formula(step)};"
        terms = [self.term(one) for one in step.operands]
        forms = {"take": "{}(:, {} + 1)", "affine": "{} * {}' + {}", "sum": "sum({}, 2)", "max": "max({}, [], 2)"}
        form = forms.get(step.operation, f"[{', '.join(terms)}]")
        return f"{variable} = {form.format(*terms)};"

    def _array(self, array: Array) -> str:
        if array.ndim == 1:
            return f"[{self.numbers(array)}]"
        return "[\n" + "".join(f"    {self.numbers(line)}\n" for line in array) + "]"

    def function(self) -> str:
        body = [*self.statements(), f"y = {self.result};"]
        constants = [f"{name} = {self._array(array)};" for name, array in self.constants.items()]
        where = [
            f"function y = {self.name}_where(test, a, b)",
            "zero = zeros(size(test + a + b));",
            "test = (test + zero) ~= 0;",
            "a = a + zero;",
            "y = b + zero;",
            "y(test) = a(test);",
        ]
        return "\n".join([f"function y = {self.name}(v0)", *constants, *body, "end", "", *where, "end", ""])


class C(Printer):
    """Its function takes one row: `static void name(const double v0[], double out[])`. It needs <math.h>."""

    nan, infinity = "NAN", "INFINITY"
    functions: ClassVar = {
        "absolute": "fabs",
        "maximum": "fmax",
        "minimum": "fmin",
        "arcsinh": "asinh",
        "arctan": "atan",
    }

    @staticmethod
    def string(text: Any) -> str:
        """Octal escapes for all but plain letters, which also rules out trigraphs and the end of a comment."""
        return '"' + re.sub(rb"[^\w .,()-]", lambda byte: b"\\%03o" % byte[0][0], str(text).encode()).decode() + '"'

    def emit(self, name: str, *terms: str) -> str:
        return "({} ? {} : {})".format(*terms) if name == "where" else super().emit(name, *terms)

    def _element(self, operand: Any) -> str:
        if isinstance(operand, float):
            return self.term(operand)
        is_column = isinstance(operand, Step) and operand.width == 1
        return f"{self.term(operand)}[{0 if is_column else 'j'}]"

    def statement(self, variable: str, step: Step) -> str:
        return "\n    ".join([f"double {variable}[{step.width}];", *self._loops(variable, step)])

    def _loops(self, variable: str, step: Step) -> Iterator[str]:
        each = "for (int j = 0; j < {}; j++)".format
        if step.is_elementwise:
            yield f"{each(step.width)} {variable}[j] = {formula(step, self.variables, self._element, self.emit)};"
            return
        first, *rest = terms = [self.term(one) for one in step.operands]
        inputs = step.operands[0].width
        if step.operation == "take":
            yield f"{each(step.width)} {variable}[j] = {first}[{rest[0]}[j]];"
        elif step.operation == "join":
            starts = np.cumsum([0, *(one.width for one in step.operands)])
            for part, term, start in zip(step.operands, terms, starts, strict=False):
                yield f"{each(part.width)} {variable}[{start} + j] = {term}[j];"
        elif step.operation == "affine":
            yield f"{each(step.width)} {{"
            yield f"    {variable}[j] = {rest[1]}[j];"
            yield f"    for (int i = 0; i < {inputs}; i++) {variable}[j] += {rest[0]}[j * {inputs} + i] * {first}[i];"
            yield "}"
        else:
            combined = self.emit("add" if step.operation == "sum" else "maximum", f"{variable}[0]", f"{first}[j]")
            yield f"{variable}[0] = {first}[0];"
            yield f"for (int j = 1; j < {inputs}; j++) {variable}[0] = {combined};"

    def _array(self, name: str, array: Array) -> str:
        lines = "".join(f"    {self.numbers(line)},\n" for line in np.atleast_2d(array))
        return f"static const {'int' if array.dtype.kind == 'i' else 'double'} {name}[] = {{\n{lines}}};\n"

    def function(self) -> str:
        copy = f"for (int j = 0; j < {self.program.steps[-1].width}; j++) out[j] = {self.result}[j];"
        body = "".join(f"    {line}\n" for line in [*self.statements(), copy])
        constants = "".join(self._array(name, array) for name, array in self.constants.items())
        return f"{constants}\nstatic void {self.name}(const double v0[], double out[]) {{\n{body}}}\n"


PRINTERS: dict[str, type[Python] | type[Matlab] | type[C]] = {"python": Python, "matlab": Matlab, "c": C}
