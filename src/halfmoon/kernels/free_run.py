"""A network that is fed its own outputs, and the derivatives of such a run. The lanes hold delays, then neurons.

Buffers: `record` has a row for each instant and a column for each signal; the first columns are the ones fed back.
A window begins from the record's past. `outputs` and `trace` have a row for each step of each window, end to end.
"""

from typing import NamedTuple

from halfmoon.kernels.jit import inline, kernel
from halfmoon.kernels.layout import Array, Record
from halfmoon.kernels.neurons import activate_all, plug_in_forward
from halfmoon.kernels.simd import VECTOR, Pointer, fill, lanes, load, start, store, total


class Loop(NamedTuple):
    """y(t) = linear x + offsets + network(x), where x[r] is signal columns[r] at t - delays[r]."""

    columns: Array  # a negative one is a latent state: one of the last outputs, which no record holds
    delays: Array
    measured: int  # how many of the outputs are in the record
    linear: Array  # (outputs, whole vectors)
    offsets: Array
    layers: Array  # laid out for prediction; there may be none
    parameters: Array


@inline
def _dot(line: Pointer, values: Pointer, count: int) -> float:
    sums = fill(values, VECTOR, 0)
    for at in range(0, count, lanes(values)):
        sums += load(line + at, VECTOR) * load(values + at, VECTOR)
    return float(total(sums))


@inline
def _forward(layer: Record, parameters: Pointer, values: Pointer) -> None:
    for at in range(0, layer.neurons, lanes(values)):
        net_inputs = load(parameters + (layer.biases + at), VECTOR)
        for i in range(layer.inputs):
            net_inputs += values[layer.source + i] * load(parameters + (layer.weights + i * layer.stride + at), VECTOR)
        store(values + (layer.target + at), net_inputs)
    if layer.plug_in:
        plug_in_forward(layer.plug_in, values + layer.target, values + layer.target, layer.neurons)
    else:
        activate_all(layer.activation, values + layer.target, layer.neurons, VECTOR)


@kernel
def run_windows(loop: Loop, record: Array, starts: Array, lengths: Array, outputs: Array, trace: Array) -> None:
    """`trace` gets the values of the inputs and neurons at each step; or at the last, if it has one row."""
    row = 0
    for window in range(len(starts)):
        for step in range(lengths[window]):
            values = start(trace) + min(row, len(trace) - 1) * trace.shape[1]
            for r in range(len(loop.columns)):
                column, delay = loop.columns[r], loop.delays[r]
                if column < loop.measured and delay <= step:
                    values[r] = outputs[row - delay, column]
                elif column < 0:
                    values[r] = 0
                else:
                    values[r] = record[starts[window] + step - delay, column]
            for k in range(outputs.shape[1]):
                line = start(loop.linear) + k * loop.linear.shape[1]
                outputs[row, k] = loop.offsets[k] + _dot(line, values, len(loop.columns))
            for m in range(len(loop.layers)):
                _forward(loop.layers[m], start(loop.parameters), values)
            if len(loop.layers):
                for k in range(outputs.shape[1]):
                    outputs[row, k] += values[loop.layers[len(loop.layers) - 1].target + k]
            row += 1


@kernel
def carry_rows(
    sensitivities: Array, inputs: Array, pairs: Array, slopes: Array, loop: Loop, steps: Array, jacobian: Array
) -> None:
    """Write the last len(steps) rows of `jacobian` (rows, outputs, parameters + 1), whose first rows hold the past.

    dy(t)/dw is its one-step value, plus the sum over the outputs that are fed back of slope times dy(t - delay)/dw.
    Parameter p's one-step value is sensitivities[pairs[0, p]] times inputs[pairs[1, p]].
    `slopes` (rows, outputs, fed) are by the loop's first inputs, which are the ones fed back.
    """
    for t in range(len(steps)):
        row = len(jacobian) - len(steps) + t
        for k in range(jacobian.shape[1]):
            line = start(jacobian) + (row * jacobian.shape[1] + k) * jacobian.shape[2]
            for p in range(pairs.shape[1]):
                line[p] = sensitivities[t, k, pairs[0, p]] * inputs[t, pairs[1, p]]
            for r in range(slopes.shape[2]):
                if loop.delays[r] <= steps[t]:
                    place = (row - loop.delays[r]) * jacobian.shape[1] + loop.columns[r] % jacobian.shape[1]
                    _add_multiple(line, slopes[t, k, r], start(jacobian) + place * jacobian.shape[2], pairs.shape[1])


@inline
def _add_multiple(line: Pointer, factor: float, other: Pointer, count: int) -> None:
    whole = count & -lanes(line)
    for at in range(0, whole, lanes(line)):
        store(line + at, load(line + at, VECTOR) + factor * load(other + at, VECTOR))
    for at in range(whole, count):
        line[at] += factor * other[at]
