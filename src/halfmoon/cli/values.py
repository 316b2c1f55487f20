"""Settings as they are typed."""

import re
from argparse import ArgumentTypeError
from typing import Any

from halfmoon.options.typed import share as share
from halfmoon.options.typed import value as value


def _split(text: str) -> tuple[str, str]:
    name, equals, rest = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"expected FIELD=VALUE, not {text!r}")
    return name.strip().replace("-", "_"), rest


def assignment(text: str) -> tuple[str, Any]:
    name, rest = _split(text)
    return name, value(rest)


def _outside_brackets(text: str) -> list[str]:
    """The parts between the commas that no bracket encloses."""
    parts: list[str] = []
    for piece in text.split(","):
        if parts and parts[-1].count("(") > parts[-1].count(")"):
            parts[-1] += f",{piece}"
        else:
            parts.append(piece)
    return parts


def alternatives(text: str) -> tuple[str, list[Any]]:
    """FIELD=A,B,C. A list among the values is written 20x10 or in brackets."""
    name, rest = _split(text)
    if ";" in rest:  # a typed activation has spaces and brackets of its own
        return name, [value(part) for part in _outside_brackets(rest)]
    return name, [value(part) for part in re.findall(r"\[.*?\]|\(.*?\)|[^,，\s]+", rest)]


def matrix(text: str) -> list[list[float]]:
    """As in MATLAB, "[1 2; 3 4]", or as in Python, "[[1, 2], [3, 4]]"."""
    lines = re.split(r";|\]\s*,?\s*\[", text)
    try:
        return [[float(number) for number in re.findall(r"[^\s,\[\]]+", line)] for line in lines if line.strip(" []")]
    except ValueError:
        raise ArgumentTypeError(f'expected numbers such as "[1 2; 3 4]", not {text!r}') from None
