"""Rows that sum a table up or remark on it, and so are not data."""

import re
from typing import Any

import numpy as np

from halfmoon.tables import cells

_SUBTOTAL = re.compile(r"sub[ -]?totals?\b.*|.*小计", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?totals?:?|合 ?计|总 ?计", re.IGNORECASE)
_SUMMARY = re.compile(
    r"(?<![a-z])(totals?|sums?|means?|averages?|avg|median|min(imum)?|max(imum)?|count|variance|overall|std|st\.? ?dev"
    r"|sd|deviation|summe|gesamt|mittelwert|moyenne)(?![a-z])"
    r"|^[Σ∑]|合 ?计|总 ?计|总和|求和|汇总|平均|均值|中位数|最[大小]|标准偏?差|方差",
    re.IGNORECASE,
)
_MOST_FOOTER_ROWS = 20
_LONG_TABLE = 50_000  # rows; beyond it only the last sums and means are looked for


def summary_rows(frame: Any, numeric: set[int], totals: bool) -> list[int]:
    """Their labels in the frame. Without `totals`, only notes that hold nothing to predict from."""
    inner = _labelled_totals(frame) if totals else []
    frame = frame.drop(index=inner) if inner else frame
    return sorted([*inner, *_footer(frame, numeric, totals)])


def _labelled_totals(frame: Any) -> list[int]:
    """Subtotals, and a lone total, wherever they stand."""
    column = next((frame[c] for c in frame if frame[c].notna().iloc[:100].any()), None)
    if column is None or column.dtype.kind != "O" or len(frame) > _LONG_TABLE:
        return []
    words = {cell: count for cell, count in column.value_counts().items() if isinstance(cell, str)}
    found = [
        w
        for w, count in words.items()
        if _SUBTOTAL.fullmatch(cells.tidy(w)) or (count == 1 and _TOTAL.fullmatch(cells.tidy(w)))
    ]
    return list(frame.index[column.isin(found)])


def _footer(frame: Any, numeric: set[int], totals: bool) -> list[int]:
    first = len(frame)
    tail = frame.iloc[-_MOST_FOOTER_ROWS:].to_numpy(object)
    for place, row in zip(range(len(frame) - 1, 0, -1), tail[::-1], strict=False):
        filled = {column: cell for column, cell in zip(frame.columns, row, strict=True) if not cells.is_blank(cell)}
        column, cell = next(iter(filled.items()), (0, ""))
        alone = cells.kind_of(cell) == "text" and not cells.is_typo(cell) and (frame[column].iloc[:place] != cell).all()
        among_numbers = {cells.kind_of(filled.get(c)) for c in numeric} - {"missing"}
        is_note = alone and (among_numbers == {"text"} or (len(filled) == 1 and frame.shape[1] > 2))
        is_total = alone and (totals or column in numeric) and _SUMMARY.search(cells.tidy(str(cell)))
        if not (is_note or is_total or (totals and _sums_up(frame, place, filled))):
            break
        first = place
    return list(frame.index[first:])


def _sums_up(frame: Any, place: int, filled: dict[int, Any]) -> bool:
    """Whether a row with no label is, in each of its numbers, one statistic of the column above."""
    columns = [column for column in filled if frame[column].dtype.kind in "fi"]
    if place < 4 or not columns or (len(columns) == 1 and len(filled) > 1):
        return False
    statistics: list[Any] = [np.nansum, np.nanmean]
    if place < _LONG_TABLE:
        statistics += [np.nanstd, lambda values: np.nanstd(values, ddof=1)]
    for end in range(
        place, max(place - 4, 3) if place < _LONG_TABLE else place - 1, -1
    ):  # other statistics may lie between
        set_apart = frame.index[end] - frame.index[end - 1] > 1 or len(filled) < frame.iloc[end - 1].count()
        for statistic in statistics:
            above = ((filled[column], frame[column].to_numpy(float)[:end]) for column in columns)
            if all(_is_statistic(value, values, statistic, set_apart) for value, values in above):
                return True
    return False


def _is_statistic(value: float, values: Any, statistic: Any, set_apart: bool) -> bool:
    """A row that blanks set apart may be rounded. Any other must be exact, and no centre point of a design."""
    if not value or np.count_nonzero(~np.isnan(values[:1000])) < 2:
        return False
    decimals = len(np.format_float_positional(value, trim="-").partition(".")[2])
    rounding = 0.51 * 10.0**-decimals if set_apart and decimals else 0
    close = np.isclose(value, statistic(values), rtol=1e-6, atol=rounding)
    return bool(close and (set_apart or statistic is np.nansum or (decimals and value not in values)))
