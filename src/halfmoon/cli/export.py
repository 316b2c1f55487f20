from argparse import ArgumentParser, Namespace
from pathlib import Path

from halfmoon.cli.flags import add_force, add_model
from halfmoon.files import OutputFile


def add_flags(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--to", required=True, type=str.lower, choices=("python", "c", "matlab", "onnx"))
    parser.add_argument("--out", required=True, type=Path, metavar="FILE")
    add_force(parser)


def run(arguments: Namespace) -> None:
    from halfmoon.export import export
    from halfmoon.loading import load

    with OutputFile(arguments.out, force=arguments.force, inputs=[arguments.model]) as output:
        export(load(arguments.model), arguments.to, output.draft_path)
    print(f"Wrote {arguments.out}")
