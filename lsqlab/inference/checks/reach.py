"""Does a covariance that is meant for correlated noise reach the correlation that was found?"""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.groups import subgroups
from lsqlab.inference.checks.evidence import Allowance
from lsqlab.inference.checks.followed_noise import CLEAR
from lsqlab.inference.sandwich import lag_one, usual_lags

_FEW_BORDERS = 0.1  # of all neighbours; clusters with fewer between them are long stretches, and miss little
_LEAST_SHARE = 0.5  # of the variance; with less, an interval is under 0.7 of its due width


def beyond_reach(allowance: Allowance, residual: Array, order: Array | None) -> dict[str, int]:
    """Why it does not, as a check's facts; or nothing. The residuals have been put in that order."""
    if allowance.cluster is not None:
        cluster = allowance.cluster if order is None else allowance.cluster[order]
        return {"across_clusters": True} if _crosses_clusters(residual, cluster) else {}
    if allowance.lags is None or allowance.lags >= (usual := int(usual_lags(residual))):
        return {}
    is_short = not allowance.lags or _bartlett_share(float(lag_one(residual)), allowance.lags) < _LEAST_SHARE
    return {"usual_lags": usual} if is_short else {}


def _bartlett_share(rho: float, lags: int) -> float:
    """Of the variance of a long mean of AR(1) noise."""
    return 1 - 2 * rho * (1 - rho ** (lags + 1)) / ((lags + 1) * (1 - rho * rho))


def _crosses_clusters(residual: Array, cluster: Array) -> bool:
    """Neighbours' products are summed for each pair of clusters. If clusters are independent, those sums
    are uncorrelated and of mean zero, whatever goes on within a cluster."""
    from scipy.special import stdtr

    borders = np.flatnonzero(cluster[1:] != cluster[:-1])
    if len(borders) < _FEW_BORDERS * len(cluster):
        return False
    unit, (first, second) = (
        residual / np.abs(residual).max(),
        np.sort([cluster[borders], cluster[borders + 1]], 0),
    )
    sums = np.bincount(subgroups(first, second), unit[borders] * unit[borders + 1])
    if len(sums) < 2:
        return False
    return bool(stdtr(len(sums) - 1, -sums.mean() * np.sqrt(len(sums)) / sums.std(ddof=1)) < CLEAR)
