"""The numeric variables of a .mat file as one table."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
from scipy.io import loadmat

from halfmoon.errors import InputError
from halfmoon.tables.sources import Reading

_TARGET_NAME = re.compile(r"[ty]([_\d].*)?|.*(target|output|label).*", re.IGNORECASE)


def read_mat(path: Path, reading: Reading) -> tuple[Any, list[int], str]:
    """The table, the columns of its target variable, and a description."""
    try:
        with path.open("rb") as file:
            content = loadmat(file)
    except NotImplementedError:
        raise InputError("it is a version 7.3 file; save it again in MATLAB with save -v7") from None
    except PermissionError:
        raise
    except Exception as error:  # SciPy raises many kinds for a damaged file
        raise InputError(f"it is not a MATLAB file that can be opened: {error}") from None
    matrices = {
        name: value
        for name, value in content.items()
        if getattr(value, "ndim", 0) == 2 and hasattr(value, "flags") and value.dtype.kind in "biuf" and value.size > 1
    }
    listing = ", ".join(f"{name} ({len(value)}x{value.shape[1]})" for name, value in matrices.items()) or "none"
    if reading.sheet:
        wanted = [name.strip() for name in str(reading.sheet).split(",")]
        if not matrices.keys() >= set(wanted):
            raise InputError(f"--sheet must list some of its numeric matrices, which are {listing}")
        matrices = {name: matrices[name] for name in wanted}
    counts = set.intersection(*({*value.shape} - {1} for value in matrices.values())) if matrices else set()
    if not counts:
        raise InputError(f"its numeric matrices share no number of samples: {listing}. Choose some, as in --sheet P,T")

    first = next(iter(matrices.values()))
    across = reading.transpose
    if across is None:
        if (len(counts) == 2 and len(first) < first.shape[1]) or all(len(v) == v.shape[1] for v in matrices.values()):
            raise InputError(f"the samples of {listing} could be columns or rows; pass --transpose or --no-transpose")
        across = all(value.shape[1] == max(counts) for value in matrices.values())
    samples = first.shape[across] if len(counts) == 2 else max(counts)
    turned = {name: value.T if across else value for name, value in matrices.items()}
    upright = {name: value if len(value) == samples else value.T for name, value in turned.items()}

    order = sorted(upright, key=lambda name: (bool(_TARGET_NAME.fullmatch(name)), -upright[name].shape[1]))
    names = [f"{n}_{j + 1}" if upright[n].shape[1] > 1 else n for n in order for j in range(upright[n].shape[1])]
    frame = pd.concat([pd.DataFrame(upright[name].astype(float)) for name in order], axis=1).set_axis(names, axis=1)
    targets = list(range(len(names) - upright[order[-1]].shape[1], len(names))) if len(order) > 1 else []
    return frame, targets, f"variables {', '.join(order)}, with samples in {'columns' if across else 'rows'}"
