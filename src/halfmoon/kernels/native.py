"""This processor, and machine code for it straight from LLVM. That needs no Numba, and takes only milliseconds."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from llvmlite import binding, ir

INTEGER, ADDRESS = ir.IntType(64), ir.IntType(8).as_pointer()
FLOATS = {32: ir.FloatType(), 64: ir.DoubleType()}


def _features() -> str:
    """Numba's settings can stand another processor in for this one."""
    if (given := os.environ.get("NUMBA_CPU_FEATURES")) is not None:
        return given
    if os.environ.get("NUMBA_CPU_NAME") != "generic":
        with suppress(RuntimeError):  # LLVM cannot ask every processor
            return str(binding.get_host_cpu_features().flatten())
    return ""


# AVX-512 has 32 registers of 64 bytes. AVX2 has 16 of 32 bytes, and ARM's 32 of 16 bytes pair up to the same.
VECTOR_BYTES, REGISTERS = (64, 32) if "+avx512f" in _features() else (32, 16)

_assembling = threading.Lock()


def optimise(module: Any, machine: Any) -> None:
    """Our loops work on whole tiles already. To vectorise or unroll them would only double the wait."""
    options = binding.create_pipeline_tuning_options(speed_level=3)
    options.loop_vectorization = options.loop_interleaving = options.slp_vectorization = options.loop_unrolling = False
    passes = binding.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)


@cache  # for good, since the engine owns the code
def _engine() -> tuple[Any, Any]:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    name = os.environ.get("NUMBA_CPU_NAME") or binding.get_host_cpu_name()
    target = binding.Target.from_triple(binding.get_process_triple())
    machine = target.create_target_machine(name, _features(), jit=True)
    return binding.create_mcjit_compiler(binding.parse_assembly(""), machine), machine


def begin_function(*arguments: Any) -> Any:
    """A builder for a function that returns nothing."""
    module = ir.Module()
    module.triple = binding.get_process_triple()
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), arguments), f"halfmoon_{os.urandom(8).hex()}")
    return ir.IRBuilder(function.append_basic_block())


def assemble(builder: Any) -> int:
    """End the builder's function, and return the address of its machine code."""
    builder.ret_void()
    with _assembling:
        engine, machine = _engine()
        module = binding.parse_assembly(str(builder.module))
        module.data_layout = str(machine.target_data)
        optimise(module, machine)
        engine.add_module(module)
        engine.finalize_object()
        return int(engine.get_function_address(builder.function.name))


@contextmanager
def loop(builder: Any, end: Any, step: int = 1) -> Iterator[Any]:
    """What is emitted meanwhile runs for each number of range(0, end, step), which is yielded."""
    before, (test, body, after) = builder.block, (builder.append_basic_block() for _ in range(3))
    builder.branch(test)
    builder.position_at_end(test)
    at = builder.phi(end.type)
    at.add_incoming(end.type(0), before)
    builder.cbranch(builder.icmp_signed("<", at, end), body, after)
    builder.position_at_end(body)
    yield at
    at.add_incoming(builder.add(at, end.type(step), flags=["nsw"]), builder.block)
    builder.branch(test)
    builder.position_at_end(after)


def branches(builder: Any, code: Any, formulas: Sequence[Any]) -> Iterator[Any]:
    """Yields each formula, and what is emitted meanwhile runs if `code` is its number. Other codes run the first."""
    set.add(builder.function.attributes, '"no-jump-tables"="true"')  # guards against Spectre make those slow
    cases, after = [builder.append_basic_block() for _ in formulas], builder.append_basic_block()
    jump = builder.switch(code, cases[0])
    for number, (formula, case) in enumerate(zip(formulas, cases, strict=True)):
        jump.add_case(number, case)
        builder.position_at_end(case)
        yield formula
        builder.branch(after)
    builder.position_at_end(after)


def shuffle(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    """The given lanes of two vectors laid end to end."""
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes)))


def spread(builder: Any, number: Any, lanes: int) -> Any:
    """A vector with this number in every lane."""
    single = builder.insert_element(ir.VectorType(number.type, 1)(ir.Undefined), number, ir.IntType(32)(0))
    return shuffle(builder, single, single, [0] * lanes)
