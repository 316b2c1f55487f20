"""Processor instructions that Numba does not offer: atomics, pausing, prefetching and flushing denormal numbers."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils

from halfmoon.kernels.simd import Emitter, primitive

_PROCESSOR = binding.get_process_triple().partition("-")[0]  # an x86 Python on ARM Windows reports ARM to `platform`
_X86, _ARM = _PROCESSOR == "x86_64", _PROCESSOR in {"aarch64", "arm64"}
_VOID, _WORD, _BYTES = ir.VoidType(), ir.IntType(32), ir.IntType(8).as_pointer()


def _call(builder: Any, name: str, *arguments: Any) -> None:
    signature = ir.FunctionType(_VOID, [argument.type for argument in arguments])
    builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _flag(builder: Any, record: Any) -> Any:
    return builder.bitcast(record, ir.IntType(64).as_pointer())


@primitive
def read_flag(record: Any) -> Emitter:
    """A record's first field, and with it all that was written before another thread set it."""
    return types.int64, lambda context, builder, r: builder.load_atomic(_flag(builder, r), "acquire", 8)


@primitive
def set_flag(record: Any, value: Any) -> Emitter:
    def emit(context: Any, builder: Any, record: Any, value: Any) -> Any:
        builder.store_atomic(value, _flag(builder, record), "release", 8)
        return context.get_dummy_value()

    return types.none, emit


@primitive
def pause() -> Emitter:
    """Tell the processor that this thread is only waiting, so that it leaves the core to its other thread."""

    def emit(context: Any, builder: Any) -> Any:
        if _X86:
            _call(builder, "llvm.x86.sse2.pause")
        elif _ARM:
            _call(builder, "llvm.aarch64.hint", _WORD(1))  # yield
        return context.get_dummy_value()

    return types.none, emit


@primitive
def call_address(address: Any) -> Emitter:
    """Call a C function that takes no arguments."""

    def emit(context: Any, builder: Any, address: Any) -> Any:
        builder.call(builder.inttoptr(address, ir.FunctionType(_VOID, []).as_pointer()), [])
        return context.get_dummy_value()

    return types.none, emit


@primitive
def pointer_at(address: Any, number_class: Any) -> Emitter:
    pointer = types.CPointer(number_class.instance_type)
    return pointer, lambda context, builder, address, _: builder.inttoptr(address, context.get_value_type(pointer))


@primitive
def aligned(pointer: Any) -> Emitter:
    """The first place from here that begins a cache line."""

    def emit(context: Any, builder: Any, place: Any) -> Any:
        address = builder.ptrtoint(place, ir.IntType(64))
        return builder.inttoptr(builder.and_(builder.add(address, address.type(63)), address.type(-64)), place.type)

    return pointer, emit


@primitive
def prefetch(address: Any) -> Emitter:
    """Start to bring a cache line in. Any address is safe."""

    def emit(context: Any, builder: Any, address: Any) -> Any:
        _call(builder, "llvm.prefetch.p0", builder.inttoptr(address, _BYTES), _WORD(0), _WORD(3), _WORD(1))
        return context.get_dummy_value()

    return types.none, emit


def _write_mode(builder: Any, mode: Any) -> None:
    if _X86:
        _call(builder, "llvm.x86.sse.ldmxcsr", builder.bitcast(cgutils.alloca_once_value(builder, mode), _BYTES))


@primitive
def flush_denormals() -> Emitter:
    """Treat denormal numbers as zero on this thread, and return the mode to restore.

    The moments of a dead neuron decay into them, and x86 computes with them up to 100 times slower. ARM does not.
    """

    def emit(context: Any, builder: Any) -> Any:
        slot = cgutils.alloca_once_value(builder, _WORD(0))
        if _X86:
            _call(builder, "llvm.x86.sse.stmxcsr", builder.bitcast(slot, _BYTES))
        mode = builder.load(slot)
        _write_mode(builder, builder.or_(mode, _WORD(0x8040)))
        return mode

    return types.int32, emit


@primitive
def restore_mode(mode: Any) -> Emitter:
    def emit(context: Any, builder: Any, mode: Any) -> Any:
        _write_mode(builder, mode)
        return context.get_dummy_value()

    return types.none, emit
