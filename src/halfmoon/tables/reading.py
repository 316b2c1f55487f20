"""A file, a DataFrame or an array as a `Table`."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from halfmoon.errors import Doubt, InputError
from halfmoon.messages import Message, Option, listed
from halfmoon.options.reading import Reading
from halfmoon.tables import cells, shapes
from halfmoon.tables.layout import SheetLayout, layout_of
from halfmoon.tables.names import distinct, header_cells, names_from
from halfmoon.tables.sheet import Range, Row, Sheet, as_numbers
from halfmoon.tables.table import Table
from halfmoon.tables.text import open_text, too_many_cells
from halfmoon.tables.totals import summary_rows
from halfmoon.tables.workbook import COMPOUND, ZIP, open_workbook

MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_SPARSE_CELLS = 200_000_000
MAX_TEXT_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 200_000_000


def as_table(data: Any, reading: Reading | None = None, name: str = "x") -> Table:
    """`data` is a path, a DataFrame, a dict of columns, an array or a sparse matrix. Errors call it `name`."""
    reading = reading or Reading()
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        return read_table(Path(data), reading)
    frame = _frame(data, name)
    labelled = isinstance(data, pd.DataFrame)
    fits_turned = len(reading.names or ()) == len(frame) != frame.shape[1] and reading.remembered("transpose")
    if reading.transpose or (reading.transpose is None and fits_turned and not labelled):
        frame, reading = frame.T.infer_objects(), replace(reading, transpose=True)
    _check_size(*frame.shape)
    named = not frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    numbered = [f"{name}{c + 1}" for c in range(frame.shape[1])] if frame.shape[1] > 1 else [name]
    names = distinct([str(c) for c in frame.columns]) if named or labelled else numbered
    return Table(frame, names, named, reading=reading, labelled=labelled)


def dense(matrix: Any, name: str) -> Any:
    """A sparse matrix as an array, and anything else as it is."""
    if not hasattr(type(matrix), "toarray"):
        return matrix
    if np.prod(matrix.shape, dtype=float) > MAX_SPARSE_CELLS:
        raise InputError("{name} has more than {limit:,} cells, which is the limit", name=name, limit=MAX_SPARSE_CELLS)
    return matrix.toarray()


def _frame(data: Any, name: str) -> pd.DataFrame:
    data = dense(data, name)
    if isinstance(data, list | tuple) and len({len(row) for row in data if isinstance(row, list | tuple)}) > 1:
        raise InputError("the rows of {name} differ in length", name=name)
    try:
        is_one_row = isinstance(data, dict) and not any(map(np.ndim, data.values()))
        frame = pd.DataFrame([data] if is_one_row else data, copy=False)
    except (ValueError, TypeError) as error:
        raise InputError("{name} must be a table of rows and columns: {error}", name=name, error=error) from None
    if frame.empty:
        raise InputError("{name} is empty", name=name)
    return frame


def read_table(path: Path, reading: Reading, *, needs_targets: bool = False) -> Table:
    """`needs_targets` says that nothing else names or gives them, so another sheet might."""
    try:
        if _is_mat(path):
            from halfmoon.tables.matlab import read_mat

            table = read_mat(path, reading)
        else:
            table = _from_sheet(_open_sheet(path, reading, needs_targets), reading)
        _check_size(*table.frame.shape)
    except (UnicodeError, LookupError) as error:
        if isinstance(error, KeyError | IndexError):
            raise
        problem = InputError("{error}; name its encoding with {option}", error=error, option=Option("encoding"))
        raise problem.within(path.name) from None
    except InputError as error:
        raise error.within(path.name) from None
    table.origin = path.name
    return table


def _is_mat(path: Path) -> bool:
    """MATLAB's save -ascii writes plain numbers under the same suffix."""
    if path.suffix.lower() != ".mat":
        return False
    with path.open("rb") as file:
        return not re.fullmatch(rb"[-+.\deE\s]+", file.read(64))


def _signature(path: Path) -> bytes:
    """What a file is goes by its first bytes, since exports often carry the wrong suffix."""
    with path.open("rb") as file:
        signature = file.read(4)
    size, limit = path.stat().st_size, MAX_WORKBOOK_BYTES if signature in (ZIP, COMPOUND) else MAX_TEXT_BYTES
    if size > limit:
        raise InputError(
            "it has {size:,.0f} MB, and the limit for this kind of file is {limit:,.0f} MB",
            size=size / 1e6,
            limit=limit / 1e6,
        )
    return signature


