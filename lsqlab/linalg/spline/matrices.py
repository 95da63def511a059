"""The textbook's matrices, for a small example. No fit is computed from them.

Hastie, Tibshirani and Friedman, The Elements of Statistical Learning, sections 5.2.1 and 5.4.
"""

from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array


class Matrices(NamedTuple):
    """On m rising knots."""

    basis: Array  # N, (m, m): each function, in a column, at each knot
    penalty: Array  # Ω: ∫Nⱼ″·Nₖ″
    reinsch: Array  # K, such that ∫f″² = fᵀKf for the natural spline through the values f


def matrices(x: Array) -> Matrices:
    """The basis is 1, u, and dₖ − dₘ₋₁ with dₖ = ((u − uₖ)₊³ − (u − uₘ)₊³)/(uₘ − uₖ), for u = x on [0, 1].

    K comes by another road, from the spline's own equations, so that each can check the other.
    """
    width, gaps = x[-1] - x[0], np.diff(x)
    u = (x - x[0]) / width
    past = np.maximum(u[:, None] - u[:-1], 0.0)
    cubes, bends = past**3 / (1 - u[:-1]), 6 * past / (1 - u[:-1]) / width**2
    basis = np.c_[np.ones_like(u), u, cubes[:, :-1] - cubes[:, -1:]]
    inner = np.pad(bends[:, :-1] - bends[:, -1:], ((0, 0), (2, 0)))[1:-1]
    # f″ is straight between knots, so its square integrates to this form in its values at the inner ones.
    products = np.diag((gaps[:-1] + gaps[1:]) / 3) + np.diag(gaps[1:-1] / 6, 1) + np.diag(gaps[1:-1] / 6, -1)
    differences = np.diff(np.diff(np.eye(len(x)), axis=0) / gaps[:, None], axis=0)
    return Matrices(basis, inner.T @ products @ inner, differences.T @ np.linalg.solve(products, differences))
