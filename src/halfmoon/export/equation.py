"""One network as a page of mathematics in the table's own units: Markdown with LaTeX, weight tables and a diagram."""

import base64
import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from halfmoon.activations import label
from halfmoon.checks import Array
from halfmoon.diagram import MOST_NEURONS, draw_network
from halfmoon.errors import InputError
from halfmoon.export.mathematics import (
    BLANK,
    INPUT,
    RESULT,
    Equations,
    Layer,
    VectorElement,
    VectorFormulas,
    for_each,
    latex,
)
from halfmoon.messages import Message, Option, listed
from halfmoon.model import Model
from halfmoon.model.heads import Classes
from halfmoon.model.schema import Category, Column
from halfmoon.model.transforms import FLAT
from halfmoon.network import Network

MOST_WEIGHTS = 20_000
_DIGITS = range(5, 18)
_CLOSE = 1e-5  # of each result: a fifth of the least that could change its fourth figure
_SMALL = 0.1, 0.001  # of the largest result, at random and in a training row. A smaller one is as close as this is
_TRIED_ROWS = 2000
_TABLE_COLUMNS = 8  # of weights, so that a table fits a page


def _text(text: Any) -> str:
    """A user's text, which neither Markdown nor LaTeX may act on."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return re.sub(r"[\\`*_\[\]<>|$&#~^@!]|:(?=/)", r"\\\g<0>", line)


def _table(rows: Iterable[Iterable[Any]]) -> str:
    heading, *body = (list(map(str, row)) for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *body])


def _symbol(vector: str, place: int | str) -> str:
    return f"${latex(VectorElement(vector, place), 0)}$"


def _rows_to_try(model: Model) -> Array:
    """Anywhere in the inputs' ranges, and those that trained."""
    random, columns = np.random.default_rng(0), []
    for column in model.schema.columns:
        if isinstance(column, Category):
            columns.append(random.integers(len(column.labels) or 1, size=_TRIED_ROWS).astype(float))
        else:
            low, high = (column.low, column.high) if column.high < FLAT else (-1, 1)
            columns.append(random.uniform(low, high, _TRIED_ROWS))
    return np.vstack([np.column_stack(columns), *([model.domain.values] if model.domain else [])])


def _fewest_digits(model: Model, equations: Equations) -> tuple[int, int]:
    """For the formulas' numbers, and for the weights."""
    values = _rows_to_try(model)
    values = values[~np.isnan(model.schema.inputs(values).given).any(axis=1)]
    small = np.where(np.arange(len(values)) < _TRIED_ROWS, *_SMALL) if model.domain else np.full(len(values), _SMALL[1])
    exact = equations.results(values, _DIGITS[-1], _DIGITS[-1])
    slack = _CLOSE * np.maximum(np.abs(exact), small[:, None] * np.abs(exact).max(axis=0, initial=0))

    def suffice(digits: int, weight_digits: int, share: float) -> bool:
        return not (np.abs(equations.results(values, digits, weight_digits) - exact) > share * slack).any()

    digits = next(one for one in _DIGITS if suffice(one, _DIGITS[-1], 0.5))
    return digits, next(one for one in _DIGITS if suffice(digits, one, 1))


