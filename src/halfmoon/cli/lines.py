"""Lines with headings, as a terminal shows them."""

import unicodedata
from collections.abc import Iterable
from typing import TextIO

from halfmoon.cli import printable
from halfmoon.messages import Message, as_flag

_HEADING_WIDTH = 12


def show(lines: Iterable[tuple[Message | None, Message]], language: str, stream: TextIO | None = None) -> None:
    for heading, text in lines:
        title = heading.worded(language) if heading else ""
        width = sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in title)
        print(
            title + " " * (_HEADING_WIDTH - width) + printable(text.worded(language, as_flag)), file=stream, flush=True
        )
