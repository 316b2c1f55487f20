"""The one error that bad input raises."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """An argument, setting or file that cannot be used. The message names it and says what would work."""


@contextmanager
def needing(extra: str, user: str, alternative: str = "") -> Iterator[None]:
    """Around the import of an extra's packages: if one is missing, say how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f'in a clone of halfmoon, run pip install ".[{extra}]"' + f"; or {alternative}" * bool(alternative)
        raise InputError(f"{user} needs the package {error.name}: {advice}") from None
