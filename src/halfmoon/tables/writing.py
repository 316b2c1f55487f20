"""Tables for spreadsheets. Text stays text: nothing written here is ever run as a formula."""

import csv
import datetime
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from halfmoon.errors import InputError
from halfmoon.files import replacing
from halfmoon.tables import cells
from halfmoon.tables.sources import Row
from halfmoon.tables.table import Table

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384
_FORMULA = re.compile(r"\s*[=@]|\s*[-+].*\w|[\t\r]")
_TIME_FORMATS = ((datetime.datetime, "yyyy-mm-dd hh:mm:ss"), (datetime.date, "yyyy-mm-dd"), (object, "[h]:mm:ss"))
_CHUNK = 20_000


def _inert(cell: Any) -> Any:
    if not isinstance(cell, str):
        return "" if cells.is_blank(cell) else cells.label(cell)
    return f"'{cell}" if _FORMULA.match(cell) and cells.kind_of(cell) != "number" else cell


class Output:
    """A table's rows as they were written, with more columns beside them. Either part may be absent."""

    def __init__(self, table: Table | None, added: Any, rows: Any = slice(None)) -> None:
        self._table, self._added = table, added
        self._own = table.frame.iloc[rows] if table else added.iloc[:, :0]
        own_names = table.names if table else []
        self.header = [*own_names, *(f"{name} (new)" if name in own_names else name for name in added.columns)]
        self._delimiter = ";" if table and table.sheet and table.sheet.delimiter == ";" else ","
        self._point = table.decimal_mark if table else "."

    def _own_rows(self, as_written: bool) -> Iterator[list[Any]]:
        if not (as_written and self._table and self._table.sheet):
            yield from _rows_of(self._own)
            return
        columns, wanted = list(self._own.columns), iter(self._own.index)
        number, whole = next(wanted, None), columns == list(range(len(columns)))
        for r, row in enumerate(self._table.sheet.rows()):
            if r == number:
                yield (
                    list(row)
                    if whole and len(row) == len(columns)
                    else [row[c] if c < len(row) else "" for c in columns]
                )
                number = next(wanted, None)

    def write_csv(self, file: TextIO) -> None:
        """Commas; but semicolons, and decimal commas, where the source had them, since that is what its Excel wants."""
        from_text = bool(self._table and self._table.sheet and self._table.sheet.delimiter)
        kinds = [dtype.kind for dtype in (*self._own.dtypes, *self._added.dtypes)]
        risky = [c for c, kind in enumerate(kinds) if kind not in "iuf" or (c < self._own.shape[1] and not from_text)]
        floats = [c for c, kind in enumerate(kinds) if kind == "f" and c >= self._own.shape[1]]
        writer = csv.writer(file, delimiter=self._delimiter, lineterminator="\n")
        writer.writerow(map(_inert, self.header))
        for own, added in zip(self._own_rows(as_written=True), _rows_of(self._added), strict=True):
            row = own + added
            for c in risky:
                row[c] = row[c] and _inert(row[c]) if isinstance(row[c], str) else _inert(row[c])
            for c in floats:
                text = "" if math.isnan(row[c]) else repr(row[c])
                row[c] = text.replace(".", self._point) if self._delimiter == ";" else text
            writer.writerow(row)

    def _write_workbook(self, path: Path) -> None:
        import xlsxwriter

        if len(self._added) > _SHEET_ROWS or len(self.header) > _SHEET_COLUMNS:
            raise InputError(f"a worksheet holds {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} columns; write a .csv")
        rows: Iterable[Row] = map(list.__add__, self._own_rows(as_written=True), _rows_of(self._added))
        spelled = self._own.shape[1] if self._table and self._table.sheet and self._table.sheet.delimiter else 0
        with (
            path.open("wb") as file,
            xlsxwriter.Workbook(file, {"constant_memory": True, "remove_timezone": True}) as book,
        ):
            sheet, formats = book.add_worksheet(), [(k, book.add_format({"num_format": f})) for k, f in _TIME_FORMATS]
            sheet.set_column(0, len(self.header) - 1, 16)
            sheet.freeze_panes(1, 0)
            for r, row in enumerate(chain([self.header], rows)):
                for c, cell in enumerate(row):
                    # Times, percentages, and codes with leading zeros or over Excel's 15 digits stay text.
                    if r and c < spelled and not re.fullmatch(r"0\d+|\d{16,}|.*[:%].*", cell):
                        cell = cell if (value := cells.number(cell, self._point)) is None else value
                    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta):
                        sheet.write_datetime(r, c, cell, next(form for kind, form in formats if isinstance(cell, kind)))
                    elif isinstance(cell, int | float) and math.isfinite(cell):
                        sheet.write(r, c, cell)
                    elif not cells.is_blank(cell):
                        sheet.write_string(r, c, str(cell))

    def write(self, path: Path) -> None:
        if path.suffix.lower() not in (".csv", ".xlsx", ".txt"):
            raise InputError(f"--out must end in .csv or .xlsx, not {path.name!r}")
        with replacing(path) as draft:
            if path.suffix.lower() == ".xlsx":
                self._write_workbook(draft)
            else:
                with draft.open("w", encoding="utf-8-sig", newline="") as file:  # the mark tells Excel the encoding
                    self.write_csv(file)


def _rows_of(frame: Any) -> Iterator[list[Any]]:
    for first in range(0, len(frame), _CHUNK):
        yield from frame.iloc[first : first + _CHUNK].to_numpy(object).tolist()
