"""Named columns, each read on demand as numbers, dates or labels."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.errors import Doubt, InputError
from halfmoon.messages import Cell, Message, Option, either
from halfmoon.options.reading import Reading
from halfmoon.tables import cells
from halfmoon.tables.sheet import Sheet, column_letters

LARGEST = 1e150  # so that a square is finite
_KIND_SAMPLE = 2000  # cells looked at to tell what a column holds
_CHUNK_ROWS = 20_000
_SHORT_WORDS = {"no", "ok", "on", "off", "up", "all"}


@dataclass
class Table:
    """Columns are counted from 0. The frame's labels are rows and columns of the sheet, if there is one."""

    frame: pd.DataFrame
    names: list[str]
    named: bool = True  # False if the names are made up, for lack of a header
    full_names: list[str] = field(default_factory=list)  # with every row of the header
    reading: Reading = field(default_factory=Reading)
    sheet: Sheet | None = None
    decimal_marks: set[str] = field(default_factory=set)
    usual_targets: list[int] = field(default_factory=list)
    remarks: list[Message] = field(default_factory=list)  # how it was read
    origin: str = ""
    labelled: bool = False  # a DataFrame's labels name its columns even when they are only 0, 1, 2...
    apart: "Table | None" = None  # targets that were given apart, and are the last columns
    _date_orders: set[str] = field(default_factory=set)  # that its columns have proved, or taken from a model

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def joined(self) -> int:
        """How many of the last columns were given apart."""
        return len(self.apart.names) if self.apart else 0

    def _home(self, c: int) -> tuple["Table", int]:
        """The table that a column came from, and its place there."""
        own = len(self.names) - self.joined
        return (self.apart, c - own) if self.apart and c >= own else (self, c)

    @cached_property
    def _columns(self) -> list[pd.Series]:
        return [column for _, column in self.frame.items()]

    def column(self, c: int) -> pd.Series:
        return self._columns[c]

    def written(self, columns: list[int], rows: Any = slice(None)) -> Iterator[list[list[Any]]]:
        """These of its own columns as the file has them, some rows at a time. `rows` are in order."""
        if self.sheet:
            yield from self.sheet.cells(self.frame.index.to_numpy()[rows], list(self.frame.columns[columns]))
            return
        frame = self.frame.iloc[rows, columns]
        for first in range(0, len(frame), _CHUNK_ROWS):
            yield frame.iloc[first : first + _CHUNK_ROWS].to_numpy(object).tolist()

    @property
    def _marks(self) -> set[str]:
        """The decimal mark that was given; or those that the file proves; or that of a model's own table."""
        return set(self.reading.decimal or self.decimal_marks or self.reading.remembered("decimal") or "")

    @property
    def decimal_mark(self) -> str:
        return "," if self._marks == {","} else "."

    def reading_used(self) -> dict[str, Any]:
        """The options that were given or found, for JSON. Ask once the columns are read; see `Reading.fitted`."""
        used = dict(self.sheet.found) if self.sheet else {}
        if self.reading.transpose:
            used["transpose"] = True
        if self.reading.blanks:
            used["missing"] = self.reading.blanks
        if len(self._marks) == 1:
            used["decimal"] = self.decimal_mark
        if self.reading.dates or len(self._date_orders) == 1:
            used["dates"] = self.reading.dates or min(self._date_orders)
        return used

    def find(self, name: Any) -> int | None:
        """The column with this name: exactly, or else without regard to letter case and spaces."""
        if self.names.count(name) == 1:
            return self.names.index(name)
        wanted = cells.key(name).casefold()
        for names in (self.names, self.full_names):
            found = [c for c, other in enumerate(names) if cells.key(other).casefold() == wanted]
            if len(found) == 1:
                return found[0]
        return None

    def fault(self, c: int, row: int, problem: str | Message, answers: tuple[Option, ...] = ()) -> InputError:
        """An error about one cell, which it names as its owner would find it. With `answers` it is a `Doubt`."""
        home, column = self._home(c)
        label, content = home.frame.index[row], self.column(c).iloc[row]
        if home.sheet and home.sheet.is_transposed:
            place = Message("column {letters}, row {name!r}", letters=column_letters(label), name=home.names[column])
        elif home.origin:
            place = Message("row {number}, column {name!r}", number=label + 1, name=home.names[column])
        else:
            place = Message("index {label}, column {name!r}", label=label, name=home.names[column])
        if isinstance(content, cells.UncomputedFormula):
            problem = Message("is a formula with no stored value. Open the workbook in Excel, recalculate and save it")
        message = Message("{place}: {cell!r} {problem}", place=place, cell=str(content)[:60], problem=problem)
        cell = Cell(self.names[c], self.frame.index[row])
        error = Doubt(message, answers=answers, cell=cell) if answers else InputError(message, cell=cell)
        return error.within(home.origin) if home.origin else error

    def _to_correct(self, problem: Message, *options: str) -> Message:
        if self.reading.names:  # a model cannot do without the column
            return Message("{problem}; correct it, or leave it blank", problem=problem)
        return Message(
            "{problem}. Correct it, or pass {options} for the column",
            problem=problem,
            options=either(map(Option, options)),
        )

    def _misfit(self, c: int, row: int, problem: Message, *options: str) -> InputError:
        """About a cell that is not of its column's kind."""
        problem, text = self._to_correct(problem, *options), str(self.column(c).iloc[row]).strip()
        if not self.reading.names:
            problem = Message("{problem}, or {missing} for the cell", problem=problem, missing=Option("missing", text))
        return self.fault(c, row, problem)

    def _measurements(self, c: int, column: Any = None) -> tuple[Array, list[Any]]:
        """As `_distinct`, without the texts that the user says are blanks."""
        codes, distinct = self._distinct(c, column)
        if blanks := {cells.key(text).casefold() for text in self.reading.blanks}:
            distinct = [
                None if isinstance(cell, str) and cells.key(cell).casefold() in blanks else cell for cell in distinct
            ]
        return codes, distinct

    def kind(self, c: int) -> str:
        """number, date, text, or missing if it holds nothing. The majority decides, so a typo is found as one."""
        column = self.column(c)
        if pd.isna(column.iloc[0]) and column.isna().all():
            return "missing"
        if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind == "b":
            return "text"
        if isinstance(column.dtype, pd.PeriodDtype) or column.dtype.kind == "M":
            return "date"
        if column.dtype.kind in "iufm":
            return "number"
        given = column.iloc[:: len(column) // (10 * _KIND_SAMPLE) + 1].dropna()
        given = (given if len(given) > _KIND_SAMPLE else column.dropna()).to_numpy(object)
        tally: Counter[str] = Counter()
        codes, distinct = self._measurements(c, given[:: len(given) // _KIND_SAMPLE + 1])
        for cell, count in zip(distinct, np.bincount(codes), strict=False):
            tally[cells.kind_of(cell)] += count
        del tally["missing"]
        return max(("text", "number", "date"), key=tally.__getitem__) if tally else "missing"

    def _distinct(self, c: int, column: Any = None) -> tuple[Array, list[Any]]:
        """Each row's index into the column's distinct cells. A last, blank cell is added, for -1 to point at."""
        try:
            codes, distinct = pd.factorize(self.column(c) if column is None else column)
        except TypeError:
            raise InputError(
                "column {name!r} holds lists or other objects, not single values",
                name=self.names[c],
                cell=Cell(self.names[c]),
            ) from None
        return codes, [*distinct.tolist(), None]

    def numbers(self, c: int) -> Array:
        """float64, with NaN where a cell is missing."""
        column = self.column(c)
        if column.dtype.kind == "m":
            column = column.dt.total_seconds()
        values = column.to_numpy(float, na_value=np.nan) if column.dtype.kind in "iufb" else self._spelled_numbers(c)
        if np.fmax.reduce(values) > LARGEST or np.fmin.reduce(values) < -LARGEST:
            problem = self._to_correct(Message("is too large to compute with"), "ignore")
            raise self.fault(c, int(np.argmax(np.abs(values) > LARGEST)), problem)
        return np.asarray(values)

    def _spelled_numbers(self, c: int) -> Array:
        codes, distinct = self._measurements(c)
        plain = pd.to_numeric(pd.Series(distinct, dtype=object), errors="coerce").to_numpy(float)
        marks = self._home(c)[0]._marks
        readings = {".": plain.copy(), ",": plain.copy()}
        for k in np.flatnonzero(np.isnan(plain) | ("," in marks)):
            for point, reading in readings.items():
                value = cells.number(distinct[k], point)
                reading[k] = np.nan if value is None else value
        if any(np.isnan(plain) & ~np.isnan(readings[","]) & np.isnan(readings["."])):  # the column proves a comma
            readings[","] = np.array([cells.number(cell, ",") for cell in distinct], float)
        faults = {point: _unread(readings[point], codes, distinct) for point in self.reading.decimal or ".,"}
        sound = [point for point, fault in faults.items() if fault is None]
        if not sound:
            likelier = min(faults, key=lambda point: np.isnan(readings[point][codes]).sum())
            problem = Message("is not a number like the rest")
            raise self._misfit(c, faults[likelier] or 0, problem, "ignore", "categorical")
        differ = ~np.isnan(readings["."]) & (readings["."] != readings[","])
        if len(sound) == 2 and differ.any():
            if len(marks) != 1:
                k = differ.argmax()
                problem = Message("could be {first:g} or {second:g}", first=readings["."][k], second=readings[","][k])
                raise self.fault(
                    c, int(np.argmax(codes == k)), problem, (Option("decimal", "."), Option("decimal", ","))
                )
            sound = list(marks)
        return np.asarray(readings[sound[0]][codes])

    def dates(self, c: int, order: str | None = None) -> tuple[Array, str | None]:
        """Days since 1970, and the order of day and month if it mattered. `order` settles a doubt."""
        if isinstance(self.column(c).dtype, pd.PeriodDtype):
            return cells.days_since_1970(self.column(c).dt.to_timestamp()), None
        if self.column(c).dtype.kind == "M":
            return cells.days_since_1970(self.column(c)), None
        codes, distinct = self._measurements(c)
        separators = set(map(cells.date_separator, distinct)) - {None}
        orders = [self.reading.dates] if self.reading.dates else ["dmy", "mdy", "ymd"]
        readings = {one: cells.days(distinct, one) for one in (orders if separators else orders[:1])}
        faults = {one: _unread(days, codes, distinct) for one, days in readings.items()}
        sound = {one: readings[one] for one, fault in faults.items() if fault is None}
        if not sound:
            raise self._misfit(c, max(fault or 0 for fault in faults.values()), Message("is not a date"), "ignore")
        order = order or self.reading.remembered("dates")
        if not separators:
            return readings[orders[0]][codes], self.reading.dates or order
        if order not in sound:
            order, *rivals = _customary(sound, separators)
            differ = ~np.isnan(sound[order]) & np.any([sound[one] != sound[order] for one in rivals], axis=0)
            if differ.any():
                row, answers = int(np.argmax(codes == differ.argmax())), (order, *rivals)
                problem = Message("can be read in several orders")
                raise self.fault(c, row, problem, tuple(Option("dates", one) for one in answers))
            if rivals:  # 01/01/2024 proves nothing
                return sound[order][codes], None
        if len(_customary(sound, separators)) == 1 or order == self.reading.remembered("dates"):
            self._date_orders.add(order)
        return sound[order][codes], order

    def labels(self, c: int, settle_case: bool = True) -> tuple[Array, list[Any]]:
        """Each row's index into the distinct labels, or -1 where it is missing; and those labels as first written.

        A file's numbers stay numbers only if that loses nothing of their spelling, as it would of 007 or 1.10.
        """
        home, column = self._home(c)
        spelled = home.sheet is not None and self.kind(c) == "number"
        written = (cell for rows in home.written([column]) for (cell,) in rows)
        codes, distinct = self._distinct(c, np.fromiter(written, object) if spelled else None)
        for k, cell in enumerate(distinct):
            if isinstance(cell, cells.UncomputedFormula):
                raise self.fault(c, int(np.argmax(codes == k)), "")
        is_absent = cells.is_missing if spelled else cells.is_blank
        keys = ["" if is_absent(cell) or cells.key(cell) == "?" else cells.key(cell) for cell in distinct]
        if settle_case and self.reading.case != "keep":
            keys = self._merged(c, codes, keys)
        places: dict[str, int] = {"": -1}
        labels: list[Any] = []
        for key, cell in zip(keys, distinct, strict=True):
            if key not in places:
                places[key] = len(labels)
                labels.append(cells.label(cell))
        if spelled:
            numbers = [cells.label(cells.any_number(label)) for label in labels]
            is_lossless = list(map(cells.key, numbers)) == list(map(cells.key, labels))
            labels = numbers if is_lossless else list(map(str, labels))
        return np.array([places[key] for key in keys])[codes], labels

    def _merged(self, c: int, codes: Array, keys: list[str]) -> list[str]:
        """Yes, yes and YES are one word. AA and Aa may be two genotypes, so the user must say."""
        spellings = defaultdict(list)
        for key in dict.fromkeys(keys):
            spellings[key.casefold()].append(key)
        for word, forms in spellings.items():
            usual = {word, word.upper(), word.title(), word.capitalize()}
            is_word = (len(set(filter(str.isalpha, word))) > 2 or word in _SHORT_WORDS) and usual >= set(forms)
            if len(forms) > 1 and not is_word and self.reading.case != "merge":
                row = int(np.argmax(codes == keys.index(forms[1])))
                problem = Message("differs from {other!r} only by case", other=forms[0])
                raise self.fault(c, row, problem, (Option("case", "keep"), Option("case", "merge")))
        return [key.casefold() for key in keys]


def _unread(readings: Array, codes: Array, distinct: list[Any]) -> int | None:
    """The first row whose cell is neither read nor missing."""
    bad = (k for k in np.flatnonzero(np.isnan(readings)) if not cells.is_missing(distinct[k]))
    return next((int(np.argmax(codes == k)) for k in bad), None)


def _customary(readings: dict[str, Array], separators: set[Any]) -> list[str]:
    """Nobody writes 01.31.2024 unasked. Nor 24/01/31, unless that reading brings the dates closer together."""
    spans = {order: np.nanmax(days) - np.nanmin(days) for order, days in readings.items()}
    orders = list(readings)
    if separators == {"."} and {"dmy", "mdy"} <= set(orders):
        orders.remove("mdy")
    if "ymd" in orders[1:] and "-" not in separators and spans["ymd"] >= min(spans[one] for one in orders[:-1]):
        orders.remove("ymd")
    return orders
