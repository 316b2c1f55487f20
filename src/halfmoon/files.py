"""Writing files so that a failure loses nothing."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

from halfmoon.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` only once it has been written in full."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def write(path: PathLike, content: str | bytes) -> None:
    """Text is written as UTF-8."""
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def refuse_overwriting(inputs: Iterable[Path | None], outputs: Iterable[Path]) -> None:
    for given, written in product(filter(None, inputs), outputs):
        if given.exists() and written.exists() and given.samefile(written):
            raise InputError(f"{written} is also an input, and would be overwritten; choose another --out")
