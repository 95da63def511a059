"""A few rows that show how the working columns depend on each other, and the columns' exact values there."""

import math
from decimal import Decimal
from functools import reduce

import numpy as np

from lsqlab.arrays import Array, spread_rows
from lsqlab.data.dataset import Dataset
from lsqlab.design.elimination import Piece, Vector, subtract
from lsqlab.design.functions import Levels, Newton
from lsqlab.design.long import LONG_ROUNDING
from lsqlab.design.recipes import Source, evaluate
from lsqlab.design.writer import SAVED_DIGITS, Writer
from lsqlab.groups import grouped_order, subgroups

_MOST_ROWS = 4000  # taken from cells; several for each column of the widest design that is looked into
_WHOLE_EXACTLY = 1e15  # whole numbers below this lose nothing when saved with 15 digits

_decimals = np.vectorize(Decimal, otypes=[object])


def rows_of_cells(data: Dataset, factors: list[Source], depth: int) -> Array:
    """Up to `depth` rows from each combination of the factors' levels, the rarest combinations first."""
    keys = (evaluate(factor.argument, data.inputs, data.schema) for factor in reversed(factors))
    cells = reduce(subgroups, keys, np.zeros(data.n, np.intp))
    order, counts = grouped_order(cells), np.bincount(cells)
    starts = np.cumsum(counts) - counts
    rarest = np.argsort(counts, kind="stable")[:_MOST_ROWS]
    places = [starts[cell] + spread_rows(counts[cell], depth) for cell in rarest]
    rows: Array = order[np.concatenate(places)[:_MOST_ROWS]]
    return rows


class Witnesses:
    """The pieces of a design at some of its rows."""

    def __init__(self, writer: Writer, rows: Array) -> None:
        inputs, schema = writer.data.inputs[:, rows], writer.data.schema
        self.writer, self.count = writer, len(rows)
        self.exact: dict[Source, Array] = {}  # each source's functions: (functions, rows)
        self.values: dict[Source, Array] = {}  # the same in doubles
        self.moved: dict[Source, Array] = {}  # how far its argument's rounding may have moved them
        self.pieces: dict[Piece, dict[int, Decimal]] = {}
        for source in writer.places:
            self.values[source] = source(inputs, schema).astype(float)
        for argument, source in writer.newton.items():
            x, newton = evaluate(argument, inputs, schema), writer.bases[argument].functions
            steps = (_decimals(x) - _decimals(newton.nodes)[:, None]) * _decimals(newton.scales)[:, None]
            self.exact[source] = np.cumprod(steps, axis=0)
            if not _is_whole(evaluate(argument, writer.data.inputs, schema)):
                self.moved[source] = _slopes(newton, x) * (SAVED_DIGITS * x)

    def column(self, column: Vector) -> dict[int, Decimal]:
        """Its values that are not zero, by row."""
        total: dict[int, Decimal] = {}
        for piece, share in column.items():
            if piece not in self.pieces:
                self.pieces[piece] = self._piece(piece)
            subtract(total, -share, self.pieces[piece])
        return total

    def _piece(self, piece: Piece) -> dict[int, Decimal]:
        factors = self.writer.factors(piece)
        rows = np.arange(self.count)
        for source, j in factors:
            rows = rows[self.values[source][j, rows] != 0]
        product = np.full(len(rows), Decimal(1))
        for source, j in factors:
            if source in self.exact:
                product *= self.exact[source][j, rows]
            elif not isinstance(source.functions, Levels):
                product *= _decimals(self.values[source][j, rows])
        return dict(zip(rows.tolist(), product))

    def rounding(self, column: Vector) -> Array:
        """A long sum's error at each row. An argument's rounding moves all pieces, and cancels as they do."""
        error, moves = np.zeros(self.count), {source: np.zeros(self.count) for source in self.moved}
        for piece, share in column.items():
            factors = self.writer.factors(piece)
            values = [self.values[source][j] for source, j in factors]
            error += LONG_ROUNDING * np.abs(math.prod(values, start=float(share)))
            for at, (source, j) in enumerate(factors):
                rest = math.prod(values[:at] + values[at + 1 :], start=float(share))
                if source in moves:
                    moves[source] += rest * self.moved[source][j]
                else:
                    error += np.abs(rest) * self.writer.errors.get(source, 0.0)
        return np.asarray(error + sum(map(np.abs, moves.values())))


def _is_whole(x: Array) -> bool:
    return bool(np.all(x == np.rint(x)) and np.abs(x).max() < _WHOLE_EXACTLY)


def _slopes(newton: Newton, x: Array) -> Array:
    """The derivatives of Newton polynomials: p′ₖ₊₁ = (p′ₖ·(x − nodeₖ) + pₖ)·scaleₖ."""
    slopes = [np.zeros(len(x))]
    for lower, node, scale in zip([1.0, *newton(x)], newton.nodes, newton.scales):
        slopes.append((slopes[-1] * (x - node) + lower) * scale)
    return np.array(slopes[1:])
