"""The data as the filters need it: sorted, scaled, and with tied rows of equal weight merged."""

from dataclasses import dataclass

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.errors import FitError, LsqlabError, listing
from lsqlab.linalg.least_squares import rounding_rss
from lsqlab.linalg.search import DECADE
from lsqlab.machine.memory import require_memory

# λ, for x on [0, 1] and weights of mean 1, past which the spline has stopped changing in double precision.
PENALTY_LIMITS = (1e-70, 1e30)
_CRAMPED = (1e-13, 1e-6)  # that half's share of the range: more than rounding, and less than usual
_LIGHT = 0.01  # of the mean weight, down to which the usual scan reaches far enough
_MOST_DECADES = 26  # by which it is extended: rows that are lighter still are lost in rounding
_NEAR_TIE = 1e-10  # as a share of the range; the λ search treats closer x as tied


@dataclass(frozen=True, eq=False)
class Knots:
    """y is held as its departure from the least-squares line, which every spline passes on whole."""

    x: Array
    gaps: Array  # as shares of the range
    points: Array  # (4, knots): total weight, pull, rows, and the sum of squares within
    of_row: Array  # each row's knot
    departure: Array  # each row's, in units of `y_unit`
    y_unit: float
    weight_unit: float
    line: tuple[float, float, float]  # its centre x, the height there, and the slope

    @property
    def width(self) -> float:
        return float(self.x[-1] - self.x[0])

    @property
    def penalty_unit(self) -> float:
        return self.width**3 * self.weight_unit

    def rates(self, penalties: Array) -> Array:
        return rates_of(penalties / self.penalty_unit)

    def gaps_of(self, x: Array) -> Array:
        """For sorted x along the last axis."""
        return gaps_along(x, self.width)

    def trend(self, x: Array) -> Array:
        centre, height, slope = self.line
        return height + slope * (x - centre)

    def with_extra(self, extra: Array) -> tuple[Array, Array, Array]:
        """The gaps with points of weight zero put in, then the places of the knots and of those points."""
        merged = np.concatenate([self.x, extra])
        order = np.argsort(merged, kind="stable")
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        return self.gaps_of(merged[order]), places[: len(self.x)], places[len(self.x) :]


def rates_of(scaled_penalties: Array) -> Array:
    rates: Array = 1 / np.clip(scaled_penalties, *PENALTY_LIMITS)
    return rates


def _near_ties(gaps: Array) -> Array:
    """Their number. Beside one far x all gaps would be such, so then the middle half of x sets the scale."""
    ties: Array = np.count_nonzero(gaps <= _NEAR_TIE, axis=1)
    if np.all(2 * ties < gaps.shape[1]):
        return ties
    middle = gaps[:, gaps.shape[1] // 4 : -(gaps.shape[1] // 4)].sum(axis=1, keepdims=True)
    is_cramped = (middle > _CRAMPED[0]) & (middle < _CRAMPED[1])
    return np.asarray(np.count_nonzero(gaps <= _NEAR_TIE * np.where(is_cramped, middle, 1), axis=1))


def scan_ends(gaps: Array, n: int, weights: Array | None) -> tuple[Array, float]:
    """log₁₀ of the scaled λ where nine gaps in ten are bridged exactly, for each row of `gaps`; and of the
    one within 10⁻⁵ df of the straight line. The weights have mean 1 along their last axis."""
    tenth = (ties := _near_ties(gaps)) + (gaps.shape[1] - ties) // 10
    narrow = np.partition(gaps, np.unique(tenth), axis=1)[np.arange(len(gaps)), tenth]
    # If a few rows hold nearly all the weight, it is the others that the curve must be able to follow.
    lighter = 0 if weights is None else np.log10(np.minimum(np.median(weights, axis=-1) / _LIGHT, 1))
    first = np.floor(3 * np.log10(narrow) - 4 + np.maximum(lighter, -_MOST_DECADES) + 1e-6)
    return first, float(np.ceil(np.log10(n) + 3 - 1e-6))


def scan_between(first: float, last: float) -> Array:
    """log λ, in half decades."""
    scan: Array = np.arange(first, last + 0.25, 0.5) * DECADE
    return scan


def gaps_along(x: Array, width: Array | float) -> Array:
    gaps = np.zeros((*x.shape[:-1], x.shape[-1] + 1))
    np.subtract(x[..., 1:], x[..., :-1], out=gaps[..., 1:-1])
    gaps /= width
    return gaps


def _detrended(data: Dataset) -> tuple[Array, float, tuple[float, float, float]]:
    centre, height = data.mean(data.x), data.mean(data.y)
    across, departure = data.x - centre, data.y - height
    lever, rise = data.weighted(across), data.weighted(departure)
    squares, slope = float(rise @ rise), float(lever @ rise / (lever @ lever))
    across *= slope
    departure -= across
    remainder = data.weighted(departure)
    rss = float(remainder @ remainder)
    exact = rss <= rounding_rss(data, height, squares)
    unit = 1.0 if exact else (rss / data.total_weight) ** 0.5
    departure *= 0.0 if exact else 1 / unit
    return departure, unit, (centre, height, slope)


def knots(data: Dataset) -> Knots:
    if len(data.names) != 1:
        raise LsqlabError(
            f"A spline takes one x, but the data have {len(data.names)}: {listing(data.names)}. Name one "
            f"column of a file, or fit a formula such as y ~ s({data.names[0]})."
        )
    if data.schema.variables[0].kind == "factor":
        raise LsqlabError(
            f"A spline needs numbers, but {data.names[0]} is a factor. Use `fit` for its means."
        )
    require_memory(32 * data.n, f"A spline of {data.n:,} points", "Use fewer points.")
    order = slice(None) if np.all(data.x[1:] >= data.x[:-1]) else np.argsort(data.x)
    x = data.x[order]
    starts = np.r_[True, x[1:] != x[:-1]]
    if (distinct := np.count_nonzero(starts)) < 3:
        raise FitError(
            f"A spline needs at least 3 distinct x, and there are {distinct}. Use `fit` for a line."
        )
    departure, y_unit, line = _detrended(data)
    y, weight_unit = departure[order], data.total_weight / data.n
    weights: Array | float = 1.0
    if data.weights is not None:
        weights = data.weights[order] / weight_unit
        starts[1:] |= weights[1:] != weights[:-1]
    of_row = np.empty(data.n, np.intp)
    points = np.empty((4, np.count_nonzero(starts)))
    if points.shape[1] == data.n:
        of_row[order] = np.arange(data.n)
        points[0], points[1], points[2], points[3] = weights, weights * y, 1.0, 0.0
    else:
        of_row[order] = group = np.cumsum(starts) - 1
        rows = np.bincount(group)
        means, each = np.bincount(group, y) / rows, np.broadcast_to(weights, data.n)[starts]
        points[:] = each * rows, each * rows * means, rows, each * np.bincount(group, (y - means[group]) ** 2)
        x = x[starts]
    return Knots(x, gaps_along(x, x[-1] - x[0]), points, of_row, departure, y_unit, weight_unit, line)
