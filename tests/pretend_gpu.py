"""A GPU's stand-in. numba-cuda-mlir compiles the real kernel to LLVM, which then runs on the CPU, thread by thread."""

import ctypes
import re
import threading
from functools import cache

import llvmlite.binding as llvm
import numpy as np
from numba_cuda_mlir import compiler, tools, types
from numba_cuda_mlir._mlir import ir
from numba_cuda_mlir.lowering_utilities import context, llvm_utils
from numba_cuda_mlir.numba_cuda.typing.typeof import typeof

from halfmoon.gpu import cuda

_kernel_for, _turn = cuda.kernel_for, threading.Lock()


class Buffer:
    """Memory of its own, so that a missing copy in either direction shows."""

    def __init__(self, array, stream=None):
        assert array.flags.c_contiguous
        self.array = array.copy()

    def copy_to_host(self, array, stream):
        assert array.flags.c_contiguous
        array[...] = self.array


class Stream:
    def synchronize(self):
        pass


def _on_host(argument):
    if isinstance(argument, tuple):
        return type(argument)(*map(_on_host, argument))
    return argument.array if isinstance(argument, Buffer) else argument


def _words(argument):
    """As MLIR passes it: an array is two pointers, an offset, its shape, and its strides in elements."""
    if isinstance(argument, tuple):
        return [word for part in argument for word in _words(part)]
    if isinstance(argument, np.ndarray):
        unit = 1 if argument.dtype.names else argument.itemsize  # records are seen as bytes
        return [*[argument.ctypes.data] * 2, 0, *argument.shape, *(stride // unit for stride in argument.strides)]
    return [int(argument)]


@cache
def compile_for(formulas, kinds, chip):
    """All the way to the card's machine code."""
    kernel = cuda.cuda.jit(_kernel_for(formulas).py_func, chip=chip, annotations_as_signatures=False)
    return compiler._compile_and_optimize(kernel, types.none(*kinds)).metadata


def for_this_processor(mlir):
    """The kernel as a C function, and the numbers that tell it which thread it is."""
    with context.get_context():
        module = ir.Module.parse(mlir)
        text = llvm_utils.translate_to_llvmir_text(module.body.operations[0].operation)
    name = re.search(r"ptx_kernel void @(\w+)", text)[1]
    text = re.sub(r"target (datalayout|triple).*|ptx_kernel| addrspace\(\d\)|declare.*@llvm.nvvm.*", "", text)
    text = re.sub(r"call [^@\n]*@llvm.nvvm.read.ptx.sreg.(\w+).x\(\)", r"load i32, ptr @\1", text)
    text = re.sub(r"addrspacecast|__nv_", lambda found: "bitcast" * (found[0] != "__nv_"), text)
    text += "".join(f"@{register} = global i32 0\n" for register in ("ctaid", "tid", "ntid"))
    llvm.initialize_native_target(), llvm.initialize_native_asmprinter()
    engine = llvm.create_mcjit_compiler(
        llvm.parse_assembly(text), llvm.Target.from_default_triple().create_target_machine(opt=0, jit=True)
    )
    engine.finalize_object()
    function = ctypes.CFUNCTYPE(None)(engine.get_function_address(name))
    function.engine = engine
    return function, *(
        ctypes.c_int32.from_address(engine.get_global_value_address(n)) for n in ("ctaid", "tid", "ntid")
    )


class Kernel:
    launches = []  # noqa: RUF012 - the formulas and argument types of each

    def __init__(self, formulas):
        self.formulas = formulas

    def __getitem__(self, geometry):
        return lambda *arguments: self.launch(*geometry[:2], [_on_host(one) for one in arguments])

    def launch(self, blocks, threads, arguments):
        with _turn:
            key = self.formulas, tuple(map(typeof, arguments))
            self.launches.append(key)
            function, block, thread, width = _loaded(*key)
            words, width.value = [ctypes.c_int64(word) for word in _words(tuple(arguments))], threads
            for block.value, thread.value in np.ndindex(blocks, threads):
                function(*words)


@cache
def _loaded(formulas, kinds):
    return for_this_processor(compile_for(formulas, kinds, "sm_90")["mlir_module_optimized"])


def install(monkeypatch):
    monkeypatch.setattr(tools, "get_gpu_compute_capability", lambda kind=str: "sm_90" if kind is str else (9, 0))
    for name, value in {
        "is_available": lambda: True,
        "driver_version": lambda: (13, 0),
        "card_model": lambda: ("NVIDIA T4", (7, 5)),
        "stream": Stream,
        "to_device": Buffer,
        "kernel_for": Kernel,
    }.items():
        monkeypatch.setattr(cuda, name, value)
