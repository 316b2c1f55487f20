"""Dropout (Srivastava and others, 2014): while a block learns, some of the inputs to each layer are silenced.

Drawing a number for each would take longer than the layer. So each line of a block is multiplied by a stretch of one
mask that was drawn beforehand. The backward pass needs no mask: a silent ReLU has no slope.
"""

import numpy as np

from halfmoon.kernels.jit import inline
from halfmoon.kernels.layout import Array
from halfmoon.kernels.machine import pointer_at
from halfmoon.kernels.simd import VECTOR, Pointer, fill, lanes, load, store

_PLACE_BITS = 11
_LENGTH = (1 << _PLACE_BITS) + 256  # a stretch may begin at any place, and cover the largest block


def draw_masks(inputs: float, hidden: float, seed: int) -> Array:
    """For these shares of the inputs and of the hidden neurons. The rest are scaled up, so that the mean is kept."""
    is_kept = np.random.default_rng(seed).permutation(_LENGTH) >= _LENGTH * np.array([[inputs], [hidden]])
    return np.asarray(is_kept / is_kept.mean(axis=1, keepdims=True), np.float32)


@inline
def drop_out(values: Pointer, lines: int, rows: int, masks: int, which: int, key: int) -> None:
    """`values` is (lines, rows). The stretches depend only on `key`."""
    mask, like, state = pointer_at(masks, np.float32) + which * _LENGTH, fill(values, VECTOR, 0), np.uint64(key)
    for line in range(lines):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        stretch, at = mask + np.int64(state >> np.uint64(64 - _PLACE_BITS)), values + line * rows
        for r in range(0, rows, lanes(values)):
            store(at + r, load(at + r, VECTOR) * fill(values, like, load(stretch + r, like)))
