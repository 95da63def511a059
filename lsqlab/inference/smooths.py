"""Whether a penalised smooth is zero: the test of Wood, Biometrika 100 (2013), which mgcv prints.

It is Wald's test of the smooth's fitted values, on as many leading eigenvectors of their covariance as the
smooth has degrees of freedom. A fractional rank shares itself between the last two.
"""

import numpy as np

from lsqlab.arrays import Array, triangular

_NEGLIGIBLE = np.finfo(float).eps ** 0.9  # of the largest eigenvalue
_ANGLES = np.cos((np.arange(32) + 0.5) * np.pi / 64) ** 2  # the midpoint rule, exact for smooth periodic sums
_NODES = 12


def smooth_p(columns: Array, estimates: Array, root: Array, rank: float, residual_df: float) -> float:
    """For a smooth's columns of the design's factor, and estimates whose covariance is root·rootᵀ."""
    if not (len(estimates) and np.isfinite(root).all() and root.any()):
        return np.nan
    factor = triangular(columns)
    vectors, sizes, _ = np.linalg.svd(factor @ root, full_matrices=False)
    if not (usable := int(np.count_nonzero(sizes**2 > _NEGLIGIBLE * sizes[0] ** 2))):
        return np.nan
    z = (factor @ estimates @ vectors)[:usable] / sizes[:usable]
    rank = min(max(rank, 1.0), usable)
    whole, part = int(rank), rank % 1
    if not part:
        return _tail(z[:whole] @ z[:whole], whole, np.ones(1), np.ones(1), residual_df)
    statistic = z[:whole] @ z[:whole] + part * z[whole] ** 2
    # The sign of an eigenvector is arbitrary, so the cross term is taken both ways.
    cross = np.sqrt(2 * part * (1 - part)) * z[whole - 1] * z[whole]
    scales, weights = _mixture(whole, part)
    tails = [_tail(statistic + each, whole + 1, scales, weights, residual_df) for each in (cross, -cross)]
    return sum(tails) / 2


def _mixture(whole: int, part: float) -> tuple[Array, Array]:
    """χ²(whole − 1) + a·χ²(1) + b·χ²(1), as χ²(whole + 1) times a scale: its values, and their weights.

    The last two take a Beta(1, (whole − 1)/2) share of the sum, and split it by a uniform angle.
    """
    from scipy.special import roots_jacobi

    larger = (1 + part + np.sqrt(1 - part * part)) / 2
    pair = larger * _ANGLES + (1 + part - larger) * (1 - _ANGLES)
    nodes, weights = roots_jacobi(_NODES, (whole - 3) / 2, 0) if whole > 1 else (np.ones(1), np.ones(1))
    scales = 1 + np.outer((1 + nodes) / 2, pair - 1)
    return scales.ravel(), np.repeat(weights / weights.sum() / len(pair), len(pair))


def _tail(statistic: float, df: int, scales: Array, weights: Array, residual_df: float) -> float:
    from scipy.special import fdtrc

    return min(float(weights @ fdtrc(df, residual_df, max(statistic, 0.0) / (df * scales))), 1.0)
