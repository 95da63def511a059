"""Generalised least squares with AR(1) errors: least squares on the whitened rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Array
from lsqlab.errors import FitError
from lsqlab.linalg.ar1 import NO_RESIDUALS, Lagged, Whitening, best_rho, lagged, whitening
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.linalg.series import Series
from lsqlab.linalg.smoother import LEVERAGE_ONE, Points

Rows = slice | Array


def frame_at(fit: LeastSquares, rows: Rows) -> Array:
    """A fit's weighted frame at any rows, never whitened: (rank, rows)."""
    return fit.data.weighted(fit.span.frame(fit.data.inputs[:, rows]), rows)


@dataclass(frozen=True, eq=False)
class Generalised(LeastSquares):
    """Its `frame` and `target` are whitened, each row in its own place, and its RSS is theirs."""

    base: LeastSquares  # the same design, with independent errors
    series: Series
    rho: float

    @cached_property
    def whiten(self) -> Whitening:
        return whitening(self.series, self.rho)

    @cached_property
    def coefficients(self) -> Array:
        estimates: Array = self.span.to_terms @ self.coordinates
        return estimates

    def frame(self, rows: Rows) -> Array:
        return self.whiten(lambda at: frame_at(self, at), rows)

    def target(self, rows: Rows) -> Array:
        return self.whiten(lambda at: self.data.weighted(self.data.y[at] - self.offset, at), rows)

    def project(self, values: Array) -> Array:
        weighted = self.data.weighted(values)
        return self.summed(lambda rows: self.frame(rows) @ self.whiten(lambda at: weighted[at], rows))

    def points(self, rows: Rows) -> Points:
        fitted = self.centred @ self.span.frame(self.data.inputs[:, rows])
        return self.given_neighbours(rows)[0]._replace(residual=self.data.y[rows] - self.offset - fitted)

    def given_neighbours(self, rows: Rows) -> tuple[Points, Array]:
        """What is new in each row given its neighbours, and the share of the noise's size that is new.

        A row enters its own whitened row and the next one's. Leaving it out removes that one direction,
        along which the deletion formulas of least squares are exact.
        """
        after, has_after = self._after[rows], self._after[rows] != self.series.order[0]
        own = 1 / self.whiten.fresh[rows]
        following = np.where(has_after, -self.whiten.share[after] / self.whiten.fresh[after], 0.0)
        length = np.hypot(own, following)
        frame = (own * self.frame(rows) + following * self.frame(after)) / length
        target = (own * self.target(rows) + following * self.target(after)) / length
        leverage = np.einsum("ji,ji->i", frame, frame)
        alone = 1 - leverage < LEVERAGE_ONE
        residual = self.data.unweighted(target - self.centred @ frame, rows)
        room = np.where(alone, np.nan, 1 - leverage)
        return Points(residual, np.where(alone, 1.0, leverage), room, self._writer(frame)), 1 / length

    @cached_property
    def _after(self) -> Array:
        """The row that follows each. The last has the first."""
        after = np.empty_like(self.series.order)
        after[self.series.order] = np.roll(self.series.order, -1)
        return after


def lagged_fit(base: LeastSquares, series: Series) -> Lagged:
    """Of the frame and the residual, which are well conditioned however the design is."""

    def columns(rows: Array) -> Array:
        frame = frame_at(base, rows)
        target = base.data.weighted(base.data.y[rows] - base.offset, rows)
        return np.concatenate([frame, [target - base.centred @ frame]])

    return lagged(series, columns)


def generalised(base: LeastSquares, series: Series, rho: float | None = None) -> Generalised:
    """With the given ρ, or that of greatest restricted likelihood. Patterson and Thompson (1971)."""
    pairs, rank = lagged_fit(base, series), base.df
    if rho is None:
        if base.residual_df < 2 or not base.rss:
            raise FitError(NO_RESIDUALS)
        rho = best_rho(pairs.deviance, series)
    whole = pairs.triangle(rho)
    turn, rest = whole[:rank, :rank], whole[rank:, rank]
    span = replace(base.span, triangle=turn @ base.span.triangle)
    centred = turn @ base.centred + whole[:rank, rank]
    return Generalised(
        base.data, span, base.offset, centred, float(rest @ rest), base.exact_below, base, series, rho
    )
