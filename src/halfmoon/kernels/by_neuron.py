"""Back-propagation of one row at a time. The lanes of a vector hold neighbouring neurons.

Buffers: `values`, `sensitivities` and `net_inputs` have a slot for each input and neuron; `targets` for each output.
Depending on which way a layer's lines run, W a is `_combine` and W'd is `_dots`, or the other way round.
"""

from typing import Any, NamedTuple

from halfmoon.kernels.jit import implements, inline, routine
from halfmoon.kernels.job import RATE, Job, assess, learn
from halfmoon.kernels.layout import Array, Layout, Record, aligned_zeros
from halfmoon.kernels.neurons import activate_all, apply_slopes, plug_in_backward, plug_in_forward, score
from halfmoon.kernels.rows import Rows, cell, fetch_ahead, row_at
from halfmoon.kernels.simd import (
    NUMBER,
    VECTOR,
    Pointer,
    fill,
    head,
    lanes,
    line_sums,
    load,
    start,
    store,
    total,
)
from halfmoon.kernels.tiles import Shape
from halfmoon.kernels.updates import finish_batch, parameters_of

_FOUR_VECTORS, _FOUR_LINES = Shape(1, 4), Shape(4, 1)


class NeuronSpace(NamedTuple):
    values: Array
    sensitivities: Array
    net_inputs: Array
    targets: Array
    zeros: Array
    gradient: Array


def neuron_space(layout: Layout, dtype: str) -> NeuronSpace:
    values, sensitivities, net_inputs, targets, zeros = aligned_zeros((5, layout.slots), dtype)
    return NeuronSpace(values, sensitivities, net_inputs, targets, zeros, aligned_zeros((layout.size,), dtype))


@inline
def _combine_tile(layer: Record, lines: Pointer, factors: Pointer, offsets: Pointer, shape: Any) -> Any:
    sums = load(offsets, shape)
    for k in range(layer.lines):
        sums += factors[k] * load(lines + k * layer.stride, shape)
    return sums


@inline
def _combine(layer: Record, lines: Pointer, factors: Pointer, offsets: Pointer, out: Pointer) -> None:
    """out = offsets + the sum of the lines, each times its factor."""
    n, at = lanes(out), 0
    while at + 3 * n < layer.length:
        store(out + at, _combine_tile(layer, lines + at, factors, offsets + at, _FOUR_VECTORS))
        at += 4 * n
    while at < layer.length:
        store(out + at, _combine_tile(layer, lines + at, factors, offsets + at, VECTOR))
        at += n


@inline
def _dot_tile(layer: Record, lines: Pointer, vector: Pointer, offsets: Pointer, shape: Any) -> Any:
    sums = load(lines, shape, layer.stride) * load(vector, VECTOR)
    for at in range(lanes(vector), layer.length, lanes(vector)):
        sums += load(lines + at, shape, layer.stride) * load(vector + at, VECTOR)
    dots = line_sums(sums)
    return dots + load(offsets, dots)


@inline
def _dots(layer: Record, lines: Pointer, vector: Pointer, offsets: Pointer, out: Pointer) -> None:
    """out = offsets + the dot product of each line with the vector."""
    k = 0
    while k + 4 <= layer.lines:
        store(out + k, _dot_tile(layer, lines + k * layer.stride, vector, offsets + k, _FOUR_LINES))
        k += 4
    while k < layer.lines:
        store(out + k, _dot_tile(layer, lines + k * layer.stride, vector, offsets + k, VECTOR))
        k += 1


