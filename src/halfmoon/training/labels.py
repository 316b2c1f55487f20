"""Class labels as targets."""

from typing import Any

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.messages import Option, listed

MAX_TARGET_CELLS = 1_000_000_000  # rows times classes

_SOFTMAX, _BINARY = "softmax_cross_entropy", "binary_cross_entropy"
USE_SOFTMAX = Option("loss", _SOFTMAX)


def _column(t: Any) -> Array | None:
    """`t` as a flat array of whole numbers or of text, if it is one."""
    try:
        labels = np.asarray(t, object if isinstance(t, list | tuple) else None)
    except ValueError:
        return None
    if labels.size == 0 or labels.ndim == 0 or labels.shape[1:] not in ((), (1,)):
        return None
    labels = labels.ravel()
    if labels.dtype.kind == "O":
        is_text = [isinstance(label, str) for label in labels]
        if any(is_text) and not all(is_text):
            row = is_text.index(False)
            raise InputError(
                "every class label must be text if one is, but row {row} has {label}", row=row, label=labels[row]
            )
        if not all(map(np.isscalar, labels)):
            return None
        labels = np.array(labels.tolist())
    if labels.dtype.kind == "f":
        return labels if np.isfinite(labels).all() and not (labels % 1).any() else None
    return labels if labels.dtype.kind in "biuU" else None


def classes_in(t: Any, losses: set[str]) -> Array | None:
    """The sorted classes, if `t` is labels that these losses want as outputs. Under any other loss it is numbers."""
    if not losses <= {_SOFTMAX, _BINARY}:
        is_numbers = isinstance(t, np.ndarray) and t.dtype.kind in "biuf"
        if not is_numbers and (labels := _column(t)) is not None and labels.dtype.kind == "U":
            raise InputError("t holds text. If those are class labels, pass {option}", option=USE_SOFTMAX)
        return None
    labels = _column(t)
    if labels is None:
        return None
    classes = np.unique(labels)
    if _SOFTMAX not in losses and classes.dtype.kind != "U" and np.isin(classes, (0, 1)).all():
        return None  # they are the targets already
    return classes


def targets_for(name: str, t: Any, classes: Array, losses: set[str]) -> Array:
    """One column of 0 and 1 for each class; or, for a single sigmoid, 1 for the second class."""
    if _BINARY in losses and (len(classes) != 2 or _SOFTMAX in losses):
        raise InputError(
            "loss binary_cross_entropy takes two classes in one output, and {name} has {count:,}; pass {option}",
            name=name,
            count=len(classes),
            option=USE_SOFTMAX,
        )
    if len(classes) < 2:
        raise InputError("{name} has only the class {label}, and needs two or more", name=name, label=classes[0])
    labels = _column(t)
    if labels is None:
        raise InputError("{name} must be one class label for each row, with none missing", name=name)
    if len(labels) * len(classes) > MAX_TARGET_CELLS:
        raise InputError(
            "{name} has {count:,} classes in {rows:,} rows, and their product may be {most:,}",
            name=name,
            count=len(classes),
            rows=len(labels),
            most=MAX_TARGET_CELLS,
        )
    places = {label: place for place, label in enumerate(classes.tolist())}
    present, inverse = np.unique(labels, return_inverse=True)
    if strangers := [label for label in present.tolist() if label not in places]:
        raise InputError(
            "{name} has {labels}, but the classes are {classes}",
            name=name,
            labels=listed(map(repr, strangers)),
            classes=listed(map(repr, places)),
        )
    numbers = np.array([places[label] for label in present.tolist()])[inverse]
    if _BINARY in losses:
        return numbers.astype(np.float32)
    targets = np.zeros((len(labels), len(classes)), np.float32)
    targets[np.arange(len(labels)), numbers] = 1
    return targets
