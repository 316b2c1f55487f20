"""From the rows of a header to the names of columns."""

from collections import Counter

from halfmoon.errors import InputError
from halfmoon.tables import cells
from halfmoon.tables.layout import SheetLayout
from halfmoon.tables.sheet import Row, Sheet


def distinct(names: list[str]) -> list[str]:
    """a, a (2), a (3)."""
    seen: Counter[str] = Counter()
    taken, result = set(names), []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result


def header_cells(sheet: Sheet, layout: SheetLayout) -> list[Row]:
    """The header's rows, each cell over its own column."""
    header = [sheet.rows[r] for r in layout.header]
    data = [sheet.rows[r] for r in layout.columns.sample if r >= layout.first]
    if not (header and data and sheet.delimiter) or sheet.is_transposed:
        return header
    width = Counter(map(len, data)).most_common(1)[0][0]
    if sheet.delimiter == " ":  # a title falls apart into words, which head nothing
        header = list(map(_rejoined, header))
        header = [row for row in header if len(row) == width] or header[-1:]
        if len(header[0]) > width:
            raise InputError(
                "its header has {words} words over {columns} columns; quote names that hold spaces",
                words=len(header[0]),
                columns=width,
            )
    if len(header) == 1 and all(len(row) == len(header[0]) + 1 and row[-1] for row in data):
        firsts = [row[0] for row in data]
        is_counter = firsts == [str(count) for count in range(1, len(data) + 1)]
        if is_counter or (0 not in layout.columns.numeric and len(set(firsts)) == len(firsts)):
            return [["", *header[0]]]  # R leaves its column of row names without a heading
    return header


def _rejoined(words: Row) -> Row:
    """Where spaces separate, Load (kN) is one name, and a leading # is none."""
    names: list[str] = []
    for word in words[1:] if words[0] in ("#", "%") else words:
        if names and word.startswith(("(", "[")) and not names[0].startswith(("(", "[")):
            names[-1] += f" {word}"
        else:
            names.append(word)
    return names


def _heading(cell: object) -> str:
    return "" if cells.is_blank(cell) else " ".join(str(cells.label(cell)).split())


def names_from(header: list[Row], width: int) -> tuple[list[str], list[str]]:
    """Each column's name, and its heading in full. The names are the first row that tells the columns apart."""
    texts = [[*map(_heading, row), *[""] * (width - len(row))] for row in header]
    for row in texts:
        row[0] = row[0].removeprefix("# ")
    used = [c for c in range(width) if any(row[c] for row in texts)]
    spread = [list(row) for row in texts]
    for row in spread[:-1]:  # a merged cell holds its text only in its first column
        for c in used[1:]:
            row[c] = row[c] or row[c - 1]
    full = [" ".join(dict.fromkeys(row[c] for row in spread if row[c])) for c in range(width)]
    for row in texts:
        if len({row[c] for c in used} - {""}) == len(used) and (row is texts[0] or not any(map(str.isdigit, row))):
            return row, full
    return full, full
