"""Flags that several commands share, and those that come from the option classes."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from halfmoon.messages import LANGUAGES, Option, as_flag
from halfmoon.options import Declaration, declarations, names_in, typed
from halfmoon.recipe import Recipe

_KINDS: dict[str, dict[str, Any]] = {
    "choice": {"type": str.lower},
    "flag": {"action": BooleanOptionalAction},
    "whole": {"type": int, "metavar": "N"},
    "number": {"type": float, "metavar": "X"},
    "share": {"type": typed.share, "metavar": "SHARE"},
    "text": {},
    "texts": {"action": "extend", "nargs": "+"},
    "column": {"metavar": "COLUMN"},
    "columns": {"action": "extend", "nargs": "+", "metavar": "COLUMN"},
    "file": {"type": Path, "metavar": "FILE"},
    "value": {"type": typed.value, "metavar": "X"},
}


def _add(group: Any, option: Declaration) -> None:
    flags = dict.fromkeys([as_flag(Option(option.name)), f"--{option.name}"])
    text, settings = option.help, dict(_KINDS[option.kind])
    if option.kind == "choice":
        settings["choices"] = option.choices
    if option.default is not None and option.kind not in ("flag", "value"):
        text += f"; default: {option.default}"
    group.add_argument(*flags, default=SUPPRESS, help=text.replace("%", "%%"), **settings)


def add_options(parser: ArgumentParser, kind: Any, without: Iterable[str] = ()) -> None:
    """A flag for each option of a class, under the first line of its docstring."""
    title = "The network and its training." if kind is Recipe else kind.__doc__.splitlines()[0]
    group = parser.add_argument_group(title[0].lower() + title[1:].removesuffix("."))
    for option in declarations(kind):
        if option.name not in without:
            _add(group, option)


def keywords_in(arguments: Namespace, *kinds: Any) -> dict[str, Any]:
    """The options of these classes that were given."""
    return {name: getattr(arguments, name) for name in names_in(*kinds) if name in arguments}


def add_output(parser: ArgumentParser, command: str) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path(f"halfmoon-{command}"), metavar="DIR", help="default: %(default)s"
    )
    parser.add_argument("--lang", choices=LANGUAGES, default="en", help="English or Chinese")


def add_force(parser: ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace files that halfmoon did not write")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--json", action="store_true", help="print one JSON object, and nothing else, on standard output"
    )


def add_table(parser: ArgumentParser) -> None:
    parser.add_argument(
        "table", type=Path, metavar="TABLE", help="CSV or other delimited text, .xlsx, .xls, .ods or .mat"
    )


def add_model(parser: ArgumentParser) -> None:
    def model_file(text: str) -> Path:
        return Path(text, "model.halfmoon") if Path(text).is_dir() else Path(text)

    parser.add_argument("model", type=model_file, metavar="MODEL", help="a model.halfmoon, or the folder that holds it")
