"""Which of a sheet's first rows are titles, header and data.

The lower rows show what each column holds. Every rule here tests a row against that:

1. The data has begun where three rows in turn agree with their columns.
2. Above that, the header is the fullest row with words over the columns of values. Of equals it is the last.
3. A row of groups above it belongs to it, and so do rows of units or subdivisions below it.
4. Failing that, the first row is a header if it is unlike its columns in another way.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import islice

import numpy as np

from halfmoon.errors import Doubt, InputError
from halfmoon.messages import Option
from halfmoon.options.reading import Reading
from halfmoon.tables import cells
from halfmoon.tables.sheet import Row

Filled = dict[int, object]  # a row's cells that are not blank, by column

_SAMPLE_CELLS = 1500
_LEAST_ROWS, _MOST_ROWS = 40, 200


def sample_of(rows: list[Row]) -> dict[int, Filled]:
    """The filled cells of the first rows that have any, by row and column."""
    sample, count = {}, 0
    for r, row in enumerate(islice(rows, 10_000)):
        if filled := {c: cell for c, cell in enumerate(row) if not cells.is_blank(cell)}:
            sample[r] = filled
            count += len(filled)
            if len(sample) >= (_MOST_ROWS if count < _SAMPLE_CELLS else _LEAST_ROWS):
                break
    return sample


class Columns:
    """What the columns hold, by the lower half of the rows that span the table."""

    def __init__(self, sample: dict[int, Filled]) -> None:
        self.sample = sample
        counts = sorted(map(len, sample.values()))
        self.usual = counts[3 * len(counts) // 4]
        self.spanning = [r for r, row in sample.items() if len(row) > self.usual / 2]
        self._lower = [sample[r] for r in self.spanning[len(self.spanning) // 2 :]]
        tallies: dict[int, Counter[str]] = defaultdict(Counter)
        for (c, cell), count in Counter(pair for row in self._lower for pair in row.items()).items():
            tallies[c][cells.kind_of(cell)] += count
        self.numeric = {c for c, tally in tallies.items() if tally["number"] >= max(tally["text"] + tally["date"], 1)}
        self.valued = self.numeric | {c for c, tally in tallies.items() if tally["date"] >= max(tally["text"], 1)}

    def count(self, row: Filled) -> tuple[int, int]:
        """Its words and its values, in the columns of values. Beside values, a mistyped number is no word."""
        kinds = {c: cells.kind_of(cell) for c, cell in row.items() if c in self.valued}
        values = sum(kind in ("number", "date") for kind in kinds.values())
        return sum(kind == "text" and not (values and cells.is_typo(row[c])) for c, kind in kinds.items()), values

    def known_labels(self, row: Filled) -> int:
        """How many of its labels come again in their columns."""
        others = [other for other in self.sample.values() if other != row]
        return sum(any(other.get(c) == cell for other in others) for c, cell in row.items() if c not in self.valued)

    def is_heading(self, row: Filled) -> bool:
        words, values = self.count(row)
        return words > 0 and values == 0

    def is_data(self, row: Filled) -> bool:
        words, values = self.count(row)
        return values > 0 and words == 0

    def numbers_in_order(self, row: Filled) -> dict[int, float]:
        """Its numbers, if they only rise or only fall, as years and wavelengths do."""
        numbers = {c: value for c in row if c in self.numeric and not np.isnan(value := cells.any_number(row[c]))}
        steps = np.sign(np.diff(list(numbers.values())))
        return numbers if abs(steps.sum()) == len(steps) else {}

    def is_stranger(self, c: int, value: float) -> bool:
        """Whether a number is whole among fractions, or far from the others of its column."""
        below = np.array([cells.any_number(row[c]) for row in self._lower if c in row])
        below = below[~np.isnan(below)]
        if value.is_integer() and len(below) and np.mean(below % 1 > 0) >= 0.7:
            return True
        return len(below) > 1 and bool(abs(value - below.mean()) > 3 * np.ptp(below))


@dataclass(frozen=True)
class SheetLayout:
    header: list[int]  # row numbers
    first: int  # the first row below it
    columns: Columns


def layout_of(rows: list[Row], reading: Reading) -> SheetLayout:
    sample = sample_of(rows)
    if not sample:
        raise InputError("it is empty")
    columns = Columns(sample)
    if reading.header is not None:
        if reading.header and reading.header - 1 not in sample:
            option = Option("header", reading.header)
            raise InputError("{header} names a row that is empty or too far down", header=option)
        header = [reading.header - 1] if reading.header else []
    else:
        header = _header(columns, reading.names or ())
    if header:
        return SheetLayout(header, header[-1] + 1, columns)
    data = (r for r, row in sample.items() if r in columns.spanning or (len(rows[r]) > 1 and columns.is_data(row)))
    return SheetLayout([], next(data), columns)


def _header(columns: Columns, names: tuple[str, ...]) -> list[int]:
    """`names` are a model's inputs, and a row that holds them all is part of the header."""
    top = _above_the_data(columns)
    main = _fullest_heading(columns, top)
    header = [] if main is None else _with_its_neighbours(columns, main)
    if wanted := set(map(cells.loose_key, names)):
        for r in columns.sample if not top or main is None else top:
            if wanted <= set(map(cells.loose_key, columns.sample[r].values())):
                return header if r in header else [r]
    first = next((r for r in columns.spanning if not _is_remark(columns.sample[r])), columns.spanning[0])
    if not header and _is_unlike_its_columns(columns, first, ask=not names):
        return [first]
    return header


