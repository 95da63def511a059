"""The last digits of the coefficients, by iterative refinement in twice a double's precision.

Converting from working columns to the user's terms cancels, and so does a large residual. With A the user's
columns and M the map from the orthonormal frame to the terms, each step is β += M·Mᵀ·Aᵀ·w·(y − A·β). Only the
bracket needs the longer numbers.
"""

from functools import reduce

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.design.long import Long, exactly
from lsqlab.design.recipes import Basis, Product, Products
from lsqlab.linalg.span import Span

MOST_NUMBERS = 50_000  # in the design, so that refining takes a few milliseconds at most
_MOST_CANCELLATION = 1e13  # in A·M. A step leaves about 1e-16 of this of the error
_STEPS = 6
_SETTLED = 1e-17  # a step this small, against the coefficient, cannot show in it


def _long_columns(design: Design, inputs: Array) -> Long:
    """The user's columns (b, n). Their powers and products are not rounded to doubles."""
    columns, recipe = exactly(design.matrix(inputs)), design.plain
    if isinstance(recipe, Basis):
        for degree in range(2, design.size):
            columns.high[degree], columns.low[degree] = columns.at(degree - 1).times(columns.at(1))
    elif isinstance(recipe, Products):
        values = [source(inputs, recipe.schema).astype(float) for source in recipe.sources]
        for j, products in enumerate(recipe.sums):
            parts = (_long_product(each, values, inputs.shape[1]) for each in products)
            columns.high[j], columns.low[j] = reduce(Long.plus, parts)
    return columns


def _long_product(product: Product, values: list[Array], n: int) -> Long:
    column = exactly(np.full(n, product.times))
    for source, function in product.picks:
        column = column.times(exactly(values[source][function]))
    return column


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
