"""When two runs' numbers count as the same.

A number may move by a small part of itself. One that is a difference of larger numbers, such as a residual,
also carries their rounding, so the glossary gives it a scale: a column of its own row, or its whole column.
A column's scale is its largest value, but never far above the size of the data. Otherwise one fit that blew
up would excuse any change in the other rows. In a study, each cell has its own scales. What the row
that blew up may itself move by is in `blowup`.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.quantities import quantity
from lsqlab.quantities.entry import FLOOR, RELATIVE_TOLERANCE, SQUARE
from lsqlab.record import Record
from lsqlab.runs.blowup import blown_rounding
from lsqlab.tables import one_row

_HEADROOM = 100  # how far above the size of the data the values of a sound fit may lie
_ROOT_ROUNDING = 100  # times FLOOR: a root is a difference of fits, which ill-conditioning magnifies
_SIZES_OF_Y = ("y", "truth", "sigma", "result_y", "result_truth")
_SQUARES_OF_OTHER_UNITS = ("cooks_distance", "coefficient_")  # the rest are in the units of y²
_UNDERFLOW = 1e-300
# Two estimators may agree to rounding throughout, so that only what was subtracted shows the scale.
_SUBTRACTED = {
    "bias_difference": "empirical_se",
    "mse_difference": "mse",
    "prediction_mse_difference": "prediction_mse",
}


class Tolerance:
    """The rounding errors that one run may have."""

    def __init__(self, run: Record) -> None:
        self.run = run
        grid = run.config.get("grid")
        self.grid = list(grid) if isinstance(grid, dict) else []

    def agree(self, old: Array, table: Table, name: str) -> Array:
        """For each row, whether `old` matches the run's `table[name]`."""
        new, known = table[name], quantity(name)
        if "U" in (old.dtype.kind, new.dtype.kind):
            return np.asarray(old.astype(str) == new.astype(str))
        if new.dtype.kind in "biu":
            return np.asarray(old == new)
        gap, allowed = np.abs(old - new), RELATIVE_TOLERANCE * np.abs(new) + _UNDERFLOW
        both_rounding = (np.abs(old) <= known.bound) & (np.abs(new) <= known.bound)
        same: Array = (gap <= allowed) | both_rounding | (np.isnan(old.astype(float)) & np.isnan(new))
        if same.all():
            return same
        scale = self._scale(table, name) + self._cancelled(table, name)
        if name.endswith("_mcse"):  # where all repetitions agree, it is the rounding of their mean
            scale = scale + np.nan_to_num(np.abs(table.get(name.removesuffix("_mcse"), 0.0)), posinf=0.0)
        blown = blown_rounding(self.run, table, name, old, *self._size_and_sigma(table, len(new)))
        return np.asarray(same | (gap <= allowed + FLOOR * scale + blown))

    def _size_and_sigma(self, table: Table, count: int) -> tuple[Array, Array]:
        """Of y and of the noise, in each row's cell. 0 is unknown."""
        size = np.empty(count)
        for cell, rows in self._cells(table, count):
            size[rows] = self._sizes_of_y.get(cell, 0.0)
        return size, np.broadcast_to(table.get("sigma", self.run.config.get("sigma") or 0.0), count)

    def _cancelled(self, table: Table, name: str) -> Array | float:
        """The size of what cancelled to give this column, where another column shows it."""
        if name == "coefficient_bias2" and "coefficient_variance" in table:
            # As for `bias`, the root carries the rounding of estimates as large as their spread.
            bias, spread = np.sqrt(np.abs(table[name])), np.sqrt(table["coefficient_variance"])
            return np.asarray(np.nan_to_num(2 * bias * spread + FLOOR * spread**2, posinf=0.0))
        source = _SUBTRACTED.get(name.removesuffix("_mcse"))
        columns = [each[source] for each in self.run.tables.values() if source in each]
        # The least, so that no row that blew up excuses another.
        return min((float(each[each > 0].min()) for each in columns if (each > 0).any()), default=0.0)

    def _scale(self, table: Table, name: str) -> Array | float:
        rule, sizes = quantity(name).scale, np.abs(table[name])
        if not isinstance(rule, str):
            return rule
        of_column = np.empty(len(sizes))
        for cell, rows in self._cells(table, len(sizes)):
            of_column[rows] = _column_scale(name, sizes[rows], self._sizes_of_y.get(cell, 0.0))
        if rule == SQUARE:
            return np.asarray(_ROOT_ROUNDING * np.sqrt(of_column) * np.sqrt(sizes) + FLOOR * of_column)
        own = table.get(rule, np.empty(0))
        if own.dtype.kind == "f" and len(own) == len(sizes):
            return np.where(own > 0, own, of_column)
        return of_column

    def _cells(self, table: Table, count: int) -> Iterator[tuple[tuple[Any, ...], slice]]:
        """Each cell's values of the grid, and its rows. A run that is no study is one cell."""
        keys = [table[key] for key in self.grid if len(table.get(key, ())) == count]
        starts = np.arange(count) == 0
        for values in keys:
            starts[1:] |= values[1:] != values[:-1]
        for first, end in pairwise([*np.flatnonzero(starts), count]):
            yield tuple(values[first].item() for values in keys), slice(first, end)

    @cached_property
    def _sizes_of_y(self) -> dict[tuple[Any, ...], float]:
        found: dict[tuple[Any, ...], float] = {}
        for table in (one_row(self.run.summary), *self.run.tables.values()):
            for column in (table[name] for name in _SIZES_OF_Y if name in table):
                if column.dtype.kind in "fi":
                    for cell, rows in self._cells(table, len(column)):
                        found[cell] = np.fmax.reduce(np.abs(column[rows]), initial=found.get(cell, 0.0))
        return found


def _column_scale(name: str, sizes: Array, size_of_y: float) -> float:
    sizes = sizes[np.isfinite(sizes)]
    if not len(sizes):
        return 0.0
    if quantity(name).scale == SQUARE and size_of_y and not name.startswith(_SQUARES_OF_OTHER_UNITS):
        ceiling = np.square(_HEADROOM * size_of_y)
    else:  # a pure number, one in the units of y, or one in units that only its column shows
        ceiling = _HEADROOM * max(1.0, size_of_y, float(np.median(sizes)))
    return float(min(sizes.max(), ceiling))
