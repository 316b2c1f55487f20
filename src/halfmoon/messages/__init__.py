"""What the library has to say, as data. Each front end words it, in its own language and with its own options.

As with gettext, a message's English template is its key. The files in `zh/` give the Chinese for each.
"""

import tomllib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

LANGUAGES = ("en", "zh")


class Option(NamedTuple):
    """An option that a message names, with the value that it advises, if any."""

    name: str
    value: Any = None


class Cell(NamedTuple):
    """A place in a table. `row` is a label of its frame's index, and None means the whole column."""

    column: str
    row: Any = None


Spelling = Callable[[Option], str]


def as_keyword(option: Option) -> str:
    return f"{option.name}=..." if option.value is None else f"{option.name}={option.value!r}"


def as_flag(option: Option) -> str:
    """An option as it is typed."""
    name, value = option.name.replace("_", "-"), option.value
    if value is None or value is True:
        return f"--{name}"
    if value is False:
        return f"--no-{name}"
    words = map(str, value if isinstance(value, list | tuple) else [value])
    return " ".join([f"--{name}", *(f'"{word}"' if " " in word else word for word in words)])


class Message:
    """A template for `str.format`, with its values. Those may be options and other messages.

    With no values the text is taken as it stands, so that braces in it mean nothing.
    """

    def __init__(self, template: str, /, **values: Any) -> None:
        self.template, self.values = template, values

    def __str__(self) -> str:
        return self.worded()

    def __repr__(self) -> str:
        return f"Message({self.worded()!r})"

    def worded(self, language: str = "en", spell: Spelling = as_keyword) -> str:
        template = translated(self.template, language)
        if not self.values:
            return template
        return template.format(**{name: _worded(value, language, spell) for name, value in self.values.items()})

    def options(self) -> Iterator[Option]:
        """Every option that it names."""
        for value in self.values.values():
            if isinstance(value, Option):
                yield value
            elif isinstance(value, Message):
                yield from value.options()


class _Series(tuple[Any, ...]):
    """Values to be written with commas between."""


def _worded(value: Any, language: str, spell: Spelling) -> Any:
    if isinstance(value, Message):
        return value.worded(language, spell)
    if isinstance(value, Option):
        return spell(value)
    return ", ".join(str(_worded(one, language, spell)) for one in value) if isinstance(value, _Series) else value


def either(choices: Iterable[Any]) -> Any:
    """a or b or c."""
    first, *rest = choices
    return Message("{first} or {rest}", first=first, rest=either(rest)) if rest else first


def in_turn(parts: Iterable[Any]) -> Any:
    """a; b; c."""
    first, *rest = parts
    return Message("{first}; {rest}", first=first, rest=in_turn(rest)) if rest else first


def listed(names: Iterable[Any], most: int = 25) -> Message:
    """a, b, c and 12 more."""
    texts = [name if isinstance(name, Message) else str(name) for name in names]
    shown = _Series(texts[:most])
    if len(texts) <= most:
        return Message("{names}", names=shown)
    return Message("{names} and {more:,} more", names=shown, more=len(texts) - most)


@cache
def catalogue(language: str) -> dict[str, str]:
    pages = sorted((files(__name__) / language).iterdir(), key=lambda page: page.name)
    return {key: text for page in pages for key, text in tomllib.loads(page.read_text(encoding="utf-8")).items()}


def translated(template: str, language: str) -> str:
    return template if language == "en" else catalogue(language).get(template, template)


def amount(value: float | None, digits: int = 4) -> str:
    """To so many significant digits, as people write it: 50,250 and not 5.025e+04."""
    if value is None:
        return "\N{EN DASH}"
    rounded = float(f"{value:.{digits}g}")
    if 1000 <= abs(rounded) < 1e15:
        return f"{rounded:,.0f}" if abs(rounded) >= 10 ** (digits - 1) else f"{rounded:,.{digits}g}"
    return f"{rounded:.{digits}g}"
