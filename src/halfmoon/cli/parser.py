"""Every command's flags."""

import re
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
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


def _add_table(parser: ArgumentParser) -> None:
    parser.add_argument(
        "table", type=Path, metavar="TABLE", help="CSV or other delimited text, .xlsx, .xls, .ods or .mat"
    )
    add = parser.add_argument_group("reading the table; needed only where the file leaves a doubt").add_argument
    add("--sheet", help="a sheet's name or number; for a .mat, its variables, as in P,T")
    add("--header", type=int, metavar="ROW", help="the row that names the columns; 0 for none")
    add("--transpose", action=BooleanOptionalAction, help="the samples are in columns")
    add("--encoding", help="such as utf-8, gbk or utf-16")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
    add("--dates", choices=("dmy", "mdy", "ymd"), help="whether 01/02/2024 has its day or its month first")
    add("--case", choices=("keep", "merge"), help="whether AA and Aa are two labels or one")


def _add_dataset(parser: ArgumentParser) -> None:
    _add_table(parser)
    add = parser.add_argument_group("what to learn; a COLUMN is a name, or a number counted from 1").add_argument
    columns: Any = {"action": "extend", "nargs": "+", "metavar": "COLUMN"}
    add("--target", **columns, help="default: the last column that holds values")
    add("--ignore", **columns, help="columns to leave out")
    add("--categorical", **columns, help="columns whose numbers are labels")
    add("--task", choices=("regression", "classification"))
    add("--class-weight", choices=["balanced"], help="make every class count equally")
    add("--split", type=values.share, metavar="SHARE", help="of the rows, to test on; default: 0.2")
    add("--split-by", choices=("time", "random"), default="time", help="default: time, if a date column is in order")
    add("--seed", type=int, default=0)


def _fit(parser: ArgumentParser) -> None:
    _add_output(parser, "fit")
    parser.add_argument(
        "--json", action="store_true", help="print one JSON object, and nothing else, on standard output"
    )
    _add_dataset(parser)
    add = parser.add_argument_group("fitting").add_argument
    add("--test", type=Path, metavar="FILE", help="a table of test rows, in place of a split")
    add("--test-sheet", metavar="SHEET", help="as --sheet, for that file, which may be TABLE itself")
    add("--no-refit", action="store_true", help="save the very model that was scored")
    add("--effort", choices=("quick", "normal", "thorough"), default="normal")
    add("--single", action="store_true", help="one small network in place of a committee")
    add("--preset", choices=["fitnet"], help="do what MATLAB's fitnet does by default")
    _add_settings(parser, FIELDS)


def _add_model(parser: ArgumentParser) -> None:
    def model_file(text: str) -> Path:
        return Path(text, "model.halfmoon") if Path(text).is_dir() else Path(text)

    parser.add_argument("model", type=model_file, metavar="MODEL", help="a model.halfmoon, or the folder that holds it")


def _export(parser: ArgumentParser) -> None:
    _add_model(parser)
    parser.add_argument("--to", required=True, choices=("onnx", "c", "python", "matlab"))
    parser.add_argument("--out", required=True, type=Path, metavar="FILE")


def _predict(parser: ArgumentParser) -> None:
    _add_model(parser)
    _add_table(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help=".csv or .xlsx; default: CSV on standard output")
    parser.add_argument("--level", type=values.share, default=0.9, help="of the prediction intervals; default: 0.9")


def _sweep(parser: ArgumentParser) -> None:
    _add_output(parser, "sweep")
    parser.add_argument(
        "--vary", action="append", default=[], type=values.alternatives, metavar="FIELD=A,B,C",
        help="may be repeated; write two hidden layers as 20x10",
    )  # fmt: skip
    parser.add_argument("--seeds", type=int, default=16, metavar="N", help="networks for each setting; default: 16")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="cuda is an NVIDIA GPU")
    where.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster, such as tcp://127.0.0.1:8786")
    _add_dataset(parser)
    _add_settings(parser, FIELDS)


def _play(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, metavar="N", help="default: 8377, or any free port if that is taken")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


_COMMANDS = {
    "play": (_play, "watch networks learn in your browser"),
    "lab": (_lab, "run the course experiments and write a lab report"),
    "explain": (_explain, "show every number of one training step; by default the lecture's"),
    "fit": (_fit, "fit a model to a table, score it and write a report"),
    "predict": (_predict, "add a model's predictions to a table"),
    "sweep": (_sweep, "compare settings on a table, over many seeds"),
    "export": (_export, "write a model as ONNX, C, Python or MATLAB"),
}


def make_parser() -> ArgumentParser:
    parser = _Parser(prog="halfmoon", description="Back-propagation networks: exact, fast and easy to read.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (add_flags, summary) in _COMMANDS.items():
        add_flags(commands.add_parser(name, help=summary, description=summary))
    return parser
