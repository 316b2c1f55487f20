"""An option's value, from the text that was typed for it in a terminal or a form."""

import re
from contextlib import suppress
from typing import Any

_WORDS = {"none": None, "true": True, "false": False}


def value(text: str) -> Any:
    """A number, none, true, false or a word; or a list, such as 20,10 or 20x10 or [20, 10] or tanh:relu."""
    text = text.strip()
    if ";" in text:  # an activation's formula and its slope
        return text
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
