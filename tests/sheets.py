"""One small table, and ways to save it and to read it back."""

import numpy as np

from halfmoon.options.reading import Reading
from halfmoon.tables.examples import read_examples

HEADER = ["温度", "pressure", "材料", "强度"]
ROWS = [[20.5 + k, 1000 + 250 * k * k, ["钢材", "铝合金", "NA"][k % 3], -1.25 + 0.5 * k] for k in range(12)]


def text(rows=(HEADER, *ROWS), separator=",", cell=str, end="\n"):
    return "".join(separator.join(map(cell, row)) + end for row in rows)


def read(path, content=None, y=None, **options):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_examples(path, y, Reading(**options))[0]


def values(table, c):
    if table.kind(c) == "text":
        codes, labels = table.labels(c)
        return [labels[code] if code >= 0 else None for code in codes]
    numbers = table.dates(c)[0] if table.kind(c) == "date" else table.numbers(c)
    return [None if np.isnan(number) else number for number in numbers.tolist()]


def rows_of(table, columns=None):
    return [list(row) for row in zip(*(values(table, c) for c in columns or range(len(table.names))), strict=True)]


def assert_clean(table, names=HEADER):
    """A column of row numbers may come first."""
    assert table.names[-4:] == names
    assert rows_of(table, range(len(table.names) - 4, len(table.names))) == ROWS
