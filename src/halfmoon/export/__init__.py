"""A model as a file that runs without halfmoon. Each takes raw inputs and gives original units or labels.

Every format prints `Model.program()`, so none of them knows how a column is scaled or a class decoded.

source, languages        Python, C and MATLAB
graph                    ONNX
workbook, cells          Excel
equation, mathematics    Markdown with LaTeX
elements                 what those two share
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from halfmoon import checks
from halfmoon.errors import InputError, needing
from halfmoon.export.source import source_code
from halfmoon.files import PathLike, write
from halfmoon.messages import LANGUAGES, Option
from halfmoon.model import Model
from halfmoon.network import Network
from halfmoon.options.exporting import Exporting
from halfmoon.wrapping import wrap


class Order(NamedTuple):
    name: str  # the file's, without its suffix
    language: str = "en"
    rows: int | None = None


class Format(NamedTuple):
    suffix: str
    render: Callable[[Model, Order], str | bytes]


def _excel(model: Model, order: Order) -> bytes:
    from halfmoon.export.workbook import workbook_bytes

    return workbook_bytes(model, order.rows, order.language)


def _equation(model: Model, order: Order) -> str:
    from halfmoon.export.equation import equation_text

    return equation_text(model, order.language)


def _source(to: str, model: Model, order: Order) -> str:
    return source_code(to, model, order.name)


def _onnx(model: Model, order: Order) -> bytes:
    with needing("onnx", "exporting to ONNX"):
        from halfmoon.export.graph import onnx_bytes
    return onnx_bytes(model)


FORMATS = {
    "excel": Format(".xlsx", _excel),
    "equation": Format(".md", _equation),
    "python": Format(".py", partial(_source, "python")),
    "c": Format(".c", partial(_source, "c")),
    "matlab": Format(".m", partial(_source, "matlab")),
    "onnx": Format(".onnx", _onnx),
}


def export(model: Any, to: str, path: PathLike, *, language: str = "en", rows: int | None = None) -> None:
    """Write a `Model` or a `Network`. `language` is that of a workbook or an equation; `rows` is a workbook's length.

    A model of another kind, such as a series', has `exported(to, name)` for the formats that it can give.
    """
    to, path = checks.choice("to", to, FORMATS), Path(path)
    order = Order(path.stem, checks.choice("language", language, LANGUAGES), Exporting(rows=rows).rows)
    if to == "excel" and path.suffix.lower() != ".xlsx":
        raise InputError("Excel opens a workbook only if its name ends in .xlsx, unlike {name!r}", name=path.name)
    if rows and to != "excel":
        raise InputError("{rows} is only for {excel}", rows=Option("rows"), excel=Option("to", "excel"))
    if isinstance(model, Model | Network):
        write(path, FORMATS[to].render(model if isinstance(model, Model) else wrap(model), order))
    elif hasattr(model, "exported"):
        write(path, model.exported(to, order.name))
    else:
        raise InputError("only a model or a network can be exported, and not a {kind}", kind=type(model).__name__)
