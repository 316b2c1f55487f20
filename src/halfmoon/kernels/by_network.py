"""Back-propagation of many networks at once. Each lane of a vector holds another network, and all read the same row.

Every number of the textbook is a vector here, so nothing is padded and no lanes are ever summed.
Buffers: `values`, `sensitivities` and `net_inputs` have a vector for each input and neuron; `targets` for each output.
"""

from typing import Any, NamedTuple

from halfmoon.kernels.jit import implements, inline, kernel
from halfmoon.kernels.job import RATE, Job, assess, learn
from halfmoon.kernels.layout import Array, Layout, Record, aligned_zeros, lane_count
from halfmoon.kernels.machine import flush_denormals, restore_mode
from halfmoon.kernels.neurons import LINEAR, activate, plug_in_backward, plug_in_forward, score, slope
from halfmoon.kernels.rows import Rows, cell, fetch_ahead, row_at
from halfmoon.kernels.simd import VECTOR, Pointer, fill, height, lanes, load, start, store
from halfmoon.kernels.tiles import Shape, Tile
from halfmoon.kernels.updates import parameters_of, setting, update

_FOUR = Shape(4, 1)


class NetworkSpace(NamedTuple):
    values: Array
    sensitivities: Array
    net_inputs: Array
    targets: Array
    gradient: Array


def network_space(layout: Layout, dtype: str) -> NetworkSpace:
    n = lane_count(dtype)
    values, sensitivities, net_inputs, targets = aligned_zeros((4, layout.slots * n), dtype)
    return NetworkSpace(values, sensitivities, net_inputs, targets, aligned_zeros((layout.size * n,), dtype))


@inline
def _product(matrix: Pointer, stride: int, step: int, depth: int, vector: Pointer, sums: Tile) -> Tile:
    """sums + some lines of a matrix times a vector. Odd and even terms are summed apart, so that they overlap."""
    n = lanes(vector)
    others = load(matrix, sums, stride * n) * load(vector, VECTOR)
    for k in range(1, depth - 1, 2):
        sums += load(matrix + k * step * n, sums, stride * n) * load(vector + k * n, VECTOR)
        others += load(matrix + (k + 1) * step * n, sums, stride * n) * load(vector + (k + 1) * n, VECTOR)
    if depth & 1 == 0:
        sums += load(matrix + (depth - 1) * step * n, sums, stride * n) * load(vector + (depth - 1) * n, VECTOR)
    return sums + others


@inline
def _fire(layer: Record, activation: int, parameters: Pointer, values: Pointer, j: int, shape: Any) -> int:
    """a = f(W a + b) for as many neurons from j as fill tiles of this shape. Returns the first that is left."""
    n = lanes(values)
    while j + height(shape) <= layer.neurons:
        weights = parameters + (layer.weights + j * layer.neuron_stride) * n
        biases, inputs = load(parameters + (layer.biases + j) * n, shape, n), values + layer.source * n
        net_inputs = _product(weights, layer.neuron_stride, layer.input_stride, layer.inputs, inputs, biases)
        store(values + (layer.target + j) * n, activate(activation, net_inputs), n)
        j += height(shape)
    return j


@inline
def _blame(layer: Record, activation: int, parameters: Pointer, space: NetworkSpace, i: int, shape: Any) -> int:
    """d = f'(n) W'd for the layer's inputs from i, in the same way."""
    values, sensitivities, n = start(space.values), start(space.sensitivities), lanes(parameters)
    while i + height(shape) <= layer.inputs:
        weights, d = parameters + (layer.weights + i * layer.input_stride) * n, sensitivities + layer.target * n
        sums = _product(weights, layer.input_stride, layer.neuron_stride, layer.neurons, d, fill(d, shape, -0.0))
        at = (layer.source + i) * n
        store(sensitivities + at, sums * slope(activation, load(values + at, shape, n)), n)
        i += height(shape)
    return i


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
        activation = layer.activation if m < len(layers) - 1 else LINEAR  # the loss wants the last net inputs
        left = _fire(layer, activation, parameters, values, 0, _FOUR)
        _fire(layer, activation, parameters, values, left, VECTOR)
        if layer.plug_in:
            at = layer.target * n
            plug_in_forward(layer.plug_in, values + at, start(space.net_inputs) + at, layer.neurons * n)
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
        if layer.plug_in:
            plug_in_backward(layer.plug_in, d, start(space.net_inputs) + layer.target * n, layer.neurons * n)
        if m > 0:
            left = _blame(layer, layers[m - 1].activation, parameters, space, 0, _FOUR)
            _blame(layer, layers[m - 1].activation, parameters, space, left, VECTOR)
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
            update(job, group, sink, 1, 1.0, 1.0, (0, job.method.trained))


@implements(assess, NetworkSpace)
def _assess(space: NetworkSpace, job: Job, group: int, sums: Array) -> None:
    for row in range(job.validation.size):
        _forward(space, job, group, job.validation, row, fill(space.values, VECTOR, 0), sums)


@kernel
def assess_groups(space: NetworkSpace, job: Job, sums: Array) -> None:
    """Add every network's losses on the job's validation rows to `sums` (groups, members), and train none."""
    mode = flush_denormals()
    for group in range(len(job.parameters)):
        assess(space, job, group, sums[group])
    restore_mode(mode)
