"""Evidence that a sheet is not one upright table: it holds several, or its samples are in columns."""

import re

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.errors import Doubt
from halfmoon.messages import Option
from halfmoon.options.reading import Reading
from halfmoon.tables import cells
from halfmoon.tables.layout import Filled, SheetLayout, sample_of
from halfmoon.tables.sheet import Range, Row, Sheet

_MOST_GAPS = 50


def refuse_several_tables(frame: pd.DataFrame, names: list[str], layout: SheetLayout) -> None:
    """`frame` has no blank rows or columns, and `names` are those of the sheet's columns."""
    tables = _side_by_side(frame, names, layout) or _stacked(frame, layout)
    if tables:
        raise Doubt("it seems to hold several tables", answers=[Option("range", str(one)) for one in tables[:6]])


def _runs(numbers: Array) -> list[Array]:
    return np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)


def _side_by_side(frame: pd.DataFrame, names: list[str], layout: SheetLayout) -> list[Range]:
    """Blocks between blank columns are one table only if they have the same rows and different names."""
    blocks = [run for run in _runs(frame.columns.to_numpy()) if len(run) > 1]
    if len(blocks) < 2:
        return []
    tables, headings, extents = [], [], set()
    for block in blocks:
        rows = frame.index[frame[block].notna().any(axis=1)]
        heading = tuple(names[c] for c in block)
        if len(rows) >= (1 if any(heading) else 5):  # less is a remark beside the table
            top = layout.header[0] if any(heading) else rows[0]
            tables.append(Range(top, block[0], rows[-1], block[-1]))
            if any(heading):
                headings.append(heading)
            extents.add((top, rows[-1]))
    return tables if len(extents) > 1 or len(set(headings)) < len(headings) else []


def _stacked(frame: pd.DataFrame, layout: SheetLayout) -> list[Range]:
    """After a blank row comes another header, or a title and the same one."""
    columns, rows = layout.columns, frame.index.to_numpy()
    if all(dtype.kind != "O" for c, dtype in frame.dtypes.items() if c in columns.valued):
        return []

    def filled(place: int) -> Filled:
        return {c: cell for c, cell in frame.iloc[place].items() if not cells.is_blank(cell)}

    own = [columns.sample[r] for r in layout.header]
    starts: list[tuple[int, int]] = []  # where a gap ends, and where the header after it stands
    for gap in (np.flatnonzero(np.diff(rows[:-3]) > 1) + 1)[:_MOST_GAPS]:
        has_title = len(filled(gap)) == 1 and cells.kind_of(*filled(gap).values()) == "text"
        place = gap + has_title
        row = filled(place)
        is_header = len(row) > 1 and columns.is_heading(row) and (has_title or row not in own)
        if is_header and columns.count(filled(place + 2))[1] and (not starts or starts[-1][1] != place):
            starts.append((gap, place))
    if not starts:
        return []
    tops = [layout.header[0] if layout.header else rows[0], *(rows[place] for _, place in starts)]
    bottoms = [*(rows[gap - 1] for gap, _ in starts), rows[-1]]
    return [Range(top, frame.columns[0], bottom, frame.columns[-1]) for top, bottom in zip(tops, bottoms, strict=True)]


def samples_in_doubt(rows: int, columns: int) -> Doubt:
    return Doubt(
        "it has {rows:,} rows of {columns:,} columns, so its samples could be the columns",
        rows=rows,
        columns=columns,
        answers=[Option("transpose", True), Option("transpose", False)],
    )


def refuse_samples_across(frame: pd.DataFrame, names: list[str] | None) -> None:
    """A table that is wider than it is long must show that its columns are variables, by names or by numbers."""
    if frame.shape[1] <= max(len(frame), 4):
        return
    if names is not None:
        are_labels = len(set(names)) < len(names) / 2
        are_serial = len({re.sub(r"\d+", "", name) for name in names[1:]}) == 1
        if not (are_labels or (are_serial and frame.dtypes.iloc[0].kind == "O")):
            return
    values = np.arcsinh(frame.select_dtypes("number").dropna(axis=1).to_numpy(float).clip(-1e150, 1e150))
    if len(frame) < 6 or values.shape[1] < 2 or values.var(axis=0).mean() > 0.1 * values.var():
        raise samples_in_doubt(*frame.shape)


def lies_across(sheet: Sheet, reading: Reading) -> bool:
    """For a model: whether its inputs are named down the first column, or are the rows as in its own table."""
    if not reading.names:
        return False
    rows: list[Row] = [list(row.values()) for row in sample_of(sheet.rows).values()]
    wanted = set(map(cells.loose_key, reading.names))
    if any(wanted <= set(map(cells.loose_key, row)) for row in rows[:10]):
        return False
    if len(wanted) > 1 and sum(cells.loose_key(row[0]) in wanted for row in rows) >= min(len(wanted), 30):
        return True
    if not reading.remembered("transpose"):
        return False
    count = sum(map(any, sheet.whole().rows))
    return count == len(wanted) or (count == len(wanted) + 1 and all(len(row) != len(wanted) for row in rows))
