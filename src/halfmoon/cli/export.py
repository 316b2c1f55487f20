from argparse import Namespace

from halfmoon.export import export
from halfmoon.files import refuse_overwriting
from halfmoon.model import load


def run(options: Namespace) -> None:
    refuse_overwriting([options.model], [options.out])
    export(load(options.model), options.to, options.out)
    print(f"Wrote {options.out}")
