"""Numba's compiler, less the work that kernels do not need. It is most of what a new user waits for.

Kernels count no references, catch no exceptions and spell out their own vectors. So most of Numba's passes have nothing
to find in them, and one run of LLVM's optimiser over the whole kernel does as well as two over each of its functions.
"""

import gc
from collections import Counter
from copy import copy
from functools import cache
from types import BuiltinFunctionType
from typing import Any

from llvmlite import binding
from numba import types
from numba.core import ir, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.lowering import Lower
from numba.core.registry import CPUDispatcher
from numba.extending import models, register_model

from halfmoon.kernels.native import optimise


class _WholeTuple(models.TupleModel):  # type: ignore[misc]
    """Numba would take a `Job` apart into its ninety numbers for every call, and put it together again."""

    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    from_argument = as_argument


@register_model(types.NamedTuple)  # type: ignore[untyped-decorator]
def _model_of(manager: Any, kind: Any) -> Any:
    is_ours = kind.instance_class.__module__.startswith(__package__)
    return (_WholeTuple if is_ours else models.TupleModel)(manager, kind)


class _Lower(Lower):  # type: ignore[misc]
    def _find_singly_assigned_variable(self) -> None:
        """Numba gives a place in memory to every variable that two blocks share. Tuples are too large for that."""
        super()._find_singly_assigned_variable()
        assigned = Counter(one.target.name for block in self.blocks.values() for one in block.find_insts(ir.Assign))
        first = self.blocks[min(self.blocks)].find_insts(ir.Assign)
        self._singly_assigned_vars |= {one.target.name for one in first if assigned[one.target.name] == 1}

    def lower_binop(self, result: Any, expression: Any, operator: Any) -> Any:
        """Numba would work out the operator's types up to four times more."""
        typing = _remembering(self.context.typing_context)
        signature = typing.resolve_function_type(operator, self.fndesc.calltypes[expression].args, {})
        operands = tuple(map(self._cast_var, (expression.lhs, expression.rhs), signature.args))
        value = self.context.get_function(typing.resolve_value_type(operator), signature)(self.builder, operands)
        return self.context.cast(self.builder, value, signature.return_type, result)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "halfmoon_lowering"
    lowering_class = _Lower


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _HelperLibrary(_Library):
    """A helper is linked, optimised and assembled only as part of a kernel."""

    def finalize(self) -> None:
        self._finalized = True


def _callers_first(library: Any, seen: set[Any]) -> list[Any]:
    """A library and all that it calls. The linker takes only functions that are already wanted."""
    if library in seen:
        return []
    seen.add(library)
    called: list[Any] = []
    for other in library._linking_libraries:
        called = _callers_first(other, seen) + called
    return [library, *called]


class _KernelLibrary(_Library):
    def finalize(self) -> None:
        self._linking_libraries: list[Any] = _callers_first(self, set())[1:]
        super().finalize()

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:  # a helper
                function.linkage = "internal"
        optimise(self._final_module, self._codegen._tm)


_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    _Lowering,
    typed_passes.NoPythonBackend,
)


class Compiler(CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        pipeline = PassManager("kernel")
        for one in _PASSES:
            pipeline.add_pass(one)
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx  # a copy, for this function alone
        if self.state.flags.no_cpython_wrapper:
            self.state.library = _HelperLibrary(context.codegen(), function.__qualname__)
            context.get_executable = lambda *_: [].copy  # never called: any new built-in function can name it
        else:
            self.state.library = _KernelLibrary(context.codegen(), function.__qualname__)
            self.state.library.enable_object_caching()
        self.state.typingctx = _remembering(self.state.typingctx)
        return super().compile_extra(function)


@cache
def _remembering(context: Any) -> Any:
    """Numba tries every meaning of `+` or `[]` in turn, wherever one stands, and again in each round of inference."""
    known: dict[Any, Any] = {}

    def resolve(function: Any, arguments: Any, keywords: Any) -> Any:
        if keywords or not isinstance(function, BuiltinFunctionType):
            return context.resolve_function_type(function, arguments, keywords)
        key = context.resolve_value_type(function), *arguments
        if key not in known:
            known[key] = context.resolve_function_type(function, arguments, keywords)
        return known[key]

    own = copy(context)
    own.resolve_function_type = resolve
    return own


class Dispatcher(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Numba would compile a helper anew for each constant that it is given."""
        return super().get_call_template(tuple(map(types.unliteral, arguments)), keywords)

    @global_compiler_lock  # type: ignore[untyped-decorator]
    def compile(self, signature: Any) -> Any:
        was_collecting = gc.isenabled()
        gc.disable()  # it would search the growing heap hundreds of times
        try:
            return super().compile(signature)
        finally:
            if was_collecting:
                gc.enable()
