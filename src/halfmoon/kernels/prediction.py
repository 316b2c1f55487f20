"""A network's outputs. The lanes hold neurons, so one row fills them as well as many, and gets the same bits.

Buffers: `memory` has a matrix (rows, whole vectors) for the inputs of a block of rows, and one for each layer.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from halfmoon.kernels.jit import inline, kernel
from halfmoon.kernels.layout import LAYER, Array
from halfmoon.kernels.machine import aligned
from halfmoon.kernels.neurons import LINEAR, SOFTMAX, activate_all, exp, plug_in_forward
from halfmoon.kernels.products import WIDE_LINE, Matrix, Product, multiply
from halfmoon.kernels.rows import StridedArray, add_sparse_row, cell, cells, is_contiguous, table_fields
from halfmoon.kernels.simd import VECTOR, fill, lanes, load, start, store, total

BLOCK_ROWS = 32
SPARE = 128  # numbers in `memory` beyond the matrices, for aligning them and for the last tile


@inline
def _copy_rows(table: StridedArray, first: int, last: int, rows: int, columns: int, out: Matrix) -> bool:
    """Extra rows repeat the last. Returns whether every number is finite."""
    n, zeros, finite = lanes(out.first), fill(out.first, VECTOR, 0), True
    in_vectors = columns & -n if is_contiguous(table) else 0
    for r in range(rows):
        line, row = out.first + r * out.stride, min(first + r, last)
        if table.starts:
            for at in range(0, out.stride, n):
                store(line + at, zeros)
            add_sparse_row(table, row, line, 1)
            continue
        for at in range(0, in_vectors, n):
            store(line + at, cells(table, row, at, line))
            zeros += 0 * load(line + at, VECTOR)  # NaN, unless it is finite
    for column in range(columns if table.starts else in_vectors, columns):
        for r in range(rows):
            out.first[r * out.stride + column] = cell(table, min(first + r, last), column)
            finite &= abs(out.first[r * out.stride + column]) < np.inf
    return finite and total(zeros) == 0


@inline
def _softmax(a: Matrix, rows: int, neurons: int) -> None:
    n = lanes(a.first)
    for r in range(rows):
        line = a.first + r * a.stride
        top = line[0]
        for j in range(1, neurons):
            top = line[j] if line[j] > top else top
        for at in range(0, neurons, n):
            store(line + at, exp(load(line + at, VECTOR) - top))
    for r in range(rows):
        line = a.first + r * a.stride
        mass = line[0]
        for j in range(1, neurons):
            mass += line[j]
        for at in range(0, neurons, n):
            store(line + at, load(line + at, VECTOR) / mass)


@kernel
def predict_rows(layer_bytes: Array, parameters: Array, inputs: tuple[int, ...], out: Array, memory: Array) -> bool:
    """Write the outputs for the first len(out) rows of a `StridedArray`, and say whether all its numbers were finite.

    Plain arrays and tuples are the quickest to pass, which matters for one row.
    """
    layers, table, n = layer_bytes.view(LAYER), StridedArray(*inputs), lanes(memory)
    values, sound = aligned(start(memory)), True
    for first in range(0, len(out), BLOCK_ROWS):
        count = min(BLOCK_ROWS, len(out) - first)
        rows = count if count % 4 < 2 else (count + 3) & -4  # a tile of four reads the weights only once
        a = Matrix(values, layers[0].target, 1)
        sound &= _copy_rows(table, first, first + count - 1, rows, layers[0].inputs, a)
        for m in range(len(layers)):
            layer = layers[m]
            weights = Matrix(start(parameters) + layer.weights, layer.stride, 1)
            biases = Matrix(start(parameters) + layer.biases, 0, 1)
            net_inputs = Matrix(values + layer.target * rows, (layer.neurons + n - 1) & -n, 1)
            multiply(Product(net_inputs, a, weights, biases, rows, layer.inputs, False), net_inputs.stride)
            a = net_inputs
            if layer.plug_in:
                plug_in_forward(layer.plug_in, a.first, a.first, rows * a.stride)
            elif layer.activation == SOFTMAX:
                _softmax(a, rows, layer.neurons)
            elif layer.activation != LINEAR:
                activate_all(layer.activation, a.first, rows * a.stride, WIDE_LINE)
        for j in range(out.shape[1]):
            for r in range(count):
                out[first + r, j] = a.first[r * a.stride + j]
    return sound


def predict_into(outs: Any, networks: Sequence[tuple[Array, Array]], slots: int, inputs: Array) -> bool:
    """Fill one of `outs` for each network: its layers' bytes and its parameters, with at most this many `slots`."""
    memory = np.empty(min(len(outs[0]) + 2, BLOCK_ROWS) * slots + SPARE, outs[0].dtype)
    table, finite = table_fields(inputs), True
    for k, (layer_bytes, parameters) in enumerate(networks):
        finite = predict_rows(layer_bytes, parameters, table, outs[k], memory)
    return finite
