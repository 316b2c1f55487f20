"""The loss, its gradient and its Jacobian over a whole set of rows, for the second-order optimizers.

Every loss is given the form of least squares: residuals r and a Jacobian J such that the summed loss has the gradient
2 J'r and the Gauss-Newton curvature 2 J'J. Each output of each row gives one residual, and one backward pass.
"""

from typing import NamedTuple

import numpy as np

from halfmoon.kernels.by_row import Block, activate_outputs, backward, block_in, forward, gather, run_blocks
from halfmoon.kernels.jit import inline, kernel
from halfmoon.kernels.layout import Array, Layout, Record
from halfmoon.kernels.neurons import BINARY_CROSS_ENTROPY, SOFTMAX, SQUARED, slope
from halfmoon.kernels.products import PANEL, Matrix, correlate_by_dots
from halfmoon.kernels.rows import Rows
from halfmoon.kernels.simd import VECTOR, Pointer, fill, head, lanes, load, start, store
from halfmoon.kernels.tiles import lanewise

LOSS, GRADIENT, JACOBIAN, CURVATURE = range(4)
SPARE_LINES = 8  # that the last tile of a product may touch

_root = lanewise(lambda x: np.sqrt(x))
_half_root = lanewise(lambda curvature: np.sqrt(0.5 * curvature + 1e-12))  # the floor keeps residuals finite


class Probe(NamedTuple):
    layout: Layout
    loss: int
    with_biases: bool
    memory: Array
    capacity: int
    lines: Array  # (lines of J + SPARE_LINES, capacity): one block of J', for CURVATURE


@kernel
def measure(probe: Probe, parameters: Array, data: Rows, first: int, last: int, wanted: int, out: Array) -> float:
    """Return the summed loss of rows first..last. For GRADIENT, `out` (1, size) gets the gradient of its mean.

    For JACOBIAN it returns how many columns of `out` it filled: J' over one more line, r. The lines are each layer's
    weights, neuron by neuron, and then its biases. Columns that only round a block up to whole vectors hold zeros.

    For CURVATURE, the upper triangle of those lines times their transpose is added to `out`, which has SPARE_LINES more
    of both. Each block is multiplied while it is in the cache.
    """
    block, layers = block_in(start(probe.memory), probe.layout, probe.capacity, 0), probe.layout.layers
    if wanted < JACOBIAN:
        span = first, last, last - first
        return run_blocks(block, layers, start(parameters), probe.loss, data, span, start(out), wanted == GRADIENT)
    output, filled = layers[len(layers) - 1], 0
    for at in range(first, last, block.capacity):
        count = min(block.capacity, last - at)
        rows = forward(block, layers, start(parameters), data.inputs, data.order, at, count)
        activate_outputs(block, output, rows)
        gather(block, data.targets, output.neurons, data.order, at, count, block.targets)
        gather(block, data.weights, 1, data.order, at, count, block.weights)
        for r in range(0, rows, lanes(out)):
            store(block.weights + r, _root(head(load(block.weights + r, VECTOR), count - r) * (1 / data.mean_weight)))
        for k in range(output.neurons):
            if wanted == JACOBIAN:
                lines, stride, length = start(out) + filled, out.shape[1], len(out)
            else:
                lines, stride, length = start(probe.lines), rows, len(out) - SPARE_LINES
            _seed_output(block, output, probe.loss, k, rows, lines + (length - 1) * stride)
            backward(block, layers, start(parameters), rows)
            _write_lines(block, probe, rows, lines, stride)
            for line in range(0, length if wanted == CURVATURE else 0, PANEL):
                corner, rest = Matrix(start(out) + line * (out.shape[1] + 1), out.shape[1], 1), lines + line * rows
                correlate_by_dots(corner, rest, rest, (PANEL, length - line, rows), True)
            filled += rows
    return filled


@inline
def _seed_output(block: Block, layer: Record, loss: int, k: int, rows: int, residuals: Pointer) -> None:
    """Write the residuals of output k, and their derivatives by the output layer's net inputs."""
    outputs, sensitivities = block.values + layer.target * rows, block.sensitivities + layer.target * rows
    for r in range(0, rows, lanes(outputs)):
        weight, a = load(block.weights + r, VECTOR), load(outputs + (k * rows + r), VECTOR)
        residual = weight * (a - load(block.targets + (k * rows + r), VECTOR))
        if loss == SQUARED:
            gain = slope(layer.activation, a)
        else:
            gain = _half_root(a - a * a if loss == BINARY_CROSS_ENTROPY else a)
            residual = residual / (2 * gain)
        store(residuals + r, residual)
        for j in range(layer.neurons):
            direction = fill(outputs, VECTOR, j == k)
            if layer.activation == SOFTMAX:  # diag(a) - a a' is the sum over k of a[k] (e[k] - a) (e[k] - a)'
                direction = direction - load(outputs + (j * rows + r), VECTOR)
            store(sensitivities + (j * rows + r), weight * gain * direction)


@inline
def _write_lines(block: Block, probe: Probe, rows: int, line: Pointer, stride: int) -> None:
    for m in range(len(probe.layout.layers)):
        layer = probe.layout.layers[m]
        for j in range(layer.neurons):
            d = block.sensitivities + (layer.target + j) * rows
            for i in range(layer.inputs + probe.with_biases):
                a = block.values + (layer.source + i) * rows if i < layer.inputs else block.ones
                for r in range(0, rows, lanes(line)):
                    store(line + r, load(d + r, VECTOR) * load(a + r, VECTOR))
                line = line + stride
