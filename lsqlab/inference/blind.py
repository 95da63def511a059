"""Directions of a frame that lie in one row, or in one cluster. No residual shows their noise."""

from collections.abc import Callable

import numpy as np

from lsqlab.arrays import Array, inner
from lsqlab.groups import rows_by_group
from lsqlab.inference.sandwich import leverages
from lsqlab.linalg.smoother import LEVERAGE_ONE
from lsqlab.linalg.triangle import block_rows
from lsqlab.machine.parallel import on_threads, slices


def blind_directions(frame: Callable[[Array], Array], leverage: Array, cluster: Array | None) -> Array | None:
    """As rows (count, k), or None. `frame` gives (k, rows); `leverage` is each row's or cluster's."""
    suspects = np.flatnonzero(leverage > 1 - LEVERAGE_ONE)
    if not len(suspects):
        return None
    members = None if cluster is None else rows_by_group(cluster)
    units = [np.array([unit]) if members is None else members[unit] for unit in suspects]
    rank, long = len(frame(units[0][:1])), sum(map(len, units)) > block_rows(1)
    found = np.concatenate(list(on_threads(lambda rows: _within(frame, rows, rank), units, worthwhile=long)))
    return found if len(found) else None


def _within(frame: Callable[[Array], Array], rows: Array, rank: int) -> Array:
    """The directions that have all their length in these rows."""
    if len(rows) <= rank:
        directions, sizes, _ = np.linalg.svd(frame(rows), full_matrices=False)
        shares = sizes**2
    else:
        blocks = (frame(rows[part]) for part in slices(len(rows), block_rows(rank)))
        shares, directions = np.linalg.eigh(sum(inner(block, block) for block in blocks))
    whole: Array = directions.T[1 - shares < LEVERAGE_ONE]
    return whole


def blind_in(frame: Array, cluster: Array | None) -> Array | None:
    """Of a whole frame (k, n)."""
    leverage = leverages(frame[None])[0]
    totals = leverage if cluster is None else np.bincount(cluster, leverage)
    return blind_directions(lambda rows: frame[:, rows], totals, cluster)


def has_blind_directions(frames: Array, cluster: Array | None) -> bool:
    """Whether any of G frames has one."""
    if cluster is None:
        return bool(leverages(frames).max() > 1 - LEVERAGE_ONE)
    return any(blind_in(frame, cluster) is not None for frame in frames)
