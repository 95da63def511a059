"""Names for the array types, and the two array operations that every layer needs."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Table: TypeAlias = dict[str, Array]


def without_rounding(values: Array, magnitude: Array | float, tolerance: float = 1e-13) -> Array:
    """Zero the values that are no more than the rounding error of sums of the given magnitude."""
    return np.where(np.abs(values) <= tolerance * magnitude, 0.0, values)


def triangular(matrices: Array) -> Array:
    """The R of the QR factorisation, of one matrix or a stack."""
    factor: Any = np.linalg.qr(matrices, mode="r")
    return np.asarray(factor)
