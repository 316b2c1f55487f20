"""The kernel, in which each thread trains one network, and the calls that reach the card."""

import ctypes
import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba_cuda_mlir import cuda, extending, types
from numba_cuda_mlir._mlir.dialects import arith, llvm, math
from numba_cuda_mlir.lowering_utilities import convert, i64_of, llvm_ptr_add_bytes, memref_data_pointer

from halfmoon.gpu.formulas import WARP, Formulas
from halfmoon.kernels import stopping
from halfmoon.kernels.job import SETTINGS
from halfmoon.kernels.stopping import RUNNING
from halfmoon.tracing import Traced

is_available, stream, to_device = cuda.is_available, cuda.stream, cuda.to_device

Buffer = Any  # an array on the card


def driver_version() -> tuple[int, int] | None:
    """The newest CUDA that the driver runs. It is asked directly, since the bindings fail on an old one."""
    try:
        library = cuda.driver.find_driver()
    except cuda.CudaSupportError:
        return None
    version = ctypes.c_int()
    library.cuDriverGetVersion(ctypes.byref(version))
    return version.value // 1000, version.value % 1000 // 10


def card_model() -> tuple[str, tuple[int, int]]:
    """The card's name and compute capability."""
    card = cuda.get_current_device()
    return card.name, card.compute_capability


class CardRows(NamedTuple):
    x: Buffer
    t: Buffer
    weights: Buffer  # divided by their mean


class State(NamedTuple):
    """The solver's arrays, with a last axis over the members of a group, so that a warp reads neighbouring numbers."""

    parameters: Buffer
    kept: Buffer
    moments: Buffer
    settings: Buffer
    sums: Buffer
    watches: Buffer  # flat
    recipe_of: Buffer


class Slice(NamedTuple):
    """The epochs of one launch. It begins at position `first` of the first, and ends at `last` of the last."""

    orders: Buffer  # (epochs, rows), or (1, rows) for them all
    rates: Buffer  # (epochs, recipes)
    losses: Buffer  # (2, epochs, groups, members)
    first: int
    last: int
    batch_size: int
    validation_rows: int


def _greater(a: Any, b: Any) -> Any:
    return arith.cmpf(arith.CmpFPredicate.OGT, a, b)


_INSTRUCTIONS: dict[str, Callable[..., Any]] = {
    "absolute": math.absf,
    "add": arith.addf,
    "arctan": math.atan,
    "cos": math.cos,
    "divide": arith.divf,
    "exp": math.exp,
    "greater": _greater,
    "less": lambda a, b: _greater(b, a),
    "log": math.log,
    "log1p": math.log1p,
    "maximum": lambda a, b: arith.select(_greater(b, a), b, a),  # a NaN in `a` passes through, as on the CPU
    "minimum": lambda a, b: arith.select(_greater(a, b), b, a),
    "multiply": arith.mulf,
    "negative": arith.negf,
    "sin": math.sin,
    "sqrt": math.sqrt,
    "subtract": arith.subf,
    "tanh": math.tanh,
    "where": arith.select,
}


def _inlined(formula: Callable[..., Any], dtype: str, *places: range | None) -> Any:
    """A formula as straight code. An argument is a number (None), or a vector with its numbers at these places.

    What the formula changes in a vector is stored. The places are constants, so that no register holds an address.
    """

    def write(lowering: Any, target: Any, arguments: Any, _: Any) -> None:
        real, step = lowering.get_mlir_type(getattr(types, dtype)), np.dtype(dtype).itemsize

        def value(term: Any) -> Any:
            return arith.constant(real, term) if isinstance(term, float) else term

        def emit(name: str, *operands: Any) -> Any:
            return _INSTRUCTIONS[name](*map(value, operands))

        operands, cells = [], []
        for given, offsets in zip(map(lowering.load_var, arguments), places, strict=True):
            if offsets is None:
                operands.append(Traced(convert(given, real), emit))
                continue
            first = memref_data_pointer(given)
            pointers = [llvm_ptr_add_bytes(first, i64_of(offset * step)) for offset in offsets]
            loaded = [llvm.load(real, pointer) for pointer in pointers]
            operands.append(Traced(np.fromiter(loaded, object), emit))
            cells.append((pointers, loaded, operands[-1]))
        returned = formula(*operands)
        for vector in cells:
            for pointer, old, new in zip(*vector, strict=True):
                if new is not old:
                    llvm.store(value(new), pointer)
        lowering.store_var(target, value(0.0 if returned is None else returned.item()))

    def typed(context: Any, *kinds: Any) -> Any:
        return getattr(types, dtype)(*kinds), write

    names = ["context", *(f"argument{k}" for k in range(len(places)))]
    typed.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names]
    )
    return extending.intrinsic(typed)


