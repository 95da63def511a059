"""LAPACK's blocked QR, outside the interpreter lock.

For a tall block `dgeqrt` takes half the time of `dgeqrf`, but SciPy's Python wrapper of it holds the
lock. SciPy also exports the routine itself, for compiled code, and ctypes releases the lock to call it.
"""

import ctypes
from collections.abc import Callable
from functools import cache

import numpy as np

from lsqlab.arrays import Array
from lsqlab.machine.blas import scipy_linalg


@cache
def blocked_qr() -> Callable[[Array], Array]:
    """A function from a matrix's columns, as the rows of a C-ordered array that it overwrites, to R."""
    capsule = scipy_linalg().cython_lapack.__pyx_capi__["dgeqrt"]
    name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name(capsule))
    whole, doubles = ctypes.POINTER(ctypes.c_int), np.ctypeslib.ndpointer(np.float64, flags=("C", "W"))
    dgeqrt = ctypes.CFUNCTYPE(None, whole, whole, whole, doubles, whole, doubles, whole, doubles, whole)(
        address
    )

    def factor(columns: Array) -> Array:
        width, height = columns.shape
        panel = min(8 if width < 100 else 32, width, height)
        m, n, nb, info = map(ctypes.c_int, (height, width, panel, 0))
        dgeqrt(m, n, nb, columns, m, np.empty(panel * width), nb, np.empty(panel * width), info)
        return np.triu(columns.T[:width])

    return factor
