"""Whether a row's numbers are statistics of other rows, and how often an observation would agree as well.

The chance for one number is the width within which it agrees, times the density of observations there. Evenly
spaced or doubling values, replicates and the centre of a symmetric design agree by construction, so they are
no evidence.
"""

import math
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.layout.marks import Mark

NEARBY = 100  # rows, which show how a column is spelled and how it varies
_FINER = 0.02  # how seldom an observation shows more digits than all those before it
_ROUNDOFF = 1e-12  # relative, of a sum of doubles
_ROUNDOFF_OF_STEPS = 1e-9  # a difference of neighbours has fewer good digits than they have
_REPLICATED = 1 / 3  # of the rows repeat the one before, where each setting is run at least twice
_PARTLY = 100  # times more agreement is asked of a total of which some numbers are neither sums nor means
_CENTRE = 3  # and of a mean that stands where a replicated design has its centre point
_LARGE = 100  # times what rounding its parts could move a sum by
_IN_PROPORTION = 0.01  # of the top reading, by which a calibration may miss its line
_TOTALS = ("sum", "mean")  # which one row may mix
_EXTREMES = ("minimum", "maximum", "range")  # the last, from a blank of 0, is the maximum
_STATISTICS: dict[str, Callable[[Array], Any]] = {
    "sum": np.sum,
    "mean": np.mean,
    "median": np.median,
    "minimum": np.min,
    "maximum": np.max,
    "range": np.ptp,
    "count": len,
    "standard deviation": lambda parts: np.std(parts, ddof=1),
    "population standard deviation": np.std,
    "variance": lambda parts: np.var(parts, ddof=1),
    "standard error": lambda parts: np.std(parts, ddof=1) / math.sqrt(len(parts)),
}


def half_step(text: str) -> float:
    """Half a unit in the last digit that is shown."""
    match = re.search(r"(?:[.,](\d*))?(?:[eE]([-+]?\d{1,2}))?$", text)
    return 0.5 * 10.0 ** (int(match[2] or 0) - len(match[1] or "")) if match else 0.5


class Parts:
    """One column of the rows that may have been summed up. `step` is half a unit in their last digit."""

    def __init__(self, values: Array, step: float) -> None:
        self.values, self.nearby, self.step = values[np.isfinite(values)], values[-NEARBY:], step
        self._found: dict[str, float] = {}

    def statistic(self, name: str) -> float:
        if name not in self._found:
            self._found[name] = _STATISTICS[name](self.values) if len(self.values) > 1 else math.nan
        return self._found[name]

    @cached_property
    def spacing(self) -> float:
        """Of the values that an observation may take: doses of 10, 20 and 50 lie on a grid of 10."""
        whole = self.step == 0.5 and np.abs(self.values).max() < 2**53
        return max(float(np.gcd.reduce(self.values.astype(np.int64))), 1.0) if whole else 2 * self.step


class Cell(NamedTuple):
    """A number in the suspect row. `shown` is half a unit in its last digit."""

    value: float
    shown: float
    parts: Parts


class Finding(NamedTuple):
    chance: float
    statistic: str


def _continues_a_series(values: Array) -> bool:
    """As in 1, 2, 3, or in 1, 1, 2, 4, where each is the sum of all before it."""
    steps = np.diff(values)
    is_even = np.allclose(steps, steps[0], rtol=_ROUNDOFF_OF_STEPS, atol=0)
    return is_even or np.allclose(steps[-2:], values[-3:-1], rtol=_ROUNDOFF_OF_STEPS, atol=0)


def _by_design(cell: Cell, name: str, is_marked: bool) -> bool:
    parts, own = cell.parts.values, cell.value
    if name == "sum":
        return bool(np.count_nonzero(parts) < 2) or not own or _continues_a_series(np.r_[parts[-3:], own])
    if name in _EXTREMES and own == parts[-1] and np.mean(np.diff(parts) == 0) >= _REPLICATED:
        return True
    at_centre = math.isclose(own - parts.min(), parts.max() - own)
    return at_centre and (not is_marked or len(np.unique(parts)) < len(parts))


def _may_be_thousands(cell: Cell, root: float) -> bool:
    """Whole numbers are counts, and add up exactly, unless they are large enough to have been rounded."""
    return cell.parts.step >= 0.5 and abs(cell.value) > _LARGE * root and not _by_design(cell, "sum", True)


