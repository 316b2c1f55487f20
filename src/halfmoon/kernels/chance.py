"""Random numbers that depend only on a seed and a place, so that no generator's state is kept or shared."""

from typing import Any

import numpy as np

from halfmoon.kernels.jit import inline, kernel, routine
from halfmoon.kernels.layout import Array
from halfmoon.kernels.simd import Pointer, start


def random_bits(key: Any, counter: Any) -> Any:
    """SplitMix64 (Steele, Lea and Flood, 2014): 64 random bits that depend on nothing but two uint64 numbers."""
    z = key + (counter + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


_random_bits = inline(random_bits)


@kernel
def draw_uniform(out: Array, seeds: Array, stream: int) -> None:
    """Fill `out` (seeds, count) with numbers in (-1, 1). Each depends only on its seed, its stream and its place."""
    for k in range(len(seeds)):
        key = _random_bits(_random_bits(np.uint64(seeds[k]), np.uint64(1)), np.uint64(stream))
        for place in range(out.shape[1]):
            out[k, place] = (np.int64(_random_bits(key, np.uint64(place)) >> np.uint64(12)) + 0.5) * 2.0**-51 - 1


@routine
def shuffle_rows(order: Pointer, rows: int, seed: int, epoch: int) -> None:
    """Fill `order` with this epoch's permutation, by the inside-out shuffle of Fisher and Yates."""
    key = _random_bits(_random_bits(np.uint64(seed), np.uint64(0)), np.uint64(epoch))
    half = np.uint64(32)
    for row in range(rows):
        place = (_random_bits(key, np.uint64(row)) >> half) * np.uint64(row + 1) >> half
        order[row] = order[place]
        order[place] = row


@kernel
def shuffle_epochs(orders: Array, seed: int, first: int) -> None:
    """Fill `orders` (epochs, rows) with the permutations of the epochs from `first`."""
    for k in range(len(orders)):
        shuffle_rows(start(orders) + k * orders.shape[1], orders.shape[1], seed, first + k)
