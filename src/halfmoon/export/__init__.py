"""A model as a file that runs without halfmoon. Each takes raw inputs and gives original units or labels.

Every format prints `Model.program()`, so none of them knows how a column is scaled or a class decoded.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from halfmoon import checks
from halfmoon.errors import InputError, needing
from halfmoon.export.source import source_code
from halfmoon.files import PathLike, write
from halfmoon.model import Model


class Format(NamedTuple):
    suffix: str
    render: Callable[[Model, str], str | bytes]  # from the model and the file's name, without its suffix


def _onnx(model: Model, name: str) -> bytes:
    with needing("onnx", "exporting to ONNX"):
        from halfmoon.export.graph import onnx_bytes
    return onnx_bytes(model)


FORMATS = {
    "python": Format(".py", partial(source_code, "python")),
    "c": Format(".c", partial(source_code, "c")),
    "matlab": Format(".m", partial(source_code, "matlab")),
    "onnx": Format(".onnx", _onnx),
}


def export(model: Any, to: str, path: PathLike) -> None:
    """A model of another kind, such as a series', has `exported(to, name)` for the formats that it can give."""
    to, name = checks.choice("to", to, FORMATS), Path(path).stem
    if isinstance(model, Model):
        write(path, FORMATS[to].render(model, name))
    elif hasattr(model, "exported"):
        write(path, model.exported(to, name))
    else:
        raise InputError("only a model can be exported, and not a {kind}", kind=type(model).__name__)
