"""How a file is read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from halfmoon.errors import InputError
from halfmoon.messages import Option
from halfmoon.options import Options, choice, declare, flag, whole


def _words(name: str, value: Any) -> list[str]:
    """A number would be blank in a file, but not in an array or an export."""
    texts = [str(one) for one in (value if isinstance(value, list | tuple) else [value])]
    for text in texts:
        if re.fullmatch(r"\s*[-+]?[\d.,]*\d\s*", text):
            problem = "{option} takes a text, and {text} is a number; clear those cells in the table"
            raise InputError(problem, option=Option(name), text=text)
    return texts


@dataclass(frozen=True, kw_only=True)
class Reading(Options):
    """Reading the table; needed only where the file leaves a doubt."""

    sheet: str | None = declare("text", "a sheet's name or number, or a .mat's variables; inputs,targets if apart")
    range: str | None = declare("text", "the cells of one table among several, such as B3:E123")
    header: int | None = whole("the row that names the columns, counted from 1; 0 for none", low=0)
    transpose: bool | None = flag("the samples are in columns", default=None)
    encoding: str | None = declare("text", "such as utf-8, gbk or utf-16")
    decimal: str | None = choice((".", ","), "the decimal mark")
    dates: str | None = choice(("dmy", "mdy", "ymd"), "whether 01/02/2024 has its day or its month first")
    case: str | None = choice(("keep", "merge"), "whether AA and Aa are two labels or one")
    missing: Any = declare(
        "texts", "a text that means a blank in a column of numbers or dates, such as broken", check=_words
    )
    names: tuple[str, ...] | None = None  # a model's inputs, when the table is read for it
    fitted: Mapping[str, Any] | None = None  # how that model's own table was read, which settles a doubt

    def remembered(self, option: str) -> Any:
        return (self.fitted or {}).get(option)

    @property
    def blanks(self) -> list[str]:
        """The texts that were given as missing, for this table or for a model's own."""
        return list(dict.fromkeys([*(self.missing or []), *(self.remembered("missing") or [])]))
