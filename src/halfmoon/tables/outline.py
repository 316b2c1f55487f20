"""Which rows of a sheet are titles, headers and data, and which at the bottom are totals and notes."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from halfmoon.errors import InputError
from halfmoon.tables import cells
from halfmoon.tables.sources import Row

_SUMMARY = re.compile(
    r"((grand |sub|column )?totals?|sums?|means?|averages?|avg|median|min(imum)?|max(imum)?|count|variance"
    r"|std|st\.? ?dev|sd|std\.? dev(iation)?|standard deviation|summe|gesamt|mittelwert|moyenne"
    r"|合 ?计|总 ?计|小计|总和|求和|汇总|平均[值数]?|均值|中位数|最[大小]值?|标准差|方差)\b[ .:]*(\(.*\))?",
    re.IGNORECASE,
)
_MOST_FOOTER_ROWS = 20


@dataclass(frozen=True)
class Outline:
    header: list[int]  # row numbers
    first: int  # the first row of data
    width: int
    numeric: set[int]  # columns that hold mostly numbers
    decimal_marks: set[str]


def outline_of(sample: list[Row], header: int | None) -> Outline:
    """From a sheet's first rows. A header is told by its words, standing over columns of numbers or dates."""
    kinds = {r: [cells.kind_of(cell) for cell in row] for r, row in enumerate(sample)}
    filled = {r: count for r, row in enumerate(sample) if (count := sum(not cells.is_blank(cell) for cell in row))}
    if not filled:
        raise InputError("it is empty")
    counts = sorted(filled.values())
    usual = counts[3 * len(counts) // 4]
    wide = [r for r, count in filled.items() if count > usual / 2]
    width = max(len(sample[r]) for r in filled)
    tallies = [Counter(kinds[r][c] for r in wide[len(wide) // 2 :] if c < len(kinds[r])) for c in range(width)]
    numeric = {c for c, tally in enumerate(tallies) if tally["number"] >= max(tally["text"] + tally["date"], 1)}
    valued = numeric | {c for c, tally in enumerate(tallies) if tally["date"] >= max(tally["text"], 1)}

    if header is not None:
        if header and header - 1 not in filled:
            raise InputError(f"--header names row {header}, which is empty or too far down")
        heads, first = [header - 1] * bool(header), header or wide[0]
    else:
        heads = _header_rows(sample, kinds, wide, valued) if valued else _header_over_text(sample, wide)
        first = (
            heads[-1] + 1
            if heads
            else min(r for r in filled if r in wide or (filled[r] > 1 and "text" not in kinds[r]))
        )
    marks = cells.decimal_marks(row[c] for row in sample[first:] for c in numeric if c < len(row))
    return Outline(heads, first, max(len(sample[r]) for r in [*heads, *range(first, len(sample))]), numeric, marks)


def _header_rows(sample: list[Row], kinds: dict[int, list[str]], wide: list[int], valued: set[int]) -> list[int]:
    heads: list[int] = []
    for r in wide:
        under = [(kinds[r][c], str(sample[r][c])) for c in valued if c < len(kinds[r])]
        values = sum(kind in ("number", "date") for kind, _ in under)
        words = sum(kind == "text" and not (values and _is_typo(text)) for kind, text in under)
        if heads:  # under a header, a word among numbers is a typo; unless that header was only "Date:" and its value
            after_remark = str(sample[heads[-1]][0]).endswith((":", "："))
            is_header = words > 0 and (not values or words > len(valued) / 2 > 1 or after_remark)
        else:
            is_header = words > 0 or _counts_columns(sample[r], sample[wide[-1]])
        if not is_header:
            break
        heads.append(r)
    if heads and heads[-1] + 1 < len(sample) and heads[-1] + 1 not in wide:  # units for only some of the columns
        units = kinds[heads[-1] + 1]
        if {kind for c, kind in enumerate(units) if c in valued} - {"missing"} == {"text"}:
            heads.append(heads[-1] + 1)
    if (
        heads
        and heads[0]
        and kinds[heads[0] - 1].count("text") > 1
        and len(sample[heads[0] - 1]) == len(sample[heads[0]])
    ):
        heads.insert(0, heads[0] - 1)  # merged cells that group the columns
    return heads


def _is_typo(text: str) -> bool:
    return bool(re.fullmatch(r"[-+<>~#]?[\d.,oOlI]*\d[\d.,oOlI]*\S?|#[A-Z/0]+[!?]|-?[Ii]nf", text.strip()))


def _counts_columns(row: Row, other: Row) -> bool:
    """Whether the row is 0, 1, 2..., as pandas heads columns that have no names, above rows of another sort."""
    keys = [cells.key(cell) for cell in row if not cells.is_blank(cell)]
    fractions = any((value := cells.number(cell, ".")) and not value.is_integer() for cell in other)
    return len(keys) > 1 and keys == [str(c) for c in range(len(keys))] and (fractions or len(keys) > 4)


def _header_over_text(sample: list[Row], wide: list[int]) -> list[int]:
    """With no numbers to go by, the first row is a header unless its words come again below."""
    top, rest = sample[wide[0]], [sample[r] for r in wide[1:] if sample[r] != sample[wide[0]]]
    again = sum(any(c < len(row) and row[c] == cell for row in rest) for c, cell in enumerate(top))
    return [wide[0]] if again <= len(top) / 2 else []


def names_from(rows: list[Row], width: int) -> tuple[list[str], list[str]]:
    """Each column's name, and its header in full. The names are the first row that tells the columns apart."""
    texts = [["" if cells.is_blank(c) else " ".join(str(cells.label(c)).split()) for c in row] for row in rows]
    texts = [[row[0].removeprefix("# "), *row[1:], *[""] * (width - len(row))] for row in texts]
    used = [c for c in range(width) if any(row[c] for row in texts)]
    spread = [list(row) for row in texts]
    for row in spread[:-1]:  # a merged cell holds its text only in its first column
        for c in used[1:]:
            row[c] = row[c] or row[c - 1]
    whole = [" ".join(row[c] for row in spread if row[c]) for c in range(width)]
    for row in texts:
        if len({row[c] for c in used} - {""}) == len(used):
            return row, whole
    return whole, whole


def footer_rows(frame: Any, numeric: set[int]) -> list[int]:
    """The rows at the bottom that sum the table up or remark on it."""
    count = 0
    if len(frame) < 3:
        return []
    tail = frame.iloc[-_MOST_FOOTER_ROWS:].to_numpy(object)
    for place, row in zip(range(len(frame) - 1, 1, -1), tail[::-1], strict=False):
        filled = {column: cell for column, cell in zip(frame.columns, row, strict=True) if not cells.is_blank(cell)}
        column, cell = next(iter(filled.items()), (0, ""))
        worded = cells.kind_of(cell) == "text"
        alone = worded and (frame[column].iloc[:place] != cell).all()
        among_numbers = {cells.kind_of(filled.get(c)) for c in numeric} - {"missing"}
        is_note = (
            alone and (among_numbers == {"text"} or (len(filled) == 1 and frame.shape[1] > 2)) and not _is_typo(cell)
        )
        if not (is_note or (alone and _SUMMARY.fullmatch(cells.tidy(cell))) or _sums_up(frame, place, filled)):
            break
        count += 1
    return list(frame.index[len(frame) - count :])


def _sums_up(frame: Any, place: int, filled: dict[int, Any]) -> bool:
    """Whether a row with no label is, in each of its numbers, the sum or the mean of the column above."""
    columns = [column for column in filled if frame[column].dtype.kind in "fi"]
    if len(columns) < 2 or place < 4:
        return False
    for last in (place, place - 1):  # a row of means may follow a row of sums
        for summary in (np.nansum, np.nanmean):
            above = ((filled[column], frame[column].to_numpy(float)[:last]) for column in columns)
            if all(_is_summary(value, values, summary) for value, values in above):
                return True
    return False


def _is_summary(value: float, values: Any, summary: Any) -> bool:
    if not np.isfinite(values).any() or (summary is np.nanmean and (value in values or float(value).is_integer())):
        return False  # the centre point of a designed experiment is the mean of the others, and is data
    return bool(value and np.isclose(value, summary(values), rtol=1e-6 if summary is np.nansum else 1e-5, atol=0))
