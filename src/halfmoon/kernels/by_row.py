"""Back-propagation of a block of rows. The lanes of a vector hold neighbouring rows.

Buffers: `values`, `sensitivities` and `net_inputs` are (slots, rows) and `targets` is (outputs, rows), where `rows` is
the block's size rounded up to whole vectors. The extra rows repeat the last one, with a weight of zero.
"""

from typing import Any, NamedTuple

import numpy as np

from halfmoon.kernels.dropout import drop_out
from halfmoon.kernels.jit import inline, routine
from halfmoon.kernels.layout import Array, Layout, Record, aligned_zeros, lane_count
from halfmoon.kernels.neurons import (
    LINEAR,
    SOFTMAX,
    activate_all,
    apply_slopes,
    plug_in_backward,
    plug_in_forward,
    score,
    softmax,
)
from halfmoon.kernels.products import (
    PANEL,
    WIDE_LINE,
    Matrix,
    Product,
    correlate_by_dots,
    correlate_by_panels,
    multiply,
)
from halfmoon.kernels.rows import (
    Rows,
    StridedArray,
    add_sparse_row,
    cell,
    cells,
    copy_column,
    fetch_ahead,
    fetch_cell,
    is_by_columns,
    is_contiguous,
    row_at,
)
from halfmoon.kernels.simd import VECTOR, Pointer, fill, head, lanes, load, load_transposed, store, total

CACHE_BYTES = 192 * 1024


class Block(NamedTuple):
    """The buffers of one thread."""

    values: Pointer
    sensitivities: Pointer
    net_inputs: Pointer
    targets: Pointer
    weights: Pointer  # of the rows
    ones: Pointer  # a row of ones, followed by a zero
    panel: Pointer
    capacity: int  # in rows
    masks: int  # for dropout: see `Method`


