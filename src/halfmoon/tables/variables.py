"""The variables of a .mat file, as matrices of numbers or of labels."""

import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatlabOpaque

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.messages import Message
from halfmoon.tables.reading import dense


class Skipped(NamedTuple):
    reason: Message
    could_be_data: bool = False


_OBJECT = Skipped(
    Message(
        "a MATLAB table, categorical, string or other object. Save a table with writetable(T, 'data.xlsx'), "
        "and labels as cellstr(labels)"
    ),
    could_be_data=True,
)


def variables_in(path: Path) -> dict[str, Array | Skipped]:
    """A struct's fields are variables too. They go by their own names, or by data.x where that is needed."""
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it gives all objects one name, and warns of that
        try:
            content = loadmat(file)
        except NotImplementedError:
            raise InputError("it is a version 7.3 file; save it again in MATLAB with save -v7") from None
        except Exception as error:  # SciPy raises many kinds for a damaged file
            raise InputError(
                "it is not a MATLAB file that can be opened ({error}); save it with save -v7", error=error
            ) from None
    found = dict(one for name, value in content.items() if not name.startswith("__") for one in _fields(name, value))
    counts = Counter(name.rpartition(".")[2] for name in found)
    return {short if counts[short := name.rpartition(".")[2]] == 1 else name: value for name, value in found.items()}


def _fields(name: str, value: Any) -> Iterator[tuple[str, Array | Skipped]]:
    if isinstance(value, MatlabOpaque):
        own = value.flat[0][0]
        yield own.decode(errors="replace") if name == "None" and isinstance(own, bytes) else name, _OBJECT
    elif isinstance(value, np.ndarray) and value.dtype.names:
        for field in value.dtype.names:  # in an array of structs, each is a sample
            yield from _fields(f"{name}.{field}", value[field].item() if value.size == 1 else value[field])
    else:
        yield name, _matrix(np.asarray(dense(value, name)))


def _matrix(value: Array) -> Array | Skipped:
    if value.size < 2:
        return Skipped(Message("a single value"))
    if value.dtype.kind == "U":
        return np.char.strip(value).astype(object).reshape(-1, 1)
    if value.dtype.kind == "c":
        return Skipped(Message("complex; save its real and imaginary parts apart"), could_be_data=True)
    if value.ndim > 2:
        return Skipped(Message("more than two dimensions; reshape it"), could_be_data=True)
    if value.dtype.kind in "biuf":
        return value.astype(float)
    if all(isinstance(cell, np.ndarray) and cell.size <= 1 and cell.dtype.kind in "biufU" for cell in value.flat):
        return np.asarray(np.vectorize(lambda cell: cell.item() if cell.size else None, otypes=[object])(value))
    return Skipped(Message("cells that hold more than single values; use cell2mat"), could_be_data=True)
