"""A user's file, held in memory. It is on disk only while the library reads it."""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from halfmoon.errors import InputError
from halfmoon.options.reading import Reading
from halfmoon.tables.examples import read_examples
from halfmoon.tables.table import Table


def check_size(size: int, limit: int) -> None:
    if size > limit:
        problem = "the file is larger than {limit} MB, which is the limit here. The halfmoon command takes larger ones"
        raise InputError(problem, limit=limit // 10**6)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="halfmoon-") as folder:
        yield Path(folder)


def _safe(name: str) -> str:
    """A name that any file system takes, and that leads into no other folder."""
    return re.sub(r'[\\/:*?"<>|\0-\x1f]', "_", name)[-60:].strip(". ") or "table"


class File:
    def __init__(self, name: str, content: bytes) -> None:
        self.name, self.content = _safe(name), content

    @classmethod
    def written_by(cls, write: Callable[[Path], object], name: str) -> "File":
        with scratch_folder() as folder:
            write(path := folder / _safe(name))
            return cls(name, path.read_bytes())

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        with scratch_folder() as folder:
            path = folder / self.name
            path.write_bytes(self.content)
            yield path


def detach(table: Table) -> Table:
    """So that it outlives its file."""
    for part in (table, table.apart):
        if part is not None and part.sheet:
            part.sheet.detach()
    return table


def read_tables(table: File, targets: File | None, reading: Reading) -> Table:
    """One table, as `fit` reads it. Targets that were given apart are its `usual_targets`."""
    with ExitStack() as stack:
        x, y = (file and stack.enter_context(file.on_disk()) for file in (table, targets))
        whole = detach(read_examples(x, y, reading)[0])
    if whole.joined:
        whole.usual_targets = list(range(len(whole.names)))[-whole.joined :]
    return whole