def parts_of(path: Path, reading: Reading) -> list[Reading]:
    """The readings of inputs and of targets, if `sheet` or `range` names two; otherwise only `reading`."""
    sheets: list[Any] = [reading.sheet]
    if len(pair := re.split("[,，]", str(reading.sheet))) == 2 and not _is_mat(path):
        try:
            if (signature := _signature(path)) in (ZIP, COMPOUND):
                with open_workbook(path, signature) as book:
                    sheets = sheets if book.find(str(reading.sheet)) else pair
        except InputError as error:
            raise error.within(path.name) from None
    ranges: list[Any] = re.split("[,，]", reading.range, maxsplit=1) if reading.range else [None]
    ends = [0, -1] if len(sheets) > 1 or len(ranges) > 1 else [0]
    return [replace(reading, sheet=sheets[end], range=ranges[end]) for end in ends]


def _open_sheet(path: Path, reading: Reading, needs_targets: bool) -> Sheet:
    area = reading.range
    for text in (reading.sheet, reading.range):
        if parts := re.fullmatch(r"=?'?(.+?)'?!([$\w]+:[$\w]+)", str(text)):  # as Excel writes it: 'Sheet 1'!B3:E123
            reading, area = replace(reading, sheet=parts[1]), parts[2]
    if (signature := _signature(path)) in (ZIP, COMPOUND):
        with open_workbook(path, signature) as book:
            name = book.chosen(reading)
            if needs_targets and reading.sheet is None and not area:
                book.refuse_targets_apart(name, bool(reading.transpose))
            sheet = book.sheet(name)
    else:
        sheet = open_text(path, reading)
    if area:
        sheet = sheet.cropped(Range.parse(area))
        sheet = replace(sheet, remarks=[*sheet.remarks, Message("cells {range}", range=area)])
    if reading.transpose or (reading.transpose is None and shapes.lies_across(sheet, reading)):
        return sheet.transposed()
    return sheet


def _check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise InputError("the table has more than {limit:,} rows, which is the limit", limit=MAX_ROWS)
    if columns > MAX_COLUMNS:
        raise InputError(
            "the table has more than {limit:,} columns, which is the limit; if they are samples, pass {transpose}",
            limit=MAX_COLUMNS,
            transpose=Option("transpose", True),
        )


def _from_sheet(sheet: Sheet, reading: Reading) -> Table:
    _check_size(0, max(map(len, sheet.rows), default=0))
    layout = layout_of(sheet.rows, reading)
    if max(layout.columns.sample) < layout.first:
        raise InputError(
            "it has no rows of data below its header; if it has no header, pass {header}", header=Option("header", 0)
        )
    header, numeric = header_cells(sheet, layout), layout.columns.numeric
    width = max(map(len, [*header, *sheet.rows[layout.first :]]))
    names, full_names = names_from(header, width) if header else ([""] * width, [""] * width)
    marks = _decimal_marks(sheet, layout, reading)
    decimal = "," if marks == {","} else "."
    point = {"": None, ",": "."}.get(sheet.delimiter, decimal)  # of the text that is a number beyond doubt

    frame = sheet.frame(layout.first, width, numeric, point)
    frame = _without(frame, _blank_rows(frame))
    kept = [c for c in frame.columns if names[c] or frame[c].notna().any()]
    frame = frame if len(kept) == width else frame[kept]
    if reading.transpose is None and not reading.names:
        shapes.refuse_samples_across(frame, [names[c] for c in kept] if header else None)
    if not (reading.range or sheet.is_transposed):
        shapes.refuse_several_tables(frame, names, layout)
    if header and sheet.delimiter and kept[-1] >= (headed := max(map(len, header))):
        raise too_many_cells(frame[[c for c in kept if c >= headed]].first_valid_index() + 1)
    frame = _without(frame, [r for row in header for r in _repeats(frame, row)])
    totals = summary_rows(frame, numeric, decimal, unlabelled=not reading.names)
    frame = _with_numbers(_without(frame, totals), numeric, point)
    if frame.empty:
        raise InputError("it is empty")
    return Table(
        frame,
        distinct([names[c] or f"column {place}" for place, c in enumerate(kept, 1)]),
        bool(header),
        [full_names[c] for c in kept],
        reading,
        sheet,
        marks,
        remarks=_remarks(sheet, layout, decimal, totals),
    )