def _above_the_data(columns: Columns) -> list[int]:
    """Rule 1."""
    run = 0
    for place, r in enumerate(columns.spanning):
        run = run + 1 if columns.is_data(columns.sample[r]) else 0
        if run == 3:
            return columns.spanning[: place - 2]
    return columns.spanning[:-1] or columns.spanning


def _is_remark(row: Filled) -> bool:
    """Such as "Operator:" and a name."""
    ends = [str(cell).rstrip().endswith((":", "：")) for cell in row.values()]
    return ends[0] and not all(ends)


def _fullest_heading(columns: Columns, top: list[int]) -> int | None:
    """Rule 2."""
    sample, best, best_score = columns.sample, None, (0, False)
    top = [r for r in top if not _is_remark(sample[r])]
    for r in top:
        if not _could_head(columns, r, top):
            continue
        if best is not None and (columns.known_labels(sample[r]) or sample[r] == sample[best]):
            continue
        is_pure = columns.is_heading(sample[r])
        score = min(len(set(sample[r].values())), columns.usual), is_pure
        if score > best_score or (score == best_score and is_pure and _follows_no_heading(columns, r)):
            best, best_score = r, score
    return best


def _could_head(columns: Columns, r: int, top: list[int]) -> bool:
    """Data may have a word in it. So a row that also holds values, or that comes after data, must show more."""
    sample = columns.sample
    words, values = columns.count(sample[r])
    if not words:
        return False
    if any(len(sample[above]) >= len(sample[r]) and columns.is_data(sample[above]) for above in top if above < r):
        return words > 1 and not values and r - 1 not in sample
    return not values or (r - 1 not in top and (words >= values or bool(columns.numbers_in_order(sample[r]))))


def _follows_no_heading(columns: Columns, r: int) -> bool:
    return r - 1 not in columns.sample or not columns.is_heading(columns.sample[r - 1])


def _with_its_neighbours(columns: Columns, main: int) -> list[int]:
    """Rule 3."""
    sample, header = columns.sample, [main]
    while (row := sample.get(header[-1] + 1)) and header[-1] + 1 != max(sample):
        has_units = columns.is_heading(row) and not columns.known_labels(row)
        if not (has_units or _subdivides(row, sample[header[-1]])):
            break
        header.append(header[-1] + 1)
    above = sample.get(main - 1, {})
    if len(above) > 1 and not _is_remark(above) and all(cells.kind_of(cell) == "text" for cell in above.values()):
        header.insert(0, main - 1)
    return header


def _subdivides(row: Filled, heading: Filled) -> bool:
    """Whether it only divides merged headings, as 3, 7 and 28 do under Strength."""
    spanned = {c for c in row if c not in heading and c > min(heading)}
    others = [c for c in row.keys() | heading.keys() if c not in spanned and c + 1 not in spanned]
    return bool(spanned and others) and all(c not in row or row[c] == heading.get(c) for c in others)


def _is_unlike_its_columns(columns: Columns, r: int, ask: bool) -> bool:
    """Rule 4: by labels that never come again, or by numbers that are in order and strangers to their columns."""
    row = columns.sample[r]
    if not columns.valued:
        return columns.known_labels(row) <= len(row) / 2
    numbers = columns.numbers_in_order(row)
    if len(numbers) < 2:
        return False
    strangers = all(columns.is_stranger(c, value) for c, value in numbers.items())
    if list(map(cells.key, row.values())) == list(map(str, range(len(row)))):  # as pandas heads unnamed columns
        return len(row) > 4 or any(columns.is_stranger(c, value) for c, value in numbers.items())
    if not (ask and strangers) or len(columns.spanning) < 5 or columns.known_labels(row):
        return False
    if any(cells.kind_of(cell) == "text" for cell in row.values()):
        return True
    if len(numbers) > 2:
        raise Doubt(
            "row {row} could be a header or data", row=r + 1, answers=[Option("header", r + 1), Option("header", 0)]
        )
    return False
