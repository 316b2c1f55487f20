"""Which rows of a sheet are titles, headers and data."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from halfmoon.errors import InputError
from halfmoon.options.reading import Reading
from halfmoon.tables import cells
from halfmoon.tables.sources import Row


@dataclass(frozen=True)
class Outline:
    header: list[int]  # row numbers
    first: int  # the first row of data
    width: int
    numeric: set[int]  # columns that hold mostly numbers
    decimal_marks: set[str]


def outline_of(sample: list[Row], reading: Reading) -> Outline:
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

    header, wanted = reading.header, {cells.key(name).casefold() for name in reading.names or ()}
    by_name = next((r for r in filled if wanted and wanted <= {cells.key(c).casefold() for c in sample[r]}), None)
    full = next(r for r in wide if filled[r] >= usual)
    if {kinds[full][c] for c in valued if c < len(kinds[full])} == {"text"}:  # all above it is a preamble
        wide = [r for r in wide if r >= full]
    if header is not None:
        if header and header - 1 not in filled:
            raise InputError(f"--header names row {header}, which is empty or too far down")
        heads, first = [header - 1] * bool(header), header or wide[0]
    else:
        heads = _header_rows(sample, kinds, wide, valued) if valued else _header_over_text(sample, wide)
        if by_name is not None and by_name not in heads:
            heads = [by_name]
        elif not heads and not wanted and _is_header_of_numbers(sample, wide, numeric):
            heads = [wide[0]]
        data = (r for r in filled if r in wide or (len(sample[r]) > 1 and "text" not in kinds[r]))
        first = heads[-1] + 1 if heads else next(data)
    marks = cells.decimal_marks(row[c] for row in sample[first:] for c in numeric if c < len(row))
    return Outline(heads, first, max(len(sample[r]) for r in [*heads, *range(first, len(sample))]), numeric, marks)


def _header_rows(sample: list[Row], kinds: dict[int, list[str]], wide: list[int], valued: set[int]) -> list[int]:
    heads: list[int] = []
    for r in wide:
        under = [(kinds[r][c], str(sample[r][c])) for c in valued if c < len(kinds[r])]
        values = sum(kind in ("number", "date") for kind, _ in under)
        words = sum(kind == "text" and not (values and cells.is_typo(text)) for kind, text in under)
        if heads:  # under a header, a word among numbers is a typo; unless that header was only "Date:" and its value
            after_remark = str(sample[heads[-1]][0]).endswith((":", "："))
            is_header = (words > 0 and (not values or after_remark)) or _divides(sample[heads[-1]], sample[r])
        else:
            is_header = words > 0 or _counts_columns(sample[r], sample[wide[-1]])
        if not is_header:
            break
        heads.append(r)
    if heads and heads[-1] + 1 < len(sample) and heads[-1] + 1 not in wide:  # units for only some of the columns
        units = kinds[heads[-1] + 1]
        worded = {kind for c, kind in enumerate(units) if c in valued} - {"missing"} == {"text"}
        if worded or _divides(sample[heads[-1]], sample[heads[-1] + 1]):
            heads.append(heads[-1] + 1)
    if (
        heads
        and heads[0]
        and kinds[heads[0] - 1].count("text") > 1
        and len(sample[heads[0] - 1]) == len(sample[heads[0]])
    ):
        heads.insert(0, heads[0] - 1)  # merged cells that group the columns
    return heads


def _divides(header: Row, row: Row) -> bool:
    """Whether the row only divides merged headings, as 3, 7 and 28 do under Strength."""
    blank = [cells.is_blank(cell) for cell in header]
    spanned = [c for c in range(1, min(len(header), len(row))) if blank[c] and not cells.is_blank(row[c])]
    others = [c for c in range(min(len(header), len(row))) if c not in spanned and c + 1 not in spanned]
    return bool(spanned and others) and all(cells.is_blank(row[c]) or row[c] == header[c] for c in others)


def _is_header_of_numbers(sample: list[Row], wide: list[int], numeric: set[int]) -> bool:
    """Such as years or wavelengths: whole, in order, and unlike the columns below them."""
    top, rest = sample[wide[0]], [sample[r] for r in wide[1:] if len(sample[r]) >= len(sample[wide[0]])]
    values = {c: value for c in sorted(numeric) if c < len(top) and (value := cells.number(top[c], ".")) is not None}
    steps = np.diff(list(values.values()))
    if (
        len(rest) < 4
        or len(values) < 2
        or any(v % 1 for v in values.values())
        or abs(np.sign(steps).sum()) < len(steps)
    ):
        return False
    for c, value in values.items():
        below = np.array([cells.number(row[c], ".") or cells.number(row[c], ",") or 0 for row in rest])
        if np.mean(below % 1 > 0) < 0.8 and below.min() - np.ptp(below) / 2 <= value <= below.max() + np.ptp(below) / 2:
            return False
    words = [c for c, cell in enumerate(top) if cells.kind_of(cell) == "text"]
    if words:
        return all(row[c] != top[c] for row in rest for c in words)
    if len(values) > 2 and np.ptp(steps) == 0:
        raise InputError(f"row {wide[0] + 1} could be a header or data; pass --header {wide[0] + 1} or --header 0")
    return False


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
    whole = [" ".join(dict.fromkeys(row[c] for row in spread if row[c])) for c in range(width)]
    for row in texts:
        if len({row[c] for c in used} - {""}) == len(used) and (row is texts[0] or not any(map(str.isdigit, row))):
            return row, whole
    return whole, whole
