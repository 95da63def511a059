"""Numbering the rows that share a value."""

import numpy as np

from lsqlab.arrays import Array

_FEW = 4096  # values, which are sorted at once; or distinct ones, among which a search stays in cache


def numbered(values: Array) -> tuple[Array, Array]:
    """The distinct values, rising, and each row's position among them. Levels are counted, not sorted."""
    if len(values) <= _FEW:
        return np.unique(values, return_inverse=True)
    if values.dtype.kind in "fi" and float(values.max()) - float(low := values.min()) < len(values):
        steps = (values.astype(np.promote_types(values.dtype, np.intp), copy=False) - low).astype(np.intp)
        if np.array_equal(steps + low, values):
            present = np.bincount(steps) > 0
            return (np.flatnonzero(present) + low).astype(values.dtype), (np.cumsum(present) - 1).take(steps)
    distinct = np.unique(values)
    if len(distinct) > _FEW:
        return np.unique(values, return_inverse=True)
    return distinct, np.searchsorted(distinct, values)


def subgroups(groups: Array, values: Array) -> Array:
    """Groups, numbered from 0, split further by their rows' values, and numbered anew in that order."""
    distinct, codes = numbered(values)
    return numbered(groups * len(distinct) + codes)[1] if groups.any() else codes


def grouped_order(groups: Array) -> Array:
    """The rows by their group, numbered from 0, and otherwise as they stand. Small types sort fastest."""
    return np.argsort(groups.astype(np.min_scalar_type(groups.max()), copy=False), kind="stable")


def rows_by_group(groups: Array) -> list[Array]:
    return np.split(grouped_order(groups), np.cumsum(np.bincount(groups))[:-1])


def run_sums(values: Array, groups: Array) -> tuple[Array, Array]:
    """The sums over each run of one group along the last axis, and those runs' groups."""
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    return np.add.reduceat(values, starts, axis=-1), groups[starts]
