"""Settings as they are typed."""

import re
from argparse import ArgumentTypeError
from contextlib import suppress
from typing import Any

_WORDS = {"none": None, "true": True, "false": False}


def value(text: str) -> Any:
    """A number, none, true, false or a word; or a list, such as 20,10 or 20x10 or [20, 10] or tanh:relu."""
    text = text.strip()
    parts = re.split(r"[,:，\s]+|(?<=\d)x(?=\d)", text.strip("[]() "))
    if len(parts) > 1 or text[:1] in ("[", "("):
        return [value(part) for part in parts if part]
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return _WORDS.get(text.lower(), text)


def share(text: str) -> float:
    """0.2 or 20%."""
    return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)


def _split(text: str) -> tuple[str, str]:
    name, equals, rest = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"expected FIELD=VALUE, not {text!r}")
    return name.strip().replace("-", "_"), rest


def assignment(text: str) -> tuple[str, Any]:
    name, rest = _split(text)
    return name, value(rest)


def alternatives(text: str) -> tuple[str, list[Any]]:
    """FIELD=A,B,C. A list among the values is written 20x10 or in brackets."""
    name, rest = _split(text)
    return name, [value(part) for part in re.findall(r"\[.*?\]|\(.*?\)|[^,，\s]+", rest)]


def matrix(text: str) -> list[list[float]]:
    """As in MATLAB, "[1 2; 3 4]", or as in Python, "[[1, 2], [3, 4]]"."""
    lines = re.split(r";|\]\s*,?\s*\[", text)
    try:
        return [[float(number) for number in re.findall(r"[^\s,\[\]]+", line)] for line in lines if line.strip(" []")]
    except ValueError:
        raise ArgumentTypeError(f'expected numbers such as "[1 2; 3 4]", not {text!r}') from None
