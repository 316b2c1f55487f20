"""Frozen classes of options. Python's keywords, the command line's flags and the browser's forms all come from them.

Each field is declared once, by one of the functions here. Nothing in this package imports pandas, so that
`--help` answers at once.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

from halfmoon import checks
from halfmoon.errors import InputError
from halfmoon.messages import listed

Check = Callable[[str, Any], Any]
Function = TypeVar("Function", bound=Callable[..., Any])


class Declaration(NamedTuple):
    name: str
    default: Any
    kind: str  # choice, flag, whole, number, share, text, texts, column, columns, file or value
    help: str  # also the key of its translation
    check: Check
    choices: tuple[str, ...] = ()


def _as_given(name: str, value: Any) -> Any:
    return value


def declare(kind: str, help: str, default: Any = None, check: Check = _as_given, choices: Iterable[str] = ()) -> Any:
    return field(default=default, metadata={"kind": kind, "help": help, "check": check, "choices": tuple(choices)})


def choice(choices: Iterable[str], help: str, default: str | None = None) -> Any:
    return declare("choice", help, default, partial(checks.choice, choices=tuple(choices)), choices)


def flag(help: str, default: bool | None = False) -> Any:
    return declare("flag", help, default, checks.flag)


def whole(help: str, default: int | None = None, **limits: Any) -> Any:
    return declare("whole", help, default, partial(checks.whole, **limits))


def number(help: str, default: float | None = None, **limits: Any) -> Any:
    return declare("number", help, default, partial(checks.number, **limits))


def share(help: str, default: float | None = None) -> Any:
    return declare("share", help, default, partial(checks.number, above=0, below=1))


def declarations(kind: Any) -> list[Declaration]:
    """A class's options. A field that was not declared is for the package's own use."""
    return [Declaration(one.name, one.default, **one.metadata) for one in fields(kind) if one.metadata]


@dataclass(frozen=True, kw_only=True)
class Options:
    def __post_init__(self) -> None:
        for one in fields(self):
            value = getattr(self, one.name)
            if one.metadata and value is not one.default:
                object.__setattr__(self, one.name, one.metadata["check"](one.name, value))

    @classmethod
    def among(cls, keywords: Mapping[str, Any]) -> Self:
        """From those of the keywords that are its own."""
        return cls(**{one.name: keywords[one.name] for one in fields(cls) if one.name in keywords})


def names_in(*kinds: Any) -> list[str]:
    return list(dict.fromkeys(one.name for kind in kinds for one in declarations(kind)))


def refuse_unknown(keywords: Iterable[str], function: str, *kinds: Any) -> None:
    known = names_in(*kinds)
    for name in keywords:
        if name not in known:
            raise InputError(
                "{name!r} is not an option of {function}; they are {known}",
                name=name,
                function=function,
                known=listed(known, most=100),
            )


def taking(*kinds: Any) -> Callable[[Function], Function]:
    """Spell out a function's `**options` in its signature and its docstring, for `help` and for editors."""

    def describe(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, rest = signature.parameters.values()
        options = {
            one.name: one for kind in kinds for one in declarations(kind) if one.name not in signature.parameters
        }
        keywords = [inspect.Parameter(name, rest.KEYWORD_ONLY, default=one.default) for name, one in options.items()]
        function.__signature__ = signature.replace(parameters=[*own, *keywords, rest])  # type: ignore[attr-defined]
        lines = [f"{name:<14}{one.help}" for name, one in options.items()]
        function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", *lines])
        return function

    return describe
