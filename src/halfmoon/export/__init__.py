"""A model as a file that runs without halfmoon. Each takes raw inputs and gives original units or labels."""

import re
from pathlib import Path

from halfmoon import checks
from halfmoon.errors import InputError, needing
from halfmoon.export.source import LANGUAGES, source_code
from halfmoon.files import PathLike, write
from halfmoon.model import Model

FORMATS = ("onnx", *LANGUAGES)


def export(model: Model, to: str, path: PathLike) -> None:
    to, name = checks.choice("to", to, FORMATS), Path(path).stem
    if to == "onnx":
        with needing("onnx", "exporting to ONNX"):
            from halfmoon.export.graph import onnx_bytes
        write(path, onnx_bytes(model))
    elif to != "python" and not re.fullmatch(r"[A-Za-z]\w{0,40}", name, re.ASCII):
        raise InputError(
            f"the file gives the function its name, so use a letter and then letters, digits or _, not {name!r}"
        )
    else:
        write(path, source_code(model, to, name))
