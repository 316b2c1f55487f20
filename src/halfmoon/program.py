"""A NumPy function of matrices as a list of a few operations, which every export prints in its own language.

Calling the function on a `Step` computes nothing, but records each operation. Every matrix has a row for each sample.

input                the given matrix
take(x, columns)     some of its columns, in any order and with repeats
join(x, ...)         matrices side by side
affine(x, W, b)      x W' + b
sum(x), max(x)       of each row, as one column
anything else        a NumPy function of each element, such as add, tanh or where. Its operands broadcast: they are
                     matrices, single columns, numbers, or vectors with a number for each column
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

Matrix = Any  # an array of shape (rows, columns), or a Step

STRUCTURAL = ("input", "take", "join", "affine", "sum", "max")


class Step(NDArrayOperatorsMixin):
    """One operation, and a stand-in for its result."""

    def __init__(self, operation: str, operands: Sequence[Any], width: int) -> None:
        self.operation, self.operands, self.width = operation, tuple(operands), width

    @property
    def is_elementwise(self) -> bool:
        return self.operation not in STRUCTURAL

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if method != "__call__" or options or ufunc is np.matmul:
            return NotImplemented
        return _elementwise(ufunc.__name__, operands)

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        if function is np.where:
            return _elementwise("where", arguments)
        if function is np.hstack:
            (parts,) = arguments
            return parts[0] if len(parts) == 1 else Step("join", parts, sum(part.width for part in parts))
        return NotImplemented

    def __getitem__(self, index: tuple[slice, Any]) -> "Step":
        columns = np.arange(self.width)[index[1]]
        if np.array_equal(columns, np.arange(self.width)):
            return self
        return Step("take", [self, columns], len(columns))

    def sum(self, axis: int, keepdims: bool) -> "Step":
        return Step("sum", [self], 1)

    def max(self, axis: int, keepdims: bool) -> "Step":
        return Step("max", [self], 1)


def _constant(value: Any) -> Any:
    vector = np.ravel(value).astype(float)
    return float(vector[0]) if len(np.unique(vector)) == 1 else vector


def _elementwise(name: str, operands: Sequence[Any]) -> Step:
    width = max(one.width if isinstance(one, Step) else np.size(one) for one in operands)
    terms = [one if isinstance(one, Step) else _constant(one) for one in operands]
    if all(one.width < width for one in terms if isinstance(one, Step)):  # so that some matrix has the full width
        terms = [one[:, [0] * width] if isinstance(one, Step) else one for one in terms]
    neutral = {"add": 0.0, "subtract": 0.0, "multiply": 1.0, "divide": 1.0}.get(name)
    if isinstance(terms[-1], float) and terms[-1] == neutral:
        return terms[0]
    return Step(name, terms, width)


def affine(x: Matrix, weights: Any, biases: Any) -> Matrix:
    """`weights` has a line for each column of the result."""
    if isinstance(x, Step):
        return Step("affine", [x, np.asarray(weights, float), np.asarray(biases, float)], len(weights))
    return x @ weights.T + biases


class Program(NamedTuple):
    """`steps` are those whose result must be kept, each after those it needs: the input first and the result last.

    An elementwise step that only one other formula uses is not among them. It is written within that formula.
    """

    steps: list[Step]

    def names(self, prefix: str = "v") -> dict[int, str]:
        """A variable's name for each of the steps, by its `id`."""
        return {id(step): f"{prefix}{k}" for k, step in enumerate(self.steps)}


def trace(function: Callable[[Matrix], Matrix], inputs: int) -> Program:
    ordered = _in_order(function(Step("input", [], inputs)))
    uses: Counter[int] = Counter()
    for step in ordered:
        for operand in step.operands:
            if isinstance(operand, Step):
                uses[id(operand)] += 1 if step.is_elementwise and step.width == operand.width else 2
    return Program([step for step in ordered if not step.is_elementwise or uses[id(step)] != 1])


def _in_order(result: Step) -> list[Step]:
    """Depth first, without recursion, since a network may have a thousand layers."""
    ordered: dict[int, Step] = {}
    waiting = [result]
    while waiting:
        needed = [one for one in waiting[-1].operands if isinstance(one, Step) and id(one) not in ordered]
        if needed:
            waiting += reversed(needed)
        else:
            step = waiting.pop()
            ordered.setdefault(id(step), step)
    return list(ordered.values())


def formula(step: Step, kept: dict[int, str], term: Callable[[Any], str], emit: Callable[..., str]) -> str:
    """An elementwise step as one expression. `term` spells a kept step or a constant, and `emit` a function."""
    terms = [
        formula(one, kept, term, emit) if isinstance(one, Step) and id(one) not in kept else term(one)
        for one in step.operands
    ]
    return emit(step.operation, *terms)
