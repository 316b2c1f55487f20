"""A file, a DataFrame or an array as a `Table`."""

import csv
import os
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from halfmoon.errors import InputError
from halfmoon.options.reading import Reading
from halfmoon.tables import cells
from halfmoon.tables.outline import Outline, names_from, outline_of
from halfmoon.tables.sources import Row, Sheet, open_sheet
from halfmoon.tables.table import Table
from halfmoon.tables.totals import summary_rows

MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000

_SAMPLE_CELLS = 1500
_SAMPLE_ROWS = (40, 200)


def as_table(data: Any, reading: Reading | None = None, name: str = "x") -> Table:
    """`data` is a path, a DataFrame, a dict of columns or an array. Errors call it `name`."""
    reading = reading or Reading()
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        return read_table(Path(data), reading)
    try:
        if isinstance(data, dict) and not any(map(np.ndim, data.values())):
            data = [data]
        if isinstance(data, list | tuple) and len({len(row) for row in data if isinstance(row, list | tuple)}) > 1:
            raise ValueError("its rows differ in length")
        frame = pd.DataFrame(data, copy=False)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} must be a table of rows and columns: {error}") from None
    if frame.empty:
        raise InputError(f"{name} is empty")
    _check_size(*frame.shape)
    named = not frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    labelled = isinstance(data, pd.DataFrame)
    numbered = [f"{name}{c + 1}" for c in range(frame.shape[1])] if frame.shape[1] > 1 else [name]
    names = _distinct([str(c) for c in frame.columns]) if named or labelled else numbered
    return Table(frame, names, named, reading=reading, labelled=labelled)


def read_table(path: Path, reading: Reading) -> Table:
    try:
        if path.suffix.lower() == ".mat":
            from halfmoon.tables.matlab import read_mat

            table = read_mat(path, reading)
        else:
            table = _from_sheet(open_sheet(path, reading), reading)
        _check_size(*table.frame.shape)
    except (UnicodeError, LookupError) as error:
        if isinstance(error, KeyError | IndexError):
            raise
        raise InputError(f"{path.name}: {error}; name its encoding with --encoding") from None
    except (InputError, csv.Error, pd.errors.ParserError, pd.errors.ParserWarning) as error:
        raise InputError(
            f"{path.name}: {str(error).removeprefix('Error tokenizing data. C error: ').strip()}"
        ) from None
    table.origin = path.name
    return table


def _check_size(rows: int, columns: int) -> None:
    for what, count, limit in (("rows", rows, MAX_ROWS), ("columns", columns, MAX_COLUMNS)):
        if count > limit:
            raise InputError(f"the table has more than {limit:,} {what}, which is the limit")


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    return [name if seen.update([name]) or seen[name] == 1 else f"{name} ({seen[name]})" for name in names]


def _sample(sheet: Sheet) -> list[Row]:
    rows: list[Row] = []
    count = filled = 0
    for row in islice(sheet.rows(), 10_000):
        _check_size(0, len(row))
        rows.append(row)
        count, filled = count + len(row), filled + any(cell != "" for cell in row)
        if filled >= _SAMPLE_ROWS[count < _SAMPLE_CELLS]:
            break
    return rows


def _from_sheet(sheet: Sheet, reading: Reading) -> Table:
    sample = _sample(sheet)
    outline = outline_of(sample, reading)
    header, remarks = _header(sheet, sample, outline), [sheet.description]
    if all(cells.is_blank(cell) for row in sample[outline.first :] for cell in row):
        raise InputError("it has no rows of data below its header; if it has no header, pass --header 0")
    decimal = reading.decimal or ("," if outline.decimal_marks == {","} else ".")
    if sheet.delimiter == ";" and not (reading.decimal or outline.decimal_marks):
        _refuse_doubtful_points(sample, outline)
    frame = sheet.body(outline.first, outline.width, outline.numeric, "." if sheet.delimiter == "," else decimal)
    frame = _without(frame, _blank_rows(frame))
    if header:
        first = next(c for c, cell in enumerate(header[-1]) if not cells.is_blank(cell))
        frame = _without(frame, _repeats(frame, first, header[-1]))
    footer = summary_rows(frame, outline.numeric, totals=not reading.names)
    frame = _without(frame, footer)

    names, full_names = names_from(header, outline.width) if header else ([""] * outline.width, [""] * outline.width)
    kept = [c for c in frame.columns if names[c] or frame[c].notna().any()]
    if header and sheet.delimiter:
        for c in kept:
            if c >= max(map(len, header)):
                row = frame[c].first_valid_index() + 1
                raise InputError(f"row {row} has more cells than the header; check its separators, or pass --header")
    named = _distinct([names[c] or f"column {place}" for place, c in enumerate(kept, 1)])
    remarks += ["decimal commas"] * (decimal == ",")
    remarks.append(f"header in {_rows(outline.header)}" if header else "no header")
    titles = [r for r in range(min([*outline.header, outline.first])) if not all(map(cells.is_blank, sample[r]))]
    remarks += [
        f"{_rows(rows)} left out as {what}" for rows, what in ((titles, "titles"), (footer, "totals or notes")) if rows
    ]
    frame = frame if len(kept) == frame.shape[1] else frame[kept]
    return Table(
        frame,
        named,
        bool(header),
        [full_names[c] for c in kept],
        reading,
        sheet,
        outline.decimal_marks,
        remarks=remarks,
    )


