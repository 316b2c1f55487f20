"""Activations and losses on tiles. All three passes share them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from halfmoon.kernels import plug_ins
from halfmoon.kernels.jit import inline
from halfmoon.kernels.layout import ACTIVATION_CODES, INLINED, Record
from halfmoon.kernels.native import ADDRESS, INTEGER
from halfmoon.kernels.simd import VECTOR, Emitter, Pointer, fill, in_place, load, primitive, store
from halfmoon.kernels.tiles import Tile, lanewise, switch
from halfmoon.losses import LOSSES

LOSS_CODES = {name: code for code, name in enumerate(LOSSES)}
SQUARED, BINARY_CROSS_ENTROPY = LOSS_CODES["squared"], LOSS_CODES["binary_cross_entropy"]
LINEAR, SOFTMAX = ACTIVATION_CODES["linear"], ACTIVATION_CODES["softmax"]

activate = switch([activation.function for activation in INLINED.values()])
slope = switch([lambda a, f=activation: f.slope(None, a) for activation in INLINED.values()])
_activate_all = in_place([activation.function for activation in INLINED.values()])
_apply_slopes = in_place([lambda d, a, f=activation: d * f.slope(None, a) for activation in INLINED.values()])
_loss = switch(list(LOSSES.values()), results=2)
_larger = lanewise(lambda a, b: np.maximum(a, b))
exp = lanewise(lambda x: np.exp(x))
_log = lanewise(lambda x: np.log(x))


def _plug_in_caller(direction: Callable[..., Any]) -> Callable[..., None]:
    def call(address: Any, values: Any, net_inputs: Any, count: Any) -> Emitter:
        part = INTEGER(plug_ins.PARTS.index((direction, values.dtype.bitwidth)))

        def emit(context: Any, builder: Any, address: Any, values: Any, net_inputs: Any, count: Any) -> Any:
            function = builder.inttoptr(address, ir.FunctionType(ir.VoidType(), plug_ins.ARGUMENTS).as_pointer())
            arrays = builder.bitcast(values, ADDRESS), builder.bitcast(net_inputs, ADDRESS)
            called = builder.call(function, [part, *arrays, count])
            set.add(called.attributes, "cold")  # keeps the saving of registers off the other activations' path
            return context.get_dummy_value()

        return types.none, emit

    return primitive(call)


plug_in_forward = _plug_in_caller(plug_ins.forward)  # (address, values, net_inputs, count): keeps n, and sets a = f(n)
plug_in_backward = _plug_in_caller(plug_ins.backward)  # (address, sensitivities, net_inputs, count): d *= f'(n)


@inline
def activate_all(activation: int, values: Pointer, count: int, shape: Any) -> None:
    """a = f(n) in place, rounding `count` up to whole tiles. A wide tile hides the latency of the long formulas."""
    _activate_all(activation, count, shape, values)


@inline
def apply_slopes(activation: int, values: Pointer, sensitivities: Pointer, count: int) -> None:
    """d *= f'(n), rounding `count` up to whole vectors."""
    _apply_slopes(activation, count, VECTOR, sensitivities, values)


@inline
def softmax(net_inputs: Pointer, outputs: Pointer, end: int, stride: int, like: Any) -> Tile:
    """Write the softmax of neurons that lie `stride` apart, and return log(sum(exp(n)))."""
    top = load(net_inputs, like)
    for at in range(stride, end, stride):
        top = _larger(load(net_inputs + at, like), top)
    mass = fill(outputs, like, 0)
    for at in range(0, end, stride):
        share = exp(load(net_inputs + at, like) - top)
        store(outputs + at, share)
        mass += share
    for at in range(0, end, stride):
        store(outputs + at, load(outputs + at, like) / mass)
    return top + _log(mass)


@inline
def score(
    loss: int, layer: Record, net_inputs: Pointer, targets: Pointer, sensitivities: Pointer, stride: int, scale: Tile
) -> Tile:
    """Return the loss F of the output layer, and write its sensitivities: `scale` times dF/dn.

    Its neurons lie `stride` apart. Each lane of `scale` is a separate row or network.
    """
    end = layer.neurons * stride
    value = log_mass = fill(targets, scale, 0)
    if layer.activation == SOFTMAX:
        log_mass = softmax(net_inputs, sensitivities, end, stride, scale)
    for at in range(0, end, stride):
        n = load(net_inputs + at, scale)
        if layer.activation == SOFTMAX:
            n, a = n - log_mass, load(sensitivities + at, scale)
        else:
            a = activate(layer.activation, n)
        share, sensitivity = _loss(loss, n, a, load(targets + at, scale), slope(layer.activation, a))
        store(sensitivities + at, scale * sensitivity)
        value += share
    return value
