"""Fewer knots for nearly the same spline, so that a saved run stays small.

The knots are put in narrow bins. Each bin's become the two points of its Gauss quadrature, which keep four
moments of its weights, with y on the bin's own least-squares line. The error falls as the square of a bin's
width over that of the equivalent kernel. It is measured, and the bins are narrowed until it is small.
"""

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Array
from lsqlab.linalg.spline.curve import Curve

WHOLE_UP_TO = 100_000  # knots: some 5 MB of JSON
TOLERANCE = 1e-3  # of a standard error
_LEAST_BINS = 4096
_BINS_PER_DF = 64  # a first guess that usually meets the tolerance


def thinned(curve: Curve, df: float, noise_sd: float) -> tuple[Curve, float]:
    """With the largest change in a mean or a standard error, as a share of that standard error.

    That is measured at every new knot and midway between them. If few knots will not do, none are dropped.
    """
    bins = max(_LEAST_BINS, int(_BINS_PER_DF * df))
    while len(curve.x) > max(WHOLE_UP_TO, 8 * bins):
        pooled = _pooled(curve, bins)
        at = np.r_[pooled.x, (pooled.x[1:] + pooled.x[:-1]) / 2]
        exact, near = curve.evaluate(at), pooled.evaluate(at)
        unit_se = np.sqrt(exact.unit_variance)
        shift = np.abs(near.mean - exact.mean) / max(noise_sd, np.finfo(float).tiny)
        error = float(np.max(np.maximum(shift, np.abs(np.sqrt(near.unit_variance) - unit_se)) / unit_se))
        if error <= TOLERANCE:
            return pooled, error
        bins *= 4
    return curve, 0.0


def _pooled(curve: Curve, bins: int) -> Curve:
    """No bin holds more than its share of the knots or of the range, and each end has one to itself."""
    x, weights, count = curve.x, curve.weights, len(curve.x)
    by_range = np.searchsorted(x, np.linspace(x[0], x[-1], bins))
    starts = np.unique(np.r_[np.arange(bins) * count // bins, by_range, 1, count - 1])
    sizes = np.diff(starts, append=count)

    def sums(values: Array) -> Array:
        totals: Array = np.add.reduceat(values, starts)
        return totals

    total, offsets = sums(weights), (x - np.repeat(x[starts], sizes)) / curve.width
    centre = sums(weights * offsets) / total
    offsets -= np.repeat(centre, sizes)
    squares = weights * offsets * offsets
    variance = sums(squares) / total
    divisor = np.where(variance > 0, variance * total, np.inf)
    lean, slope = sums(squares * offsets) / divisor / 2, sums(curve.pulls * offsets) / divisor
    reach = np.sqrt(lean * lean + variance)
    nodes = lean[:, None] + np.outer(reach, [-1, 1])
    shares = (1 + np.outer(lean / np.where(reach > 0, reach, 1.0), [1, -1])) / 2
    y = (sums(curve.pulls) / total)[:, None] + slope[:, None] * nodes
    low, high = x[starts, None], x[starts + sizes - 1, None]
    places = np.clip(low + (centre[:, None] + nodes) * curve.width, low, high)
    new = (total[:, None] * shares).ravel()
    return replace(curve, x=places.ravel(), weights=new, pulls=new * y.ravel())
