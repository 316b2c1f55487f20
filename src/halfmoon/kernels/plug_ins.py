"""Activations that are compiled apart from the kernels: a user's own, and those whose slope needs the net input.

The kernels treat such a layer as linear, and call its plug-in on the whole layer, once on the way forward and once on
the way back. So a new activation costs milliseconds of compiling, and never a new kernel.
"""

from ctypes import CFUNCTYPE, c_int64, c_void_p
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from halfmoon.activations import ACTIVATIONS, Activation
from halfmoon.kernels.native import (
    ADDRESS,
    FLOATS,
    INTEGER,
    VECTOR_BYTES,
    assemble,
    begin_function,
    branches,
    loop,
    spread,
)
from halfmoon.kernels.symbols import Symbol

ARGUMENTS = INTEGER, ADDRESS, ADDRESS, INTEGER  # part, values, net inputs, count
_FROM_PYTHON = CFUNCTYPE(None, c_int64, c_void_p, c_void_p, c_int64)


def forward(activation: Activation, builder: Any, values: Any, net_inputs: Any) -> Any:
    n = Symbol(builder, builder.load(values, align=4))
    builder.store(n.value, net_inputs, align=4)
    return activation.function(n)


def backward(activation: Activation, builder: Any, sensitivities: Any, net_inputs: Any) -> Any:
    d, n = (Symbol(builder, builder.load(place, align=4)) for place in (sensitivities, net_inputs))
    return d * activation.slope(n, activation.function(n))


PARTS = tuple(product((forward, backward), FLOATS))  # each direction in each precision


@cache
def plug_in_for(name: str, parts: tuple[Any, ...] = PARTS) -> int:
    """The address of an activation's machine code.

    Each part is a loop over whole vectors. The numbers beyond `count` are padding, and become zero.
    """
    builder = begin_function(*ARGUMENTS)
    part, *arrays, count = builder.function.args
    for direction, bits in branches(builder, part, parts):
        vector = ir.VectorType(FLOATS[bits], VECTOR_BYTES * 8 // bits)
        with loop(builder, count, vector.count) as at:
            offset = builder.mul(at, INTEGER(bits // 8))
            places = [builder.bitcast(builder.gep(array, [offset]), vector.as_pointer()) for array in arrays]
            result = direction(ACTIVATIONS[name], builder, *places)
            left = spread(builder, builder.sitofp(builder.sub(count, at), vector.element), vector.count)
            inside = Symbol(builder, vector([float(lane) for lane in range(vector.count)])) < Symbol(builder, left)
            builder.store(np.where(inside, result, 0).value, places[0], align=4)  # type: ignore[call-overload]
    return assemble(builder)


def apply_plug_in(name: str, values: NDArray[Any]) -> None:
    """a = f(n) in place, for a contiguous array of whole vectors."""
    only_part, address = (forward, 8 * values.itemsize), values.ctypes.data
    _FROM_PYTHON(plug_in_for(name, (only_part,)))(0, address, address, values.size)
