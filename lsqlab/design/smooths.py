"""The basis of s(x): natural cubic splines on k knots, turned so that the penalty is diagonal.

Such a spline is a line plus the double integral of f″, which is straight between its values δ at the inner
knots. So ∫f″² = δᵀBδ with B tridiagonal, and with B = LLᵀ and δ = L⁻ᵀu it is |u|². Integrating never
divides by a gap, so knots that nearly coincide cost nothing. An SVD then turns u so that the curves are
orthogonal at the knots. The span is that of mgcv's bs="cr": Wood, Generalized Additive Models (2017), 5.3.1.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.design.splines import Splines, b_splines, quantiles, steps, straight_outside
from lsqlab.machine.parallel import slices

USUAL_K = 10
LEAST_K = 3  # two knots make only a line
_RESOLVED = 1e-8  # a curve this much smaller than the largest is not scaled up further, with its rounding


class Penalised(NamedTuple):
    functions: Splines  # the line, then curves from the smoothest to the roughest
    penalties: Array


def distinct(ordered: Array) -> Array:
    values: Array = ordered[np.r_[True, ordered[1:] != ordered[:-1]]]
    return values


def penalised_splines(ordered: Array, k: int) -> Penalised:
    """For sorted x, with knots at quantiles of the distinct ones. Each function has mean 0 over x."""
    breaks = quantiles(distinct(ordered), np.arange(k) / (k - 1))
    width = breaks[-1] - breaks[0]
    gaps = np.diff(breaks) / width  # in units of the range, where nothing overflows
    products = np.diag((gaps[:-1] + gaps[1:]) / 3) + np.diag(gaps[1:-1] / 6, -1)
    bends = np.pad(np.linalg.inv(np.linalg.cholesky(products)), ((0, 0), (1, 1)))
    curves = _integral(_integral(bends, steps(breaks, 2) / width), steps(breaks, 3) / width)
    line = _integral(np.ones((1, k + 1)), steps(breaks, 3) / width)
    straight, at_knots = np.r_[np.ones_like(line), line], b_splines(breaks, 3, breaks)
    curves -= np.linalg.lstsq((straight @ at_knots).T, (curves @ at_knots).T)[0].T @ straight
    turn, sizes, _ = np.linalg.svd(curves @ at_knots / np.sqrt(k), full_matrices=False)
    sizes = np.maximum(sizes, _RESOLVED * sizes[0])
    mixing = np.r_[line, turn.T @ curves / sizes[:, None]]
    mixing *= np.where(mixing[:, -1:] < 0, -1.0, 1.0)  # an SVD's signs differ between processors
    mixing -= (mixing @ _means(breaks, ordered))[:, None]
    return Penalised(straight_outside(breaks, mixing), np.r_[0.0, 1 / (sizes**2 * width**3)])


def _integral(coefficients: Array, lengths: Array) -> Array:
    """The B-spline coefficients of the integral from the first knot."""
    return np.pad(np.cumsum(coefficients * lengths, axis=1), ((0, 0), (1, 0)))


def _means(breaks: Array, ordered: Array) -> Array:
    """Each B-spline's mean over sorted x. On a piece it is a cubic, so four moments of x there suffice."""
    nodes, total = np.linspace(0.0, 1.0, 4), np.zeros(len(breaks) + 2)
    to_weights = np.linalg.inv(np.vander(nodes, increasing=True))
    edges = [0, *np.searchsorted(ordered, breaks[1:-1]), len(ordered)]
    for piece, (low, high) in enumerate(pairwise(breaks)):
        moments = np.zeros(4)
        for rows in slices(edges[piece + 1], 2**15, edges[piece]):
            t = (ordered[rows] - low) / (high - low)
            square = t * t
            moments += len(t), t.sum(), square.sum(), square @ t
        # Measured from the piece's own start, so that the nodes are exact however far x is from zero.
        total += b_splines(breaks - low, 3, nodes * (high - low)) @ (moments @ to_weights)
    return total / len(ordered)
