"""LAPACK's QR of one block, in place and outside the interpreter lock, neither of which NumPy offers."""

from collections.abc import Callable

import numpy as np

from lsqlab.arrays import Array
from lsqlab.machine.blas import scipy_linalg

_PANEL = 64  # workspace for panels this wide; with less than it wants, LAPACK goes a column at a time


def blocked_qr() -> Callable[[Array], Array]:
    """A function from a matrix's columns, as the rows of a C-ordered array that it overwrites, to R."""
    dgeqrf = scipy_linalg().lapack.dgeqrf

    def factor(columns: Array) -> Array:
        width = len(columns)
        reflected: Array = dgeqrf(columns.T, lwork=_PANEL * width, overwrite_a=True)[0]
        return np.triu(reflected[:width])

    return factor