def _diagram(network: Network) -> str:
    figure, png = Figure(figsize=(1.6 + 1.5 * min(len(network.weights), 6), 4.2), layout="constrained"), BytesIO()
    names = [name if name.isascii() else "f" for name in map(label, network.activations)]
    draw_network(axes := figure.subplots(), network.weights, names)
    drawn = min(network.sizes[0], MOST_NEURONS)
    axes.set_yticks((drawn - 1) / 2 - np.arange(drawn), [_symbol("a^{(0)}", k) for k in range(drawn)], fontsize=8)
    figure.savefig(png, format="png", dpi=150, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


class _Page:
    def __init__(self, model: Model, language: str) -> None:
        self._model, self._language = model, language
        self._equations = Equations(model.program(), model.schema.columns)
        self._digits, self._weight_digits = _fewest_digits(model, self._equations)

    def _say(self, message: Message) -> str:
        return message.worded(self._language)

    def blocks(self) -> Iterator[str]:
        model, say = self._model, self._say
        yield "# " + say(Message("Equations for {targets}", targets=listed(map(_text, model.targets))))
        for k, network in enumerate(model.networks, 1):
            yield f"![{network.shape}][diagram-{k}]"
        yield say(Message("Blue weights are positive and orange ones negative; a wider line is a larger weight."))
        yield "## " + say(Message("Symbols"))
        yield from self._symbols()
        yield "## " + say(Message("Equations"))
        for line in self._equations.lines:
            yield from (f"$$\n{equation}\n$$" for equation in self._equations_of(line))
        yield "## " + say(Message("Weights"))
        for line in self._equations.lines:
            if isinstance(line, Layer):
                yield "### " + say(Message("Layer {number}", number=line.number))
                yield from self._weights(line)
        for k, network in enumerate(model.networks, 1):
            yield f"[diagram-{k}]: {_diagram(network)}"

    def _symbols(self) -> Iterator[str]:
        model, head, say = self._model, self._model.head, self._say
        headings = Message("Symbol"), Message("Input"), Message("Values in training"), Message("A blank counts as")
        rows = [
            [_symbol(INPUT, c), _text(one.name), *self._values(c, one)] for c, one in enumerate(model.schema.columns)
        ]
        yield _table([map(say, headings), *rows])
        if any(isinstance(one, Category) for one in model.schema.columns):
            yield say(
                Message("A label stands for its number. Square brackets give 1 if what they hold is true, or else 0.")
            )
        if marked := sorted(self._equations.marks_blanks):
            marks = listed((_symbol(BLANK, c) for c in marked), len(marked))
            yield say(Message("{marks}: 1 if the input of that number is blank, or else 0.", marks=marks))
        if isinstance(head, Classes):
            names = [say(Message("the probability of {label}", label=_text(one))) for one in head.labels]
        else:
            names = list(map(_text, head.names))
        rows = [[_symbol(RESULT, k), name] for k, name in enumerate(names)]
        yield _table([[say(Message("Symbol")), say(Message("Result"))], *rows])
        if isinstance(head, Classes):
            weights = head.weights if np.ptp(head.weights) else np.ones(len(names))
            votes = [
                f"${'' if weight == 1 else latex(float(weight), 8) + ' '}{latex(VectorElement(RESULT, k), 0)}$"
                for k, weight in enumerate(weights)
            ]
            yield say(Message("The class is that of the largest of {votes}.", votes=listed(votes, len(votes))))

    def _values(self, c: int, column: Column) -> list[str]:
        """Those that it had in training, and the one for a blank."""
        if isinstance(column, Category):
            labels = "; ".join(f"{k}: {_text(one)}" for k, one in enumerate(column.labels, 1))
            return [labels, f"{column.fill + 1:.0f}" if c in self._equations.marks_blanks else ""]
        if column.high >= FLAT:
            return ["", ""]
        values = Message("{low} to {high}", low=f"{column.low:.12g}", high=f"{column.high:.12g}")
        if column.kind == "date":
            values = Message("{values}, in days since 1970", values=values)
        if column.is_duration:
            values = Message("{values}, in seconds", values=values)
        if column.sentinels:
            values = Message(
                "{values}; {codes} means a blank",
                values=values,
                codes=listed(f"{one:.12g}" for one in column.sentinels),
            )
        return [self._say(values), f"{column.fill:.15g}"]

    def _equations_of(self, line: VectorFormulas | Layer) -> Iterator[str]:
        widths = self._equations.widths
        width = widths[line.vector]
        place, each = ("j", rf", \qquad j = 1, \dots, {width}") if width > 1 else ("1", "")
        own = latex(VectorElement(line.vector, place), 0)
        if isinstance(line, Layer):
            w, b = f"w^{{({line.number})}}_{{{place}i}}", f"b^{{({line.number})}}_{{{place}}}"
            yield rf"{own} = {b} + \sum_{{i=1}}^{{{widths[line.source]}}} {w} \, {line.source}_{{i}}{each}"
        elif (general := for_each(line.terms, widths)) is not None:
            yield f"{own} = {latex(general, self._digits)}{each}"
        else:
            for j, term in enumerate(line.terms):
                yield f"{latex(VectorElement(line.vector, j), 0)} = {latex(term, self._digits)}"

    def _weights(self, layer: Layer) -> Iterator[str]:
        """A row for each neuron; but those of a narrow layer, such as the last, are columns."""
        m, (neurons, inputs) = layer.number, layer.weights.shape
        if neurons <= _TABLE_COLUMNS < inputs:
            corner, lines = "$i$", [*range(1, inputs + 1), f"$b^{{({m})}}$"]
            headings = [f"$w^{{({m})}}_{{{j},i}}$" for j in range(1, neurons + 1)]
            numbers = np.vstack([layer.weights.T, layer.biases])
        else:
            corner, lines = "$j$", [*range(1, neurons + 1)]
            headings = [*(f"$w^{{({m})}}_{{j,{i}}}$" for i in range(1, inputs + 1)), f"$b^{{({m})}}_{{j}}$"]
            numbers = np.column_stack([layer.weights, layer.biases])
        for part in np.array_split(np.arange(len(headings)), -(-len(headings) // (_TABLE_COLUMNS + 1))):
            rows = [
                [name, *(f"{one:.{self._weight_digits}g}" for one in row)]
                for name, row in zip(lines, numbers[:, part], strict=True)
            ]
            yield _table([[corner, *(headings[c] for c in part)], *rows])


def equation_text(model: Model, language: str) -> str:
    if (voters := int(np.count_nonzero(model.ensemble.shares, axis=0).max())) > 1:
        problem = "this model averages {count} networks, too many to print; fit it again with {single}"
        raise InputError(problem, count=voters, single=Option("single", True))
    if (count := sum(weights.size for network in model.networks for weights in network.weights)) > MOST_WEIGHTS:
        problem = "this network has {count:,} weights, and at most {most:,} are printed; export it as code"
        raise InputError(problem, count=count, most=MOST_WEIGHTS)
    return "\n\n".join(_Page(model, language).blocks()) + "\n"
