"""One epoch of the perceptron's learning rule."""

import numpy as np

from halfmoon.kernels.chance import shuffle_rows
from halfmoon.kernels.jit import kernel
from halfmoon.kernels.layout import Array
from halfmoon.kernels.machine import pointer_at
from halfmoon.kernels.rows import Rows, cell, row_at


@kernel
def correct_mistakes(rows: Rows, weights: Array, rate: float, order_seed: int, epoch: int) -> int:
    """w += rate (t - a) p for each row, where a = sign(w'p) and the last weight is the bias. Returns the mistakes."""
    if rows.order:
        shuffle_rows(pointer_at(rows.order, np.uint32), rows.size, order_seed, epoch)
    inputs, mistakes = len(weights) - 1, 0
    for position in range(rows.size):
        row = row_at(rows.order, position)
        net_input = weights[inputs]
        for i in range(inputs):
            net_input += weights[i] * cell(rows.inputs, row, i)
        error = cell(rows.targets, row, 0) - (1 if net_input >= 0 else -1)
        if error:
            mistakes += 1
            for i in range(inputs):
                weights[i] += rate * error * cell(rows.inputs, row, i)
            weights[inputs] += rate * error
    return mistakes
