from argparse import ArgumentParser, Namespace

from halfmoon.cli.flags import add_force, add_output
from halfmoon.cli.lines import show
from halfmoon.files import OutputFolder
from halfmoon.messages import Message, listed


def add_flags(parser: ArgumentParser) -> None:
    add_output(parser, "example")
    add_force(parser)


def run(arguments: Namespace) -> None:
    from halfmoon import examples

    tables = {
        "concrete.csv": examples.concrete(),
        "new-concrete.csv": examples.concrete(rows=30, seed=1),
        "pumps.csv": examples.pumps(),
        "electricity.csv": examples.electricity(),
        "new-electricity.csv": examples.electricity(days=63),
        "tank.csv": examples.tank(),
    }
    with OutputFolder(arguments.out, list(tables), force=arguments.force) as output:
        for name, table in tables.items():
            worded = examples.in_chinese(table) if arguments.lang == "zh" else table
            worded.to_csv(output.draft / name, index=False, encoding="utf-8-sig")  # the mark is for Excel
    show([(Message("Wrote"), listed(arguments.out / name for name in tables))], arguments.lang)
