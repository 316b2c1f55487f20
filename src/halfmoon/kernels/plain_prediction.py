"""A network's outputs without Numba, for a process that predicts too little to repay compiling `prediction`.

It does the same operations in the same order, and so gets the same bits. NumPy alone could not: it has no fused
multiply-add, and its `tanh` is not ours.
"""

from collections.abc import Callable, Sequence
from ctypes import CFUNCTYPE, c_int64, c_void_p
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir

from halfmoon.kernels.layout import Array, Layout, lane_count
from halfmoon.kernels.native import FLOATS, INTEGER, assemble, begin_function, loop, spread
from halfmoon.kernels.plug_ins import apply_plug_in
from halfmoon.kernels.symbols import Symbol


@cache
def _add_product(dtype: np.dtype[Any]) -> Callable[..., None]:
    """out (rows, width) += a (rows, depth) W (depth, width), where the lines of W lie `stride` apart."""
    number, lanes = FLOATS[8 * dtype.itemsize], lane_count(dtype)
    builder = begin_function(*[number.as_pointer()] * 3, *[INTEGER] * 4)
    out, a, weights, rows, depth, width, stride = builder.function.args

    def place(matrix: Any, stride: Any, line: Any, column: Any, kind: Any) -> Any:
        element = builder.gep(matrix, [builder.add(builder.mul(line, stride), column)])
        return builder.bitcast(element, kind.as_pointer())

    vector = ir.VectorType(number, lanes)
    with loop(builder, rows) as r, loop(builder, depth) as k:
        factor = Symbol(builder, spread(builder, builder.load(place(a, depth, r, k, number)), lanes))
        with loop(builder, width, lanes) as j:
            places = place(out, width, r, j, vector), place(weights, stride, k, j, vector)
            sums, line = (Symbol(builder, builder.load(one, align=4)) for one in places)
            builder.store((sums + factor * line).value, places[0], align=4)
    return CFUNCTYPE(None, *[c_void_p] * 3, *[c_int64] * 4)(assemble(builder))


def predict_plainly(layout: Layout, parameters: Array, activations: Sequence[str], x: Array) -> Array:
    """The outputs (rows, outputs) of a network that is laid out for prediction."""
    a, lanes = x, lane_count(parameters.dtype)
    for layer, activation in zip(layout.layers, activations, strict=True):
        neurons, width = layer["neurons"], -(-layer["neurons"] // lanes) * lanes
        inputs, weights = np.ascontiguousarray(a, parameters.dtype), parameters[layer["weights"] :]
        values = np.tile(parameters[layer["biases"] :][:width], (len(x), 1))
        addresses = (array.ctypes.data for array in (values, inputs, weights))
        _add_product(parameters.dtype)(*addresses, *inputs.shape, width, layer["stride"])
        a = values[:, :neurons]
        if activation == "softmax":
            with np.errstate(all="ignore"):
                a -= a.max(axis=1, keepdims=True)
                apply_plug_in("exp", values)
                a /= a.cumsum(axis=1)[:, -1:]  # `sum` would add them in another order
        elif activation != "linear":
            apply_plug_in(activation, values)
    return np.ascontiguousarray(a)
