"""The natural cubic spline that minimises Σ w·(y − f)² + λ·∫f″², in O(n) time and memory."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.linalg.search import DECADE
from lsqlab.linalg.smoother import Points, Prediction, Scores
from lsqlab.linalg.spline import filters
from lsqlab.linalg.spline.knots import Knots, knots

_NEAR_TIE = 1e-10  # as a share of the range; the λ search treats closer x as tied


@dataclass(frozen=True, eq=False)
class SplinePath:
    data: Dataset

    @cached_property
    def knots(self) -> Knots:
        return knots(self.data)

    @cached_property
    def scan(self) -> Array:
        """From where nine gaps in ten are bridged exactly to within 10⁻⁵ df of the straight line."""
        gaps = self.knots.gaps[self.knots.gaps > _NEAR_TIE]
        narrow = np.partition(gaps, len(gaps) // 10)[len(gaps) // 10]
        first = np.floor(3 * np.log10(narrow) - 4 + 1e-6)
        last = np.ceil(np.log10(self.data.n) + 3 - 1e-6)
        scan: Array = np.arange(first, last + 0.25, 0.5) * DECADE + np.log(self.knots.penalty_unit)
        return scan

    @property
    def df_range(self) -> tuple[int, int]:
        return 2, int(np.count_nonzero(self.knots.gaps)) + 1

    @property
    def interpolates(self) -> bool:
        return True

    def degrees(self, penalties: Array) -> Array:
        return self.scores(penalties).df

    def criterion(self, name: str, penalties: Array) -> Array:
        values: Array = getattr(self.scores(penalties), name)
        return values

    def scores(self, penalties: Array) -> Scores:
        knots = self.knots
        sums = filters.loss_sums(knots.points, knots.gaps, knots.rates(penalties.ravel()))
        rss, press, df, residual_df = sums.reshape(4, *penalties.shape)
        unit = knots.y_unit**2 * knots.weight_unit
        return Scores(self.data, rss * unit, press * unit, df, residual_df)

    def at(self, penalty: float) -> "SplineFit":
        knots = self.knots
        rate = knots.rates(np.array([penalty]))
        found = filters.smooth(knots.gaps, knots.points[0], knots.points[1], rate, filters.POSTERIOR)
        _, variance, room, miss = found[:, 0]
        total, pull, tied, within = knots.points
        miss /= total
        variance *= total  # now the leverage of each knot's rows together
        rss = (within.sum() + (total * miss) @ miss) * knots.y_unit**2 * knots.weight_unit
        df, residual_df = variance.sum(), self.data.n - len(total) + room.sum()
        if len(total) == self.data.n:
            residual = miss[knots.of_row]
        else:
            residual = knots.departure - (pull / total)[knots.of_row] + miss[knots.of_row]
            room += variance * (1 - 1 / tied)
            variance /= tied
        return SplineFit(
            self.data, knots, rate, residual * knots.y_unit, variance, room, rss, df, residual_df
        )

    def covariances(self, penalty: float, at: Array) -> Array:
        """The posterior covariance, per unit of noise variance, of f(at) with f at each knot: (at, knots).

        Times a row's weight, this is the row's share in the fit at `at`: the equivalent kernel.
        """
        knots = self.knots
        gaps, old, new = knots.with_extra(at)
        weights, pulls = np.zeros(len(gaps) - 1), np.zeros((len(at), len(gaps) - 1))
        weights[old], pulls[np.arange(len(at)), new] = knots.points[0], 1 / knots.weight_unit
        responses: Array = filters.smooth(
            gaps, weights, pulls, knots.rates(np.array([penalty])), filters.MEAN
        )
        return responses[0, :, :].take(old, axis=1)


@dataclass(frozen=True, eq=False)
class SplineFit:
    data: Dataset
    knots: Knots
    rate: Array
    residual: Array  # of each row
    leverage: Array  # of a row at each knot
    room: Array
    rss: float
    df: float
    residual_df: float
    block_rows: int = 2**14

    def points(self, rows: slice) -> Points:
        at = self.knots.of_row[rows]
        return Points(self.residual[rows], self.leverage[at], self.room[at])

    def evaluate(self, x: Array) -> tuple[Prediction, Array, Array]:
        """The curve and its posterior variance at any x, then f′ and f″."""
        knots = self.knots
        gaps, old, new = knots.with_extra(x)
        weights, pulls = np.zeros((2, len(gaps) - 1))
        weights[old], pulls[old] = knots.points[:2]
        found = filters.smooth(gaps, weights, pulls, self.rate, filters.DERIVATIVES)
        mean, variance, _, _, slope, bend = found[:, 0, new]
        inside = (x > knots.x[0]) & (x < knots.x[-1])
        return (
            Prediction(knots.trend(x) + mean * knots.y_unit, variance / knots.weight_unit),
            knots.line[2] + slope * (knots.y_unit / knots.width),
            np.where(inside, bend * (knots.y_unit / knots.width**2), 0.0),
        )

    def as_scipy(self) -> Any:
        """The curve as a piecewise cubic, with a straight piece at each end that extends for ever."""
        from scipy.interpolate import PPoly

        x = np.unique(self.knots.x)
        x = np.r_[x[0] - self.knots.width, x, x[-1] + self.knots.width]
        prediction, slope, bend = self.evaluate(x)
        return PPoly([np.diff(bend) / np.diff(x) / 6, bend[:-1] / 2, slope[:-1], prediction.mean[:-1]], x)
