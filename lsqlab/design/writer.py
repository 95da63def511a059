"""Working columns, written in pieces, as a recipe; and bounds on their rounding."""

import math
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal

import numpy as np

from lsqlab.arrays import Array, spread_rows
from lsqlab.data.dataset import Dataset
from lsqlab.design.elimination import Piece, Vector, size_of
from lsqlab.design.functions import Newton, Waves
from lsqlab.design.newton import Leja
from lsqlab.design.recipes import (
    LONG_SUMS,
    Argument,
    LongProduct,
    Product,
    Products,
    Source,
    evaluate,
    parsed,
)
from lsqlab.design.splines import Splines
from lsqlab.design.term import Function, Sources, Term

SAVED_DIGITS = 4e-15  # the relative error of a number that was saved with 15 digits
_WAVES = {"sin", "cos", "tan"}
_SAMPLE = 4096  # rows, which show the size of an error
_FURTHER = 16  # a smooth change grows by more than this, over a move that is the square of this as far
_SPLINE_ROUNDING = 1e-14  # for each function in the basis


class Writer:
    """Knows what the pieces of some terms are made of."""

    def __init__(self, data: Dataset, terms: Sequence[Term], bases: Mapping[Argument, Leja]) -> None:
        self.data, self.bases = data, bases
        self.newton = {argument: _source(argument, basis.functions) for argument, basis in bases.items()}
        others = dict.fromkeys(source for term in terms for source, _ in term.functions)
        self.errors = {source: _rounding(source, data) for source in others}
        self.phases = {argument: _phase_rounding(argument, data) for argument in bases}
        self.places = {source: place for place, source in enumerate([*self.newton.values(), *others])}

    def recipe(self, columns: Sequence[Vector], cancelling: Collection[int] = ()) -> Products:
        """The `cancelling` columns, by position, are summed in twice a double's precision."""
        sources, sums = Sources(), list[tuple[Product, ...]]()
        long_sums: list[tuple[LongProduct, ...]] = []
        for k, column in enumerate(columns):
            products = [sources.product(self.factors(piece), float(share)) for piece, share in column.items()]
            if k in cancelling:
                sums.append((Product(((LONG_SUMS, len(long_sums)),)),))
                long_sums.append(tuple(map(_lengthened, products, column.values())))
            else:
                sums.append(tuple(products) or (Product((), 0.0),))
        return sources.recipe(self.data, sums, long_sums)

    def factors(self, piece: Piece) -> list[Function]:
        polynomials: list[Function] = [(self.newton[argument], k - 1) for argument, k in piece.degrees]
        # A set's order changes from run to run, and would take a product's last bit with it.
        return sorted([*polynomials, *piece.functions], key=lambda pick: (self.places[pick[0]], pick[1]))

    def rounding(self, column: Vector) -> float:
        """That of arguments saved to 15 digits, of the other functions, and of adding up the pieces."""
        total = 0.0
        for piece, share in column.items():
            errors = [self.errors[source] for source, _ in piece.functions]
            for argument, _ in piece.degrees:
                basis = self.bases[argument]
                spread = basis.sizes[1] / basis.functions.scales[0]
                error = SAVED_DIGITS * abs(basis.functions.nodes[0]) + self.phases[argument]
                errors.append(error / spread if spread else 0.0)
            if len(column) > 1:
                errors.append(SAVED_DIGITS)
            total += abs(float(share)) * size_of(piece, self.bases) * math.fsum(errors)
        return total


def _lengthened(product: Product, share: Decimal) -> LongProduct:
    return LongProduct(product.picks, product.times, float(share - Decimal(product.times)))


def _source(argument: Argument, newton: Newton) -> Source:
    untouched = newton.count == 1 and newton.nodes[0] == 0
    return Source(argument, None if untouched else newton)


def _phase_rounding(argument: Argument, data: Dataset) -> float:
    """The rms error of an expression with a wave in it, such as sin(pi*t), which at whole t is nothing else.

    The inputs are moved by their own rounding. A change that does not grow with that move is a step.
    """
    if isinstance(argument, int) or not parsed(argument).calls & _WAVES:
        return 0.0
    inputs = data.inputs[:, spread_rows(data.n, _SAMPLE)]
    numbers = np.array([[each.kind != "factor"] for each in data.schema.variables])
    own, near, far = (
        evaluate(argument, inputs * (1 + numbers * move), data.schema)
        for move in (0.0, SAVED_DIGITS, _FURTHER**2 * SAVED_DIGITS)
    )
    changes = np.abs(near - own)
    return float(np.sqrt(np.mean(np.where(np.abs(far - own) > _FURTHER * changes, changes, 0.0) ** 2)))


def _rounding(source: Source, data: Dataset) -> float:
    """The absolute error of a source's functions, which are of size about 1."""
    functions = source.functions
    if isinstance(functions, Waves):
        x: Array = evaluate(source.argument, data.inputs, data.schema)
        return float(SAVED_DIGITS * math.pi * functions.count * (1 + np.abs(x).max() / functions.period))
    return _SPLINE_ROUNDING * functions.count if isinstance(functions, Splines) else 0.0
