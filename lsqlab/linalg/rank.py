"""Which working columns are independent, and the others in terms of them. Units and origin change neither.

A column adds nothing if what is left of it is within the rounding of the combination that cancels it.
"""

import numpy as np

from lsqlab.arrays import Array, has_distinct, without_rounding
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.errors import LsqlabError
from lsqlab.linalg.triangle import factor, inverted, solved
from lsqlab.machine.blas import scipy_linalg

_DEPENDENT = 1e-12  # the share of a working column that may be rounding
_MARGIN = 10  # a share is cleared if so many times within the rounding, so that several may be
_WIDE = 256  # rows, from which pivoting among more columns than that takes longer than the whole fit
_SOUND = 1e-6  # of the way to dependence: columns within this are as good a frame as any


def column_errors(design: Design, triangle: Array, total_weight: float) -> Array:
    """The length of each column's rounding error."""
    sizes = np.linalg.norm(triangle[:, : design.size], axis=0)
    errors: Array = _DEPENDENT * sizes + design.rounding * np.sqrt(total_weight)
    return errors


def polynomial_rank(design: Design, data: Dataset) -> int:
    """min(b, distinct x)."""
    return design.size if has_distinct(data.x, design.size) else len(np.unique(data.x))


def independent_columns(design: Design, triangle: Array, errors: Array) -> Array:
    """Columns that span the design: the first that do, if it is ordered."""
    columns = triangle[:, : design.size]
    nearness = _nearness(columns, errors)
    if len(nearness) == design.size:
        return np.arange(design.size)
    if design.ordered:
        return _in_turn(columns, errors, len(nearness))
    if _WIDE <= len(nearness) == len(columns) and nearness.max() < _SOUND:
        return np.arange(len(columns))
    # Where there is a choice, the best conditioned columns are a better frame than the first ones.
    free = int(design.constant is not None)
    scaled = columns[free:, free:] / np.where(errors > 0, errors, 1.0)[free:]
    order = np.arange(design.size)
    if scaled.size:
        order[free:] = free + scipy_linalg().qr(np.nan_to_num(scaled), mode="r", pivoting=True)[1]
    columns, errors = factor(columns[:, order]), errors[order]
    kept: Array = order[_in_turn(columns, errors, len(_nearness(columns, errors)))]
    return kept


def _nearness(columns: Array, errors: Array) -> Array:
    """For the leading columns that are independent: that rounding over what is left, which is below 1."""
    diagonal = np.abs(np.diagonal(columns))
    count = _leading(diagonal > errors[: len(diagonal)])
    nearness: Array = errors[:count] @ np.abs(inverted(columns[:count, :count]))
    return nearness[: _leading(nearness < 1)]


def _leading(holds: Array) -> int:
    return int(np.logical_and.accumulate(holds).sum())


def _in_turn(columns: Array, errors: Array, start: int) -> Array:
    """The columns of a triangle that add to the span of those before them, as the first `start` do."""
    most = min(columns.shape)
    frame, inverse = np.eye(most, len(columns)), np.zeros((most, most))
    inverse[:start, :start] = inverted(columns[:start, :start])
    reach = errors[start:] + errors[:start] @ np.abs(inverse[:start, :start] @ columns[:start, start:])
    kept = list(range(start))
    for j in start + np.flatnonzero(np.linalg.norm(columns[start:, start:], axis=0) > reach):
        if (rank := len(kept)) == most:
            break
        known, column = frame[:rank, : j + 1], columns[: j + 1, j]
        inside = known @ column
        rest = column - inside @ known
        rest -= (known @ rest) @ known
        combination, length = inverse[:rank, :rank] @ inside, np.sqrt(rest @ rest)
        if length > errors[j] + np.abs(combination) @ errors[kept]:
            frame[rank, : j + 1] = rest / length
            inverse[:rank, rank], inverse[rank, rank] = -combination / length, 1 / length
            kept.append(int(j))
    if not kept:
        raise LsqlabError("Every term is zero at every point. Add a term that is not, such as 1.")
    return np.array(kept)


def aliases_of(triangle: Array, dropped: Array, kept_error: Array, dropped_error: Array) -> Array:
    """The dropped columns in terms of the kept ones, with the shares that are only rounding set to zero."""
    aliases = solved(triangle, dropped)
    uncertainty = (dropped_error + kept_error @ np.abs(aliases)) / _MARGIN
    reach = np.linalg.norm(inverted(triangle), axis=1)
    cleaned = without_rounding(aliases, np.outer(reach, uncertainty), 1.0)
    changed = np.flatnonzero((cleaned != aliases).any(axis=0))
    # Among nearly dependent columns even large shares are uncertain, but they cannot all be removed.
    moved = np.linalg.norm(triangle @ (aliases - cleaned)[:, changed], axis=0)
    harmed = changed[~(moved <= _MARGIN * uncertainty[changed])]
    least = np.outer(1 / np.linalg.norm(triangle, axis=0), uncertainty[harmed])
    cleaned[:, harmed] = without_rounding(aliases[:, harmed], least, 1.0)
    return cleaned
