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

from numba.core import serialize
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys
from numba.extending import overload

from halfmoon.kernels.compiler import Compiler, Dispatcher
from halfmoon.kernels.native import VECTOR_BYTES

Function = TypeVar("Function", bound=Callable[..., Any])

# No reference counts and no division checks. Never fastmath, which would delete the checks for NaN.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "nopython": True}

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


def _compiled(function: Callable[..., Any], **options: bool) -> Any:
    return Dispatcher(function, {}, _OPTIONS | options, Compiler)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached wherever a folder is writable."""
    function.__qualname__ += f"_{_DIGEST}_{VECTOR_BYTES}"
    compiled = _compiled(function, nogil=True)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:
        compiled._cache = _NoCache()
    return cast(Function, compiled)


def routine(function: Function) -> Function:
    """Compile a function that kernels call."""
    return cast(Function, _compiled(function, no_cpython_wrapper=True, forceinline=False))


def inline(function: Function) -> Function:
    """Compile a function into the body of each caller."""
    return cast(Function, _compiled(function, no_cpython_wrapper=True, forceinline=True))


def implements(declaration: Callable[..., Any], owner: type) -> Callable[[Function], Function]:
    """Make calls to `declaration` run the decorated function when their first argument is an `owner` tuple."""

    def register(function: Function) -> Function:
        options = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": Compiler}

        @overload(declaration, jit_options=options, strict=False)  # type: ignore[untyped-decorator]
        def select(*types: Any) -> Function | None:
            return function if types[0].instance_class is owner else None

        return function

    return register
