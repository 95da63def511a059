"""Where a robust covariance rests on too few rows or clusters for its tests to hold."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.inference.robust import POWERS, Robust, sums_by_cluster
from lsqlab.linalg.least_squares import LeastSquares

_LEVEL, _TOO_OFTEN = 0.05, 0.1  # the usual test's; and a rate of false rejections that is worth a word


def effective_clusters(fit: LeastSquares, cluster: Array) -> Array:
    """For each term, 1/Σ share², where a cluster's share is of the term's variance under independent noise.

    Carter, Schnepel and Steigerwald (2017).
    """
    to_terms = fit.span.to_terms / fit.span.unit_se[:, None]
    shares = sums_by_cluster(fit, cluster, lambda rows: (to_terms @ fit.frame(rows)) ** 2)
    return np.asarray(1 / np.vecdot(shares, shares))


def too_many_to_test(clusters: int, most: int) -> int | None:
    """The fewest terms, up to `most`, whose F test rejects too often.

    With G like clusters and q terms, it is F·(G − q)/(G − 1) that has an F distribution. Hotelling (1931).
    """
    from scipy.special import fdtrc, fdtri

    q = np.arange(1, min(most, clusters - 1) + 1)
    critical = fdtri(q, clusters - 1, 1 - _LEVEL) * (clusters - q) / (clusters - 1)
    return next(iter(q[fdtrc(q, clusters - q, critical) > _TOO_OFTEN].tolist()), None)


def cells_are_too_small(kind: str, leverage: Array, rank: int) -> bool:
    """Whether the F of all the terms rejects too often under HC0 to HC3.

    Welch's (1951) distribution for groups of unequal noise, with a row of leverage h in a group of 1/h.
    """
    from scipy.special import fdtrc, fdtri

    n, q = len(leverage), rank - 1
    if kind not in POWERS or q < 2 or not (own := leverage[leverage < 1]).any():
        return False
    scatter = (q / rank) ** 2 * np.sum(own**2 / (1 - own))
    over_unbiased = Robust(kind).factor(n, rank) * (1 - own @ own / own.sum()) ** (1 - POWERS[kind])
    critical = fdtri(q, n - rank, 1 - _LEVEL) * over_unbiased / (1 + 2 * (q - 1) * scatter / (q * (q + 2)))
    return bool(fdtrc(q, q * (q + 2) / (3 * scatter), critical) > _TOO_OFTEN)
