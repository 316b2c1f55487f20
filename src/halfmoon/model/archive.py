"""The model file: a zip archive of one JSON document, which holds no code."""

import json
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from halfmoon.errors import InputError
from halfmoon.files import PathLike, replacing
from halfmoon.network import FILE_KIND

FORMAT = 2
MAX_BYTES = 3_000_000_000
_MOST_PACKING = 20  # weights pack to half their size
_SMALL_BYTES = 20_000_000  # a document this small may pack to any size
_BYTES_PER_CONTAINER = 8  # a list or an object takes ten times that in memory
_MEMBER = "model.json"

Document = dict[str, Any]
Restored = TypeVar("Restored")


def write(path: PathLike, document: Document) -> None:
    text = json.dumps({"format": FORMAT} | document, allow_nan=False, default=lambda array: array.tolist())
    packing = zipfile.ZIP_DEFLATED
    if len(text) > _SMALL_BYTES and len(text) > _MOST_PACKING / 2 * len(zlib.compress(text.encode(), 1)):
        packing = zipfile.ZIP_STORED  # or it would be taken for a zip bomb
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MEMBER), text, packing, 1)  # with no date, equal models are equal files


def _refuse_constant(name: str) -> None:
    raise ValueError(f"it holds {name}")


def _unpack(path: Path) -> Document:
    with zipfile.ZipFile(path) as archive:
        size = archive.getinfo(_MEMBER).file_size
        if size > min(MAX_BYTES, max(_SMALL_BYTES, _MOST_PACKING * path.stat().st_size)):
            raise ValueError(f"it would unpack to {size:,} bytes")
        with archive.open(_MEMBER) as member:
            text = member.read(size)
    if text.count(b"[") + text.count(b"{") > max(len(text) / _BYTES_PER_CONTAINER, 1e6):
        raise ValueError("it holds more lists than numbers")
    return dict(json.loads(text, parse_constant=_refuse_constant))


def read(path: PathLike, restore: Callable[[Document], Restored]) -> Restored:
    """Whatever `restore` finds wrong with the document becomes one clear error."""
    path = Path(path)
    with path.open("rb") as file:  # a file that is missing or locked is not a damaged one
        start = file.read(100)
    if FILE_KIND.encode() in start:
        raise InputError(
            "{name} holds a bare network, which Network.load opens and wrap makes a model of", name=path.name
        )
    damage = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ArithmeticError)
    try:
        document = _unpack(path)
        if not document["format"] > FORMAT:
            return restore(document)
    except (*damage, LookupError, TypeError, ValueError, AttributeError) as error:
        problem = "{name} is not a halfmoon model, or is damaged or cut short ({error})"
        raise InputError(problem, name=path.name, error=str(error)[:200]) from None
    raise InputError(
        "{name} has format {found}, and this halfmoon reads up to {newest}; upgrade halfmoon",
        name=path.name,
        found=document["format"],
        newest=FORMAT,
    )
