"""A fitted spline as plain data: what the filters need to give its value and variance at any x."""

from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from lsqlab.arrays import Array
from lsqlab.linalg.spline import filters, steps
from lsqlab.linalg.spline.knots import Knots, gaps_along
from lsqlab.machine.parallel import on_threads, slices

_ROWS_IN_CACHE = 2**13


class Evaluated(NamedTuple):
    mean: Array
    unit_variance: Array  # per unit of noise variance
    slope: Array
    bend: Array


class Curve(Struct, frozen=True, eq=False):
    """The fields are those of `Knots`, with the rate 1/λ in its units."""

    x: Array
    weights: Array
    pulls: Array
    rate: float
    y_unit: float
    weight_unit: float
    line: tuple[float, float, float]

    def __post_init__(self) -> None:
        if self.x.ndim != 1 or len(self.x) < 3 or not self.x.shape == self.weights.shape == self.pulls.shape:
            raise ValueError("the spline's knots do not fit its weights")
        if not self.x[0] < self.x[-1] or np.any(self.x[1:] < self.x[:-1]):
            raise ValueError("the spline's knots are out of order")

    @property
    def width(self) -> float:
        return float(self.x[-1] - self.x[0])

    def evaluate(self, at: Array) -> Evaluated:
        """Each filter runs once over the knots, and then crosses what is left of the gap to each x."""
        before, gaps = np.searchsorted(self.x, at, side="right"), gaps_along(self.x, self.width)
        sides = [
            (gaps, self.weights, self.pulls, before),
            (gaps[::-1], self.weights[::-1], self.pulls[::-1], len(self.x) - before),
        ]
        many = len(self.x) > filters.WORTH_THREADS
        left, right = on_threads(lambda side: _Side.of(*side, self.rate), sides, worthwhile=many)
        found = np.empty((4, len(at)))
        for rows in slices(len(at), _ROWS_IN_CACHE):
            behind = at[rows] - self.x.take(before[rows] - 1, mode="clip")
            ahead = self.x.take(before[rows], mode="clip") - at[rows]
            states = left.across(rows, behind / self.width), right.across(rows, ahead / self.width)
            found[:, rows] = steps.between(*states, self.rate)
        (mean, variance, slope, bend), (centre, height, rise) = found, self.line
        inside = (at > self.x[0]) & (at < self.x[-1])
        return Evaluated(
            height + rise * (at - centre) + mean * self.y_unit,
            variance / self.weight_unit,
            rise + slope * (self.y_unit / self.width),
            np.where(inside, bend * (self.y_unit / self.width**2), 0.0),
        )

    def as_scipy(self) -> Any:
        """The curve as a piecewise cubic, with a straight piece at each end that extends for ever."""
        from scipy.interpolate import PPoly

        x = np.r_[self.x[0] - self.width, np.unique(self.x), self.x[-1] + self.width]
        mean, _, slope, bend = self.evaluate(x)
        return PPoly([np.diff(bend) / np.diff(x) / 6, bend[:-1] / 2, slope[:-1], mean[:-1]], x)


class _Side(NamedTuple):
    """One filter, just after the last knot that it meets before each x."""

    states: Array  # (knots that some x needs + 1, SIZE); the first has met no knot
    which: Array  # each x's
    rate: float

    @classmethod
    def of(cls, gaps: Array, weights: Array, pulls: Array, met: Array, rate: float) -> "_Side":
        """`met` is how many knots lie before each x."""
        counts, which = np.unique(np.r_[0, 1, met], return_inverse=True)
        last, states = counts[1:] - 1, np.zeros((len(counts), steps.SIZE))
        arriving = filters.states_before(gaps, weights, pulls, rate, last)
        states[1:].T[:] = steps.step(tuple(arriving.T), weights[last], pulls[last], 0.0, rate)[0]
        return cls(states, which[2:], rate)

    def across(self, rows: slice, gaps: Array) -> steps.State:
        start: Any = tuple(np.ascontiguousarray(self.states.take(self.which[rows], axis=0).T))
        return steps.step(start, 0.0, 0.0, np.maximum(gaps, 0.0), self.rate)[0]


def curve_of(knots: Knots, rate: float) -> Curve:
    return Curve(knots.x, knots.points[0], knots.points[1], rate, knots.y_unit, knots.weight_unit, knots.line)