def _width(cell: Cell, name: str, is_marked: bool) -> float | None:
    """Within which the number is this statistic: None if it is not, and infinite if that shows nothing."""
    parts, noise = cell.parts, _ROUNDOFF * abs(cell.value)
    miss, root = abs(cell.value - parts.statistic(name)), math.sqrt(max(len(parts.values), 1))
    in_thousands = is_marked and name == "sum" and _may_be_thousands(cell, root)
    rounding = 0.0  # of parts that were rounded after they were summed
    if parts.step < 0.5 or in_thousands:
        rounding = parts.step * root if name == "sum" else parts.step / root
    if not miss <= cell.shown + rounding + noise:
        return None
    is_rounded_whole = miss > noise and cell.shown >= 0.5 and not in_thousands  # as a count often is
    if _by_design(cell, name, is_marked) or (is_rounded_whole and not (is_marked and name == "mean")):
        return math.inf
    if cell.shown < parts.step and name != "sum":
        return 2 * max(cell.shown, miss) * _FINER
    return max(parts.spacing, 2 * miss)


def _density(cell: Cell, given: Sequence[Cell]) -> float:
    """How thickly observations fall at a number, given the row's others: a Cauchy about their line."""
    block = np.column_stack([each.parts.nearby for each in (*given, cell)])
    block = block[np.isfinite(block).all(axis=1)]
    if len(block) < len(given) + 2:
        return _density(cell, ()) if given else math.inf
    centre = block.mean(axis=0)
    centred = block - centre
    df = len(block) - len(given) - 1
    contrast = np.r_[-np.linalg.lstsq(centred[:, :-1], centred[:, -1])[0], 1.0]
    residuals = centred @ contrast
    spread = max(math.sqrt(residuals @ residuals / df), cell.parts.step)
    distance = ([each.value for each in (*given, cell)] - centre) @ contrast
    return float(1 / (np.pi * spread * (1 + (distance / spread) ** 2)))


def _repeats(cell: Cell, given: Sequence[Cell]) -> float:
    """How often this very number recurs, among the rows that share the row's other numbers."""
    alike = np.ones(len(cell.parts.nearby), bool)
    for each in given:
        alike &= each.parts.nearby == each.value
    same = cell.parts.nearby == cell.value
    # The row that a minimum or a median was taken from is no repeat.
    return max((np.count_nonzero(same[rows]) - 1) / max(len(same[rows]), 1) for rows in (slice(None), alike))


def _as_one_of(
    cells: Sequence[Cell], names: Sequence[str], is_marked: bool, others: Sequence[Cell] = ()
) -> Finding | None:
    """None unless each number is one of these statistics. `others` are the rest of the row's numbers."""
    agreeing = []
    for cell in cells:
        widths = ((_width(cell, name, is_marked), name) for name in names)
        if (found := next(((width, name) for width, name in widths if width is not None), None)) is None:
            return None
        agreeing.append(found)
    chance = 1.0
    for at, (cell, (width, _)) in enumerate(zip(cells, agreeing)):
        given = [*others, *cells[:at]]
        chance *= max(min(1.0, width * _density(cell, given)), _repeats(cell, given))
    return Finding(chance, " or ".join(sorted({name for _, name in agreeing})))


def _is_top_standard(cells: Sequence[Cell]) -> bool:
    """Standards rise to a round number, as 5, 10, 15, 20 and 50 do to 100, with readings in proportion."""
    first, rows = cells[0], np.array([cell.parts.nearby for cell in cells])
    if float(f"{first.value:.1g}") != first.value or not np.all(np.diff(rows[0]) > 0) or not first.value:
        return False
    own = np.array([[cell.value] for cell in cells])
    return bool(np.all(np.abs(rows - own * rows[0] / first.value) <= _IN_PROPORTION * np.abs(own)))


def as_total(cells: Sequence[Cell]) -> Finding | None:
    """For the numbers of a marked row."""
    return _as_one_of(cells, ["sum"], True)


def as_summary(cells: Sequence[Cell], mark: Mark) -> Finding | None:
    """The statistic that a row most surely is. With no label to name another, only a sum or a mean counts."""
    if mark is None and _is_top_standard(cells):
        return None
    if mark is None:
        return min(filter(None, (_as_one_of(cells, [name], False) for name in _TOTALS)), default=None)
    if total := _as_one_of(cells, _TOTALS, True):
        is_centre = total.statistic == "mean" and any(_by_design(cell, "mean", True) for cell in cells)
        found = [total._replace(chance=total.chance * _CENTRE) if is_centre else total]
    else:  # a row of totals may hold a ratio or a weighted mean
        sums = [cell for cell in cells if _width(cell, "sum", True) is not None]
        rest = [cell for cell in cells if _width(cell, "sum", True) is None]
        total = _as_one_of(sums, ["sum"], True, rest) if sums else None
        found = [total._replace(chance=total.chance * _PARTLY)] if total else []
    others = [name for name in _STATISTICS if name not in _TOTALS and mark == "label"]
    for each in filter(None, (_as_one_of(cells, [name], True) for name in others)):
        found.append(each._replace(chance=each.chance * len(others)))
    return min(found, default=None)
