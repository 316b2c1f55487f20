"""What one cell says: nothing, a number, a date or some text."""

import datetime
import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from halfmoon.checks import Array

# These mean "missing" among numbers. Among labels only a blank and ? do, since NA may be North America.
MISSING = {
    *("", "?", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "missing", "<na>", "\\n"),
    *("-", "--", "---", "\u2013", "\u2014", "\u2014\u2014", "/", ".", "#n/a", "缺失"),
}
NO_LABEL = "\u2014"  # stands for a blank where that is a choice, as in a column of ticks

_DIGITS = r"\d+|\d{1,3}(?:[ '’]\d{3})+|[1-9]\d{0,2}(?:G\d{3})+|[1-9]\d?(?:G\d\d)+G\d{3}(?=P|$)"
_NUMBER = rf"[+-]?(?:(?:{_DIGITS})(?:P\d*)?|P\d+)(?:[eEdD][+-]?\d+)?"
_GRAMMARS = {
    point: re.compile(_NUMBER.replace("P", re.escape(point)).replace("G", re.escape(group)), re.ASCII)
    for point, group in (".,", ",.")
}
_PLAIN = re.compile(r"-?[0-9]+\.?[0-9]*")
_CLOCK = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([ap])\.?m\.?)?", re.ASCII | re.IGNORECASE)
_UNITS = re.compile(r" ?[$€£¥%] ?")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"(?:[ T,]+\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[+-]\d\d:?\d\d)?)?"
_YEAR_FIRST = rf"\d{{4}}(?:[-/.]\d\d?[-/.]\d\d?|[-/]\d\d?|年\d\d?月(?:\d\d?日)?|-{_MONTH}-\d\d?)"
_NAMED = rf"(?:[a-z]{{3,6}}(?:day)?, )?(?:\d\d?[-/ ]{_MONTH}[-/ ,]+\d\d(?:\d\d)?|{_MONTH}[- ](?:\d\d?,? )?\d{{4}})"
_NAMED += rf"|{_MONTH}-\d\d|\d\d?-{_MONTH}"  # Excel's Jan-24 and 01-Jan
_YEAR_LAST = r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)"
_DATE = re.compile(rf"(?:{_YEAR_FIRST}|{_NAMED}|{_YEAR_LAST}){_TIME}", re.IGNORECASE)


@dataclass(frozen=True)
class ErrorValue:
    """A workbook's #DIV/0! or the like, which counts as a blank."""

    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class UncomputedFormula:
    """One whose value was never stored. It stands for a number that cannot be read."""

    text: str

    def __str__(self) -> str:
        return self.text


def is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip(" \t\r\n\xa0\u3000\ufeff\x1a\0")
    return isinstance(cell, ErrorValue) or bool(pd.isna(cell))


def tidy(text: str) -> str:
    """Without stray spaces and full-width forms."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\ufeff", "").replace("\u200b", "").split())


def is_missing(cell: Any) -> bool:
    return is_blank(cell) or (isinstance(cell, str) and tidy(cell).lower() in MISSING)


def number(cell: Any, point: str) -> float | None:
    """The cell's value if it is a number whose decimal mark is `point`."""
    if not isinstance(cell, str):
        if isinstance(cell, datetime.time):
            cell = datetime.timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second)
        if isinstance(cell, datetime.timedelta):
            return cell.total_seconds()
        return float(cell) if hasattr(cell, "__float__") and not isinstance(cell, bool | np.bool_) else None
    if point == "." and _PLAIN.fullmatch(cell):
        return float(cell)
    text = _UNITS.sub("", tidy(cell).replace("−", "-")).removeprefix("'")
    if clock := _CLOCK.fullmatch(text):  # in seconds
        hours = int(clock[1])
        if half_of_day := clock[4]:
            hours = hours % 12 + (12 if half_of_day in "pP" else 0)
        return 3600.0 * hours + 60 * int(clock[2]) + float(clock[3] or 0)
    if text[:1] + text[-1:] == "()":  # an accountant's minus
        text = f"-{text[1:-1]}"
    if not _GRAMMARS[point].fullmatch(text):
        return None
    plain = re.sub(f"[^-+0-9e{point}]", "", text.lower().replace("d", "e")).replace(",", ".")
    return float(plain) / (100 if "%" in tidy(cell) else 1)


def is_duration(cell: Any) -> bool:
    """Or a time of day, which is one since midnight."""
    if isinstance(cell, str):
        return bool(_CLOCK.fullmatch(tidy(cell)))
    return isinstance(cell, datetime.time | datetime.timedelta)


