"""The one error that bad input raises, and its kind that an option can answer."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

from halfmoon.messages import Cell, Message, Option, either


class InputError(ValueError):
    """An argument, setting or file that cannot be used. The message names it and says what would work.

    `problem` is a `Message`, or the template of one. `cell` is where the trouble shows, if it is in a table.
    """

    answers: Sequence[Option] = ()

    def __init__(self, problem: str | Message, /, *, cell: Cell | None = None, **values: Any) -> None:
        super().__init__(problem)
        self.problem = problem if isinstance(problem, Message) else Message(problem, **values)
        self.cell = cell

    def __str__(self) -> str:
        return self.message.worded()

    @property
    def message(self) -> Message:
        if not self.answers:
            return self.problem
        return Message("{problem}; pass {answers}", problem=self.problem, answers=either(self.answers))

    def within(self, place: Any) -> Self:
        """The same error, led by the name of a file or the like."""
        error = copy.copy(self)
        error.problem = Message("{place}: {problem}", place=place, problem=self.problem)
        return error


class Doubt(InputError):
    """A guess would change the result. Any one of the `answers` settles it."""

    def __init__(
        self, problem: str | Message, /, *, answers: Sequence[Option] = (), cell: Cell | None = None, **values: Any
    ) -> None:
        super().__init__(problem, cell=cell, **values)
        self.answers = tuple(answers)


class Notice(UserWarning):
    """A warning that each front end words for itself."""

    def __init__(self, message: Message) -> None:
        super().__init__(str(message))
        self.message = message


@contextmanager
def needing(extra: str, user: str, alternative: str = "") -> Iterator[None]:
    """Around the import of an extra's packages: if one is missing, say how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f'in a clone of halfmoon, run pip install ".[{extra}]"'
        if alternative:
            advice += f"; or {alternative}"
        raise InputError(f"{user} needs the package {error.name}: {advice}") from None
