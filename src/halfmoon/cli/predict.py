import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from halfmoon.cli import values
from halfmoon.cli.flags import add_force, add_model, add_options, add_table
from halfmoon.cli.lines import show
from halfmoon.files import OutputFile
from halfmoon.messages import LANGUAGES, Message, Option, in_turn
from halfmoon.options.reading import Reading

if TYPE_CHECKING:
    import pandas as pd

    from halfmoon.tables.table import Table


def add_flags(parser: ArgumentParser) -> None:
    add_model(parser)
    add_table(parser)
    add_options(parser, Reading)
    parser.add_argument("--out", type=Path, metavar="FILE", help=".csv or .xlsx; default: CSV on standard output")
    add_force(parser)
    parser.add_argument("--level", type=values.share, default=0.9, help="of the prediction intervals; default: 0.9")
    parser.add_argument("--lang", choices=LANGUAGES, default="en", help="English or Chinese")


def run(arguments: Namespace) -> None:
    from halfmoon.loading import load
    from halfmoon.tables.reading import read_table
    from halfmoon.tables.writing import Output, check_suffix

    file = None
    if arguments.out:
        check_suffix(arguments.out)
        file = OutputFile(arguments.out, force=arguments.force, inputs=[arguments.model, arguments.table])
    model = load(arguments.model)
    reading = replace(Reading.among(vars(arguments)), names=tuple(model.schema.names), fitted=model.reading)
    table = read_table(arguments.table, reading)
    if hasattr(model, "forecast"):  # of a series: only the rows ahead are written
        forecast = model.forecast(model.read(table), arguments.level, arguments.lang)
        added, output = forecast.frame, forecast.output(table)
    else:
        added = model.frame(model.read(table), arguments.level, arguments.lang)
        output = Output(table, added)
    if file:
        with file:
            output.write(file.draft_path)
    else:
        output.write_csv(sys.stdout)
        sys.stdout.flush()
    show(_account(table, added, arguments.out), arguments.lang, sys.stderr)


def _account(table: "Table", added: "pd.DataFrame", out: Path | None) -> Iterator[tuple[Message, Message]]:
    remarks = [*table.remarks, Message("rows of data: {count:,}", count=len(table))]
    if not table.named:
        remarks.append(Message("columns matched by position"))
    if order := table.reading_used().get("dates"):
        remarks.append(Message("dates as with {dates}", dates=Option("dates", order)))
    yield Message("Read"), Message("{place}: {problem}", place=table.origin, problem=in_turn(remarks))
    if doubtful := int((added["caution"] != "").sum()):
        yield (
            Message("Caution"),
            Message("{count:,} of {rows:,} rows carry a caution; see the last column", count=doubtful, rows=len(added)),
        )
    if out and table.sheet and not table.sheet.delimiter:
        yield (
            Message("Wrote"),
            Message(
                "{path}, a new table of values; other sheets, formulas and formats stay in {origin}",
                path=out,
                origin=table.origin,
            ),
        )
    elif out:
        yield Message("Wrote"), Message("{names}", names=out)
