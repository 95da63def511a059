"""Ridge regression: the minimiser of RSS + λ·‖w‖², for every λ from one factorisation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.linalg.shrinkage import Shrinkage, Turned, leftover, press, shrinkage, standard_deviations
from lsqlab.linalg.smoother import LEVERAGE_ONE, Points, Scores
from lsqlab.linalg.span import lengths
from lsqlab.machine.memory import require_memory
from lsqlab.machine.parallel import slices

_PENALTIES_AT_ONCE = 128


@dataclass(frozen=True, eq=False)
class RidgePath:
    base: LeastSquares
    standardize: bool

    @cached_property
    def scales(self) -> Array:
        """What each column is divided by before it is penalised."""
        span, data = self.base.span, self.base.data
        if not self.standardize:
            return np.ones(span.design.size)

        def columns() -> Array:
            advice = "Add the term 1, or set `standardize: false`."
            require_memory(3 * span.design.size * data.n, "Standardizing with no constant", advice)
            return data.weighted(span.design.from_user.T @ span.design.columns(data.inputs))

        return standard_deviations(
            span.terms_in_frame, data.weighted(np.ones(data.n)), columns, span.design.constant
        )

    @cached_property
    def core(self) -> Shrinkage:
        return shrinkage(self.base.span.terms_in_frame, self.base.span.design.constant, self.scales)

    @cached_property
    def centred(self) -> Array:
        rotated: Array = self.base.centred @ self.core.rotation
        return rotated

    @property
    def scan(self) -> Array:
        return self.core.scan()

    @property
    def df_range(self) -> tuple[int, int]:
        return self.core.free, self.base.df

    @property
    def interpolates(self) -> bool:
        return self.base.residual_df == 0

    def degrees(self, penalties: Array) -> Array:
        return self.core.degrees(penalties)

    @cached_property
    def to_directions(self) -> Array:
        # Solved, not multiplied by the inverse, whose rounding would reach the well-determined directions.
        return np.linalg.solve(self.base.span.triangle, self.core.rotation).T

    def directions(self, inputs: Array) -> Array:
        """The frame, turned to the directions that ridge shrinks: (rank, m)."""
        values: Array = self.to_directions @ self.base.span.working(inputs)
        return values

    def block(self, rows: slice) -> tuple[Array, Array, Array]:
        """The weighted directions at these rows, and least squares' residuals and 1 − h."""
        data = self.base.data
        directions = data.weighted(self.directions(data.inputs[:, rows]), rows)
        residual = self.base.target(rows) - self.centred @ directions
        leverage = np.einsum("ji,ji->i", directions, directions)
        return directions, *leftover(residual, leverage, lengths(self.centred), self.base.residual_df)

    @cached_property
    def turned(self) -> Turned:
        return Turned(self.core, self.centred, np.array(self.base.rss), self.base.residual_df)

    def criterion(self, name: str, penalties: Array) -> Array:
        if name == "loocv":
            return self.scores(penalties).loocv
        return self.turned.gcv(penalties) if name == "gcv" else self.turned.reml(penalties)

    def scores(self, penalties: Array) -> Scores:
        lose = self.core.lose(penalties)

        def sums(rows: slice) -> Array:
            block = self.block(rows)
            parts = slices(len(lose), _PENALTIES_AT_ONCE)
            found = np.concatenate([press(*block, lose[part], self.centred) for part in parts])
            return np.where((penalties == 0) & (block[2].min() < LEVERAGE_ONE), np.nan, found)

        turned, total = self.turned, self.base.summed(sums)
        rss, residual_df = turned.rss(penalties), turned.residual_df(penalties)
        return Scores(
            self.base.data, rss, total, self.degrees(penalties), residual_df, turned.reml(penalties)
        )

    def coefficients(self, penalties: Array) -> Array:
        """Shape (L, b)."""
        shrunk = self.core.keep(penalties) * (self.base.coordinates @ self.core.rotation)
        return np.where(penalties[:, None] == 0, self.base.coefficients, shrunk @ self.core.loadings.T)

    def readout(self, inputs: Array) -> Array:
        """What each direction adds to the prediction at any inputs: (rank, m)."""
        return self.base.span.extended(inputs, self.directions(inputs), self.core.loadings.T)

    def curves(self, penalties: Array, inputs: Array) -> Array:
        """The predictions of every λ: (L, m)."""
        values: Array = self.base.offset + (self.core.keep(penalties) * self.centred) @ self.readout(inputs)
        return values

    def at(self, penalty: float) -> "RidgeFit":
        one = np.array([penalty])
        rss, residual_df = self.turned.rss(one), self.turned.residual_df(one)
        keep = self.core.keep(one)[0]
        return RidgeFit(self, penalty, keep, self.core.lose(one)[0], rss[0], keep.sum(), residual_df[0])


@dataclass(frozen=True, eq=False)
class RidgeFit:
    path: RidgePath
    penalty: float
    keep: Array
    lose: Array
    rss: float
    df: float
    residual_df: float

    @property
    def data(self) -> Dataset:
        return self.path.base.data

    @property
    def block_rows(self) -> int:
        return self.path.base.block_rows

    def points(self, rows: slice) -> Points:
        if not self.penalty:
            return self.path.base.points(rows)
        directions, residual, room = self.path.block(rows)
        residual += (self.lose * self.path.centred) @ directions
        directions *= directions
        return Points(
            self.data.unweighted(residual, rows), self.keep @ directions, room + self.lose @ directions
        )
