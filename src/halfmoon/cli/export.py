from argparse import ArgumentParser, Namespace
from pathlib import Path

from halfmoon.cli.flags import add_model


def add_flags(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--to", required=True, choices=("onnx", "c", "python", "matlab"))
    parser.add_argument("--out", required=True, type=Path, metavar="FILE")


def run(options: Namespace) -> None:
    from halfmoon.export import export
    from halfmoon.files import refuse_overwriting
    from halfmoon.model import load

    refuse_overwriting([options.model], [options.out])
    export(load(options.model), options.to, options.out)
    print(f"Wrote {options.out}")
