"""Splines as combinations of B-splines, evaluated by de Boor's recurrence.

With knots t and degree p, only p + 1 B-splines are not zero at any x, and each degree is a blend of the one
below. de Boor, A Practical Guide to Splines (2001), chapter X.
"""

import math
from functools import cached_property

import numpy as np

from lsqlab.arrays import Array
from lsqlab.design.functions import Functions

_FEW_BREAKS = 32  # up to here, comparing x with every break is faster than a binary search
_FEW_PIECES = 14  # up to here, a cubic in every piece costs less than looking up the piece of each x


class Splines(Functions, frozen=True, dict=True):
    """mixing·B(x); or with no mixing, every B-spline but the first, which the constant stands in for.

    Outside the breaks, B-splines go on with their end pieces. Mixed ones are cubic, and go on straight.
    """

    breaks: Array  # the distinct knots, rising, with both ends
    degree: int = 3
    mixing: Array | None = None  # (count, B-splines)
    slopes: Array | None = None  # (count, 2): of the mixed ones, at the two ends

    @property
    def count(self) -> int:
        return len(self.breaks) + self.degree - 2 if self.mixing is None else len(self.mixing)

    def write(self, x: Array, out: Array) -> None:
        low, high = self.breaks[0], self.breaks[-1]
        if self.mixing is None:
            out[:] = b_splines(self.breaks, self.degree, x)[1:]
        elif len(self.breaks) - 1 <= _FEW_PIECES:
            np.matmul(self._rises, _progress(self.breaks, x), out=out)
        else:
            np.matmul(self.mixing, b_splines(self.breaks, self.degree, np.clip(x, low, high)), out=out)
        if self.slopes is not None and len(beyond := np.flatnonzero((x < low) | (x > high))):
            past = x[beyond] - np.clip(x[beyond], low, high)
            out[:, beyond] += past * self.slopes[:, (past > 0).astype(int)]

    @cached_property
    def _rises(self) -> Array:
        """Each function's value at the first break; then its Taylor coefficients across each piece."""
        assert self.mixing is not None
        # In units of about the whole range, so that no derivative overflows.
        breaks = np.ldexp(self.breaks, -np.frexp(self.breaks[-1] - self.breaks[0])[1])
        coefficients, found = self.mixing, [self.mixing[:, :1]]
        for order in range(1, 4):
            coefficients = derivative(coefficients, breaks, 4 - order)
            at_starts = coefficients @ b_splines(breaks, 3 - order, breaks[:-1])
            found.append(at_starts * np.diff(breaks) ** order / math.factorial(order))
        return np.hstack(found)


def _progress(breaks: Array, x: Array) -> Array:
    """1; then u, u² and u³ for each piece, where u runs from 0 to 1 across it and is level on either side."""
    rows = np.empty((3 * len(breaks) - 2, len(x)))
    rows[0] = 1.0
    u, square, cube = rows[1:].reshape(3, len(breaks) - 1, len(x))
    np.subtract(x, breaks[:-1, None], out=u)
    u *= 1 / np.diff(breaks)[:, None]
    u.clip(0.0, 1.0, out=u)
    np.multiply(np.square(u, out=square), u, out=cube)
    return rows


def padded(breaks: Array, degree: int) -> Array:
    """The knots: each end is repeated, so that nothing is asked of a spline there."""
    return np.concatenate([breaks[:1].repeat(degree), breaks, breaks[-1:].repeat(degree)])


def b_splines(breaks: Array, degree: int, x: Array) -> Array:
    """Every B-spline at x: (breaks + degree − 1, m)."""
    inner, knots, m = breaks[1:-1], padded(breaks, degree), len(x)
    if len(inner) <= _FEW_BREAKS:
        piece = (inner[:, None] <= x).view(np.uint8).sum(axis=0, dtype=np.uint8).astype(np.intp)
    else:
        piece = np.searchsorted(inner, x, side="right")
    near = np.empty((2 * degree, m))  # so many knots on each side of x, rising
    for j, row in enumerate(near, start=1):
        knots[j:].take(piece, out=row, mode="clip")
    below, above, values = x - near[:degree], near[degree:] - x, np.empty((degree + 1, m))
    values[0] = 1.0
    for k in range(1, degree + 1):
        shares = values[:k] / (near[degree : degree + k] - near[degree - k : degree])
        np.multiply(shares, above[:k], out=values[:k])
        shares *= below[degree - k :]
        values[1:k] += shares[:-1]
        values[k] = shares[-1]
    every, at = np.zeros((len(breaks) + degree - 1) * m), piece * m + np.arange(m)
    for j, value in enumerate(values):
        every[j * m :][at] = value
    return every.reshape(len(breaks) + degree - 1, m)


def quantile_breaks(x: Array, domain: tuple[float, float], inner: int) -> Array:
    """The ends of the domain, and so many quantiles of x between them."""
    low, high = domain[0], domain[1] if domain[1] > domain[0] else domain[0] + max(1.0, abs(domain[0]))
    ordered, levels = np.sort(x), np.arange(1, inner + 1) / (inner + 1)
    breaks = np.r_[low, quantiles(ordered, levels), high]
    if np.any(np.diff(breaks) <= 0):  # ties would stack knots and break the curve
        breaks[1:-1] = quantiles(np.unique(np.r_[low, ordered, high]), levels)
    if np.any(np.diff(breaks) <= 0):  # x differ only in their last digits
        breaks = np.linspace(low, max(high, low + 4 * len(breaks) * np.spacing(abs(low))), inner + 2)
    return np.asarray(breaks)


def quantiles(ordered: Array, levels: Array) -> Array:
    """R's default, type 7, of sorted values."""
    position = levels * (len(ordered) - 1)
    lower, upper = ordered[np.floor(position).astype(int)], ordered[np.ceil(position).astype(int)]
    found: Array = lower + (upper - lower) * (position % 1)
    return found


def regression_splines(x: Array, domain: tuple[float, float], count: int) -> Splines:
    """Cubic B-splines with knots at quantiles of x, as in R's `bs`. A count below 3 is the degree."""
    degree = min(3, count)
    return Splines(quantile_breaks(x, domain, count - degree), degree)


def natural_splines(x: Array, domain: tuple[float, float], count: int) -> Splines:
    """Cubic splines that are straight outside the domain, with the span of R's `ns`."""
    breaks = quantile_breaks(x, domain, max(count - 1, 0))
    unit = np.eye(len(breaks) + 2)
    bends = derivative(derivative(unit, breaks, 3), breaks, 2)[:, [0, -1]].T
    # Sharing each end's second B-spline between its neighbours cancels the curvature there.
    mixing = np.delete(unit, [1, -2], axis=1)
    mixing[[1, -2]] = -np.linalg.solve(bends[:, [1, -2]], bends @ mixing)
    return straight_outside(breaks, mixing.T[1 : count + 1])


def straight_outside(breaks: Array, mixing: Array) -> Splines:
    return Splines(breaks, 3, np.ascontiguousarray(mixing), derivative(mixing, breaks, 3)[:, [0, -1]])


def steps(breaks: Array, degree: int) -> Array:
    """The differences of a spline's coefficients, over these, are the coefficients of its derivative."""
    knots = padded(breaks, degree - 1)
    lengths: Array = (knots[degree:] - knots[:-degree]) / degree
    return lengths


def derivative(coefficients: Array, breaks: Array, degree: int) -> Array:
    slopes: Array = np.diff(coefficients) / steps(breaks, degree)
    return slopes
