"""How finely double precision fixes a simulation's truth. What lies within that is rounding, not a result."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.linalg.least_squares import LeastSquares

_ARITHMETIC = 1e-13  # of how much the truth varies: what a factorisation and a change of terms may lose
_STORAGE = 2e-15  # of its size: a few units in the last place. A large mean costs no more than that


def of_coefficients(noiseless: LeastSquares) -> Array:
    """For each term of the fit to the truth."""
    of_coordinates = _ARITHMETIC * np.abs(noiseless.centred).max() + noiseless.exact_below**0.5
    found: Array = np.abs(noiseless.span.to_terms).sum(axis=1) * of_coordinates
    return found


def relative(truth: Array) -> float:
    """As a share of the size of a true function with these values."""
    size = np.abs(truth).max()
    return float(min(_ARITHMETIC, _STORAGE + _ARITHMETIC * np.ptp(truth) / size)) if size else _ARITHMETIC
