import json
import sys
from argparse import ArgumentParser, Namespace
from typing import TextIO

from halfmoon.cli import printable
from halfmoon.cli.flags import add_force, add_json, add_model, add_options, add_output, keywords_in
from halfmoon.cli.lines import show
from halfmoon.files import OutputFolder
from halfmoon.messages import Message, listed
from halfmoon.options.optimizing import Optimizing

ANSWERS, FRONT = "answers.csv", "front"


def add_flags(parser: ArgumentParser) -> None:
    add_model(parser)
    add_output(parser, "optimize")
    add_force(parser)
    add_json(parser)
    add_options(parser, Optimizing)


def _print_table(rows: list[list[str]], stream: TextIO) -> None:
    from rich.cells import cell_len

    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        first, *rest = ((cell, " " * (width - cell_len(cell))) for cell, width in zip(row, widths, strict=True))
        print("  ".join(["".join(first), *(gap + cell for cell, gap in rest)]).rstrip(), file=stream)


def run(arguments: Namespace) -> None:
    import pandas as pd

    from halfmoon.loading import load
    from halfmoon.optimizing import find_optimum
    from halfmoon.report.page import Page
    from halfmoon.tables.writing import Output

    language, stream = arguments.lang, sys.stderr if arguments.json else sys.stdout
    with OutputFolder(arguments.out, [ANSWERS], force=arguments.force, inputs=[arguments.model]) as output:
        optimum = find_optimum(load(arguments.model), progress=True, **keywords_in(arguments, Optimizing))
        table = optimum.table(language)
        Output(None, table).write(output.draft / ANSWERS)
        if optimum.is_front:
            page = Page("halfmoon.evaluation", language, png=True)
            with page.figure(FRONT, 6, 4.2) as figure:
                optimum.draw(figure.subplots(), language)
            page.write_figures(output.draft)
        written = sorted(arguments.out / path.name for path in output.draft.iterdir())

    rows = optimum.rows(language)
    _print_table(rows if optimum.is_front else list(map(list, zip(*rows, strict=True))), stream)
    show([(Message("Note"), notice) for notice in optimum.notices], language, stream)
    show([(Message("Wrote"), listed(written))], language, stream)
    if arguments.json:
        measured = optimum.best_measured()
        parts = {"answers": table.to_dict("records"), "measured": measured, "notices": list(map(str, optimum.notices))}
        print(json.dumps(json.loads(pd.Series(parts).to_json(date_format="iso", double_precision=15))))
