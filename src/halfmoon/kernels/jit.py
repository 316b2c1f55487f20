"""The decorators that compile kernels, and their disk cache."""

import hashlib
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import serialize
from numba.core.caching import FunctionCache, NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., Any])

# No reference counts and no division checks. Never fastmath, which would delete the checks for NaN.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# Numba's cache misses an edit to a helper in another file, so every kernel's name carries a digest of them all.
_HERE = Path(__file__).parent
_SOURCES = [*sorted(_HERE.glob("*.py")), _HERE.parent / "activations.py", _HERE.parent / "losses.py"]
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]


@cache
def _explain_pause(cached: bool) -> None:
    later = "later runs start at once" if cached else "set NUMBA_CACHE_DIR to a writable folder to keep the result"
    print(f"halfmoon: compiling for this processor; {later}.", file=sys.stderr)


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import its whole compiler and SciPy: a third of a second that cached code never needs."""
        rtsys.initialize(context)
        try:
            if packed := self._cache_file.load(self._index_key(signature, context.codegen())):
                loaded = self._impl.rebuild(context, pickle.loads(zlib.decompress(packed)))
                if loaded.signature.args == signature:  # two processes that save at once can cross their files
                    return loaded
        except Exception:  # a damaged pickle can raise any
            with suppress(OSError):
                self.flush()
        _explain_pause(cached=True)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """zlib adds only its checksum, since damaged machine code would crash the process that loads it."""
        if self._impl.check_cachable(compiled):
            packed = zlib.compress(serialize.dumps(self._impl.reduce(compiled)), level=0)
            with suppress(Exception):  # a full disk, or a damaged index that could not be replaced
                self._impl.locator.ensure_cache_path()
                self._cache_file.save(self._index_key(signature, compiled.codegen), packed)


class _NoCache(NullCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> None:
        _explain_pause(cached=False)


class _HelperLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """Numba would optimise and assemble each helper, and again within each caller. Only kernels need either."""
        self._finalized = True
        self._get_module_for_linking()  # sets the callers' copy aside
        self._finalized = False
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"


class _HelperCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


_HELPER = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": _HelperCompiler}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached wherever a folder is writable."""
    function.__qualname__ += f"_{_DIGEST}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:
        compiled._cache = _NoCache()
    return cast(Function, compiled)


def routine(function: Function) -> Function:
    """Compile a function that kernels call."""
    return cast(Function, numba.njit(**_HELPER)(function))


def inline(function: Function) -> Function:
    """Compile a function into the body of each caller."""
    return cast(Function, numba.njit(forceinline=True, **_HELPER)(function))


def implements(declaration: Callable[..., Any], owner: type, polish: bool = False) -> Callable[[Function], Function]:
    """Make calls to `declaration` run the decorated function when their first argument is an `owner` tuple.

    With `polish` it is optimised on its own as well as within the kernel, which takes a second or two.
    """

    def register(function: Function) -> Function:
        @overload(declaration, jit_options=_OPTIONS if polish else _HELPER, strict=False)  # type: ignore[untyped-decorator]
        def select(*types: Any) -> Function | None:
            return function if types[0].instance_class is owner else None

        return function

    return register


def variable(constant: Any) -> Any:
    """A constant as an ordinary value. Numba would compile a routine anew for each constant that it is given."""
    return constant


overload(variable, jit_options=_OPTIONS, prefer_literal=False)(lambda constant: lambda constant: constant)