@cache
def kernel_for(formulas: Formulas) -> Any:
    """Launch it with a block for each group, and a thread for each member."""
    size, dtype, direct, real = formulas.layout.size, formulas.dtype, formulas.direct, getattr(types, formulas.dtype)
    first_bias = formulas.layout.first_bias
    trained = size if formulas.train_biases else first_bias
    own, inputs, outputs = range(size), range(formulas.sizes[0]), range(formulas.sizes[-1])
    interleaved, settings = range(0, size * WARP, WARP), range(0, SETTINGS * WARP, WARP)
    learn = _inlined(formulas.learn, dtype, own, own, inputs, outputs, None)
    assess = _inlined(formulas.assess, dtype, own, inputs, outputs)
    next_rate = _inlined(formulas.next_rate, dtype, settings, None)
    update = _inlined(formulas.update, dtype, *[range(1)] * 4, settings, None, None)
    norm, clear = _inlined(formulas.norm, dtype, own), _inlined(formulas.clear, dtype, own)
    load, store = _inlined(formulas.copy, dtype, interleaved, own), _inlined(formulas.copy, dtype, own, interleaved)
    judge = cuda.jit(device=True, annotations_as_signatures=False)(stopping.judge.py_func)  # type: ignore[attr-defined]

    def descend(state: State, training: CardRows, validation: CardRows, part: Slice) -> None:
        group, member = cuda.blockIdx.x, cuda.threadIdx.x
        watch = state.watches[cuda.grid(1)]
        if watch.reason != RUNNING:
            return
        w, g = cuda.local.array(size, real), cuda.local.array(size, real)
        m, v = cuda.local.array(size, real), cuda.local.array(size, real)
        load(state.parameters[group, :, member], w)
        if not direct:
            load(state.moments[group, 0, :, member], m)
            load(state.moments[group, 1, :, member], v)
        rows, epochs = training.x.shape[0], part.rates.shape[0]  # this compiler's len() counts every element
        summed = state.sums[0, group, member]

        for epoch in range(epochs):
            first, last = part.first if epoch == 0 else 0, part.last if epoch == epochs - 1 else rows
            order = part.orders[min(epoch, part.orders.shape[0] - 1)]
            rate = real(part.rates[epoch, state.recipe_of[group, member]])
            if direct:
                for position in range(first, last):
                    row = order[position]
                    weight = training.weights[row]
                    summed += weight * learn(w, w, training.x[row], training.t[row], -rate * weight)
            else:
                for begin in range(first, last, part.batch_size):
                    end = min(begin + part.batch_size, last)
                    share = real(1) / real(end - begin)
                    clear(g)
                    for position in range(begin, end):
                        row = order[position]
                        weight = training.weights[row]
                        summed += weight * learn(w, g, training.x[row], training.t[row], share * weight)
                    own_rate = next_rate(state.settings[group, :, member], rate)
                    for k in range(trained):
                        is_weight = real(1) if k < first_bias else real(0)
                        update(w[k:], g[k:], m[k:], v[k:], state.settings[group, :, member], own_rate, is_weight)
            if last < rows:
                break
            held_out = 0.0
            for k in range(part.validation_rows):
                held_out += validation.weights[k] * assess(w, validation.x[k], validation.t[k])
            loss, held_out, summed = summed / rows, held_out / max(part.validation_rows, 1), 0.0
            part.losses[0, epoch, group, member] = loss
            if part.validation_rows:
                part.losses[1, epoch, group, member] = held_out
            if judge(watch, loss, held_out, part.validation_rows > 0, float(norm(w))):
                store(w, state.kept[group, :, member])
            if watch.reason != RUNNING:
                break

        state.sums[0, group, member] = summed
        store(w, state.parameters[group, :, member])
        if not direct:
            store(m, state.moments[group, 0, :, member])
            store(v, state.moments[group, 1, :, member])

    extending.refresh_registries()
    return cuda.jit(descend, annotations_as_signatures=False)
