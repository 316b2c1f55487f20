"""The processor's peak: multiply-adds a second on every core, in a loop that does nothing else."""

from functools import cache
from itertools import pairwise

from timing import once

from halfmoon.kernels.jit import kernel
from halfmoon.kernels.layout import aligned_zeros, lane_count
from halfmoon.kernels.simd import VECTOR, lanes, load, start, store
from halfmoon.kernels.tiles import Shape
from halfmoon.recipe import parameter_count
from halfmoon.threads import cores, side_by_side

_SUMS = Shape(12, 1)  # enough to keep every unit busy, and few enough for AVX2's registers
_ROUNDS = 5_000_000


@kernel
def _multiply_add(memory, rounds):
    sums, factor = load(start(memory), _SUMS, lanes(memory)), load(start(memory), VECTOR)
    for _ in range(rounds):
        sums = sums * factor + factor
    store(start(memory), sums, lanes(memory))


@cache
def peak(dtype):
    numbers = _SUMS.height * lane_count(dtype)

    def spin():
        side_by_side(lambda _: _multiply_add(aligned_zeros((numbers,), dtype), _ROUNDS), cores())

    return cores() * numbers * _ROUNDS / min(once(spin) for _ in range(20))


def multiply_adds(case):
    """Those of a case's matrix products. Activations and updates, most of a narrow network's work, are not counted."""
    weights = [a * b for a, b in pairwise(case.layers)]
    forward, backward, parameters = sum(weights), sum(weights[1:]), parameter_count(case.layers)
    if case.optimizer == "lm":  # for each output a line of J and its share of J'J; then one trial
        for_row = 2 * forward + case.layers[-1] * (backward + parameters + parameters**2 / 2)
    else:
        for_row = 2 * forward + backward
    return for_row * case.rows * case.epochs * case.networks
