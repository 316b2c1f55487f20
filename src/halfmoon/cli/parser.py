"""The commands. Each is a module with `add_flags` and `run`, and imports its libraries only when it runs."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from halfmoon import __version__

COMMANDS = {
    "app": "fit, forecast, explore and export in your browser",
    "example": "write some tables to try the other commands on",
    "fit": "fit a model to a table, score it and write a report",
    "forecast": "forecast a series, or simulate a system",
    "predict": "add a model's predictions to a table",
    "score": "score a saved model on a table, and write a report",
    "optimize": "find the inputs that give the best result",
    "export": "write a model as code, a workbook or an equation",
    "sweep": "compare settings on a table, over many seeds",
    "play": "watch networks learn in your browser",
    "lab": "run the course experiments and write a lab report",
    "explain": "show every number of one training step; by default the lecture's",
}


class _Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # so that -1,1 and -1e-3 are values and not flags

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def parse(arguments: Sequence[str]) -> Namespace:
    parser = _Parser(prog="halfmoon", description="Back-propagation networks: exact, fast and easy to read.")
    parser.add_argument("--version", action="version", version=f"halfmoon {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in arguments[:1]:
            module = import_module(f"halfmoon.cli.{name}")
            module.add_flags(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(arguments or ["--help"])