def _decimal_marks(sheet: Sheet, layout: SheetLayout, reading: Reading) -> set[str]:
    """The one given; or those that the first rows prove; or that of a model's own table."""
    if reading.decimal:
        return {reading.decimal}
    numeric, sample = layout.columns.numeric, layout.columns.sample
    numbers = [(r, cell) for r, row in sample.items() if r >= layout.first for c, cell in row.items() if c in numeric]
    marks = cells.decimal_marks(cell for _, cell in numbers) or set(reading.remembered("decimal") or "")
    if sheet.delimiter == ";" and not marks:  # where semicolons separate, a point often groups thousands
        for r, cell in numbers:
            if "." in str(cell) and (whole := cells.number(cell, ",")) is not None:
                answers = [Option("decimal", "."), Option("decimal", ",")]
                problem = Message(
                    "row {row}: {cell!r} could be a fraction or {whole:g}", row=r + 1, cell=cell, whole=whole
                )
                raise Doubt(problem, answers=answers)
    return marks


def _remarks(sheet: Sheet, layout: SheetLayout, decimal: str, totals: list[int]) -> list[Message]:
    def rows(numbers: list[int]) -> Message:
        if len(numbers) == 1:
            return Message("row {number}", number=numbers[0] + 1)
        return Message("rows {numbers}", numbers=listed((number + 1 for number in numbers), most=8))

    remarks = list(sheet.remarks)
    if decimal == ",":
        remarks.append(Message("decimal commas"))
    remarks.append(Message("header in {rows}", rows=rows(layout.header)) if layout.header else Message("no header"))
    if titles := [r for r in layout.columns.sample if r < layout.first and r not in layout.header]:
        remarks.append(Message("{rows} left out as titles", rows=rows(titles)))
    if totals:
        remarks.append(Message("{rows} left out as totals or notes", rows=rows(totals)))
    return remarks


def _without(frame: pd.DataFrame, rows: list[int]) -> pd.DataFrame:
    if not rows:
        return frame
    at_the_end = rows == list(frame.index[-len(rows) :])
    return frame.iloc[: -len(rows)] if at_the_end else frame.drop(index=rows)


def _with_numbers(frame: pd.DataFrame, numeric: set[int], point: str | None) -> pd.DataFrame:
    """A column may be plain numbers, now that its labels and repeated headers are gone."""
    mixed = [c for c, dtype in frame.dtypes.items() if c in numeric and dtype.kind == "O"]
    plain = {c: values for c in mixed if (values := as_numbers(frame[c].tolist(), point)) is not None}
    if not plain:
        return frame
    return pd.DataFrame({c: plain.get(c, column) for c, column in frame.items()}, frame.index, copy=False)


def _blank_rows(frame: pd.DataFrame) -> list[int]:
    """Only rows that are blank so far are looked at in the next column, and columns of numbers go first."""
    rows = frame.index
    for c, dtype in sorted(frame.dtypes.items(), key=lambda pair: pair[1].kind == "O"):
        column = frame[c] if len(rows) == len(frame) else frame[c].loc[rows]
        rows = rows[column.map(cells.is_blank).to_numpy(bool) if dtype.kind == "O" else column.isna().to_numpy()]
        if rows.empty:
            break
    return list(rows)


def _repeats(frame: pd.DataFrame, heading: Row) -> list[int]:
    """A row of the header again, where files were joined or pages break."""
    filled = {c: cell for c, cell in enumerate(heading) if not cells.is_blank(cell)}
    texts = [c for c in filled if c in frame and isinstance(filled[c], str)]
    if not texts or frame[texts[-1]].dtype.kind != "O":
        return []
    suspects = frame[frame[texts[-1]] == filled[texts[-1]]]
    wanted, rows = list(map(cells.key, filled.values())), zip(suspects.index, suspects.to_numpy(object), strict=True)
    return [r for r, row in rows if [cells.key(cell) for cell in row if not cells.is_blank(cell)] == wanted]
