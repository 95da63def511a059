"""Where clustered standard errors fall short although the clusters are many."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.groups import grouped_order, run_sums
from lsqlab.linalg.least_squares import LeastSquares

_LEVEL = 0.05  # of the usual test


def effective_clusters(fit: LeastSquares, cluster: Array) -> Array:
    """For each term, 1/Σ share², where a cluster's share is of the term's variance under independent noise.

    Carter, Schnepel and Steigerwald (2017).
    """
    order, to_terms = grouped_order(cluster), fit.span.to_terms / fit.span.unit_se[:, None]

    def block(places: slice) -> tuple[Array, Array]:
        return run_sums((to_terms @ fit.frame(order[places])) ** 2, cluster[order[places]])

    parts, owners = zip(*fit.over_blocks(block))
    shares, _ = run_sums(np.concatenate(parts, axis=1), np.concatenate(owners))
    return np.asarray(1 / np.vecdot(shares, shares))


def too_many_to_test(clusters: int, most: int) -> int | None:
    """The fewest terms, up to `most`, whose F test errs twice as often as it claims.

    With G like clusters and q terms, it is F·(G − q)/(G − 1) that has an F distribution. Hotelling (1931).
    """
    from scipy.special import fdtrc, fdtri

    q = np.arange(1, min(most, clusters - 1) + 1)
    critical = fdtri(q, clusters - 1, 1 - _LEVEL) * (clusters - q) / (clusters - 1)
    return next(iter(q[fdtrc(q, clusters - q, critical) > 2 * _LEVEL].tolist()), None)
