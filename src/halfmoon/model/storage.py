"""The model file: a zip archive of one JSON document. `docs/model-format.md` describes it."""

import json
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from halfmoon.checks import Array, numbers
from halfmoon.errors import InputError
from halfmoon.files import PathLike, replacing
from halfmoon.model.encoder import Category, Encoder, Quantity
from halfmoon.network import Network

FORMAT = 1
MAX_BYTES = 3_000_000_000
_MEMBER = "model.json"

Parts = tuple[Encoder, list[Network], Array | None, dict[str, Any]]


def save(
    path: PathLike, encoder: Encoder, networks: list[Network], errors: Array | None, search: dict[str, Any]
) -> None:
    layers = [{"weights": one.weights, "biases": one.biases, "activations": one.activations} for one in networks]
    document = {"format": FORMAT, "encoder": asdict(encoder), "networks": layers, "errors": errors, "search": search}
    text = json.dumps(document, allow_nan=False, default=lambda array: array.tolist())
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(
            zipfile.ZipInfo(_MEMBER), text, zipfile.ZIP_DEFLATED, 1
        )  # no date, so equal models are equal files


def load(path: PathLike) -> Parts:
    name = Path(path).name
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if archive.getinfo(_MEMBER).file_size > MAX_BYTES:
                    raise ValueError(f"it unpacks to more than {MAX_BYTES:,} bytes")
                document = json.loads(archive.read(_MEMBER))
            if not document["format"] > FORMAT:
                return _parts(document)
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            OSError,
            RuntimeError,
            LookupError,
            TypeError,
            ValueError,
        ) as error:
            raise InputError(f"{name} is not a halfmoon model, or is damaged or cut short ({error})") from None
    raise InputError(
        f"{name} has format {document['format']}, and this halfmoon reads up to {FORMAT}; upgrade halfmoon"
    )


def _parts(document: dict[str, Any]) -> Parts:
    columns = {
        side: [(Category if one["kind"] == "category" else Quantity)(**one) for one in document["encoder"][side]]
        for side in ("inputs", "targets")
    }
    encoder = Encoder(**document["encoder"] | columns)
    networks = [Network(**one) for one in document["networks"]]
    inputs, outputs = (sum(one.width for one in side) for side in columns.values())
    outputs -= len(encoder.classes or []) == 2
    if {(one.sizes[0], one.sizes[-1]) for one in networks} != {(inputs, outputs)}:
        raise ValueError("its networks do not fit its columns")
    errors = None if encoder.classes else np.reshape(numbers("errors", document["errors"]), (101, outputs))
    return encoder, networks, errors, document["search"]
