from argparse import ArgumentParser, Namespace
from pathlib import Path

from halfmoon.cli.flags import add_force, add_model, add_options, keywords_in
from halfmoon.cli.lines import show
from halfmoon.files import OutputFile
from halfmoon.messages import LANGUAGES, Message, listed
from halfmoon.options.exporting import FORMAT_NAMES, Exporting


def add_flags(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--to", required=True, type=str.lower, choices=FORMAT_NAMES)
    parser.add_argument("--out", required=True, type=Path, metavar="FILE")
    parser.add_argument("--lang", choices=LANGUAGES, default="en", help="of a workbook's or an equation's words")
    add_force(parser)
    add_options(parser, Exporting)


def run(arguments: Namespace) -> None:
    from halfmoon.export import export
    from halfmoon.loading import load

    with OutputFile(arguments.out, force=arguments.force, inputs=[arguments.model]) as output:
        options = keywords_in(arguments, Exporting)
        export(load(arguments.model), arguments.to, output.draft_path, language=arguments.lang, **options)
    show([(Message("Wrote"), listed([arguments.out]))], arguments.lang)
