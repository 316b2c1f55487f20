"""Delimited text: its encoding, its separator and its cells."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import chardet
import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.errors import Doubt, InputError
from halfmoon.messages import Message, Option
from halfmoon.options.reading import Reading
from halfmoon.tables import cells
from halfmoon.tables.sheet import MISSING_SPELLINGS, Row, Sheet, picked

SMALL_BYTES = 1_000_000  # a larger file stays on disk
_HEAD_CELLS, _HEAD_ROWS = 5000, 45
_CHUNK_CELLS = 5000  # few enough to die young, or the garbage collector doubles the time
_MOST_PADDING = 2_000_000

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
_SEPARATORS = {
    ",": Message("commas"),
    ";": Message("semicolons"),
    "\t": Message("tabs"),
    "|": Message("bars"),
    " ": Message("spaces"),
}
_PERFECT_FIT = 1.5
_END = "\x04"  # a line after the last, which an open quote swallows
_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)""", re.IGNORECASE)


def _beyond_ascii(path: Path) -> bytes:
    """The first cells that are not ASCII, since digits only dilute what tells encodings apart."""
    with path.open("rb") as file:
        while block := file.read(1 << 16):
            if b"\0" in block:  # UTF-16 cannot be cut into cells before it is decoded
                return block
            block += file.readline(1 << 20)
            if not block.isascii():
                found = dict.fromkeys(cell for cell in re.split(rb"[,;\t\r\n]", block) if not cell.isascii())
                return b"".join(cell + b"\n" for cell in found)
    return b""


def _encoding(path: Path, reading: Reading) -> str:
    sample = _beyond_ascii(path)
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_ENCODINGS, no_match_encoding=None, compat_names=False
    )
    likely = [
        one["encoding"] for one in guesses if one["encoding"] and one["confidence"] > guesses[0]["confidence"] / 2
    ]
    if len(likely) == 1:
        return likely[0]
    if b"\0" in sample:
        raise _not_text()
    likely = likely or ["cp1252", "gb18030"]
    if (fitted := reading.remembered("encoding")) in likely:
        return str(fitted)
    first, second = (" ".join(sample.decode(encoding, "replace").split())[:30] for encoding in likely[:2])
    answers = [Option("encoding", encoding) for encoding in likely]
    raise Doubt("its text could be {first!r} or {second!r}", first=first, second=second, answers=answers)


def _not_text() -> InputError:
    return InputError("it is not a table; if it is text, name its encoding with {option}", option=Option("encoding"))


def _split(lines: Iterable[str], delimiter: str, spaced: bool = True, quote: str = '"') -> Iterator[list[str]]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, quotechar=quote)


def _fit_of(delimiter: str, lines: list[str]) -> float:
    """The right separator gives rows of one length, whose cells hold no other separator."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(_split(lines, delimiter))
    if not rows:
        return 0
    ((width, count),) = Counter(map(len, rows[len(rows) // 2 :])).most_common(1)
    others = re.escape(',;\t|"'.replace(delimiter, ""))
    sample = [cell for row in rows[-20:] for cell in row[:20]]
    joined = [cell for cell in sample if re.search(rf"[{others}]|\d +[-+.]?\d", cell) and cells.kind_of(cell) == "text"]
    if width == 1:  # a number beside anything else shows that spaces separate
        joined += [cell for cell in sample if re.search(r"\d +\S|\S +[-+.]?\d", cell.strip())]
    sound = max(1 - len(joined) / max(len(sample), 1), 0)
    fit = sound * count / len(rows[len(rows) // 2 :])
    if all(len(row) == width for row in rows):  # the header agrees
        fit *= _PERFECT_FIT
    if width == 1:
        return 0.7 * fit
    return 0.9 * fit if delimiter == " " else fit


def _delimiter(lines: list[str]) -> str:
    text = "".join(lines)
    candidates = [one for one in _SEPARATORS if one in text or one in ",;"]
    fits = {}
    for one in candidates:
        fits[one] = _fit_of(one, lines)
        if fits[one] == _PERFECT_FIT:
            break
    return max(fits, key=fits.__getitem__)


def _arff(lines: Iterable[str]) -> Iterator[list[str]]:
    """Weka's format. The names of its attributes take the place of the line @data."""
    names = []
    for number, line in enumerate(lines, 1):
        text = line.strip()
        if attribute := _ATTRIBUTE.match(text):
            names.append(attribute[1].strip("'\""))
        if text.lower().startswith(("{", "@end")):
            raise InputError("row {row} is in ARFF's sparse or relational form; save the table as CSV", row=number)
        if text.lower().startswith("@data"):
            yield names
        elif text.startswith(("@", "%")):
            yield []
        else:
            yield from _split([text], "," if "," in text else " ", quote="'" if "'" in text else '"')


def _rows(parsed: Iterator[list[str]]) -> Iterator[list[str]]:
    """`parsed` ends in the row of `_END`."""
    count, row = 0, [_END]
    try:
        for row in parsed:
            count += 1
            if not (row and row[-1].endswith(_END)):
                yield row
    except csv.Error:
        raise InputError(
            "row {row} has a cell of more than {limit:,} characters; shorten it, or close its quote",
            row=count + 1,
            limit=csv.field_size_limit(),
        ) from None
    if row != [_END]:
        raise _open_quote(count)


def _open_quote(row: int) -> InputError:
    return InputError("row {row} opens a quote that is never closed", row=row)


