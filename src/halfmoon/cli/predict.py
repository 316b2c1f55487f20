import sys
from argparse import Namespace

from halfmoon.cli import printable, say
from halfmoon.files import refuse_overwriting
from halfmoon.model import load
from halfmoon.tables.reading import read_table
from halfmoon.tables.sources import Reading
from halfmoon.tables.writing import Output


def run(options: Namespace) -> None:
    refuse_overwriting([options.model, options.table], [options.out] if options.out else [])
    model = load(options.model)
    table = read_table(options.table, Reading.among(vars(options) | {"names": tuple(model.inputs)}))
    if any("left out" in remark for remark in table.remarks):
        say(printable(f"{table.origin}: {'; '.join(table.remarks)}"))
    added = model.predict_frame(table, options.level)
    if options.out:
        Output(table, added).write(options.out)
    else:
        Output(table, added).write_csv(sys.stdout)
    if doubtful := int((added["caution"] != "").sum()):
        say(f"{doubtful:,} of {len(added):,} rows carry a caution; see the last column.")
