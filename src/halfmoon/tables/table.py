"""Named columns, each read on demand as numbers, dates or labels."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.options.reading import Reading
from halfmoon.tables import cells
from halfmoon.tables.sources import Sheet

_KIND_SAMPLE = 2000  # cells looked at to tell what a column holds
LARGEST = 1e150  # so that a square is finite
_SHORT_WORDS = {"no", "ok", "on", "off", "up", "all"}


@dataclass
class Table:
    """Columns are counted from 0. The frame's labels are rows and columns of the sheet, if there is one."""

    frame: Any
    names: list[str]
    named: bool = True  # False if the names are made up, for lack of a header
    full_names: list[str] = field(default_factory=list)  # with every row of the header
    reading: Reading = field(default_factory=Reading)
    sheet: Sheet | None = None
    decimal_marks: set[str] = field(default_factory=set)
    usual_targets: list[int] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # how it was read
    origin: str = ""
    labelled: bool = False  # a DataFrame's labels name its columns even when they are only 0, 1, 2...
    joined: int = 0  # how many of the last columns are targets that were given apart

    def __len__(self) -> int:
        return len(self.frame)

    def column(self, c: int) -> Any:
        return self.frame.iloc[:, c]

    @property
    def decimal_mark(self) -> str:
        return "," if (self.reading.decimal or "".join(self.decimal_marks)) == "," else "."

    def reading_used(self) -> dict[str, Any]:
        """The options that were given or found, for JSON. Ask once the columns are read; see `Reading.fitted`."""
        return {name: value for name in ("sheet", "decimal", "dates") if (value := getattr(self.reading, name))}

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

    def fault(self, c: int, row: int, problem: str) -> InputError:
        """An error about one cell, which it names as its owner would find it."""
        place = f"row {self.frame.index[row] + 1}" if self.origin else f"index {self.frame.index[row]}"
        origin = f"{self.origin}: " if self.origin else ""
        return InputError(
            f"{origin}{place}, column {self.names[c]!r}: {str(self.column(c).iloc[row])[:60]!r} {problem}"
        )

    def kind(self, c: int) -> str:
        """number, date, text, or missing if it holds nothing. The majority decides, so a typo is found as one."""
        column = self.column(c)
        if column.iloc[:100].isna().all() and column.isna().all():
            return "missing"
        if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind == "b":
            return "text"
        if isinstance(column.dtype, pd.PeriodDtype):
            return "date"
        if column.dtype.kind in "iufmM":
            return "date" if column.dtype.kind == "M" else "number"
        given = column.dropna()
        sample = given.iloc[:: len(given) // _KIND_SAMPLE + 1].value_counts()
        tally: Counter[str] = Counter()
        for cell, count in sample.items():
            tally[cells.kind_of(cell)] += count
        del tally["missing"]
        return max(("text", "number", "date"), key=tally.__getitem__) if tally else "missing"

    def _distinct(self, c: int) -> tuple[Array, list[Any]]:
        """Each row's index into the column's distinct cells. A last, blank cell is added, for -1 to point at."""
        try:
            codes, distinct = pd.factorize(self.column(c))
        except TypeError:
            raise InputError(f"column {self.names[c]!r} holds lists or other objects, not single values") from None
        return codes, [*distinct.tolist(), None]

    def _unread(self, readings: Array, codes: Array, distinct: list[Any]) -> int | None:
        """The first row whose cell is neither read nor missing."""
        bad = [k for k in np.flatnonzero(np.isnan(readings)) if not cells.is_missing(distinct[k])]
        return int(np.argmax(codes == bad[0])) if bad else None

    def numbers(self, c: int) -> Array:
        """float64, with NaN where a cell is missing."""
        column = self.column(c)
        if column.dtype.kind == "m":
            column = column.dt.total_seconds()
        values = column.to_numpy(float, na_value=np.nan) if column.dtype.kind in "iufb" else self._spelled_numbers(c)
        if np.fmax.reduce(values) > LARGEST or np.fmin.reduce(values) < -LARGEST:
            raise self.fault(
                c,
                int(np.argmax(np.abs(values) > LARGEST)),
                "is too large to compute with; correct it, or leave it blank",
            )
        return np.asarray(values)

    def _spelled_numbers(self, c: int) -> Array:
        codes, distinct = self._distinct(c)
        plain = pd.to_numeric(pd.Series(distinct, dtype=object), errors="coerce").to_numpy(float)
        marks = {self.reading.decimal} if self.reading.decimal else self.decimal_marks
        readings = {".": plain.copy(), ",": plain.copy()}
        for k in np.flatnonzero(np.isnan(plain) | ("," in marks)):
            for point, reading in readings.items():
                value = cells.number(distinct[k], point)
                reading[k] = np.nan if value is None else value
        if any(np.isnan(plain) & ~np.isnan(readings[","]) & np.isnan(readings["."])):  # the column proves a comma
            readings[","] = np.array([cells.number(cell, ",") for cell in distinct], float)
        faults = {point: self._unread(readings[point], codes, distinct) for point in self.reading.decimal or ".,"}
        sound = [point for point, fault in faults.items() if fault is None]
        if not sound:
            likelier = min(faults, key=lambda point: np.isnan(readings[point][codes]).sum())
            advice = "Correct it, or pass --ignore or --categorical for the column"
            raise self.fault(c, faults[likelier] or 0, f"is not a number like the rest. {advice}")
        differ = ~np.isnan(readings["."]) & (readings["."] != readings[","])
        if len(sound) == 2 and differ.any():
            if len(marks) != 1:
                k = differ.argmax()
                both = f"could be {readings['.'][k]:g} or {readings[','][k]:g}"
                raise self.fault(c, int(np.argmax(codes == k)), f"{both}; pass --decimal . or --decimal ,")
            sound = list(marks)
        return np.asarray(readings[sound[0]][codes])

    def dates(self, c: int, order: str | None = None) -> tuple[Array, str | None]:
        """Days since 1970, and the order of day and month if it mattered. `order` settles a doubt."""
        if isinstance(self.column(c).dtype, pd.PeriodDtype):
            return cells.days_since_1970(self.column(c).dt.to_timestamp()), None
        if self.column(c).dtype.kind == "M":
            return cells.days_since_1970(self.column(c)), None
        codes, distinct = self._distinct(c)
        dashed = any(re.match(r"\d\d-\d\d?-\d\d(?!\d)", str(cell)) for cell in distinct[:1])
        orders = [self.reading.dates] if self.reading.dates else ["dmy", "mdy", *["ymd"] * dashed]
        readings = {one: cells.days(distinct, one) for one in orders}
        faults = {one: self._unread(days, codes, distinct) for one, days in readings.items()}
        sound = [one for one, fault in faults.items() if fault is None]
        if not sound:
            row = max(fault or 0 for fault in faults.values())
            raise self.fault(c, row, "is not a date like the rest. Correct it, or pass --ignore for the column")
        if len(sound) == 1:
            return readings[sound[0]][codes], sound[0]
        first = readings[sound[0]]
        differ = ~np.isnan(first) & np.any([readings[one] != first for one in sound], axis=0)
        if differ.any() and order not in sound:
            flags = " or ".join(f"--dates {one}" for one in sound)
            raise self.fault(
                c, int(np.argmax(codes == differ.argmax())), f"can be read in several orders; pass {flags}"
            )
        return (readings[order] if order in sound else first)[codes], order

    def labels(self, c: int, settle_case: bool = True) -> tuple[Array, list[Any]]:
        """Each row's index into the distinct labels, or -1 where it is missing; and those labels as first written."""
        codes, distinct = self._distinct(c)
        keys = ["" if cells.is_blank(cell) or cells.key(cell) == "?" else cells.key(cell) for cell in distinct]
        if settle_case and self.reading.case != "keep":
            keys = self._merged(c, codes, keys)
        places: dict[str, int] = {"": -1}
        labels: list[Any] = []
        for key, cell in zip(keys, distinct, strict=True):
            if key not in places:
                places[key] = len(labels)
                labels.append(cells.label(cell))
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
                raise self.fault(c, row, f"differs from {forms[0]!r} only by case; pass --case keep or --case merge")
        return [key.casefold() for key in keys]
