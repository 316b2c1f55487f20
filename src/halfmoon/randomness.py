"""Random numbers for dealing and shuffling a user's rows."""

import numpy as np

_OUR_STREAM = 0x4A1F_300D


def own_generator(seed: int = 0) -> np.random.Generator:
    """Apart from `default_rng(seed)`, with which the user may have shuffled the table.

    The same permutation would undo theirs, and a random split would then be a block of the sorted table.
    """
    return np.random.default_rng([seed, _OUR_STREAM])
