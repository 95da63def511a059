"""Setting λ: by its degrees of freedom, or by a criterion.

A scan of log λ finds the right neighbourhood. There, df and the criteria are analytic, so one
Chebyshev interpolant holds them to rounding, and its root or minimum is the same on every machine.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from lsqlab.arrays import Array
from lsqlab.config.keys import Settings
from lsqlab.errors import LsqlabError
from lsqlab.linalg.smoother import Path, Scores

DECADE = np.log(10.0)
_NODES = -np.cos(np.pi * np.arange(16) / 15)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, 15))
_FINE = np.linspace(-1, 1, 65)
_ON_FINE = chebyshev.chebvander(_FINE, 15)
_DERIVATIVE = np.vstack([chebyshev.chebder(np.eye(16)), np.zeros(16)])
_FLAT = 1e-11  # relative changes below this are rounding, not a minimum


def _newton(series: Array, start: Array) -> Array:
    """The root of each Chebyshev series (16, ...) that lies within one fine step of its start."""
    slope, root, reach = np.tensordot(_DERIVATIVE, series, 1), start, _FINE[1] - _FINE[0]
    degrees = np.arange(16).reshape(16, *[1] * start.ndim)
    for _ in range(4):
        basis = np.cos(degrees * np.arccos(root))
        step = np.nan_to_num((series * basis).sum(axis=0) / (slope * basis).sum(axis=0))
        root = np.clip(np.clip(root - step, start - reach, start + reach), -1, 1)
    return root


def lowest(values: Array) -> Array:
    """The index, along the last axis, of the lowest value that is defined."""
    return np.asarray(np.where(np.isfinite(values), values, np.inf).argmin(axis=-1))


def lowest_minimum(values: Array, interpolates: bool) -> Array:
    """The index, along the last axis, of the lowest local minimum.

    The most-smoothed end counts as one. An end that interpolates counts only when there is no other.
    """
    values = np.where(np.isfinite(values), values, np.inf)
    wall = np.full((*values.shape[:-1], 1), np.inf)
    left = np.concatenate([wall, values[..., :-1]], axis=-1)
    right = np.concatenate([values[..., 1:], wall], axis=-1)
    local = (values * (1 + _FLAT) < left) & (values <= right * (1 + _FLAT))
    local[..., 0] &= not interpolates
    dip = (left - right) ** 2 / (8 * (left + right - 2 * values))  # to the bottom of the parabola
    depth = np.where(local, values - np.where(np.isfinite(dip), dip, 0.0), np.inf)
    flat = np.all(values >= values[..., -1:] * (1 - _FLAT), axis=-1) & ~local[..., 1:].any(axis=-1)
    flat &= values[..., 0] * (1 + _FLAT) >= values[..., -1]
    return np.asarray(np.where(flat, values.shape[-1] - 1, depth.argmin(axis=-1)))


def minimise(criterion: Callable[[Array], Array], scan: Array, best: Array) -> Array:
    """The λ of least criterion near the scan's point `best`, for any array of problems."""
    step = scan[..., 1] - scan[..., 0]
    centre = scan[..., 0] + best * step
    inner = (best > 0) & (best < scan.shape[-1] - 1)
    if not inner.any():
        return np.asarray(np.exp(centre))
    values = criterion(np.exp(centre[..., None] + step[..., None] * _NODES))
    series = np.tensordot(_TO_SERIES, np.moveaxis(values - values[..., :1], -1, 0), 1)
    start = np.asarray(_FINE[np.tensordot(_ON_FINE, series, 1).argmin(axis=0)])
    root = _newton(np.tensordot(_DERIVATIVE, series, 1), start)
    return np.asarray(np.exp(centre + np.where(inner, root, 0.0) * step))


def solve_degrees(degrees: Callable[[Array], Array], scan: Array, scanned: Array, target: Array) -> Array:
    """The λ at which df, which falls as λ grows, equals each target; or the scan's nearer end."""
    above = np.sum(scanned > target[..., None], axis=-1)
    half = (scan[..., 1] - scan[..., 0]) / 2
    centre = scan[..., 0] + (2 * np.clip(above, 1, scan.shape[-1] - 1) - 1) * half
    misses = degrees(np.exp(centre[..., None] + half[..., None] * _NODES)) - target[..., None]
    series = np.tensordot(_TO_SERIES, np.moveaxis(misses, -1, 0), 1)
    start = np.asarray(_FINE[np.abs(np.tensordot(_ON_FINE, series, 1)).argmin(axis=0)])
    return np.asarray(np.exp(centre + _newton(series, start) * half))


def widened(scan: Array, below: int, above: int) -> Array:
    """The scan, continued for so many decades at each end, in steps of half a decade."""
    count = int(np.max(scan[..., -1] - scan[..., 0]) / DECADE * 2) + 2 * (below + above) + 2
    wide: Array = scan[..., :1] + (np.arange(count) / 2 - below) * DECADE
    return wide


def require_in_range(path: Path, dfs: Array) -> None:
    low, high = path.df_range
    if (outside := (dfs < low) | (dfs > high)).any():
        raise LsqlabError(
            f"df is {dfs[outside][0]:g}, but on these points it runs from {low} to {high}. Give df in that "
            "range."
        )


def penalties_for(path: Path, dfs: Array, scanned: Array | None = None) -> Array:
    """The λ with each of these effective degrees of freedom."""
    require_in_range(path, dfs)
    high = path.df_range[1]
    scan = path.scan
    scanned = path.degrees(np.exp(scan)) if scanned is None else scanned
    if np.any((dfs < high) & ((dfs > scanned[0]) | (dfs < scanned[-1]))):
        scan = widened(scan, 45, 12)
        scanned = path.degrees(np.exp(scan))
    return np.where(dfs == high, 0.0, solve_degrees(path.degrees, scan, scanned, dfs))


class Choice(NamedTuple):
    """The λ that settings ask for, and the path that was looked at."""

    penalty: float
    edge: str  # "low" or "high" when the criterion's best λ ends the path
    penalties: Array
    scores: Scores


def choose(path: Path, settings: Settings, among_given: bool) -> Choice:
    """With `among_given`, a criterion picks one of `penalties`; otherwise they are only shown."""
    criterion = settings.select or "loocv"
    given = None if settings.penalties is None else np.array(settings.penalties)
    shown = np.exp(path.scan) if given is None else given
    scores, edge = path.scores(shown), ""
    if settings.penalty is not None:
        return Choice(settings.penalty, edge, shown, scores)
    if settings.df is not None:
        penalty = penalties_for(path, np.array([settings.df]), scores.df if given is None else None)[0]
        return Choice(float(penalty), edge, shown, scores)
    listed = given is not None and among_given
    searched = shown if listed else np.exp(path.scan)
    values = getattr(scores if listed or given is None else path.scores(searched), criterion)
    if not np.isfinite(values).any():
        raise LsqlabError(f"{criterion} is undefined at every λ of the path. Give a penalty above 0.")
    if listed:
        best = lowest(values)
        penalty = searched[best]
    else:
        best = lowest_minimum(values, path.interpolates)
        penalty = minimise(lambda trial: getattr(path.scores(trial), criterion), path.scan, best)
    if len(searched) > 1 and searched[best] in (searched.min(), searched.max()):
        edge = "low" if searched[best] == searched.min() else "high"
        penalty = searched[best]
    return Choice(float(penalty), edge, shown, scores)
