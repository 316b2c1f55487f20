"""Every command's flags."""

import re
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

from halfmoon.cli import values
from halfmoon.recipe import FIELDS


class _Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # so that -1,1 and -1e-3 are values and not flags

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def _add_settings(parser: ArgumentParser, names: Iterable[str]) -> None:
    group = parser.add_argument_group("settings of the network and its training")
    for name in names:
        flags = dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"])
        group.add_argument(*flags, type=values.value, default=SUPPRESS, metavar="X", help=FIELDS[name])


def settings_in(options: Namespace) -> dict[str, Any]:
    """The Recipe fields that were given."""
    return {name: value for name, value in vars(options).items() if name in FIELDS}


def _add_output(parser: ArgumentParser, command: str) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path(f"halfmoon-{command}"), metavar="DIR", help="default: %(default)s"
    )
    parser.add_argument("--lang", choices=("en", "zh"), default="en", help="English or Chinese")


def _lab(parser: ArgumentParser) -> None:
    _add_output(parser, "lab")
    parser.add_argument(
        "--only", action="append", default=[], metavar="EXPERIMENT", help="a number, or a name such as moons"
    )
    parser.add_argument(
        "--set", action="append", default=[], type=values.assignment, metavar="FIELD=VALUE",
        help="a Recipe field; or seed, seeds, points, radius, width, distance, sampling or frequency",
    )  # fmt: skip


def _explain(parser: ArgumentParser) -> None:
    each: Any = {"nargs": "+", "action": "extend", "type": values.matrix}
    parser.add_argument("--weights", **each, metavar="W", help='a matrix for each layer, such as "[1 2; 3 4]" "[5 6]"')
    parser.add_argument(
        "--biases", **each, metavar="B", help="a vector for each layer; zeros if only weights are given"
    )
    parser.add_argument("--input", **each, metavar="P")
    parser.add_argument("--target", **each, metavar="T")
    parser.add_argument(
        "--rate", dest="learning_rate", type=values.value, default=SUPPRESS, metavar="X", help="default: 0.1"
    )
    _add_settings(parser, ("learning_rate", "activation", "output", "loss"))


_COMMANDS = {
    "lab": (_lab, "run the course experiments and write a lab report"),
    "explain": (_explain, "show every number of one training step; by default the lecture's"),
}


def make_parser() -> ArgumentParser:
    parser = _Parser(prog="halfmoon", description="Back-propagation networks: exact, fast and easy to read.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (add_flags, summary) in _COMMANDS.items():
        add_flags(commands.add_parser(name, help=summary, description=summary))
    return parser
