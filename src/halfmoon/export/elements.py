"""A `Program` column by column, for the exports that have a formula for each number and none for a matrix."""

from collections.abc import Callable
from functools import partial
from typing import Any

from halfmoon.program import Program, Step, formula


class Elements:
    """The terms of each step's columns. `constant` makes a term of a number, and `emit` of a function of terms."""

    def __init__(self, program: Program, constant: Callable[[float], Any], emit: Callable[..., Any]) -> None:
        self._kept, self._constant, self._emit = program.names(), constant, emit
        self._terms: dict[int, list[Any]] = {}

    def __getitem__(self, step: Step) -> list[Any]:
        return self._terms[id(step)]

    def __setitem__(self, step: Step, terms: list[Any]) -> None:
        self._terms[id(step)] = terms

    def _term(self, j: int, operand: Any) -> Any:
        if isinstance(operand, Step):
            return self[operand][j % operand.width]
        return self._constant(operand if isinstance(operand, float) else float(operand[j]))

    def derive(self, step: Step) -> list[Any]:
        """For any step but an affine, a sum or a max, which take a whole row at once."""
        if step.operation == "take":
            return [self[step.operands[0]][c] for c in step.operands[1]]
        if step.operation == "join":
            return [term for part in step.operands for term in self[part]]
        return [formula(step, self._kept, partial(self._term, j), self._emit) for j in range(step.width)]
