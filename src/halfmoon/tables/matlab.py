"""The variables of a .mat file as one table."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import loadmat

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.options.reading import Reading
from halfmoon.tables.table import Table

# Where there is a y, a t is more likely the time.
_TARGET_NAMES = (r"y(_?(train|data|all|\d+))?|.*(target|output|label).*", r"t(_?(train|data|all|\d+))?")


def _variables(path: Path) -> dict[str, Array]:
    """Matrices of numbers, and cell arrays of labels."""
    with path.open("rb") as file:
        try:
            content = loadmat(file)
        except NotImplementedError:
            raise InputError("it is a version 7.3 file; save it again in MATLAB with save -v7") from None
        except Exception as error:  # SciPy raises many kinds for a damaged file
            raise InputError(f"it is not a MATLAB file that can be opened: {error}") from None
    found = {}
    for name, value in content.items():
        if not isinstance(value, np.ndarray) or value.size < 2:
            continue
        if value.dtype.kind == "c":
            raise InputError(f"its variable {name} is complex; save its real and imaginary parts apart")
        if value.ndim == 2 and value.dtype.kind in "biuf":
            found[name] = value.astype(float)
        elif value.ndim == 2 and value.dtype.kind == "O" and all(np.size(cell) <= 1 for cell in value.flat):
            found[name] = np.vectorize(lambda cell: cell.item() if cell.size else None, otypes=[object])(value)
    return found


def _columns(matrices: dict[str, Array]) -> Any:
    frames = [pd.DataFrame(value).infer_objects() for value in matrices.values()]
    names = [f"{n}_{j + 1}" if v.shape[1] > 1 else n for n, v in matrices.items() for j in range(v.shape[1])]
    return pd.concat(frames, axis=1).set_axis(names, axis=1)


def _samples_across(matrices: dict[str, Array], reading: Reading, listing: str) -> tuple[bool, int]:
    """Whether the samples are in columns, and how many there are."""
    first, across = next(iter(matrices.values())), reading.transpose
    if across is None and reading.names:  # the model knows how many inputs a sample has
        fits = [sum(value.shape[axis] for value in matrices.values()) == len(reading.names) for axis in (0, 1)]
        if fits[0] != fits[1]:
            return fits[0], first.shape[fits[0]]
    counts = set.intersection(*({*value.shape} - {1} for value in matrices.values()))
    if not counts:
        raise InputError(f"its variables share no number of samples: {listing}. Choose some, as in --sheet P,T")
    if across is None:
        if (len(counts) == 2 and len(first) < first.shape[1]) or all(len(v) == v.shape[1] for v in matrices.values()):
            raise InputError(f"the samples of {listing} could be columns or rows; pass --transpose or --no-transpose")
        across = all(value.shape[1] == max(counts) for value in matrices.values())
    return across, first.shape[across] if len(counts) == 2 else max(counts)


def _target_variables(matrices: dict[str, Array]) -> list[str]:
    for pattern in _TARGET_NAMES:
        if named := [name for name in matrices if re.fullmatch(pattern, name, re.IGNORECASE)]:
            return named
    return [min(reversed(matrices), key=lambda name: matrices[name].shape[1])]


def read_mat(path: Path, reading: Reading) -> Table:
    matrices = _variables(path)
    listing = ", ".join(f"{name} ({len(value)}x{value.shape[1]})" for name, value in matrices.items())
    chosen = [name.strip() for name in str(reading.sheet).split(",")] if reading.sheet else None
    if not matrices or not matrices.keys() >= set(chosen or []):
        raise InputError(f"--sheet must list some of its matrices: {listing}" if matrices else "it holds no matrix")
    known = {re.sub(r"_\d+$", "", name) for name in reading.names or ()}
    if chosen:
        matrices = {name: matrices[name] for name in chosen}
    elif not known & matrices.keys() and len({bool(re.search("test|new|valid", n.lower())) for n in matrices}) > 1:
        raise InputError(
            f"it seems to hold several sets: {listing}. Choose one, with its target last, as in --sheet P,T"
        )

    across, samples = _samples_across(matrices, reading, listing)
    turned = {name: value.T if across else value for name, value in matrices.items()}
    upright = {name: value if len(value) == samples else value.T for name, value in turned.items()}
    targets = [] if len(upright) == 1 else chosen[-1:] if chosen else _target_variables(upright)
    upright = {name: upright[name] for name in sorted(upright, key=lambda name: name in targets)}
    frame, count = _columns(upright), sum(upright[name].shape[1] for name in targets)
    return Table(
        frame,
        list(frame.columns),
        named=set(reading.names or ()) <= set(frame.columns),  # other variables' columns are matched by position
        reading=reading,
        usual_targets=list(range(frame.shape[1] - count, frame.shape[1])),
        remarks=[f"variables {', '.join(upright)}, with samples in {'columns' if across else 'rows'}"],
    )
