"""Two LAPACK routines from SciPy, called through ctypes: SciPy's own wrappers hold the GIL, so threads would queue."""

import ctypes

import numpy as np
from numba.extending import get_cython_function_address

from halfmoon.kernels.layout import Array


def _call(name: str, flags: list[bytes], matrix: Array) -> None:
    """LAPACK reads by columns, so its lower triangle is the upper one of a C-ordered array."""
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    side, failed = ctypes.byref(ctypes.c_int(len(matrix))), ctypes.c_int()
    arguments = [*flags, side, matrix.ctypes.data, side, ctypes.byref(failed)]
    ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(arguments))(address)(*arguments)
    if failed.value:
        raise np.linalg.LinAlgError(f"{name} failed")


def cholesky(matrix: Array, diagonal: Array | float) -> Array:
    """U with U'U = matrix + diag(diagonal). Only its upper triangle means anything."""
    upper = matrix.astype(float, order="C")
    upper.flat[:: len(upper) + 1] += diagonal
    _call("dpotrf", [b"L"], upper)
    return upper


def inverse_cholesky(matrix: Array, diagonal: Array | float) -> Array:
    """The inverse of that U."""
    upper = cholesky(matrix, diagonal)
    _call("dtrtri", [b"L", b"N"], upper)
    return np.triu(upper)
