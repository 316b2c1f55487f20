import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from halfmoon.cli import printable, say, values
from halfmoon.cli.flags import add_model, add_options, add_table
from halfmoon.options.reading import Reading


def add_flags(parser: ArgumentParser) -> None:
    add_model(parser)
    add_table(parser)
    add_options(parser, Reading)
    parser.add_argument("--out", type=Path, metavar="FILE", help=".csv or .xlsx; default: CSV on standard output")
    parser.add_argument("--level", type=values.share, default=0.9, help="of the prediction intervals; default: 0.9")


def run(options: Namespace) -> None:
    from halfmoon.files import refuse_overwriting
    from halfmoon.loading import load
    from halfmoon.tables.reading import read_table
    from halfmoon.tables.writing import Output

    refuse_overwriting([options.model, options.table], [options.out] if options.out else [])
    model = load(options.model)
    table = read_table(options.table, Reading.among(vars(options) | {"names": tuple(model.inputs)}))
    added = model.predict_frame(table, options.level)
    if options.out:
        Output(table, added).write(options.out)
    else:
        Output(table, added).write_csv(sys.stdout)
    say(printable(f"{table.origin}: {'; '.join(map(str, table.remarks))}"))
    if doubtful := int((added["caution"] != "").sum()):
        say(f"{doubtful:,} of {len(added):,} rows carry a caution; see the last column.")
