"""Activations that are compiled apart from the kernels: a user's own, and those whose slope needs the net input.

The kernels treat such a layer as linear, and call its plug-in on the whole layer, once on the way forward and once on
the way back. So a new activation costs milliseconds of compiling, and never a new kernel.
"""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from halfmoon.activations import ACTIVATIONS, Activation
from halfmoon.kernels.simd import Emitter, primitive
from halfmoon.kernels.symbols import Symbol
from halfmoon.kernels.tiles import VECTOR_BYTES, branches, shuffle

_INTEGER, _ADDRESS = ir.IntType(64), ir.IntType(8).as_pointer()
_SIGNATURE = ir.FunctionType(ir.VoidType(), [_INTEGER, _ADDRESS, _ADDRESS, _INTEGER])  # part, values, net inputs, count
_FLOATS = {32: ir.FloatType(), 64: ir.DoubleType()}


def _forward(activation: Activation, builder: Any, values: Any, net_inputs: Any) -> Any:
    n = Symbol(builder, builder.load(values, align=4))
    builder.store(n.value, net_inputs, align=4)
    return activation.function(n)


def _backward(activation: Activation, builder: Any, sensitivities: Any, net_inputs: Any) -> Any:
    d, n = (Symbol(builder, builder.load(place, align=4)) for place in (sensitivities, net_inputs))
    return d * activation.slope(n, activation.function(n))


_PARTS = list(product((_forward, _backward), _FLOATS))  # each direction in each precision


def _write_plug_in(activation: Activation, function: Any) -> None:
    """Each part is a loop over whole vectors. The numbers beyond `count` are padding, and become zero."""
    builder, (part, *arrays, count) = ir.IRBuilder(function.append_basic_block()), function.args
    for direction, bits in branches(builder, part, _PARTS):
        vector = ir.VectorType(_FLOATS[bits], VECTOR_BYTES * 8 // bits)
        with cgutils.for_range_slice(builder, _INTEGER(0), count, _INTEGER(vector.count)) as (at, _):
            offset = builder.mul(at, _INTEGER(bits // 8))
            places = [builder.bitcast(builder.gep(array, [offset]), vector.as_pointer()) for array in arrays]
            result = direction(activation, builder, *places)
            left = builder.insert_element(
                vector(None), builder.sitofp(builder.sub(count, at), vector.element), at.type(0)
            )
            lanes = Symbol(builder, vector([float(lane) for lane in range(vector.count)]))
            inside = lanes < lanes.wrap(shuffle(builder, left, left, [0] * vector.count))
            builder.store(np.where(inside, result, 0).value, places[0], align=4)  # type: ignore[call-overload]
    builder.ret_void()


@cache  # for good, since layouts hold the address
def _compiled(name: str) -> tuple[Any, int]:
    library = cpu_target.target_context.codegen().create_library("plug_in")
    module, symbol = library.create_ir_module("plug_in"), f"halfmoon_plug_in_{id(library)}"
    _write_plug_in(ACTIVATIONS[name], ir.Function(module, _SIGNATURE, symbol))
    library.add_ir_module(module)
    return library, library.get_pointer_to_function(symbol)


def plug_in_for(name: str) -> int:
    """The address of an activation's machine code."""
    with global_compiler_lock:
        return _compiled(name)[1]


def _caller(direction: Callable[..., Any]) -> Callable[..., None]:
    def call(address: Any, values: Any, net_inputs: Any, count: Any) -> Emitter:
        part = _INTEGER(_PARTS.index((direction, values.dtype.bitwidth)))

        def emit(context: Any, builder: Any, address: Any, values: Any, net_inputs: Any, count: Any) -> Any:
            arguments = [part, builder.bitcast(values, _ADDRESS), builder.bitcast(net_inputs, _ADDRESS), count]
            called = builder.call(builder.inttoptr(address, _SIGNATURE.as_pointer()), arguments)
            set.add(called.attributes, "cold")  # keeps the saving of registers off the other activations' path
            return context.get_dummy_value()

        return types.none, emit

    return primitive(call)


plug_in_forward = _caller(_forward)  # (address, values, net_inputs, count): keeps n in net_inputs, and sets a = f(n)
plug_in_backward = _caller(_backward)  # (address, sensitivities, net_inputs, count): d *= f'(n)
