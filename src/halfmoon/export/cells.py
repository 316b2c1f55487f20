"""A `Program` as the cell formulas of one worksheet row. They are plain ones, which every spreadsheet knows.

A formula is text with {row} for its row's number. #N/A stands for NaN, and spreads through arithmetic as that does.
"""

import math
from collections import Counter

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.export.elements import Elements
from halfmoon.messages import Option
from halfmoon.program import Program, Step

WEIGHTS = "Weights"  # the sheet
MOST_CELLS = 16_000  # a worksheet has 16,384 columns
MOST_WEIGHTS = 3_000_000
IS_USED = "$A{row}"  # the first cell says whether the row is to be predicted

_LONG = 400  # characters, of the 8,192 that a formula may have
_FORMS = {
    "add": "({}+{})",
    "subtract": "({}-{})",
    "multiply": "({}*{})",
    "divide": "({}/{})",
    "negative": "(-{})",
    "square": "({}^2)",
    "equal": "IFERROR(1*({}={}),0)",
    "greater": "IFERROR(1*({}>{}),0)",
    "less": "IFERROR(1*({}<{}),0)",
    "isnan": "(1*ISERROR({}))",
    "where": "IF({},{},{})",
    "maximum": "MAX({},{})",
    "minimum": "MIN({},{})",
    "absolute": "ABS({})",
    "exp": "EXP(MIN({},700))",  # a spreadsheet has no infinity
    "log": "LN({})",
    "log1p": "LN(1+{})",
    "arcsinh": "ASINH({})",
    "arctan": "ATAN({})",
} | {name: f"{name.upper()}({{}})" for name in ("sqrt", "tanh", "sin", "cos")}


def number(value: float) -> str:
    if math.isnan(value):
        return "NA()"
    text = repr(float(np.clip(value, -1e307, 1e307))).removesuffix(".0").upper()
    return f"({text})" if text.startswith("-") else text


def _too_large() -> InputError:
    return InputError(
        "a workbook holds {weights:,} weights, and {cells:,} values for each row, and this model needs more; "
        "fit it with {single} or fewer inputs, or export it as code",
        weights=MOST_WEIGHTS,
        cells=MOST_CELLS,
        single=Option("single", True),
    )


class Row:
    def __init__(self) -> None:
        self.formulas: list[str] = [""]
        self.layers: list[Array] = []  # for the sheet of weights: a line for each neuron, with its bias first
        self._neurons = self._weights = 0

    def cell(self, text: str) -> str:
        """Puts a formula in the next cell, and gives its address."""
        if len(self.formulas) == MOST_CELLS:
            raise _too_large()
        self.formulas.append(text)
        return f"{xl_col_to_name(len(self.formulas) - 1)}{{row}}"

    def span(self, texts: list[str]) -> str:
        """Puts formulas side by side, and gives their range."""
        addresses = [self.cell(text) for text in texts]
        return f"{addresses[0]}:{addresses[-1]}"

    def short(self, text: str) -> str:
        return self.cell(text) if len(text) > _LONG else text

    def joined(self, texts: list[str]) -> str:
        """The address of some texts, one after another."""
        whole = '""'
        for text in texts:
            whole = self.short(f"{whole}&{text}")
        return self.cell(whole)

    def run(self, program: Program, values: list[str]) -> list[str]:
        """The addresses of the results, from those of the values."""
        terms, spans, reads = Elements(program, number, self._emit), dict[int, str](), _reads(program)
        terms[program.steps[0]] = values

        def span_of(step: Step) -> str:
            if id(step) not in spans:
                spans[id(step)] = self.span(terms[step])
            return spans[id(step)]

        for step in program.steps[1:]:
            if step.operation == "affine":
                texts = self._affine(span_of(step.operands[0]), *step.operands[1:])
            elif step.operation in ("sum", "max"):
                texts = [f"{step.operation.upper()}({span_of(step.operands[0])})"]
            else:
                texts = terms.derive(step)
            is_computed = step.operation not in ("take", "join")
            terms[step] = list(map(self.cell, texts)) if is_computed and reads[id(step)] > 1 else texts
        return list(map(self.cell, terms[program.steps[-1]]))

    def _emit(self, name: str, *terms: str) -> str:
        if name not in _FORMS:
            raise InputError("a workbook has no function {name}; export this model as code", name=name)
        return _FORMS[name].format(*map(self.short, terms))

    def _affine(self, span: str, weights: Array, biases: Array) -> list[str]:
        first, last = self._neurons + 1, xl_col_to_name(weights.shape[1])
        self._neurons, self._weights = self._neurons + len(weights), self._weights + weights.size
        if self._weights > MOST_WEIGHTS:
            raise _too_large()
        self.layers.append(np.column_stack([biases, weights]))
        return [
            f"IF({IS_USED},SUMPRODUCT({span},{WEIGHTS}!$B${r}:${last}${r})+{WEIGHTS}!$A${r},0)"
            for r in range(first, self._neurons + 1)
        ]


def _reads(program: Program) -> Counter[int]:
    """How often the elements of each kept step are read. One that is read once is written where it is used."""
    reads, kept, spanned = Counter[int](), program.names(), set[int]()
    waiting = list(program.steps)
    while waiting:
        step = waiting.pop()
        for operand in (one for one in step.operands if isinstance(one, Step)):
            if id(operand) not in kept:
                waiting.append(operand)
            elif step.operation in ("affine", "sum", "max"):
                spanned.add(id(operand))
            else:
                is_repeated = step.operation == "take" or (step.is_elementwise and operand.width < step.width)
                reads[id(operand)] += 2 if is_repeated else 1
    return reads + Counter(spanned)
