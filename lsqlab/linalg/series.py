"""The order of the rows in time, and how many steps lie between neighbours."""

from typing import Literal, NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset

_ONE_STEP = 1.25  # gaps within this factor of the least are one step, as months of 28 and 31 days are
_OFF_A_STEP = 0.15  # how far from a whole number of steps such a gap may be
_FINEST = 10  # a unit of time counts as the step while the median gap is at most this many


class Series(NamedTuple):
    order: Array  # (n,): the rows, from first to last
    gaps: Array  # (n − 1,): the steps between them; 0 for a tie
    source: Literal["time", "x", "rows"]  # the column `time`, the one x, or the order of the rows
    step: float | None = None  # in the source's units; None if neighbours count as one step apart

    @property
    def whole(self) -> bool:
        """Whether the gaps are whole steps, without which a correlation cannot be negative."""
        return bool(np.all(self.gaps == np.round(self.gaps)))


def row_order(data: Dataset) -> tuple[Array, Literal["time", "x", "rows"]]:
    """By the column `time`; or else by the one x, if its values are distinct; or else as they stand."""
    if data.time is not None:
        return np.argsort(data.time, kind="stable"), "time"
    if len(data.inputs) == 1 and data.schema.variables[0].kind != "factor":
        order = np.arange(data.n) if np.all(data.x[1:] > data.x[:-1]) else np.argsort(data.x)
        if np.diff(data.x[order]).all():
            return order, "x"
    return np.arange(data.n), "rows"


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