@inline
def _forward(space: NeuronSpace, job: Job, parameters: Pointer, rows: Rows, row: int, scale: float) -> Any:
    """Return a row's weighted loss, and leave `scale` times its weighted sensitivities in the output layer."""
    layers, values = job.layout.layers, start(space.values)
    last = layers[len(layers) - 1]
    for i in range(layers[0].inputs):
        values[i] = cell(rows.inputs, row, i)
    for j in range(last.neurons):
        space.targets[j] = cell(rows.targets, row, j)
    for m in range(len(layers)):
        layer = layers[m]
        weights, biases = parameters + layer.weights, parameters + layer.biases
        if layer.along_neurons:
            _combine(layer, weights, values + layer.source, biases, values + layer.target)
        else:
            _dots(layer, weights, values + layer.source, biases, values + layer.target)
        if layer.plug_in:
            plug_in_forward(layer.plug_in, values + layer.target, start(space.net_inputs) + layer.target, layer.neurons)
        elif m < len(layers) - 1:
            activate_all(layer.activation, values + layer.target, layer.neurons, VECTOR)
    weight = cell(rows.weights, row, 0) / rows.mean_weight
    outputs, sensitivities = values + last.target, start(space.sensitivities) + last.target
    factor = fill(values, NUMBER, weight * scale)
    return weight * total(score(job.method.loss, last, outputs, start(space.targets), sensitivities, 1, factor))


@inline
def _backward(space: NeuronSpace, job: Job, parameters: Pointer, sink: Pointer) -> None:
    """Add d a' to each layer's weights in `sink`, and d to its biases. The sink may be the parameters themselves."""
    layers, values, sensitivities = job.layout.layers, start(space.values), start(space.sensitivities)
    n = lanes(values)
    for m in range(len(layers) - 1, -1, -1):
        layer = layers[m]
        a, d, earlier = values + layer.source, sensitivities + layer.target, sensitivities + layer.source
        if layer.plug_in:
            plug_in_backward(layer.plug_in, d, start(space.net_inputs) + layer.target, layer.neurons)
        if m > 0:
            if layer.along_neurons:
                _dots(layer, parameters + layer.weights, d, start(space.zeros), earlier)
            else:
                _combine(layer, parameters + layer.weights, d, start(space.zeros), earlier)
            apply_slopes(layers[m - 1].activation, a, earlier, layer.inputs)
        factors, vector = (a, d) if layer.along_neurons else (d, a)
        for at in range(0, layer.length, n):
            part = head(load(vector + at, VECTOR), layer.length - at)  # padding must stay zero
            for k in range(layer.lines):
                line = sink + (layer.weights + k * layer.stride + at)
                store(line, load(line, VECTOR) + factors[k] * part)
        if layer.biases < job.method.trained:
            biases = sink + layer.biases
            if layer.neurons == 1:  # loading a vector would stall on the single number just stored
                biases[0] += d[0]
            else:
                for at in range(0, layer.neurons, n):
                    store(biases + at, load(biases + at, VECTOR) + load(d + at, VECTOR))


@routine
def _present(
    space: NeuronSpace, job: Job, group: int, rows: Rows, first: int, last: int, learning: bool, sums: Array
) -> None:
    """Add the loss of positions first..last to `sums`, and if `learning`, take a step for each batch of them."""
    parameters, direct = parameters_of(job, group), job.method.direct
    sink = parameters if direct else start(space.gradient)
    for begin in range(first, last, job.method.batch_size):
        end = min(begin + job.method.batch_size, last)
        scale = -job.settings[group, RATE, 0] if direct else 1 / (end - begin)
        summed = 0.0
        for position in range(begin, end):
            fetch_ahead(rows, position + 8)
            summed += _forward(space, job, parameters, rows, row_at(rows.order, position), scale)
            if learning:
                _backward(space, job, parameters, sink)
        if learning and not direct:
            summed = finish_batch(job, group, sink, 1, (begin, end), summed, (0, job.method.trained))
        sums[0] += summed


@implements(learn, NeuronSpace)
def _learn(space: NeuronSpace, job: Job, group: int, first: int, last: int, sums: Array) -> None:
    _present(space, job, group, job.training, first, last, True, sums)


@implements(assess, NeuronSpace)
def _assess(space: NeuronSpace, job: Job, group: int, sums: Array) -> None:
    _present(space, job, group, job.validation, 0, job.validation.size, False, sums)
