"""Least squares: factor once, and derive everything from the factor."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from lsqlab.arrays import Array, triangular, without_rounding
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.linalg.smoother import LEVERAGE_ONE, Points, Prediction
from lsqlab.linalg.span import Span, aliases_of, independent_columns
from lsqlab.linalg.triangle import block_rows, merge, triangles
from lsqlab.machine.parallel import Value, on_threads, slices


def rounding_rss(data: Dataset, offset: float, centred_squares: float) -> float:
    """The RSS below which a fit is exact: the rounding of the arithmetic, and of y itself."""
    return 1e-28 * centred_squares + 5e-32 * offset**2 * data.total_weight


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """The fit that minimises Σ w·(y − A·β)²."""

    data: Dataset
    span: Span
    offset: float  # the mean of y, if the model has a constant to take it
    centred: Array  # Qᵀ·√w·(y − offset)
    rss: float
    exact_below: float

    @property
    def df(self) -> int:
        return self.span.rank

    @property
    def residual_df(self) -> int:
        return self.data.n - self.span.rank

    @property
    def block_rows(self) -> int:
        return block_rows(self.span.design.size + 1)

    @cached_property
    def coordinates(self) -> Array:
        """Qᵀ·√w·y."""
        whole = self.centred.copy()
        whole[0] += self.offset * self.span.triangle[0, 0]
        return whole

    @cached_property
    def coefficients(self) -> Array:
        mapping = self.span.to_terms
        if self.rss:
            estimates: Array = mapping @ self.coordinates
            return estimates
        # In an exact fit, nothing else tells a zero from rounding.
        return without_rounding(
            mapping @ self.coordinates, np.abs(mapping).sum(axis=1), self.exact_below**0.5
        )

    def over_blocks(self, function: Callable[[slice], Value]) -> Iterator[Value]:
        return over_blocks(function, self.data.n, self.block_rows)

    def summed(self, function: Callable[[slice], Array]) -> Array:
        """The sum of a function over the blocks of rows, always in the same order."""
        return reduce(operator.add, self.over_blocks(function))

    def frame(self, rows: slice) -> Array:
        """Rows of Q, transposed: (rank, rows)."""
        return self.data.weighted(self.span.frame(self.data.inputs[:, rows]), rows)

    def target(self, rows: slice) -> Array:
        return self.data.weighted(self.data.y[rows] - self.offset, rows)

    def project(self, values: Array) -> Array:
        """Qᵀ·√w·values."""
        weighted = self.data.weighted(values)
        return self.summed(lambda rows: self.frame(rows) @ weighted[rows])

    def remainder(self, frame: Array, rows: slice) -> tuple[Array, Array]:
        """The weighted residuals and the leverages, given the frame at these rows."""
        leverage = np.minimum(np.einsum("ji,ji->i", frame, frame), 1.0)
        if not self.rss:
            return np.zeros_like(leverage), leverage
        return self.target(rows) - self.centred @ frame, leverage

    @cached_property
    def _sensitivity(self) -> Array:
        scaled: Array = self.span.to_terms / self.span.unit_se[:, None]
        return scaled

    def points(self, rows: slice) -> Points:
        frame = self.frame(rows)
        residual, leverage = self.remainder(frame, rows)
        room = 1 - leverage
        if room.min() < LEVERAGE_ONE:
            alone = room < LEVERAGE_ONE
            leverage[alone], room[alone] = 1.0, np.nan
        return Points(self.data.unweighted(residual, rows), leverage, room, self._sensitivity @ frame)

    def predict(self, inputs: Array, covariance: Array | None = None) -> Prediction:
        """`covariance` is that of the coordinates, where it is not the identity."""
        frame = self.span.frame(inputs)
        mean = self.offset + self.centred @ frame
        variance = np.einsum("ji,ji->i", frame, frame if covariance is None else covariance @ frame)
        if (excess := self.span.excess(inputs)) is not None:
            mean = self.span.extended(inputs, mean, self.coefficients)
            variance[excess.any(axis=0)] = np.nan
        return Prediction(mean, variance)


def over_blocks(function: Callable[[slice], Value], count: int, size: int) -> Iterator[Value]:
    """A function of each block of rows, in order. Threads take several blocks at a time."""
    blocks = slices(count, size)
    for done in on_threads(lambda task: [function(rows) for rows in blocks[task]], slices(len(blocks), 4)):
        yield from done


def response_offset(design: Design, data: Dataset) -> float:
    return 0.0 if design.constant is None else data.mean(data.y)


def least_squares(design: Design, data: Dataset, parts: list[Array] | None = None) -> LeastSquares:
    """Fit a design, from the factors of its groups of rows if they are known already."""
    offset = response_offset(design, data)
    whole = merge(parts or triangles(design, data, offset))
    kept, error = independent_columns(design, whole, data.total_weight)
    dropped, rank = np.delete(np.arange(design.size), kept), len(kept)
    aliases = np.empty((rank, 0))
    if len(dropped):
        whole = triangular(whole[:, [*kept, *dropped, design.size]])
        aliases = aliases_of(whole[:rank, :rank], whole[:rank, rank:-1], error[kept], error[dropped])
    response = whole[:, -1]
    rss = float(response[rank:] @ response[rank:])
    exact_below = rounding_rss(data, offset, float(response @ response))
    span = Span(design, kept, dropped, whole[:rank, :rank], aliases)
    return LeastSquares(data, span, offset, response[:rank], rss * (rss > exact_below), exact_below)
