"""Why a row's prediction may be worse than the model's score."""

import numpy as np

from halfmoon.checks import Array
from halfmoon.messages import Message, in_turn, listed
from halfmoon.model.schema import UNSEEN, Category, Schema

_MOST_NAMES = 5
_CHUNK_CELLS = 1 << 20


def _flags(schema: Schema, values: Array, novelty: Array) -> Array:
    """For each row: which inputs are outside their range, which blank, which unseen; and whether it is novel."""
    given = schema.inputs(values).given
    is_label = np.array([isinstance(column, Category) for column in schema.columns])
    low, high = np.array(
        [(-np.inf, np.inf) if isinstance(one, Category) else (one.low, one.high) for one in schema.columns]
    ).T
    marks = [(given < low) | (given > high), np.isnan(given), (given == UNSEEN) & is_label]
    is_novel = (novelty > 1) & ~(marks[0] | marks[2]).any(axis=1)
    return np.hstack([*marks, is_novel[:, None]])


def cautions(schema: Schema, values: Array, novelty: Array) -> tuple[Array, list[Message | None]]:
    """Each row's index into a list of the different cautions, of which the first is None."""
    codes, known = np.zeros(len(values), int), dict[bytes, int]()
    messages: list[Message | None] = [None]
    step = _CHUNK_CELLS // values.shape[1] + 1
    for first in range(0, len(values), step):
        flags = _flags(schema, values[first : first + step], novelty[first : first + step])
        rows = np.flatnonzero(flags.any(axis=1))
        for row, packed in zip(rows.tolist(), np.packbits(flags[rows], axis=1), strict=True):
            if (key := packed.tobytes()) not in known:
                known[key] = len(messages)
                messages.append(_caution(schema, flags[row]))
            codes[first + row] = known[key]
    return codes, messages


def _caution(schema: Schema, flags: Array) -> Message:
    outside, blank, unseen = (
        listed((schema.names[c] for c in np.flatnonzero(marks)), _MOST_NAMES) if marks.any() else None
        for marks in flags[:-1].reshape(3, -1)
    )
    parts = [
        outside and Message("outside the training range: {names}", names=outside),
        blank and Message("filled in: {names}", names=blank),
        unseen and Message("unseen category: {names}", names=unseen),
        Message("a combination of inputs unlike any trained on") if flags[-1] else None,
    ]
    return in_turn(filter(None, parts))  # type: ignore[no-any-return]
