"""The distribution of Durbin and Watson's statistic on a given design, under independent normal noise."""

import numpy as np

from lsqlab.arrays import Array, inner
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.streams import Purpose, stream

_MOST_EXACT = 5 * 10**9  # n·df², up to which the exact moments take a quarter of a second
_PROBES, _ROWS_A_TERM = 8, 100  # together they hold the mean's error to a twentieth of a standard deviation


def moments(fit: LeastSquares, order: Array) -> tuple[float, float]:
    """The statistic's mean and variance.

    With D the differences, A = DᵀD and M = I − QQᵀ, they follow from tr(MA) and tr((MA)²).
    """
    n, df = fit.data.n, fit.residual_df
    many = fit.strata is not None and n >= _ROWS_A_TERM * fit.df and n * fit.df**2 > _MOST_EXACT
    within, within_squared, whole_squared = (probed_sums if many else exact_sums)(fit, order)
    first = 2 * (n - 1) - within
    second = 2 * (3 * n - 4) - 2 * whole_squared + within_squared
    mean = float(first / df)
    return mean, float(2 * (second - first * mean) / (df * (df + 2)))


def exact_sums(fit: LeastSquares, order: Array) -> Array:
    """tr(QᵀAQ), ‖QᵀAQ‖² and ‖AQ‖²."""

    def sums(places: slice) -> Array:
        """QᵀAQ, flat; and then ‖AQ‖² but for the two ends."""
        steps = np.diff(fit.frame(order[places.start : places.stop + 2]))
        own = steps[:, : places.stop - places.start]
        return np.append(inner(own, own), np.sum(np.diff(steps) ** 2))

    found = fit.summed(sums)
    within = found[:-1].reshape(fit.df, fit.df)
    ends = np.diff(fit.frame(order[[0, 1, -2, -1]]))[:, [0, 2]]
    return np.array([np.trace(within), np.sum(within**2), found[-1] + np.sum(ends**2)])


def probed_sums(fit: LeastSquares, order: Array) -> Array:
    """The same from a few vectors of random signs, in time n where they take n·df². Hutchinson (1990).

    The statistic's mean is then off by at most √(2·df/(n·probes)) of its standard deviation, in rms.
    """
    found, differenced = np.zeros(3), np.empty(fit.data.n)
    for signs in stream(0, Purpose.CHECKS).choice([-1.0, 1.0], (_PROBES, fit.df)):
        steps = np.diff(fit.data.weighted(fit.working.along(signs)).take(order))
        differenced[order] = np.diff(steps, prepend=0.0, append=0.0)
        within = fit.project(fit.data.unweighted(differenced))
        found += steps @ steps, within @ within, differenced @ differenced
    return found / _PROBES


def nearer_tail(statistic: float, mean: float, variance: float) -> float:
    """Of the beta distribution on [0, 4] with these moments."""
    from scipy.special import betainc

    if variance < 1e-12:  # the design fixes the statistic
        return 0.5
    total = mean * (4 - mean) / variance - 1
    a, b, at = total * mean / 4, total * (1 - mean / 4), statistic / 4
    return float(min(betainc(a, b, at), betainc(b, a, 1 - at)))
