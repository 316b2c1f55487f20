"""What `fit` and `sweep` share: reading the table, and saying what was read."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from typing import Any

from halfmoon.cli import printable, values
from halfmoon.cli.flags import add_options, add_table, keywords_in
from halfmoon.fitting import Fitter, fitter_for
from halfmoon.options.reading import Reading
from halfmoon.tables.roles import Dataset

_MOST_NAMES = 25


def add_dataset(parser: ArgumentParser) -> None:
    add_table(parser)
    add_options(parser, Reading)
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


def fitter_in(options: Namespace, **more: Any) -> Fitter:
    given = {
        name: getattr(options, name) for name in ("task", "ignore", "categorical", "class_weight", "split_by", "seed")
    }
    return fitter_for(options.table, options.target, keywords_in(options, Reading) | given | more)


def _listed(names: list[Any]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)
    return ", ".join(map(str, names[:_MOST_NAMES])) + more


def _lines(dataset: Dataset) -> Iterator[tuple[str, str]]:
    table, target = dataset.table, dataset.targets[0]
    yield "Read", f"{table.origin}: {'; '.join(map(str, table.remarks))}"
    waiting = len(table) - len(dataset.rows)
    yield (
        "Rows",
        f"{len(dataset.rows):,} with a target" + f"; {waiting:,} without, which are not trained on" * bool(waiting),
    )
    yield "Target", f"{_listed([field.name for field in dataset.targets])} ({dataset.task})"
    if target.labels:
        counts = Counter(target.values[dataset.rows].tolist()).most_common()
        yield "Classes", _listed([f"{target.labels[k]} ({count:,})" for k, count in counts])
    for kind, heading in (("number", "Numbers"), ("date", "Dates"), ("category", "Categories")):
        if names := [field.name for field in dataset.inputs if field.kind == kind]:
            yield heading, _listed(names)
    gaps = {field.name: int((~field.present[dataset.rows]).sum()) for field in dataset.inputs}
    if any(gaps.values()):
        yield "To fill in", _listed([f"{name} ({count:,})" for name, count in gaps.items() if count])
    if dataset.left_out:
        yield "Left out", _listed([f"{name} ({reason})" for name, reason in dataset.left_out.items()])


def describe(dataset: Dataset) -> str:
    return "\n".join(line(heading, text) for heading, text in _lines(dataset))


def line(heading: str, text: object) -> str:
    return f"{heading:<12}{printable(text)}"
