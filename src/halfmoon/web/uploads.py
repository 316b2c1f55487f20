"""A user's file, held in memory. It is on disk only while the library reads it."""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from halfmoon.errors import InputError


def check_size(size: int, limit: int) -> None:
    if size > limit:
        problem = "the file is larger than {limit} MB, which is the limit here. The halfmoon command takes larger ones"
        raise InputError(problem, limit=limit // 10**6)


class File:
    def __init__(self, name: str, content: bytes) -> None:
        self.name = re.sub(r'[\\/:*?"<>|\0-\x1f]', "_", name)[-80:].strip(". ") or "table"
        self.content = content

    @classmethod
    def written_by(cls, write: Callable[[Path], object], name: str) -> "File":
        with tempfile.TemporaryDirectory(prefix="halfmoon-") as folder:
            write(path := Path(folder, cls(name, b"").name))
            return cls(name, path.read_bytes())

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="halfmoon-") as folder:
            path = Path(folder, self.name)
            path.write_bytes(self.content)
            yield path
