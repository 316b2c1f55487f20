"""The cells of a file as they are written. Rows and columns are counted from 0, blank ones included."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, zip_longest
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.messages import Message, Option
from halfmoon.tables import cells

Row = Sequence[Any]

MISSING_SPELLINGS = {case(word) for word in cells.MISSING for case in (str.lower, str.upper, str.title)} | {"NaN"}
_CORNER = r"\$?([A-Z]{0,3})\$?([1-9]\d{0,7})?"


def column_letters(column: int) -> str:
    before, letter = divmod(column, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + letter)


def column_number(letters: str) -> int:
    return sum(26**place * (ord(letter) - ord("A") + 1) for place, letter in enumerate(reversed(letters))) - 1


class Range(NamedTuple):
    """A rectangle of cells, with its last row and column."""

    top: int
    left: int
    bottom: int
    right: int

    def __str__(self) -> str:
        return f"{column_letters(self.left)}{self.top + 1}:{column_letters(self.right)}{self.bottom + 1}"

    @classmethod
    def parse(cls, text: str) -> Self:
        """B3:E123, or whole columns or rows: B:E, 3:123."""
        corners = re.fullmatch(f"{_CORNER}:{_CORNER}", cells.tidy(text).replace(" ", "").upper())
        if not corners:
            raise InputError("{range} takes cells such as B3:E123, not {text!r}", range=Option("range"), text=text)
        left, top, right, bottom = corners.groups()
        rows = sorted([int(top or 1) - 1, int(bottom or 10**9) - 1])
        columns = sorted([column_number(left or "A"), column_number(right or "ZZZZZ")])
        return cls(rows[0], columns[0], rows[1], columns[1])


def as_numbers(column: Row, point: str | None) -> Array | None:
    """The column as an array of numbers, if each cell is missing or is one: as text, plainly spelled with `point`."""
    with suppress(TypeError, ValueError):  # most often every cell is such a text, which needs no look at each
        if point == "." and "." in (spelling := "".join(column)) and re.fullmatch("[-+0-9eE .]*", spelling):
            return np.fromiter(map(float, column), float, len(column))
    values = [np.nan if cell is None or cell in MISSING_SPELLINGS else cell for cell in column]
    texts = [cell for cell in values if isinstance(cell, str)]
    spelling = "".join(texts)
    if not set(map(type, values)) <= {str, int, float}:
        return None
    if texts and not (point and re.fullmatch(f"[-+0-9eE {point}]*", spelling)):
        return None
    if point == ",":
        values = [cell.replace(",", ".") if isinstance(cell, str) else cell for cell in values]
    for dtype in (np.int64, float) if len(texts) == len(values) else (float,):
        with suppress(ValueError, OverflowError):
            return np.array(values, object).astype(dtype)
    return None


def picked(rows: Sequence[Row], places: Array, columns: list[int]) -> list[list[Any]]:
    """A copy of these cells. `columns` are in order."""
    width, chosen = len(columns), [rows[r] for r in places.tolist()]
    if columns[-1] == width - 1 and set(map(len, chosen)) == {width}:
        return list(map(list, chosen))
    return [[row[c] if c < len(row) else "" for c in columns] for row in chosen]


@dataclass
class Sheet:
    rows: list[Row]
    remarks: list[Message]  # what it is
    found: dict[str, Any] = field(default_factory=dict)  # the options that reading it took
    delimiter: str = ""  # of a text file
    is_transposed: bool = False

    def detach(self) -> None:
        """From now on it does not need its file."""

    def whole(self) -> "Sheet":
        """With every row in `rows`."""
        return self

    def frame(self, first: int, width: int, numeric: set[int], point: str | None) -> pd.DataFrame:
        """The rows from `first`, labelled by row and column. Blanks are None or NaN."""
        index = pd.RangeIndex(first, len(self.rows))
        padded = zip_longest(range(width), *self.rows[first:], fillvalue="")
        columns = {}
        for c, *column in islice(padded, width):
            if not self.delimiter and cells.ErrorValue in map(type, column):
                column = ["" if isinstance(cell, cells.ErrorValue) else cell for cell in column]
            values = as_numbers(column, point) if c in numeric else None
            if values is None:
                values = np.array([None if cell == "" else cell for cell in column], object)
            columns[c] = pd.Series(values, index, object) if values.dtype == object else values  # or pandas retypes it
        return pd.DataFrame(columns, index, copy=False)

    def cells(self, rows: Array, columns: list[int]) -> Iterator[list[list[Any]]]:
        """These cells as they are written, some rows at a time. `rows` are in order."""
        yield picked(self.rows, rows, columns)

    def cropped(self, area: Range) -> "Sheet":
        """Cells keep their places."""
        whole = self.whole()
        rows: list[Row] = [
            [*[""] * min(area.left, len(row)), *row[area.left : area.right + 1]] if r >= area.top else []
            for r, row in enumerate(whole.rows[: area.bottom + 1])
        ]
        return replace(whole, rows=rows)

    def transposed(self) -> "Sheet":
        """A title, which has a row to itself, does not become a column."""
        rows = self.whole().rows
        counts = [sum(not cells.is_blank(cell) for cell in row[:100]) for row in rows]
        least = 2 if max(counts, default=0) > 2 else 1
        kept = [row for row, count in zip(rows, counts, strict=True) if count >= least]
        remarks = [*self.remarks, Message("samples in columns")]
        turned: list[Row] = list(zip_longest(*kept, fillvalue=""))
        return Sheet(turned, remarks, self.found | {"transpose": True}, self.delimiter, is_transposed=True)