def too_many_cells(row: int) -> InputError:
    return InputError(
        "row {row} has more cells than the header; check its separators, or pass {header}",
        row=row,
        header=Option("header"),
    )


def _lines(file: TextIO) -> Iterator[str]:
    return (line.removeprefix("\ufeff") for line in chain(iter(file.readline, ""), [_END]))


@dataclass
class _File:
    path: Path
    encoding: str
    delimiter: str
    spaced: bool  # a space follows each separator
    stamp: tuple[int, int]
    content: bytes | None = None  # once it is detached

    def binary(self) -> BinaryIO:
        if self.content is not None:
            return io.BytesIO(self.content)
        if _stamp(self.path) != self.stamp:
            raise InputError("{name} was changed while it was in use; try again", name=self.path.name)
        return self.path.open("rb")

    @contextmanager
    def opened(self) -> Iterator[tuple[TextIO, Iterator[list[str]]]]:
        """The file, and its rows. Taking a row leaves the file at the start of the next."""
        with io.TextIOWrapper(self.binary(), self.encoding) as file:
            yield file, _rows(_split(_lines(file), self.delimiter, self.spaced))

    def rows(self) -> list[Row]:
        with self.opened() as (_, parsed):
            rows: list[Row] = list(parsed)
        lengths = np.fromiter(map(len, rows), int)
        if len(rows) * lengths.max(initial=0) > max(_MOST_PADDING, 10 * lengths.sum()):
            raise too_many_cells(int(lengths.argmax()) + 1)
        return rows


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


@dataclass(kw_only=True)
class LongText(Sheet):
    """`rows` is only its head, since cells as text take ten times the memory of numbers.

    pandas reads the numbers, from where the header ends in the same stream of lines that gives the cells.
    """

    file: _File
    length: int = 0  # as pandas counted it

    def detach(self) -> None:
        with self.file.binary() as file:
            self.file.content = file.read()

    def whole(self) -> Sheet:
        return Sheet(self.file.rows(), self.remarks, self.found, self.delimiter)

    def frame(self, first: int, width: int, numeric: set[int], point: str | None) -> pd.DataFrame:
        missing = sorted(MISSING_SPELLINGS)
        with self.file.opened() as (file, rows), warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # mixed columns are read cell by cell later
            for _ in range(first):
                next(rows)
            try:
                frame = pd.read_csv(
                    file,
                    header=None,
                    sep=r"\s+" if self.delimiter == " " else self.delimiter,
                    names=range(width),
                    index_col=False,
                    skip_blank_lines=False,
                    skipinitialspace=self.file.spaced,
                    decimal=point or ".",
                    dtype={c: object for c in range(width) if c not in numeric},
                    keep_default_na=False,
                    na_values={c: missing if c in numeric else [""] for c in range(width)},
                )
            except pd.errors.ParserError as error:
                if place := re.search(r"fields in line (\d+)", str(error)):
                    raise too_many_cells(first + int(place[1])) from None
                if place := re.search(r"string starting at row (\d+)", str(error)):
                    raise _open_quote(first + int(place[1]) + 1) from None
                raise InputError("it is not a table: {error}", error=error) from None
        frame.index += first
        self.length = first + len(frame)
        return frame

    def cells(self, rows: Array, columns: list[int]) -> Iterator[list[list[Any]]]:
        start, step = 0, _CHUNK_CELLS // max(map(len, self.rows)) + 1
        with self.file.opened() as (_, parsed):
            while chunk := list(islice(parsed, step)):
                low, high = np.searchsorted(rows, [start, start + len(chunk)])
                yield picked(chunk, rows[low:high] - start, columns)
                start += len(chunk)
        if start != self.length:
            raise InputError("the rows of {name} cannot be told apart; check its quotes", name=self.file.path.name)


def _head(source: _File) -> list[Row]:
    rows: list[Row] = []
    count = filled = 0
    with source.opened() as (_, parsed):
        for row in islice(parsed, 10_000):
            rows.append(row)
            count, filled = count + len(row), filled + any(row)
            if count > _HEAD_CELLS and filled > _HEAD_ROWS:
                break
    return rows


def open_text(path: Path, reading: Reading) -> Sheet:
    encoding = reading.encoding or _encoding(path, reading)
    found, stamp = {"encoding": encoding}, _stamp(path)
    with path.open(encoding=encoding) as file:
        lines = [line.removeprefix("\ufeff") for line in islice(file, 200) if line.strip()]
        if "".join(lines).count("\0") > 2 * len(lines) or "\0" in "".join(lines[:1]):
            raise _not_text()
        if any(map(_ATTRIBUTE.match, lines)):
            file.seek(0)
            rows: list[Row] = list(_rows(_arff(_lines(file))))
            return Sheet(rows, [Message("ARFF in {encoding}", encoding=encoding)], found, ",")
    delimiter = _delimiter(lines)
    source = _File(path, encoding, delimiter, any(f"{delimiter} " in line for line in lines), stamp)
    known_as = encoding.removesuffix("-sig")
    remarks = [Message("text in {encoding}, separated by {what}", encoding=known_as, what=_SEPARATORS[delimiter])]
    if stamp[0] <= SMALL_BYTES:
        return Sheet(source.rows(), remarks, found, delimiter)
    return LongText(_head(source), remarks, found, delimiter, file=source)