def block_capacity(layout: Layout, dtype: str) -> int:
    """As many rows as stay well inside the second cache, but enough to fill the widest tile."""
    n = lane_count(dtype)
    row_bytes = 2 * np.dtype(dtype).itemsize * int(layout.layers["neurons"].sum())
    return n * min(max(CACHE_BYTES // (row_bytes * n * PANEL), 1) * PANEL, 16)


def block_memory(layout: Layout, capacity: int, dtype: str) -> Array:
    """Memory for `block_in`."""
    memory = aligned_zeros(((3 + PANEL * lane_count(dtype) + 4 * layout.slots) * capacity,), dtype)
    memory[:capacity] = 1
    return memory


@inline
def block_in(memory: Pointer, layout: Layout, capacity: int, masks: int) -> Block:
    panel, buffer = memory + 3 * capacity, layout.slots * capacity
    values = panel + PANEL * lanes(memory) * capacity
    sensitivities, targets, net_inputs = values + buffer, values + 2 * buffer, values + 3 * buffer
    return Block(values, sensitivities, net_inputs, targets, memory + 2 * capacity, memory, panel, capacity, masks)


@inline
def whole_vectors(block: Block, count: int) -> int:
    return (count + lanes(block.values) - 1) & -lanes(block.values)  # type: ignore[no-any-return]


@inline
def _scatter(table: StridedArray, columns: int, order: int, first: int, count: int, out: Pointer, rows: int) -> None:
    """Sparse rows become dense here, a block at a time."""
    for at in range(0, columns * rows, lanes(out)):
        store(out + at, fill(out, VECTOR, 0))
    for r in range(count):
        add_sparse_row(table, row_at(order, first + r), out + r, rows)


@routine
def gather(block: Block, table: StridedArray, columns: int, order: int, first: int, count: int, out: Pointer) -> None:
    """Copy the rows at `count` positions of the order into `out` (columns, rows)."""
    n, rows, square = lanes(out), whole_vectors(block, count), block.panel
    if table.starts:
        _scatter(table, columns, order, first, count, out, rows)
        return
    in_squares = columns & -n if is_contiguous(table) else 0
    for top in range(0, rows, n):
        for left in range(0, in_squares, n):
            for r in range(top, top + n):
                store(square + (r - top) * n, cells(table, row_at(order, first + min(r, count - 1)), left, out))
                fetch_cell(table, row_at(order, first + min(r + n, count - 1)), left)
            store(out + (left * rows + top), load_transposed(square, n), rows)
    in_vectors = count & -n if is_by_columns(table) and not order else 0
    for column in range(in_squares, columns):
        line = out + column * rows
        store(line + (rows - n), fill(line, VECTOR, cell(table, row_at(order, first + count - 1), column)))
        for r in range(0, in_vectors, n):
            store(line + r, cells(table, first + r, column, out))
        copy_column(table, column, order, first + in_vectors, count - in_vectors, line + in_vectors)


@routine
def forward(
    block: Block, layers: Array, parameters: Pointer, table: StridedArray, order: int, first: int, count: int
) -> int:
    """From the inputs at `count` positions of the order to the output layer's net inputs. Returns `rows`."""
    rows = whole_vectors(block, count)
    gather(block, table, layers[0].inputs, order, first, count, block.values)
    for m in range(len(layers)):
        layer = layers[m]
        inputs, out = block.values + layer.source * rows, block.values + layer.target * rows
        if block.masks:
            key = row_at(order, first) + (row_at(order, first + count - 1) << 24) + (m << 48)
            drop_out(inputs, layer.inputs, rows, block.masks, min(m, 1), key)
        weights = Matrix(parameters + layer.weights, layer.neuron_stride, layer.input_stride)
        biases = Matrix(parameters + layer.biases, 1, 0)
        size = layer.neurons, layer.inputs
        multiply(Product(Matrix(out, rows, 1), weights, Matrix(inputs, rows, 1), biases, *size, False), rows)
        if layer.plug_in:
            plug_in_forward(layer.plug_in, out, block.net_inputs + layer.target * rows, layer.neurons * rows)
        elif m < len(layers) - 1:
            activate_all(layer.activation, out, layer.neurons * rows, WIDE_LINE)
    return rows


@routine
def score_block(block: Block, layers: Array, loss: int, data: Rows, first: int, count: int, scale: float) -> Any:
    """Return the block's summed weighted loss, and leave `scale` times its sensitivities in the output layer."""
    last, rows = layers[len(layers) - 1], whole_vectors(block, count)
    gather(block, data.targets, last.neurons, data.order, first, count, block.targets)
    if data.weights.row_bytes:
        gather(block, data.weights, 1, data.order, first, count, block.weights)
    losses = fill(block.values, VECTOR, 0)
    for at in range(0, rows, lanes(block.values)):
        given = load((block.weights if data.weights.row_bytes else block.ones) + at, VECTOR)
        weights = head(given, count - at) * (1 / data.mean_weight)
        outputs, sensitivities = (
            block.values + (last.target * rows + at),
            block.sensitivities + (last.target * rows + at),
        )
        losses += weights * score(loss, last, outputs, block.targets + at, sensitivities, rows, weights * scale)
    return total(losses)


@routine
def backward(block: Block, layers: Array, parameters: Pointer, rows: int) -> None:
    """From the output layer's sensitivities to those of every layer."""
    zero = Matrix(block.ones + block.capacity, 0, 0)
    for m in range(len(layers) - 1, -1, -1):
        layer = layers[m]
        later, earlier = block.sensitivities + layer.target * rows, block.sensitivities + layer.source * rows
        if layer.plug_in:
            plug_in_backward(layer.plug_in, later, block.net_inputs + layer.target * rows, layer.neurons * rows)
        if m == 0:
            break
        transposed = Matrix(parameters + layer.weights, layer.input_stride, layer.neuron_stride)
        size = layer.inputs, layer.neurons
        multiply(Product(Matrix(earlier, rows, 1), transposed, Matrix(later, rows, 1), zero, *size, False), rows)
        apply_slopes(layers[m - 1].activation, block.values + layer.source * rows, earlier, layer.inputs * rows)


@routine
def sum_gradient(block: Block, layers: Array, gradient: Pointer, rows: int, add: bool) -> None:
    """Write, or add, the sums over the rows of d a' and of d."""
    zero, vectors = Matrix(block.ones + block.capacity, 0, 0), rows // lanes(gradient)
    for m in range(len(layers)):
        layer = layers[m]
        a, d = block.values + layer.source * rows, block.sensitivities + layer.target * rows
        few, many = (a, d) if layer.along_neurons else (d, a)
        out, size = Matrix(gradient + layer.weights, layer.stride, 1), (layer.lines, layer.length, rows)
        # Summing the lanes costs about 3 multiplications, and transposing a vector about 5.
        if (
            layer.length * layer.lines * (vectors + 3)
            < whole_vectors(block, layer.length) * (layer.lines + 5) * vectors
        ):
            correlate_by_dots(out, few, many, size, add)
        else:
            correlate_by_panels(out, few, many, size, add, block.panel, zero)
        correlate_by_dots(Matrix(gradient + layer.biases, 0, 1), block.ones, d, (1, layer.neurons, rows), add)


@inline
def run_blocks(
    block: Block, layers: Array, parameters: Pointer, loss: int, data: Rows,
    span: tuple[int, int, int], gradient: Pointer, learning: bool,
) -> float:  # fmt: skip
    """Return the summed loss of positions begin..end, and if `learning`, write their share of the batch's gradient."""
    begin, end, batch_size = span
    summed = 0.0
    for at in range(begin, end, block.capacity):
        count = min(block.capacity, end - at)
        if data.order:
            ahead = at + count if at + count < end else begin + batch_size
            for position in range(ahead, ahead + count):
                fetch_ahead(data, position)
        rows = forward(block, layers, parameters, data.inputs, data.order, at, count)
        summed += score_block(block, layers, loss, data, at, count, 1 / batch_size)
        if learning:
            backward(block, layers, parameters, rows)
            sum_gradient(block, layers, gradient, rows, at > begin)
    return summed


@inline
def activate_outputs(block: Block, layer: Record, rows: int) -> None:
    outputs = block.values + layer.target * rows
    if layer.activation == SOFTMAX:
        for at in range(0, rows, lanes(outputs)):
            softmax(outputs + at, outputs + at, layer.neurons * rows, rows, VECTOR)
    elif layer.activation != LINEAR:
        activate_all(layer.activation, outputs, layer.neurons * rows, VECTOR)
