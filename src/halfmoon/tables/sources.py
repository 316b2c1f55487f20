"""The cells of a file. Rows are counted from 0 here, blank ones included."""

import csv
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from halfmoon.errors import InputError
from halfmoon.options.reading import Reading
from halfmoon.tables import cells

MAX_TEXT_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 200_000_000
_FEW_CELLS = 2_000_000

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]  # unrestricted, numbers under a GBK header pass for Big5
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MISSING_SPELLINGS = sorted(
    {case(word) for word in cells.MISSING for case in (str.lower, str.upper, str.title)} | {"NaN"}
)

Row = Sequence[Any]


class Sheet:
    """Cells that are all in memory."""

    delimiter = ""

    def __init__(self, rows: list[Row], description: str) -> None:
        self._rows, self.description = rows, description

    def rows(self) -> Iterator[Row]:
        return iter(self._rows)

    def body(self, first: int, width: int, numeric: set[int], decimal: str) -> Any:
        """A DataFrame of the rows from `first`, indexed by row. Columns of plain numbers come as floats."""
        rows = [[None if cell == "" else cell for cell in row] for row in self._rows[first:]]
        return pd.DataFrame(rows, index=range(first, len(self._rows)), dtype=object).infer_objects()

    def transposed(self) -> "Sheet":
        rows = [row for row in self.rows() if sum(not cells.is_blank(cell) for cell in row) > 1]
        return Sheet(list(zip_longest(*rows, fillvalue="")), f"{self.description}, transposed")


def _telling_part(path: Path) -> bytes:
    """The first lines that are not all ASCII, since a large file takes long to decode in four ways."""
    with path.open("rb") as file:
        part = b"ASCII"
        while part and part.isascii():
            part = file.read(1 << 18) + file.readline()
        return part + file.read(len(part) % 2 if b"\0" in part else 0)  # a line of UTF-16 ends a byte later


class Text(Sheet):
    """Delimited text, which stays on disk: pandas reads the body, and `rows` streams the cells as they are written."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        import charset_normalizer
        from clevercsv import Detector

        if not encoding:
            guesses = charset_normalizer.from_bytes(_telling_part(path), cp_isolation=_ENCODINGS, threshold=1)
            if not guesses:
                raise InputError("it is not text in a common encoding; name its encoding with --encoding")
            encoding = "utf_8" if any("utf_8" in one.could_be_from_charset for one in guesses) else guesses[0].encoding
        self._path, self._encoding = path, encoding
        with path.open(encoding=encoding) as file:
            lines = [line[:2000] for line in islice(file, 60) if line.strip()]
        if "\0" in "".join(lines):
            raise InputError("it is not a table; if it is text, name its encoding with --encoding")
        sample = "\n".join(re.sub(" +", " ", line.strip(" \n\ufeff")) for line in lines)
        dialect = Detector().detect(re.sub(r" ?([;\t|]) ?|(,) ", r"\1\2", sample), delimiters=list(",;\t| "))
        self.delimiter = (dialect and dialect.delimiter) or ","
        if re.fullmatch(r"(-?\d+(,\d+)? +)+-?\d+(,\d+)?", sample.rpartition("\n")[2]):
            self.delimiter = " "  # and the commas are decimal
        self._spaced = f"{self.delimiter} " in sample
        names = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
        self.description = f"text in {encoding.replace('_', '-')}, separated by {names[self.delimiter]}"

    def rows(self) -> Iterator[Row]:
        with self._path.open(encoding=self._encoding, newline="") as file:
            lines = (line.removeprefix("\ufeff") for line in file)
            if self.delimiter == " ":
                lines = (line.replace("\t", " ").strip() for line in lines)
            yield from csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)

    def body(self, first: int, width: int, numeric: set[int], decimal: str) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # mixed columns are read cell by cell later
            warnings.simplefilter("error", pd.errors.ParserWarning)  # it would drop cells
            frame = pd.read_csv(
                self._path,
                encoding=self._encoding,
                compression=None,
                skiprows=first,
                header=None,
                sep=r"\s+" if self.delimiter == " " else self.delimiter,
                names=range(width),
                index_col=False,
                skip_blank_lines=False,
                skipinitialspace=self._spaced,
                decimal=decimal,
                dtype={column: object for column in range(width) if column not in numeric},
                keep_default_na=False,
                na_values={column: _MISSING_SPELLINGS if column in numeric else [""] for column in range(width)},
            )
        frame.index += first
        return frame


def _refuse_stray_cell(sheet: Any, path: Path) -> None:
    """Every cell up to the last would be held in memory. A cell with a value takes at least a byte of the file."""
    rows, columns = (last + 1 for last in sheet.end)
    if rows * columns > max(_FEW_CELLS, 10 * path.stat().st_size):
        raise InputError(
            f"sheet {sheet.name} reaches to row {rows:,} and column {columns:,}, yet is nearly empty; "
            "delete the stray cell out there (Ctrl+End finds it)"
        )


def _workbook(path: Path, wanted: str | None) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = book.sheet_names
        numbered = {str(place): name for place, name in enumerate(names, 1)} | {name.casefold(): name for name in names}
        if wanted is not None and str(wanted).casefold() not in numbered:
            raise InputError(f"it has no sheet {wanted!r}; --sheet takes one of {', '.join(names)}, or its number")
        visible = [one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
        best: Any = None
        merges = path.suffix.lower() != ".ods"  # calamine does not read those of a .ods
        for name in visible if wanted is None else [numbered[str(wanted).casefold()]]:
            sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
            best = sheet if best is None or sheet.height * sheet.width > best.height * best.width else best
            if sheet.height > 4 and sheet.width > 1:  # more than a cover page
                best = sheet
                break
        if best is not None and best.height:
            _refuse_stray_cell(best, path)
            rows: Any = best.to_python(skip_empty_area=False)
            for (top, left), (bottom, right) in (merges and best.merged_cell_ranges) or []:
                if left == right < len(rows[0]):  # a value merged downwards belongs to each of its rows
                    for row in rows[top + 1 : bottom + 1]:
                        row[left] = rows[top][left]
            return Sheet(rows, f"sheet {best.name}" + f" (--sheet picks among {len(names)})" * (len(names) > 1))
    except CalamineError as error:
        raise InputError(f"it is not a workbook that can be opened: {error}") from None
    raise InputError("none of its sheets holds a table")


def open_sheet(path: Path, reading: Reading) -> Sheet:
    """What a file is goes by its first bytes, since exports often carry the wrong suffix."""
    with path.open("rb") as file:
        signature = file.read(4)
    is_workbook, size = signature in _WORKBOOK_SIGNATURES, path.stat().st_size
    if size > (limit := MAX_WORKBOOK_BYTES if is_workbook else MAX_TEXT_BYTES):
        raise InputError(f"it has {size / 1e6:,.0f} MB, and the limit for this kind of file is {limit / 1e6:,.0f} MB")
    sheet = _workbook(path, reading.sheet) if is_workbook else Text(path, reading.encoding)
    return sheet.transposed() if reading.transpose else sheet
