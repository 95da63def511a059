"""Working columns that differ as functions, but hardly or not at all on the data, are told apart exactly.

Empty cells, cells of one row, and groups that each cover a short time all do this. In doubles, what
separates such a column from the earlier ones is lost in rounding, and a far origin then magnifies the loss
in the user's terms. So the elimination goes on, in long decimals, on the columns' values at a few rows. A
column that nearly cancels there is replaced by what is left of it: zero on the data, or small and known to
all its digits.

The span stays the same whichever rows are looked at, and the fit to all the rows still decides the rank.
"""

from decimal import Decimal
from typing import TypeAlias

import numpy as np

from lsqlab.arrays import Array, spread_rows
from lsqlab.design.elimination import Key, Vector, Working, subtract
from lsqlab.design.functions import Levels
from lsqlab.design.recipes import Products
from lsqlab.design.witnesses import Witnesses, rows_of_cells
from lsqlab.design.writer import Writer

_SOUND = 1e-4  # a least singular value above this, of columns of length 1, leaves a fit 12 digits
_CANCELS = Decimal("1e-2")  # a column with less left is replaced; losses compound from column to column
_FAR = 10.0  # times its spread from zero: an argument whose origin magnifies rounding
_DEPTH = 4  # rows to look at for each column, or for each function of the numbers within a cell
_FEW_ROWS = 200  # are all looked at
_MOST_COLUMNS = 600  # beyond these, just looking takes longer than the fit
_MOST_STEPS = 10**6  # of decimal arithmetic, which is about a second; later columns stay as they are


Sparse: TypeAlias = dict[int, Decimal]  # the entries that are not zero, by position


class _Pivots:
    """Gaussian elimination with partial pivoting. Each vector comes with the working columns that make it."""

    def __init__(self) -> None:
        self.found: list[tuple[int, Sparse, Sparse]] = []
        self.reach: list[Array] = []  # for each pivot, the combination that is 1 there and 0 at the others
        self.steps = 0

    def reduce(self, vector: Sparse, combination: Sparse) -> None:
        for pivot, earlier, its_combination in self.found:
            if pivot in vector:
                times = vector[pivot] / earlier[pivot]
                subtract(vector, times, earlier)
                subtract(combination, times, its_combination)
                self.steps += len(earlier) + len(its_combination)

    def add(self, reduced: Sparse, combination: Sparse) -> None:
        if reduced:
            self.found.append((max(reduced, key=lambda at: abs(reduced[at])), reduced, combination))

    def remaining(self, errors: Array) -> float:
        """The most that reducing can leave of a vector whose entries are no larger than these."""
        for pivot, vector, _ in self.found[len(self.reach) :]:
            shares = np.zeros(len(errors))
            shares[list(vector)] = [value / vector[pivot] for value in vector.values()]
            self.reach = [each - each[pivot] * shares if each[pivot] else each for each in self.reach]
            self.reach.append(shares)
        pivots = [pivot for pivot, _, _ in self.found]
        left = errors + errors[pivots] @ np.abs(self.reach)
        return float(np.delete(left, pivots).max())


def separate(working: Working, writer: Writer, count: int) -> dict[int, float]:
    """Replace those of the first `count` columns that cancel. Returns their rounding, by position."""
    rows = _doubtful_rows(working.columns[:count], writer) if count <= _MOST_COLUMNS else None
    if rows is None:
        return {}
    witnesses, by_rows, by_terms, replaced = Witnesses(writer, rows), _Pivots(), _Pivots(), {}
    for k in range(count):
        values, combination = witnesses.column(working.columns[k]), {k: Decimal(1)}
        size = _largest(values)
        by_rows.reduce(values, combination)
        if not values and len(rows) == writer.data.n:
            # Ties that are nearly parallel in the user's terms would give no shortest coefficients.
            tie = _combined(working.in_terms, combination)
            by_terms.reduce(tie, combination)
            by_terms.add(tie, {k: Decimal(1)})
        if len(combination) > 1 and _largest(values) <= _CANCELS * size:
            column = _combined(working.columns, combination)
            errors = witnesses.rounding(column)
            rounding = by_rows.remaining(errors) if values else float(errors.max())
            if values and _largest(values) <= rounding:  # as with °C beside °F, only rounding separates it
                continue
            _replace(working, k, column, combination)
            replaced[k], combination = rounding, {k: Decimal(1)}
        by_rows.add(values, combination)
        if by_rows.steps + by_terms.steps > _MOST_STEPS:
            break
    return replaced


def _largest(values: Sparse) -> Decimal:
    return max(map(abs, values.values()), default=Decimal(0))


def _combined(vectors: list[dict[Key, Decimal]], combination: Sparse) -> dict[Key, Decimal]:
    total: dict[Key, Decimal] = {}
    for k, share in combination.items():
        subtract(total, -share, vectors[k])
    return total


def _replace(working: Working, k: int, column: Vector, combination: Sparse) -> None:
    """Column k becomes this combination of itself and earlier ones."""
    working.columns[k], working.in_terms[k] = column, _combined(working.in_terms, combination)
    earlier = {j: share for j, share in combination.items() if j != k}
    for shares in working.in_columns.values():
        if k in shares:
            subtract(shares, shares[k], earlier)


def _doubtful_rows(columns: list[Vector], writer: Writer) -> Array | None:
    """Rows that stand for the data, or None if the columns are clearly apart on them."""
    data, recipe = writer.data, writer.recipe(columns)
    factors = [source for source in writer.places if isinstance(source.functions, Levels)]
    rows = spread_rows(data.n, max(_FEW_ROWS, _DEPTH * len(columns)))
    if data.n < len(columns) and (factors or _has_far_argument(writer)):
        return rows
    if _are_apart(recipe, data.inputs[:, rows]):
        return None
    if factors and len(rows) < data.n:  # the rows may only have missed a small cell
        in_cell = {
            (piece.degrees, frozenset(each for each in piece.functions if each[0] not in factors))
            for column in columns
            for piece in column
        }
        rows = np.union1d(spread_rows(data.n, _FEW_ROWS), rows_of_cells(data, factors, _DEPTH * len(in_cell)))
        if len(rows) >= len(columns) and _are_apart(recipe, data.inputs[:, rows]):
            return None
    return rows


def _has_far_argument(writer: Writer) -> bool:
    return any(
        abs(basis.functions.nodes[0]) * basis.functions.scales[0] > _FAR * basis.sizes[1]
        for basis in writer.bases.values()
    )


def _are_apart(recipe: Products, inputs: Array) -> bool:
    columns = np.empty((recipe.size, inputs.shape[1]))
    recipe.fill(inputs, columns)
    largest = np.abs(columns).max(axis=1, keepdims=True)
    if not largest.all():
        return False
    columns /= largest  # first, so that no square overflows
    columns /= np.linalg.norm(columns, axis=1, keepdims=True)
    return bool(np.linalg.svd(columns, compute_uv=False)[-1] > _SOUND)
