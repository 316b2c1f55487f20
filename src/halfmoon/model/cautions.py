"""Why a row's prediction may be worse than the model's score."""

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.messages import Message, in_turn, listed
from halfmoon.model.schema import UNSEEN, Category, Schema

_MOST_NAMES = 5


def cautions(schema: Schema, values: Array, novelty: Array) -> tuple[Array, list[Message | None]]:
    """Each row's index into a list of the different cautions, of which the first is None."""
    given = schema.inputs(values).given
    is_label = np.array([isinstance(column, Category) for column in schema.columns])
    low, high = np.array(
        [(-np.inf, np.inf) if isinstance(one, Category) else (one.low, one.high) for one in schema.columns]
    ).T
    marks = [(given < low) | (given > high), np.isnan(given), (given == UNSEEN) & is_label]
    is_novel = (novelty > 1) & ~(marks[0] | marks[2]).any(axis=1)
    flags = np.hstack([*marks, is_novel[:, None]])
    rows = np.flatnonzero(flags.any(axis=1))
    codes = np.zeros(len(values), int)
    codes[rows] = 1 + pd.factorize(np.array([row.tobytes() for row in np.packbits(flags[rows], axis=1)], object))[0]
    firsts = rows[np.unique(codes[rows], return_index=True)[1]]
    return codes, [None, *(_caution(schema, flags[row]) for row in firsts)]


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
