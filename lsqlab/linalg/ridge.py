"""Ridge regression: the minimiser of RSS + λ·‖w‖², for every λ from one factorisation."""

import operator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Protocol

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.linalg.shrinkage import Shrinkage, Turned, leftover, press, shrinkage, standard_deviations
from lsqlab.linalg.smoother import LEVERAGE_ONE, Points, Scores
from lsqlab.linalg.span import lengths
from lsqlab.linalg.triangle import block_rows
from lsqlab.machine.memory import require_memory
from lsqlab.machine.parallel import slices
from lsqlab.machine.passes import over_blocks

_PENALTIES_AT_ONCE = 128  # so that a block's left-out residuals stay in cache


class Directions(Protocol):
    """A design and its y, turned to the directions that ridge shrinks. They are orthonormal on the data."""

    @property
    def data(self) -> Dataset: ...
    @property
    def design(self) -> Design: ...
    @property
    def offset(self) -> float:
        """The mean of y, if the design has a constant to take it."""

    @property
    def scales(self) -> Array:
        """What each column is divided by before it is penalised."""

    @property
    def turned(self) -> Turned:
        """y less the offset."""

    @property
    def least_squares_coefficients(self) -> Array: ...

    def block(self, rows: slice) -> tuple[Array, Array, Array]:
        """The weighted directions at these rows, (rank, rows), and least squares' residuals and 1 − h."""

    def readout(self, inputs: Array) -> Array:
        """What each direction adds to the prediction at any inputs: (rank, m)."""


@dataclass(frozen=True, eq=False)
class InFrame:
    """The directions as a rotation of least squares' own frame, which holds for any design."""

    base: LeastSquares
    standardize: bool

    @property
    def data(self) -> Dataset:
        return self.base.data

    @property
    def design(self) -> Design:
        return self.base.span.design

    @property
    def offset(self) -> float:
        return self.base.offset

    @property
    def least_squares_coefficients(self) -> Array:
        return self.base.coefficients

    @cached_property
    def scales(self) -> Array:
        design, data = self.design, self.data
        if not self.standardize:
            return np.ones(design.size)

        def columns() -> Array:
            advice = "Add the term 1, or set `standardize: false`."
            require_memory(3 * design.size * data.n, "Standardizing with no constant", advice)
            return data.weighted(design.matrix(data.inputs))

        roots = data.weighted(np.ones(data.n))
        return standard_deviations(self.base.span.terms_in_frame, roots, columns, design.constant)

    @cached_property
    def core(self) -> Shrinkage:
        return shrinkage(self.base.span.terms_in_frame, self.design.constant, self.scales)

    @cached_property
    def turned(self) -> Turned:
        base = self.base
        if base.residual_df:
            return Turned(self.core, base.centred @ self.core.rotation, np.array(base.rss), base.residual_df)
        return Turned(self.core, self._square @ base.target(slice(None)), np.array(0.0), 0)

    @cached_property
    def in_working_columns(self) -> Array:
        """Each direction: (rank, rank)."""
        # Solved, not multiplied by the inverse, whose rounding would reach the well-determined directions.
        return np.linalg.solve(self.base.span.triangle, self.core.rotation).T

    @cached_property
    def _square(self) -> Array:
        """Directions that span every y. The weakest, mostly rounding, become the others' complement."""
        q, r = np.linalg.qr(self.data.weighted(self._at(self.data.inputs)).T)
        square: Array = (q * np.sign(np.diag(r))).T
        return square

    def _at(self, inputs: Array) -> Array:
        values: Array = self.in_working_columns @ self.base.span.working(inputs)
        return values

    def block(self, rows: slice) -> tuple[Array, Array, Array]:
        centred = self.turned.coordinates
        if self.base.residual_df:
            directions = self.data.weighted(self._at(self.data.inputs[:, rows]), rows)
        else:
            directions = self._square[:, rows]
        residual = self.base.target(rows) - centred @ directions
        leverage = np.einsum("ji,ji->i", directions, directions)
        return directions, *leftover(residual, leverage, lengths(centred), self.base.residual_df)

    def readout(self, inputs: Array) -> Array:
        return self.base.span.extended(inputs, self._at(inputs), self.core.loadings.T)


