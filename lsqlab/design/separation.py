"""Working columns that differ as functions, but hardly or not at all on the data, are told apart exactly.

Empty cells, cells of one row, and groups that each cover a short time all do this. In doubles, what
separates such a column from the earlier ones is lost in rounding, and a far origin then magnifies the loss
in the user's terms. So the elimination goes on, in long decimals, on the columns' values at a few rows. A
column that nearly cancels there is replaced by what is left of it: zero on the data, or small and known to
all its digits.

The span stays the same whichever rows are looked at, and the fit to all the rows still decides the rank.
"""

from decimal import Decimal
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.design.elimination import Key, Vector, Working, subtract
from lsqlab.design.functions import Levels
from lsqlab.design.recipes import Products
from lsqlab.design.witnesses import Witnesses, rows_of_cells, spread_rows
from lsqlab.design.writer import Writer

_SOUND = 1e-4  # a least singular value above this, of columns of length 1, leaves a fit 12 digits
_CANCELS = Decimal("1e-2")  # what is left of a column, below which it is replaced by that
_FAR = 10.0  # times its spread from zero: an argument whose origin magnifies rounding
_DEPTH = 4  # rows to look at for each column, or for each function of the numbers within a cell
_FEW_ROWS = 200  # are all looked at
_MOST_COLUMNS = 600  # beyond these, just looking takes longer than the fit
_MOST_STEPS = 10**6  # of decimal arithmetic, which is about a second; later columns stay as they are


class _Pivot(NamedTuple):
    row: int
    values: dict[int, Decimal]  # zero at the rows of earlier pivots
    combination: dict[int, Decimal]  # of the working columns, that has these values


def separate(working: Working, writer: Writer, count: int) -> dict[int, float]:
    """Replace those of the first `count` columns that cancel. Returns their rounding, by position."""
    rows = _doubtful_rows(working.columns[:count], writer) if count <= _MOST_COLUMNS else None
    if rows is None:
        return {}
    witnesses, pivots, replaced, steps = Witnesses(writer, rows), list[_Pivot](), {}, 0
    for k in range(count):
        values, combination = witnesses.column(working.columns[k]), {k: Decimal(1)}
        size = _largest(values)
        for pivot in pivots:
            if pivot.row in values:
                times = values[pivot.row] / pivot.values[pivot.row]
                subtract(values, times, pivot.values)
                subtract(combination, times, pivot.combination)
                steps += len(pivot.values) + len(pivot.combination)
        if _largest(values) < _CANCELS * size:
            column = _combined(working.columns, combination)
            rounding = witnesses.rounding(column)
            if values and _largest(values) <= rounding:  # as with °C beside °F, only rounding separates it
                continue
            _replace(working, k, column, combination)
            replaced[k], combination = rounding, {k: Decimal(1)}
        if values:
            pivots.append(_Pivot(max(values, key=lambda row: abs(values[row])), values, combination))
        if steps > _MOST_STEPS:
            break
    return replaced


def _largest(values: dict[int, Decimal]) -> Decimal:
    return max(map(abs, values.values()), default=Decimal(0))


def _combined(vectors: list[dict[Key, Decimal]], combination: dict[int, Decimal]) -> dict[Key, Decimal]:
    total: dict[Key, Decimal] = {}
    for k, share in combination.items():
        subtract(total, -share, vectors[k])
    return total


def _replace(working: Working, k: int, column: Vector, combination: dict[int, Decimal]) -> None:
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
