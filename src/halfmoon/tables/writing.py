"""Tables for spreadsheets. Text stays text: nothing written here is ever run as a formula."""

import csv
import datetime
import math
import operator
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, reduce
from io import BytesIO
from itertools import chain, starmap
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from halfmoon.errors import InputError
from halfmoon.files import replacing
from halfmoon.messages import Option
from halfmoon.tables import cells
from halfmoon.tables.names import distinct
from halfmoon.tables.table import Table

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LETTERS = 1_048_575, 16_384, 32_767
_FORMULA = re.compile(r"\s*[=@]|\s*[-+].*\w|[\t\r]")
_TIME_FORMATS = ((datetime.datetime, "yyyy-mm-dd hh:mm:ss"), (datetime.date, "yyyy-mm-dd"), (object, "[h]:mm:ss"))
# What a spreadsheet can hold as a number and show again as it was: no leading zero or plus, no 12E3, no 16 digits.
_FAITHFUL = re.compile(r"-?(0|[1-9]\d{0,14})(?:\.(\d+))?|-?\d(\.\d+)?[eE][-+]\d\d?", re.ASCII)


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".xlsx", ".txt"):
        raise InputError("{out} must end in .csv or .xlsx, not {name!r}", out=Option("out"), name=path.name)


def _inert(cell: Any) -> Any:
    if isinstance(cell, str):
        return f"'{cell}" if cell and _FORMULA.match(cell) and cells.kind_of(cell) != "number" else cell
    if isinstance(cell, cells.ErrorValue | cells.UncomputedFormula):
        return _inert(cell.text)
    return "" if cells.is_blank(cell) else cells.label(cell)


def _is_text_file(table: Table) -> bool:
    return bool(table.sheet and table.sheet.delimiter)


def _own_columns(table: Table) -> list[int]:
    return list(range(len(table.names) - table.joined))


class Output:
    """A table's rows as they were written, with more columns beside them. `rows` are in order."""

    def __init__(self, table: Table | None, added: pd.DataFrame, rows: Any = slice(None)) -> None:
        own_names = table.names if table else []
        new_names = [f"{name} (new)" if name in own_names else str(name) for name in added.columns]
        self.header, self._length = distinct([*own_names, *new_names]), len(added)
        self._parts = [(one, rows) for one in (table, table and table.apart) if one]
        self._parts.append((Table(added, new_names), slice(None)))
        self._delimiter = ";" if table and table.sheet and table.sheet.delimiter == ";" else ","
        self._point = table.decimal_mark if table and self._delimiter == ";" else "."

    def _rows(self) -> Iterator[list[Any]]:
        parts: list[Iterator[list[Any]]] = [
            chain.from_iterable(table.written(_own_columns(table), rows)) for table, rows in self._parts
        ]
        return reduce(lambda left, right: starmap(operator.iadd, zip(left, right, strict=True)), parts)

    def _spellings(self) -> Iterator[Callable[[Any], Any] | None]:
        """For each column, what makes its cells fit for CSV. A text file's numbers are fit already."""

        def computed(value: float) -> str:
            return repr(value).replace(".", self._point) if isinstance(value, float) and not math.isnan(value) else ""

        for table, _ in self._parts:
            for dtype in table.frame.dtypes.iloc[_own_columns(table)]:
                if _is_text_file(table) and dtype.kind in "iuf":
                    yield None
                else:
                    yield computed if dtype.kind == "f" and not table.sheet else _inert

    def write_csv(self, file: TextIO) -> None:
        """Commas; but semicolons, and decimal commas, where the source had them, since that is what its Excel wants."""
        writer = csv.writer(file, delimiter=self._delimiter, lineterminator="\n")
        writer.writerow(map(_inert, self.header))
        spellings = [(c, spell) for c, spell in enumerate(self._spellings()) if spell]
        for row in self._rows():
            for c, spell in spellings:
                row[c] = spell(row[c])
            writer.writerow(row)

    def _decimal_marks(self) -> list[str | None]:
        """The mark of each column of a text file that can become numbers. One code keeps a whole column as text."""
        marks: list[str | None] = []
        for table, _ in self._parts:
            columns = _own_columns(table)
            faithful = {c for c in columns if _is_text_file(table) and table.kind(c) == "number"}
            for chunk in table.written(columns) if faithful else []:
                faithful = {c for c in faithful if _are_faithful({row[c] for row in chunk}, table.decimal_mark)}
            marks += [table.decimal_mark if c in faithful else None for c in columns]
        return marks

    def _write_workbook(self, path: Path) -> None:
        import xlsxwriter

        if self._length > _SHEET_ROWS or len(self.header) > _SHEET_COLUMNS:
            raise InputError(
                "a worksheet holds {rows:,} rows of {columns:,} columns; write a .csv",
                rows=_SHEET_ROWS,
                columns=_SHEET_COLUMNS,
            )
        options = {"constant_memory": True, "remove_timezone": True}
        marks = self._decimal_marks()
        content = BytesIO()
        with _plain_errors(), xlsxwriter.Workbook(content, options) as book:
            sheet, form = book.add_worksheet(), cache(lambda code: book.add_format({"num_format": code}))
            sheet.set_column(0, len(self.header) - 1, 16)
            sheet.freeze_panes(1, 0)
            for r, row in enumerate(chain([self.header], self._rows())):
                for c, cell in enumerate(row):
                    if r and (mark := marks[c]) and (parts := _FAITHFUL.fullmatch(cell.strip().replace(mark, "."))):
                        shown = form("0." + "0" * len(parts[2])) if (parts[2] or "").endswith("0") else None
                        sheet.write_number(r, c, float(parts[0]), shown)
                    elif isinstance(cell, datetime.date | datetime.time | datetime.timedelta) and cell is not pd.NaT:
                        code = next(code for kind, code in _TIME_FORMATS if isinstance(cell, kind))
                        sheet.write_datetime(r, c, cell, form(code))
                    elif isinstance(cell, int | float) and math.isfinite(cell):
                        sheet.write(r, c, cell)
                    elif isinstance(cell, cells.ErrorValue) or not cells.is_blank(cell):
                        sheet.write_string(r, c, _short_enough(str(cell), r))
        path.write_bytes(content.getbuffer())

    def write(self, path: Path) -> None:
        check_suffix(path)
        with replacing(path) as draft:
            if path.suffix.lower() == ".xlsx":
                self._write_workbook(draft)
            else:
                with draft.open("w", encoding="utf-8-sig", newline="") as file:  # the mark tells Excel the encoding
                    self.write_csv(file)


@contextmanager
def _plain_errors() -> Iterator[None]:
    """XlsxWriter wraps the error of a full disk in its own."""
    from xlsxwriter.exceptions import FileCreateError

    try:
        yield
    except FileCreateError as error:
        raise error.args[0] from None


def _are_faithful(texts: set[str], mark: str) -> bool:
    """Whether each is missing or a plain number, and no two are spellings of one number, as 1.1 and 1.10 are."""
    given = {text.strip() for text in texts if not cells.is_missing(text)}
    if not all(_FAITHFUL.fullmatch(text.replace(mark, ".")) and (mark == "." or "." not in text) for text in given):
        return False
    return len({float(text.replace(mark, ".")) for text in given}) == len(set(map(cells.key, given)))


def _short_enough(text: str, row: int) -> str:
    if len(text) > _CELL_LETTERS:
        raise InputError(
            "row {row} has a cell of more than {limit:,} characters, which no worksheet holds; write a .csv",
            row=row + 1,
            limit=_CELL_LETTERS,
        )
    return text