@dataclass(frozen=True, eq=False)
class RidgePath:
    directions: Directions

    @property
    def turned(self) -> Turned:
        return self.directions.turned

    @property
    def core(self) -> Shrinkage:
        return self.turned.core

    @property
    def block_rows(self) -> int:
        return block_rows(self.directions.design.size + 1)

    @property
    def scan(self) -> Array:
        return self.core.scan(self.interpolates)

    @property
    def df_range(self) -> tuple[int, int]:
        return self.core.free, len(self.core.squares)

    @property
    def interpolates(self) -> bool:
        return self.turned.spare_df == 0

    def favours_interpolation(self, penalty: float) -> bool:
        return False

    @property
    def reaches_least_squares(self) -> bool:
        """False if least squares is an interpolant that rounding would rule."""
        return not (self.interpolates and self.core.resolved_from.any())

    def degrees(self, penalties: Array) -> Array:
        return self.core.degrees(penalties)

    def criterion(self, name: str, penalties: Array) -> Array:
        if name == "loocv":
            return self.scores(penalties).loocv
        return self.turned.gcv(penalties) if name == "gcv" else self.turned.reml(penalties)

    def scores(self, penalties: Array) -> Scores:
        data, turned, lose = self.directions.data, self.turned, self.core.lose(penalties)

        def sums(rows: slice) -> Array:
            block = self.directions.block(rows)
            parts = slices(len(lose), _PENALTIES_AT_ONCE)
            found = np.concatenate([press(*block, lose[part], turned.coordinates) for part in parts])
            return np.where((penalties == 0) & (block[2].min() < LEVERAGE_ONE), np.nan, found)

        total = reduce(operator.add, over_blocks(sums, data.n, self.block_rows))
        rss, residual_df = turned.rss(penalties), turned.residual_df(penalties)
        return Scores(data, rss, total, self.degrees(penalties), residual_df, turned.reml(penalties))

    def coefficients(self, penalties: Array) -> Array:
        """Shape (L, b)."""
        design, core = self.directions.design, self.core
        shrunk: Array = (core.keep(penalties) * self.turned.coordinates) @ core.loadings.T
        if design.constant is not None:
            shrunk[:, design.constant] += self.directions.offset / design.from_user[0, design.constant]
        if not penalties.all():
            shrunk[penalties == 0] = self.directions.least_squares_coefficients
        return shrunk

    def curves(self, penalties: Array, inputs: Array) -> Array:
        """The predictions of every λ: (L, m)."""
        shrunk = self.core.keep(penalties) * self.turned.coordinates
        values: Array = self.directions.offset + shrunk @ self.directions.readout(inputs)
        return values

    def at(self, penalty: float) -> "RidgeFit":
        one = np.array([penalty])
        (keep,), (lose,) = self.core.keep(one), self.core.lose(one)
        return RidgeFit(
            self, keep, lose, self.turned.rss(one)[0], keep.sum(), self.turned.residual_df(one)[0]
        )


@dataclass(frozen=True, eq=False)
class RidgeFit:
    path: RidgePath
    keep: Array
    lose: Array
    rss: float
    df: float
    residual_df: float

    @property
    def data(self) -> Dataset:
        return self.path.directions.data

    @property
    def block_rows(self) -> int:
        return self.path.block_rows

    def points(self, rows: slice) -> Points:
        directions, residual, room = self.path.directions.block(rows)
        residual = residual + (self.lose * self.path.turned.coordinates) @ directions
        squares = directions * directions
        return Points(self.data.unweighted(residual, rows), self.keep @ squares, room + self.lose @ squares)
