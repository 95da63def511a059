"""The natural cubic spline that minimises Σ w·(y − f)² + λ·∫f″², in O(n) time and memory."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.linalg.search import is_far_likelier
from lsqlab.linalg.smoother import Points, Scores
from lsqlab.linalg.spline import filters, sums
from lsqlab.linalg.spline.knots import Knots, knots, scan_between, scan_ends


@dataclass(frozen=True, eq=False)
class SplinePath:
    data: Dataset

    @cached_property
    def knots(self) -> Knots:
        return knots(self.data)

    @cached_property
    def scan(self) -> Array:
        weights = None if self.data.weights is None else self.data.weights / self.knots.weight_unit
        first, last = scan_ends(self.knots.gaps[None], self.data.n, weights)
        return scan_between(first[0], last) + float(np.log(self.knots.penalty_unit))

    @property
    def df_range(self) -> tuple[int, int]:
        return 2, int(np.count_nonzero(self.knots.gaps)) + 1

    @property
    def interpolates(self) -> bool:
        return True

    def favours_interpolation(self, penalty: float) -> bool:
        """Copied rows count once, since one would make the likelihood of no noise infinite."""
        path, data = self, self.data
        if self.df_range[1] < data.n:
            path = SplinePath(data.taken(np.unique(data.x + 1j * data.y, return_index=True)[1]))
        reml = partial(path.criterion, "reml")
        return bool(is_far_likelier(np.exp(self.scan[0]), np.array(penalty), reml, path.data.n - 2))

    def degrees(self, penalties: Array) -> Array:
        return self.scores(penalties).df

    def criterion(self, name: str, penalties: Array) -> Array:
        if name == "reml":
            values: Array = self._sums(penalties, losses=False)[0] * self._unit
        else:
            values = getattr(self.scores(penalties), name)
        return values

    def scores(self, penalties: Array) -> Scores:
        reml, rss, press, df, residual_df = self._sums(penalties, losses=True)
        return Scores(self.data, rss * self._unit, press * self._unit, df, residual_df, reml * self._unit)

    @property
    def _unit(self) -> float:
        return self.knots.y_unit**2 * self.knots.weight_unit

    @cached_property
    def _problem(self) -> sums.Problems:
        return sums.Problems(self.knots.points[:, None], self.knots.gaps[None], self.data.n)

    def _sums(self, penalties: Array, losses: bool) -> Array:
        found = self._problem.sums(self.knots.rates(penalties.reshape(1, -1)), losses)
        return found.reshape(-1, *penalties.shape)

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
