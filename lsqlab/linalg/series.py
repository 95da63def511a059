"""The order of the rows in time, and how many steps lie between neighbours."""

from typing import Literal, NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset

MANY_TO_SORT = 2**20  # rows, past which putting them in order would take longer than all the rest of a fit
_ONE_STEP = 1.25  # gaps within this factor of the least are one step, as months of 28 and 31 days are
_OFF_A_STEP = 0.15  # how far from a whole number of steps such a gap may be
_FINEST = 10  # a unit of time counts as the step while the median gap is at most this many

Source = Literal["time", "x", "rows"]  # the column `time`, the one x, or the order of the rows


class Series(NamedTuple):
    order: Array  # (n,): the rows, from first to last
    gaps: Array  # (n − 1,): the steps between them; 0 for a tie
    source: Source
    step: float | None = None  # in the source's units; None if neighbours count as one step apart

    @property
    def whole(self) -> bool:
        """Whether the gaps are whole steps, without which a correlation cannot be negative."""
        return bool(np.all(self.gaps == np.round(self.gaps)))


def order_source(data: Dataset, *, by_sample: bool = False) -> Source:
    """The column `time`; or else the one x, if its values are distinct; or else the rows as they stand."""
    if data.time is not None:
        return "time"
    if len(data.inputs) != 1 or data.schema.variables[0].kind == "factor":
        return "rows"
    return "x" if (data.x_looks_distinct if by_sample else data.x_is_distinct) else "rows"


def likely_order_source(data: Dataset) -> Source:
    """For checks and pictures, which a rare tie among very many x does not harm: a sample spares the sort."""
    return order_source(data, by_sample=data.n > MANY_TO_SORT)


def row_order(data: Dataset) -> tuple[Array, Source]:
    """The rows from first to last, and what orders them."""
    source = order_source(data)
    values = data.x if data.time is None else data.time
    if source == "rows" or np.all(values[1:] >= values[:-1]):
        return np.arange(data.n), source
    return np.argsort(values, kind="stable") if source == "time" else data.x_order, source


def series_of(data: Dataset) -> Series:
    """An x that is scattered like a measurement only orders the rows. As `time`, its distances count too."""
    order, source = row_order(data)
    gaps = np.diff((data.x if data.time is None else data.time)[order])
    if source == "rows" or not gaps.any():
        return Series(order, np.ones(len(gaps)) if source == "rows" else gaps, source)
    apart = gaps[gaps > 0]
    median, counted = float(np.median(apart)), np.all(apart == np.round(apart)) and apart.max() < 2**53
    if counted and median <= _FINEST * (unit := float(np.gcd.reduce(apart.astype(np.int64)))):
        return Series(order, gaps / unit, source, unit)
    step = float(apart[apart < _ONE_STEP * apart.min()].mean())
    if median <= _FINEST * step and np.abs(gaps / step - np.round(gaps / step)).max() <= _OFF_A_STEP:
        return Series(order, np.round(gaps / step), source, step)
    if counted or source == "time":
        return Series(order, gaps / median, source, median)
    return Series(order, np.ones(len(gaps)), source)