def _refuse_doubtful_points(sample: list[Row], outline: Outline) -> None:
    """Where semicolons separate cells, a point often groups thousands."""
    for r, row in enumerate(sample[outline.first :], outline.first + 1):
        for cell in row:
            if "." in cell and cells.kind_of(cell) == "number" and (whole := cells.number(cell, ",")) is not None:
                raise InputError(f"row {r}: {cell!r} could be a fraction or {whole:g}; pass --decimal . or --decimal ,")


def _rows(numbers: list[int]) -> str:
    listed = ", ".join(str(number + 1) for number in numbers[:8]) + ", ..." * (len(numbers) > 8)
    return f"row{'s' * (len(numbers) > 1)} {listed}"


def _header(sheet: Sheet, sample: list[Row], outline: Outline) -> list[Row]:
    rows = [sample[r] for r in outline.header]
    if sheet.delimiter == " ":  # a title falls apart into words, which head nothing
        rows = [row[1:] if row[0] in ("#", "%") else row for row in rows]
        rows = [re.split(r"\0(?![(\[])", "\0".join(row)) if row[0][:1] not in "([" else row for row in rows]
        rows = [[cell.replace("\0", " ") for cell in row] for row in rows]  # Load (kN) is one name
        usual = max((len(row) for row in sample[outline.first :]), default=0)
        rows = [row for row in rows if len(row) == usual] or rows[-1:]
        if rows and len(rows[0]) > usual > 0:
            raise InputError(f"its header has {len(rows[0])} words over {usual} columns; quote names that hold spaces")
    firsts = [row[0] for row in sample[outline.first :] if row]
    if len(rows) == 1 and len(rows[0]) == outline.width - 1 and len(set(firsts)) == len(firsts):
        is_counter = firsts == [str(r) for r in range(1, len(firsts) + 1)]
        if (is_counter or 0 not in outline.numeric) and all(
            row[-1] and len(row) == outline.width for row in sample[outline.first :] if row
        ):
            return [["", *rows[0]]]  # R leaves its column of row names without a header
    return rows


def _without(frame: Any, rows: Any) -> Any:
    if len(rows) == 0:
        return frame
    at_the_end = list(rows) == list(frame.index[-len(rows) :])
    return (frame.iloc[: -len(rows)] if at_the_end else frame.drop(index=rows)).infer_objects()


def _blank_rows(frame: Any) -> Any:
    """Only rows that are blank so far are looked at in the next column, and columns of numbers go first."""
    rows = frame.index
    for c in sorted(frame.columns, key=lambda c: frame[c].dtype.kind == "O"):
        column = frame[c] if len(rows) == len(frame) else frame[c].loc[rows]
        rows = rows[column.map(cells.is_blank).to_numpy(bool) if column.dtype.kind == "O" else column.isna().to_numpy()]
    return rows


def _repeats(frame: Any, c: int, header: Row) -> list[int]:
    """The header again, where files were joined or pages break."""
    if c not in frame or frame[c].dtype.kind != "O":
        return []
    wanted = [cells.key(cell) for cell in header if not cells.is_blank(cell)]
    suspects = frame[frame[c] == header[c]]
    rows = zip(suspects.index, suspects.to_numpy(object), strict=True)
    return [r for r, row in rows if [cells.key(cell) for cell in row if not cells.is_blank(cell)] == wanted]
