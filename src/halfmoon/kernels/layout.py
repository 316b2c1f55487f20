"""Where a network's numbers lie in one flat array: every layer's weights, then every layer's biases.

A weight matrix is stored in lines that run along its longer side, padded with zeros to whole vectors, so that a
layer of 20 neurons with 2 inputs and one of 1 neuron with 20 inputs both fill their vectors. For prediction the lines
always run along the neurons.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from halfmoon.activations import ACTIVATIONS
from halfmoon.kernels.native import VECTOR_BYTES
from halfmoon.kernels.plug_ins import plug_in_for

Array = NDArray[Any]
Record = Any  # one element of a structured array

# These are compiled into the kernels. To them any other layer is linear, and has a plug-in.
INLINED = {name: activation for name, activation in ACTIVATIONS.items() if not activation.needs_net_input}
ACTIVATION_CODES = {name: code for code, name in enumerate([*INLINED, "softmax"])}

_FIELDS = (
    "inputs",
    "neurons",
    "activation",
    "weights",  # W[neuron, input] lies at weights + neuron * neuron_stride + input * input_stride
    "neuron_stride",
    "input_stride",
    "biases",
    "along_neurons",  # whether the lines run along the neurons
    "lines",
    "length",  # of a line, without its padding
    "stride",  # from one line to the next
    "source",  # the slots of its inputs, in a buffer that has a slot for each input and neuron of the network
    "target",  # the slots of its neurons
    "plug_in",  # the address of its activation's own code, or 0
)
LAYER = np.dtype([(name, np.int64) for name in _FIELDS])


class Layout(NamedTuple):
    layers: Array  # a LAYER record each
    first_bias: int
    size: int
    slots: int


def lane_count(dtype: DTypeLike) -> int:
    return VECTOR_BYTES // np.dtype(dtype).itemsize


def aligned_zeros(shape: Sequence[int], dtype: DTypeLike) -> Array:
    """Zeros on cache lines of their own, so that no vector straddles two and no two threads share one."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 256, np.uint8)
    skip = -raw.ctypes.data % 128
    return raw[skip : skip + size].view(dtype).reshape(shape)


@lru_cache(maxsize=256)
def plan(sizes: tuple[int, ...], activations: tuple[str, ...], lanes: int, for_prediction: bool = False) -> Layout:
    """Lay out a network whose `sizes` are its inputs and then each layer's neurons, for vectors of `lanes`."""

    def padded(count: int) -> int:
        return -(-count // lanes) * lanes

    slots = np.cumsum([0, *map(padded, sizes)])
    rows, offset = [], 0
    for m, (inputs, neurons) in enumerate(pairwise(sizes)):
        along_neurons = for_prediction or neurons > inputs
        lines, length = (inputs, neurons) if along_neurons else (neurons, inputs)
        stride = padded(length)
        if stride % 128 == 0:  # lines a power of two apart would evict each other from the cache
            stride += lanes
        strides = (1, stride) if along_neurons else (stride, 1)
        if activations[m] in ACTIVATION_CODES:
            code, plug_in = ACTIVATION_CODES[activations[m]], 0
        else:
            code, plug_in = ACTIVATION_CODES["linear"], plug_in_for(activations[m])
        matrix = offset, *strides, 0, along_neurons, lines, length, stride
        rows.append((inputs, neurons, code, *matrix, *slots[m : m + 2], plug_in))
        offset += lines * stride
    layers = aligned_zeros((len(rows),), LAYER)
    layers[:] = rows
    layers["biases"] = offset + layers["target"] - slots[1]
    return Layout(layers, offset, int(offset + slots[-1] - slots[1]), int(slots[-1]))


def views(layout: Layout, parameters: Array) -> tuple[list[Array], list[Array]]:
    """Each layer's weights (..., neurons, inputs) and biases (..., neurons), as views of `parameters` (..., size)."""
    weights, biases = [], []
    for _, neurons, _, first, _, _, bias, along_neurons, lines, length, stride, *_ in layout.layers.tolist():
        block = parameters[..., first : first + lines * stride].reshape(*parameters.shape[:-1], lines, stride)
        weights.append(block[..., :length].swapaxes(-1, -2) if along_neurons else block[..., :length])
        biases.append(parameters[..., bias : bias + neurons])
    return weights, biases
