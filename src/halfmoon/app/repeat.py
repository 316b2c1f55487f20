"""The command and the Python that repeat a fit or an optimisation. A user's text stays text in both."""

import re
from collections.abc import Iterable
from typing import Any

from halfmoon.app.source import Source
from halfmoon.messages import Option, as_flag
from halfmoon.options import declarations
from halfmoon.options.optimizing import Optimizing

# What PowerShell, cmd and bash all take as it stands: bare, or between double quotes.
_BARE = re.compile(r"\w[\w.:-]*")
_QUOTABLE = re.compile(r"(?!-)[^\"“”„$`%!\\\x00-\x1f\x7f]+")


class _Unsafe(Exception):
    """No one spelling is safe in every shell."""


def _word(value: Any) -> str:
    text = str(value)
    if _BARE.fullmatch(text) or isinstance(value, int | float):
        return text
    if _QUOTABLE.fullmatch(text):
        return f'"{text}"'
    raise _Unsafe


def _column(names: list[str], name: str) -> str:
    """By its number, if its name cannot be typed."""
    if _QUOTABLE.fullmatch(name) or name not in names or str(names.index(name) + 1) in names:
        return _word(name)
    return str(names.index(name) + 1)


def _flag(kind: str, name: str, value: Any, columns: list[str]) -> str:
    if isinstance(value, bool):
        return as_flag(Option(name, value))
    values = list(value) if isinstance(value, list | tuple) else [value]
    if kind in ("column", "columns"):
        if not values:
            raise _Unsafe
        words = [_column(columns, one) for one in values]
    elif kind == "texts":
        words = list(map(_word, values))
    else:
        words = [_word(",".join(map(str, values)) if isinstance(value, list | tuple) else value) if values else '"[]"']
    return " ".join([as_flag(Option(name)), *words])


def _command(words: list[str], keywords: dict[str, Any], kinds: Iterable[Any], columns: list[str]) -> str | None:
    kind_of = {one.name: one.kind for kind in kinds for one in declarations(kind)}
    try:
        flags = [_flag(kind_of[name], name, value, columns) for name, value in keywords.items()]
        return " ".join(["halfmoon", *map(_word, words), *flags])
    except _Unsafe:
        return None


def _python(template: str, arguments: list[str], keywords: dict[str, Any]) -> str:
    arguments = [*arguments, *(f"{name}={value!r}" for name, value in keywords.items())]
    spelled = ", ".join(arguments)
    if len(spelled) > 40:
        spelled = "\n" + "".join(f"    {argument},\n" for argument in arguments)
    return "import halfmoon as hm\n\n" + template.format(arguments=spelled)


def of_fit(source: Source) -> dict[str, str | None]:
    files, keywords = {place: file.name for place, file in source.files.items()}, source.keywords
    if "targets" in files:  # which has already named them
        keywords.pop("target", None)
    if (test := files.pop("test", None)) and source.mode == "fit":
        keywords["test"] = test
    columns = [] if source.table is None else source.table.names
    return {
        "command": _command([source.mode, *files.values()], keywords, source.job.kinds, columns),
        "python": _python(source.job.python, list(map(repr, files.values())), keywords),
    }


def of_optimum(keywords: dict[str, Any]) -> dict[str, str | None]:
    return {
        "command": _command(["optimize", "model.halfmoon"], keywords, [Optimizing], []),
        "python": _python("best = hm.optimize({arguments})\n", ['hm.load("model.halfmoon")'], keywords),
    }
