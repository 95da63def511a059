"""Many splines at once, each with its own points and its own λ: what `SplinePath` does for one."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.linalg import search
from lsqlab.linalg.smoother import gcv
from lsqlab.linalg.spline import filters
from lsqlab.linalg.spline.knots import gaps_along, rates_of, scan_between, scan_ends
from lsqlab.linalg.spline.sums import Problems

_NEARLY_A_LINE = 1e-20  # of y's sum of squares: only a single fit tells that from rounding


class Fitted(NamedTuple):
    mean: Array  # (P, T)
    unit_variance: Array  # (P, T)
    rss: Array
    df: Array
    residual_df: Array


@dataclass(frozen=True, eq=False)
class Stack:
    """P sets of n points, each sorted by x. Its λ are for x on [0, 1] and weights of mean 1."""

    x: Array  # (P, n)
    weights: Array  # of mean 1
    departure: Array  # of y from its least-squares line
    line: Array  # (3, P, 1): the centre x, the height there, and the slope
    weight_unit: Array  # (P, 1)

    @property
    def width(self) -> Array:
        return self.x[:, -1:] - self.x[:, :1]

    @cached_property
    def gaps(self) -> Array:
        return gaps_along(self.x, self.width)

    @cached_property
    def distinct(self) -> Array:
        counts: Array = np.count_nonzero(self.gaps, axis=1) + 1
        return counts

    @property
    def ordinary(self) -> bool:
        """Whether every set has a spline, and one that is not just a line."""
        y = self.departure + self._trend(self.x)
        remains = np.vecdot(self.departure, self.departure) > _NEARLY_A_LINE * np.vecdot(y, y)
        return bool(self.distinct.min() >= 3 and remains.all())

    def _trend(self, at: Array) -> Array:
        centre, height, slope = self.line
        trend: Array = height + slope * (at - centre)
        return trend

    def _problems(self, sets: Array | slice) -> Problems:
        weights = self.weights[sets]
        points = [weights, weights * self.departure[sets], np.ones_like(weights), np.zeros_like(weights)]
        return Problems(np.array(points), self.gaps[sets], self.x.shape[1])

    def penalties(self, wanted: search.Wanted) -> Array:
        """(P,). Sets with the same scan are searched together."""
        if wanted.penalty is not None:
            return np.ravel(wanted.penalty / (self.width**3 * self.weight_unit))
        first, last = scan_ends(self.gaps, self.x.shape[1], self.weights)
        found = np.empty(len(first))
        for start, distinct in set(zip(first.tolist(), self.distinct.tolist())):
            sets = np.flatnonzero((first == start) & (self.distinct == distinct))
            scan = np.tile(scan_between(start, last), (len(sets), 1))
            found[sets] = _searched(self._problems(sets), scan, wanted, distinct)
        return found

    def fitted(self, penalties: Array, at: Array) -> Fitted:
        """At the test points `at`, which join each set with no weight."""
        (count, n), rates = self.x.shape, rates_of(penalties)
        merged = np.c_[self.x, np.tile(at, (count, 1))]
        order = np.argsort(merged, axis=1, kind="stable")
        weights, pulls = np.zeros((2, *merged.shape))
        weights[:, :n], pulls[:, :n] = self.weights, self.weights * self.departure
        x, weights, pulls = (np.take_along_axis(each, order, axis=1) for each in (merged, weights, pulls))
        found = filters.smooth(gaps_along(x, self.width), weights, pulls, rates, filters.POSTERIOR)
        places = np.empty_like(order)
        np.put_along_axis(places, order, np.arange(merged.shape[1])[None], axis=1)
        mean, variance, room, miss = np.take_along_axis(found, places[None], axis=2)
        return Fitted(
            self._trend(at) + mean[:, n:],
            variance[:, n:] / self.weight_unit,
            np.vecdot(miss[:, :n], miss[:, :n] / self.weights) * self.weight_unit[:, 0],
            np.vecdot(variance[:, :n], self.weights),
            room[:, :n].sum(axis=1),
        )


def _searched(problems: Problems, scan: Array, wanted: search.Wanted, distinct: int) -> Array:
    def criterion(name: str, penalties: Array) -> Array:
        found: list[Array] = list(problems.sums(rates_of(penalties), losses=name != "reml"))
        if name == "gcv":
            return gcv(found[1], problems.n, found[4])
        return found[{"reml": 0, "loocv": 2, "df": 3}[name]]

    if wanted.df is not None:
        return search.penalties_at(
            np.full(len(scan), wanted.df), partial(criterion, "df"), scan, (2, distinct)
        )
    values = criterion(wanted.select, tried := np.exp(scan))
    found = search.least(partial(criterion, wanted.select), scan, interpolates=True, values=values)
    if (to_the_end := search.lowest(values) == 0).any():
        to_the_end &= search.is_far_likelier(tried[:, 0], found, partial(criterion, "reml"), problems.n - 2)
    return np.where(to_the_end, tried[:, 0], found)


def stack(x: Array, weights: Array, y: Array) -> Stack:
    """From arrays that broadcast to (P, n)."""
    order = np.argsort(x, axis=1, kind="stable")
    x, weights, y = (np.take_along_axis(each, order, axis=1) for each in np.broadcast_arrays(x, weights, y))
    weight_unit = weights.mean(axis=1, keepdims=True)
    weights = weights / weight_unit
    centre, height = (np.mean(weights * each, axis=1, keepdims=True) for each in (x, y))
    lever = weights * (x - centre)
    slope = (np.vecdot(lever, y - height) / np.vecdot(lever, x - centre))[:, None]
    departure = y - height - slope * (x - centre)
    return Stack(x, weights, departure, np.array([centre, height, slope]), weight_unit)
