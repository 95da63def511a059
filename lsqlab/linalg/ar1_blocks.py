"""Generalised least squares with AR(1) errors for a block of repetitions, each with its own ρ.

In an orthonormal frame the whitened columns are well conditioned, so their products suffice. Those are
quadratic in 1 − φ for each gap, which leaves one small Cholesky factor for each trial ρ.
"""

from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.linalg.ar1 import best_rhos, carried
from lsqlab.linalg.series import Series

MOST_GAPS = 16  # distinct ones; each adds three matrices to every trial


class Solved(NamedTuple):
    """For R repetitions, in the frames that they were given in."""

    shift: Array  # (R, k): from the least-squares coordinates
    unit_covariance: Array  # (R, k, k)
    rss: Array  # (R,), whitened


def generalised_block(frames: Array, residuals: Array, series: Series) -> Solved:
    """For frames (G, k, n) and weighted residuals (G, K, n), whose rows are in the series' order."""
    (_, rank, n), sizes = frames.shape, np.linalg.norm(residuals, axis=-1, keepdims=True)
    each = np.broadcast_to(frames[:, None], (*residuals.shape[:2], rank, n))
    columns = np.concatenate([each, (residuals / sizes)[:, :, None]], axis=2).reshape(-1, rank + 1, n)
    gaps, counts = np.unique(series.gaps, return_counts=True)
    products = [columns[..., :1] @ columns[..., :1].mT]
    for gap in gaps:
        places = np.flatnonzero(series.gaps == gap)
        before = columns[..., places]
        change = columns[..., places + 1] - before
        mixed = change @ before.mT
        products += [change @ change.mT, mixed + mixed.mT, before @ before.mT]
    flat = np.stack(products, axis=1).reshape(len(columns), len(products), -1)

    def factors(rho: Array) -> tuple[Array, Array]:
        """Lower triangles of the whitened columns, and the log determinants of the correlations."""
        share, fresh = carried(rho[:, None], gaps)
        weights = ((1 - share)[..., None] ** np.arange(3) / fresh[..., None] ** 2).reshape(len(rho), 1, -1)
        grams = (flat[:, :1] + weights @ flat[:, 1:]).reshape(-1, rank + 1, rank + 1)
        return np.linalg.cholesky(grams), 2 * np.log(fresh) @ counts

    def deviance(rho: Array) -> Array:
        lower, log_determinant = factors(rho)
        logs = np.log(np.diagonal(lower, axis1=1, axis2=2))
        return np.asarray(2 * ((n - rank) * logs[:, -1] + logs[:, :-1].sum(axis=1)) + log_determinant)

    lower, size = factors(best_rhos(deviance, series, len(columns)))[0], sizes.reshape(-1, 1)
    inverse = np.linalg.inv(lower[:, :-1, :-1])
    shift = (lower[:, -1:, :-1] @ inverse)[:, 0] * size
    return Solved(shift, inverse.mT @ inverse, (lower[:, -1, -1] * size[:, 0]) ** 2)
