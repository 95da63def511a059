"""The last digits of the coefficients, by iterative refinement in twice a double's precision.

Converting from working columns to the user's terms cancels, and so does a large residual. With A the user's
columns and M the map from the orthonormal frame to the terms, each step is β += M·Mᵀ·Aᵀ·w·(y − A·β). Only the
bracket needs the longer numbers, which are pairs of doubles: Dekker, Numer. Math. 18 (1971).
"""

from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.design.recipes import Basis, Products
from lsqlab.linalg.span import Span

MOST_NUMBERS = 50_000  # in the design, so that refining takes a few milliseconds at most
_SPLITTER = 2.0**27 + 1  # parts a double into halves whose products are exact
_MOST_CANCELLATION = 1e13  # in A·M. A step leaves about 1e-16 of this of the error
_STEPS = 6
_SETTLED = 1e-17  # a step this small, against the coefficient, cannot show in it


class Long(NamedTuple):
    """high + low, where low is what high's rounding left."""

    high: Array
    low: Array

    def plus(self, other: "Long") -> "Long":
        total = self.high + other.high
        share = total - self.high
        return _tidied(total, (self.high - (total - share)) + (other.high - share) + (self.low + other.low))

    def times(self, other: "Long") -> "Long":
        (a, b), (c, d), product = _halves(self.high), _halves(other.high), self.high * other.high
        error = ((a * c - product) + a * d + b * c) + b * d
        return _tidied(product, error + (self.high * other.low + self.low * other.high))

    def at(self, index: int) -> "Long":
        return Long(self.high[index], self.low[index])

    def total(self) -> "Long":
        """The sums along the last axis. Rounded to one coarse grid, the high parts add up exactly."""
        room = np.abs(self.high).sum(axis=-1, keepdims=True)
        grid = np.ldexp(4.0, np.frexp(room)[1])
        coarse = (self.high + grid) - grid
        rest = self.high - coarse
        fine_grid = grid * (2.0**-50 * self.high.shape[-1])
        fine = (rest + fine_grid) - fine_grid
        last = (rest - fine + self.low).sum(axis=-1)
        return exactly(coarse.sum(axis=-1)).plus(exactly(fine.sum(axis=-1))).plus(exactly(last))


def exactly(values: Array) -> Long:
    return Long(values, np.zeros_like(values))


def _tidied(large: Array, small: Array) -> Long:
    total = large + small
    return Long(total, small - (total - large))


def _halves(values: Array) -> tuple[Array, Array]:
    scaled = _SPLITTER * values
    upper = scaled - (scaled - values)
    return upper, values - upper


def _long_columns(design: Design, inputs: Array) -> Long:
    """The user's columns (b, n). Their powers and products are not rounded to doubles."""
    columns, recipe = exactly(design.matrix(inputs)), design.plain
    if isinstance(recipe, Basis):
        for degree in range(2, design.size):
            columns.high[degree], columns.low[degree] = columns.at(degree - 1).times(columns.at(1))
    elif isinstance(recipe, Products):
        values = [source(inputs, recipe.schema).astype(float) for source in recipe.sources]
        for j, (product,) in enumerate(recipe.sums):
            column = exactly(np.full(inputs.shape[1], product.times))
            for source, function in product.picks:
                column = column.times(exactly(values[source][function]))
            columns.high[j], columns.low[j] = column
    return columns


def refined(coefficients: Array, span: Span, data: Dataset) -> Array:
    """The same coefficients with more digits; or as they came, if the steps do not settle."""
    to_terms, columns = span.to_terms, _long_columns(span.design, data.inputs)
    sizes = np.linalg.norm(data.weighted(columns.high), axis=1)
    if not (sizes @ np.abs(to_terms)).max() < _MOST_CANCELLATION:
        return coefficients
    rows, best, previous = Long(columns.high.T, columns.low.T), exactly(coefficients), np.inf
    for _ in range(_STEPS):
        residual = exactly(data.y).plus(rows.times(Long(-best.high, -best.low)).total())
        if data.weights is not None:
            residual = residual.times(exactly(data.weights))
        move = exactly(to_terms.T).times(columns.times(residual).total()).total().high
        step, length = to_terms @ move, float(np.linalg.norm(move))
        if not length < previous / 2:
            break
        best, previous = best.plus(exactly(step)), length
        if np.all(np.abs(step) <= _SETTLED * np.abs(best.high)):
            break
    return best.high if previous < np.inf else coefficients