def is_typo(cell: Any) -> bool:
    """Whether some text is a number gone wrong: 2O.5, <0.1, 3 mm or #DIV/0!."""
    return bool(re.fullmatch(r"[-+<>~]?[\d.,oOlI]*\d[\d.,oOlI]* ?\S{0,4}|#[A-Z/0]+[!?]|-?[Ii]nf", str(cell).strip()))


def is_date(cell: Any) -> bool:
    return (
        bool(_DATE.fullmatch(tidy(cell))) if isinstance(cell, str) else isinstance(cell, datetime.date | np.datetime64)
    )


def kind_of(cell: Any) -> str:
    """missing, number, date or text."""
    if isinstance(cell, UncomputedFormula) or (isinstance(cell, str) and _PLAIN.fullmatch(cell)):
        return "number"
    if is_missing(cell):
        return "missing"
    if number(cell, ".") is not None or number(cell, ",") is not None:
        return "number"
    return "date" if is_date(cell) else "text"


def any_number(cell: Any, point: str = ".") -> float:
    """Its value by that decimal mark, or else by the other; NaN if it has no finite one."""
    value = number(cell, point)
    if value is None:
        value = number(cell, "," if point == "." else ".")
    return value if value is not None and math.isfinite(value) else np.nan


def decimal_marks(cells: Iterable[Any]) -> set[str]:
    """The marks that these cells prove to be in use: 2,5 proves a comma, but 1,234 proves nothing."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    return {
        point
        for point, other in (".,", ",.")
        if any(point in text and number(text, other) is None and number(text, point) is not None for text in texts)
    }


def date_separator(cell: Any) -> str | None:
    """The / of 01/02/2024. None for a date that has only one reading."""
    parts = re.match(_YEAR_LAST, cell.strip()) if isinstance(cell, str) else None
    return parts[2] if parts else None


def _unambiguous(cell: Any, order: str) -> Any:
    """A date in a form that pandas cannot mistake, or None."""
    if not is_date(cell):
        return None
    if not isinstance(cell, str):
        return cell
    text = tidy(cell).replace("年", "-").replace("月", "-").replace("日", "").rstrip("-")
    if text[:4].isdigit():
        return text
    text = re.sub(r"^([A-Za-z]+)-(\d\d)$", r"01-\1-\2", re.sub(r"^(\d+-[A-Za-z]+)$", r"\1-2000", text))
    parts = re.match(_YEAR_LAST, text)
    if not parts:
        return text
    fields = dict(zip(order, parts.group(1, 3, 4), strict=True))
    year, month, day = (fields[letter] for letter in "ymd")
    if len(year) == 1 or len(day) > 2 or int(month) > 12:
        return None
    if len(year) == 2:
        year = ("19" if year > "68" else "20") + year
    return f"{year}-{month}-{day}{text[parts.end() :]}"


def days(cells: Iterable[Any], order: str) -> Array:
    """Days since 1970 of each date, and NaN for anything else. `order` is dmy, mdy or ymd, for 01/02/2024."""
    dates = pd.Series([_unambiguous(cell, order) for cell in cells], dtype=object)
    return days_since_1970(pd.to_datetime(dates, format="mixed", errors="coerce", utc=True))


def days_since_1970(dates: Any) -> Array:
    return np.asarray(
        (pd.to_datetime(dates, utc=True) - pd.Timestamp(0, tz="UTC").as_unit("s")) / pd.Timedelta(days=1), float
    )


def label(cell: Any) -> Any:
    """A cell as a class or category: a string, number or truth value that JSON can hold."""
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return cell if isinstance(cell, int | float) else str(cell).strip()


def key(cell: Any) -> str:
    """The same for every spelling of one label or name: 7, 7.0 and " 7" are one, but 007, and 7.10 or 7.1, are not."""
    text = tidy(str(cell)).removeprefix("'")
    return text.partition(".")[0] if re.fullmatch(r"-?(0|[1-9][0-9]*)\.0*", text) else text


def loose_key(cell: Any) -> str:
    """As `key`, without letter case or a number's spelling, which a spreadsheet may have changed."""
    text = key(cell).casefold()
    if parts := re.fullmatch(r"(-?)0*([0-9]+)(?:[.,]([0-9]*?)0*)?", text):
        return f"{parts[1]}{parts[2]}.{parts[3] or ''}".removesuffix(".")
    return text


def match_labels(given: Iterable[Any], known: Iterable[Any]) -> list[int | None]:
    """Each given label's place among the known. Spelling is passed over, unless it tells two known ones apart."""
    exact = {key(label): place for place, label in enumerate(known)}
    loose: dict[str, int | None] = {}
    for text, place in exact.items():
        loose[loose_key(text)] = None if loose_key(text) in loose else place
    return [exact.get(key(label), loose.get(loose_key(label))) for label in given]
