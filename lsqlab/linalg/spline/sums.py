"""The sums behind every criterion, for P splines at L rates each, in O(n) and without keeping any fit.

Each half of the points is filtered towards the middle, and then the two filters cross, so two cores share
the work. The way in gives the restricted likelihood (Wecker and Ansley, JASA 78, 1983): RSS plus the
penalty is the sum of the filters' surprises and of their strain where they meet, and the determinant is
the product of their shrinks. Every term is positive, so nothing cancels, however close the fit.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.linalg.smoother import reml
from lsqlab.linalg.spline import filters, steps
from lsqlab.linalg.spline.knots import PENALTY_LIMITS
from lsqlab.machine.parallel import on_threads, slices

_VECTOR = 8  # the compiled loops are fastest on a multiple of this many rates
_SAFE_PRODUCT = 1000  # so many numbers from ½ to 1 cannot underflow


class _Half(NamedTuple):
    """A filter at the last point of its half. Its arrays have shape (P, L)."""

    state: Any
    surprises: Array
    product: Array  # that of its shrinks is product·2^power
    power: Array


@dataclass(frozen=True, eq=False)
class Problems:
    points: Array  # (4, P, knots): the arguments of `steps.losses`
    gaps: Array  # (P, knots + 1)
    n: int  # the rows behind each problem

    def sums(self, rates: Array, losses: bool = True) -> Array:
        """REML, and with `losses` also RSS, PRESS, df and residual df: (1 or 5, P, L)."""
        count = self.points.shape[2]
        kernels = filters.expect(count, rates.size)
        run, at_once = self._in_numpy, max(1, filters.NUMBERS_AT_ONCE // (count * len(rates)))
        if kernels is not None:
            run, at_once = partial(self._compiled, kernels), kernels.LANES
        found = []
        for part in slices(rates.shape[1], at_once):
            (first, second), totals = run(rates[:, part], losses)
            found.append([self._reml(first, second, rates[:, part]), *totals])
        return np.concatenate(found, axis=2)

    @cached_property
    def _halves(self) -> list[tuple[Array, Array]]:
        """The points and gaps of each, from its own end."""
        count = self.points.shape[2]
        mirrored = self.points[:, :, ::-1][:, :, : count - count // 2], self.gaps[:, ::-1]
        return [(self.points[:, :, : count // 2], self.gaps), mirrored]

    def _compiled(self, kernels: Any, rates: Array, losses: bool) -> tuple[list[_Half], list[Array]]:
        problems, used = rates.shape
        lanes = np.take(rates, np.arange(used + -used % _VECTOR), axis=1, mode="clip")
        run = partial(on_threads, worthwhile=self.gaps.size > filters.WORTH_THREADS)

        def by_run(values: Array) -> Array:
            return values.reshape(problems, -1, kernels.LANES)[:, :, :used].transpose(1, 0, 2)

        sides = [(*half, lanes) for half in self._halves]
        first, second = run(lambda side: kernels.inward(*side), sides)
        ends = by_run(first[1]), by_run(second[1])
        halves = [_Half(tuple(end[: steps.SIZE]), *end[steps.SIZE :]) for end in ends]
        if not losses:
            return halves, []
        crossed = [(*sides[0], first[0], second[1]), (*sides[1], second[0], first[1])]
        left, right = run(lambda side: kernels.outward(*side), crossed)
        return halves, list(by_run(left + right))

    def _in_numpy(self, rates: Array, losses: bool) -> tuple[list[_Half], list[Array]]:
        """The same arithmetic in the same order, with the axes (knots, P·L)."""
        weight, pull, tied, within = np.repeat(self.points.mT, rates.shape[1], axis=2)
        gaps, middle = np.repeat(self.gaps.T, rates.shape[1], axis=1), len(weight) // 2
        left, right = filters.both_filters(gaps, weight, pull, rates.ravel())
        inward, mirrored = slice(middle), slice(None, middle - 1, -1)
        halves = [
            _half([each[rows] for each in states], weight[rows], pull[rows], ahead[rows], rates)
            for states, rows, ahead in ((left, inward, gaps[1:]), (right, mirrored, gaps[:-1]))
        ]
        if not losses:
            return halves, []
        each = np.array(steps.losses(*steps.meet(left, right), weight, pull, tied, within))
        totals = each[:, middle - 1 :: -1].cumsum(axis=1)[:, -1] + each[:, middle:].cumsum(axis=1)[:, -1]
        return halves, list(totals.reshape(4, *rates.shape))

    def _reml(self, first: _Half, second: _Half, rates: Array) -> Array:
        middle, right = self.points.shape[2] // 2, second.state
        left, shrink = steps.step(first.state, 0.0, 0.0, self.gaps[:, middle, None], rates)
        mean, _, slope, _ = steps.between(left, right, rates)
        strain = steps.strain(left, mean, slope) + steps.strain(right, mean, -slope)
        penalised_rss = first.surprises + second.surprises + strain + self._unexplained
        log_determinant = np.log(steps.meet(left, right)[1] / self._line_determinant) - np.log(shrink)
        for half in (first, second):
            mantissa, exponent = np.frexp(half.product)
            log_determinant -= np.log(mantissa) + (exponent + half.power) * np.log(2)
        criterion = reml(penalised_rss, log_determinant, self.n - 2)
        return np.where(rates < 1 / PENALTY_LIMITS[0], criterion, np.nan)

    @cached_property
    def _line_determinant(self) -> Array:
        """|XᵀWX| for the straight line: (P, 1)."""
        weight, x = self.points[0], np.cumsum(self.gaps[:, :-1], axis=1)
        total = weight.sum(axis=1, keepdims=True)
        x -= np.vecdot(weight, x)[:, None] / total
        x *= x
        determinant: Array = total * np.vecdot(weight, x)[:, None]
        return determinant

    @cached_property
    def _unexplained(self) -> Array:
        """The squares within knots, and between those tied at either end, which surprise no filter."""
        squares: Array = self.points[3].sum(axis=1)
        for points, gaps in self._halves:
            if not gaps[:, 1].all():
                at_end = np.cumsum(gaps[:, : points.shape[2]], axis=1) == 0
                weight, y = np.where(at_end, points[0], 0.0), points[1] / points[0]
                y = y - (np.vecdot(weight, y) / weight.sum(axis=1))[:, None]
                squares = squares + np.vecdot(weight, y * y)
        return squares[:, None]


def _half(arriving: Any, weight: Array, pull: Array, gaps: Array, rates: Array) -> _Half:
    """From a filter's states as it arrives at each point. It does not cross the last gap."""
    gaps = np.r_[gaps[:-1], np.zeros_like(gaps[:1])]
    states, shrinks = steps.step(arriving, weight, pull, gaps, rates.ravel())
    surprises = steps.surprise(arriving, weight, pull).cumsum(axis=0)[-1]
    mantissas, exponents = np.frexp(shrinks)
    product, power = np.ones(rates.size), exponents.sum(axis=0)
    for rows in slices(len(shrinks), _SAFE_PRODUCT):
        product, exponent = np.frexp(np.vstack([product, mantissas[rows]]).cumprod(axis=0)[-1])
        power += exponent
    found = np.array([*(each[-1] for each in states), surprises, product, power]).reshape(-1, *rates.shape)
    return _Half(tuple(found[: steps.SIZE]), *found[steps.SIZE :])
