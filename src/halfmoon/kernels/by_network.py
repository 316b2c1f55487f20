"""Back-propagation of many networks at once. Each lane of a vector holds another network, and all read the same row.

Every number of the textbook is a vector here, so nothing is padded and no lanes are ever summed.
Buffers: `values` and `sensitivities` have a vector for each input and neuron, and `targets` one for each output.
"""

from typing import Any, NamedTuple

from halfmoon.kernels.jit import implements, inline
from halfmoon.kernels.job import RATE, Job, assess, learn
from halfmoon.kernels.layout import Array, Layout, aligned_zeros, lane_count
from halfmoon.kernels.neurons import activate_all, apply_slopes, score
from halfmoon.kernels.rows import Rows, cell, fetch_ahead, row_at
from halfmoon.kernels.simd import VECTOR, Pointer, fill, lanes, load, start, store
from halfmoon.kernels.tiles import Shape, Tile
from halfmoon.kernels.updates import parameters_of, setting, spend_gradient

_FOUR, _PAIR = Shape(4, 1), Shape(1, 2)


class NetworkSpace(NamedTuple):
    values: Array
    sensitivities: Array
    targets: Array
    zeros: Array
    gradient: Array


def network_space(layout: Layout, dtype: str) -> NetworkSpace:
    n = lane_count(dtype)
    values, sensitivities, targets, zeros = aligned_zeros((4, layout.slots * n), dtype)
    return NetworkSpace(values, sensitivities, targets, zeros, aligned_zeros((layout.size * n,), dtype))


@inline
def _product_tile(matrix: Pointer, strides: tuple[int, int], depth: int, vector: Pointer, sums: Tile) -> Tile:
    n = lanes(vector)
    for k in range(depth):
        sums += load(matrix + k * strides[1] * n, sums, strides[0] * n) * load(vector + k * n, VECTOR)
    return sums


@inline
def _product(
    matrix: Pointer, strides: tuple[int, int], size: tuple[int, int], vector: Pointer, offsets: Pointer, out: Pointer
) -> None:
    """out = offsets + matrix vector, four elements at a time so that their sums overlap in the processor."""
    n, whole = lanes(out), size[0] & -4
    for j in range(0, whole, 4):
        sums = load(offsets + j * n, _FOUR, n)
        store(out + j * n, _product_tile(matrix + j * strides[0] * n, strides, size[1], vector, sums), n)
    for j in range(whole, size[0]):
        single = load(offsets + j * n, VECTOR)
        store(out + j * n, _product_tile(matrix + j * strides[0] * n, strides, size[1], vector, single))


@inline
def _forward(space: NetworkSpace, job: Job, group: int, rows: Rows, row: int, scale: Tile, sums: Any) -> None:
    """Add a row's weighted losses to `sums`, and leave `scale` times its weighted sensitivities in the output layer."""
    layers, parameters = job.layout.layers, parameters_of(job, group)
    values, targets, n = start(space.values), start(space.targets), lanes(parameters)
    last = layers[len(layers) - 1]
    for i in range(layers[0].inputs):
        store(values + i * n, fill(values, VECTOR, cell(rows.inputs, row, i)))
    for j in range(last.neurons):
        store(targets + j * n, fill(values, VECTOR, cell(rows.targets, row, j)))
    for m in range(len(layers)):
        layer = layers[m]
        weights, biases, out = parameters + layer.weights * n, parameters + layer.biases * n, values + layer.target * n
        strides, size = (layer.neuron_stride, layer.input_stride), (layer.neurons, layer.inputs)
        _product(weights, strides, size, values + layer.source * n, biases, out)
        if m < len(layers) - 1:
            activate_all(layer.activation, out, layer.neurons * n, _PAIR)
    weight = cell(rows.weights, row, 0) / rows.mean_weight
    sensitivities = start(space.sensitivities) + last.target * n
    losses = weight * score(job.method.loss, last, values + last.target * n, targets, sensitivities, n, weight * scale)
    store(start(sums), load(start(sums), losses) + losses)


@inline
def _backward(space: NetworkSpace, job: Job, group: int, sink: Pointer) -> None:
    """Add d a' to each layer's weights in `sink`, and d to its biases. The sink may be the parameters themselves."""
    layers, parameters = job.layout.layers, parameters_of(job, group)
    values, sensitivities, n = start(space.values), start(space.sensitivities), lanes(parameters)
    for m in range(len(layers) - 1, -1, -1):
        layer = layers[m]
        a, d = values + layer.source * n, sensitivities + layer.target * n
        if m > 0:
            earlier = sensitivities + layer.source * n
            strides, size = (layer.input_stride, layer.neuron_stride), (layer.inputs, layer.neurons)
            _product(parameters + layer.weights * n, strides, size, d, start(space.zeros), earlier)
            apply_slopes(layers[m - 1].activation, a, earlier, layer.inputs * n)
        factors, vector = (a, d) if layer.along_neurons else (d, a)
        for k in range(layer.lines):
            line, factor = sink + (layer.weights + k * layer.stride) * n, load(factors + k * n, VECTOR)
            for at in range(0, layer.length * n, n):
                store(line + at, load(line + at, VECTOR) + factor * load(vector + at, VECTOR))
        if layer.biases * n < job.method.trained:
            biases = sink + layer.biases * n
            for at in range(0, layer.neurons * n, n):
                store(biases + at, load(biases + at, VECTOR) + load(d + at, VECTOR))


@implements(learn, NetworkSpace)
def _learn(space: NetworkSpace, job: Job, group: int, first: int, last: int, sums: Array) -> None:
    direct = job.method.direct
    sink = parameters_of(job, group) if direct else start(space.gradient)
    for begin in range(first, last, job.method.batch_size):
        end = min(begin + job.method.batch_size, last)
        scale = -1 * load(setting(job, group, RATE), VECTOR) if direct else fill(sink, VECTOR, 1 / (end - begin))
        for position in range(begin, end):
            fetch_ahead(job.training, position + 4)
            _forward(space, job, group, job.training, row_at(job.training.order, position), scale, sums)
            _backward(space, job, group, sink)
        if not direct:
            spend_gradient(job, group, sink)


@implements(assess, NetworkSpace)
def _assess(space: NetworkSpace, job: Job, group: int, sums: Array) -> None:
    for row in range(job.validation.size):
        _forward(space, job, group, job.validation, row, fill(space.values, VECTOR, 0), sums)
