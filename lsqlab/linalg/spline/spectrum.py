"""The smoother matrix S = (I + λK)⁻¹ of a spline, and K's eigenvalues d and eigenvectors.

Rows with the same x are pooled, which removes only the zero eigenvalues that ties add.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.linalg.spline.fit import SplinePath
from lsqlab.machine.blas import scipy_linalg
from lsqlab.machine.parallel import on_threads

VECTORS = 8
_LARGE = 400
_RESOLVED = 1e-7  # an eigenvalue of S closer than this to 0 or 1 says too little about its d


class Spectrum(NamedTuple):
    matrix: Array  # W^½·S·W^−½ on the distinct x
    measured: Array  # its eigenvalues, falling
    d: Array  # rising; the first two are 0
    vectors: Array  # (VECTORS, n): eigenvectors of S at each row, orthonormal under the weights
    drift: float  # how far those, found at another λ, are from being eigenvectors at this one
    covariance: Array  # S = covariance[pool][:, pool]·W
    pool: Array  # each row's place among the distinct x


def spectrum(path: SplinePath, penalty: float) -> Spectrum:
    data = path.data
    x, pool = np.unique(data.x, return_inverse=True)
    roots, first_knot = np.sqrt(np.bincount(pool, data.weights)), np.searchsorted(path.knots.x, x)

    def covariance_at(value: float) -> Array:
        found = path.covariances(value, x)
        return found if len(x) == len(path.knots.x) else found.take(first_knot, axis=1)

    def symmetric(value: float) -> Array:
        scaled: Array = covariance_at(value) * np.outer(roots, roots)
        return scaled

    covariance = covariance_at(penalty)
    matrix = covariance * np.outer(roots, roots)
    measured = np.linalg.eigvalsh(matrix)[::-1]
    known, count = _stiffness(measured, penalty), min(VECTORS, len(x))
    usual = data.total_weight * path.knots.width**3 / 5000  # gives about 5 df on even x
    # The smoothest eigenvectors stand furthest apart where λ·d is about 1 for them.
    apart = 1 / np.sqrt(known[2] * known[count - 1]) if np.isfinite(known[:count]).all() else usual
    tasks: list[Callable[[], Array]] = [
        lambda: _resolved(known, symmetric, usual, path.knots.penalty_unit),
        lambda: _leading_vectors(symmetric(apart), roots, x, count),
    ]
    d, vectors = on_threads(lambda task: task(), tasks, worthwhile=len(x) > _LARGE)
    images = matrix @ vectors
    drift = np.abs(images - vectors * np.sum(vectors * images, axis=0)).max()
    return Spectrum(matrix, measured, d, (vectors / roots[:, None])[pool].T, float(drift), covariance, pool)


def _resolved(d: Array, symmetric: Callable[[float], Array], start: float, unit: float) -> Array:
    """Fill in the d that rounding hid. Each further λ resolves fourteen more decades of them."""
    trial, last_gap = start, -1
    while np.isnan(d).any():
        gap = int(np.isnan(d).argmax())
        if gap == last_gap:
            trial *= 1e-12
        elif gap > 2:
            trial = 1e-6 / d[gap - 1]
        if trial < 1e-68 * unit:
            break
        found = _stiffness(np.linalg.eigvalsh(symmetric(trial))[::-1], trial)
        d, last_gap = np.where(np.isnan(d), found, d), gap
    return d


def _stiffness(eigenvalues: Array, penalty: float) -> Array:
    """d from s = 1/(1 + λ·d), or NaN where rounding hides it."""
    clear = (eigenvalues > _RESOLVED) & (eigenvalues < 1 - _RESOLVED) & (penalty > 0)
    d = np.where(clear, (1 / eigenvalues - 1) / penalty, np.nan)
    d[:2] = 0.0
    return d


def _leading_vectors(matrix: Array, roots: Array, x: Array, count: int) -> Array:
    """The constant, the line, and the next eigenvectors, each signed by where it first leaves zero."""
    lines = np.linalg.qr(np.c_[roots, roots * (x - x.mean())])[0]
    rest = matrix - lines @ lines.T
    if len(x) > _LARGE:
        waves = scipy_linalg().eigh(rest, subset_by_index=[len(x) - count + 2, len(x) - 1])[1]
    else:
        waves = np.linalg.eigh(rest)[1]
    vectors = np.c_[lines, waves[:, : 1 - count : -1]]
    start = np.argmax(np.abs(vectors) > 1e-3 * np.abs(vectors).max(axis=0), axis=0)
    signed: Array = vectors * np.sign(vectors[start, np.arange(count)]) * (-1.0) ** np.arange(count)
    return signed
