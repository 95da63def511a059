"""Setting λ: by its degrees of freedom, or by a criterion.

A scan of log λ finds the right neighbourhood. There, df and the criteria are analytic, so one
Chebyshev interpolant holds them to rounding, and its root or minimum is the same on every machine.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from lsqlab.arrays import Array
from lsqlab.errors import LsqlabError
from lsqlab.linalg.smoother import Path, Scores, loocv_se

DECADE = np.log(10.0)
_NODES = -np.cos(np.pi * np.arange(16) / 15)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, 15))
_FINE = np.linspace(-1, 1, 65)
_ON_FINE = chebyshev.chebvander(_FINE, 15)
_DERIVATIVE = np.vstack([chebyshev.chebder(np.eye(16)), np.zeros(16)])
_NO_DOUBT = 5.0  # twice the log of a ratio of likelihoods, which noise hardly ever reaches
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


def crossing(function: Callable[[Array], Array], low: Array, high: Array, target: Array) -> Array:
    """The λ at which a function meets its target, between two values of log λ."""
    centre, half = (low + high) / 2, (high - low) / 2
    misses = function(np.exp(centre[..., None] + half[..., None] * _NODES)) - target[..., None]
    series = np.tensordot(_TO_SERIES, np.moveaxis(misses, -1, 0), 1)
    start = np.asarray(_FINE[np.abs(np.tensordot(_ON_FINE, series, 1)).argmin(axis=0)])
    return np.asarray(np.exp(centre + _newton(series, start) * half))


def _widened(scan: Array) -> Array:
    """The scan, continued in half decades to where df has reached its two limits in double precision."""
    below, above = 45, 12
    count = int(np.max(scan[..., -1] - scan[..., 0]) / DECADE * 2) + 2 * (below + above) + 2
    wide: Array = scan[..., :1] + (np.arange(count) / 2 - below) * DECADE
    return wide


def penalties_at(
    dfs: Array,
    degrees: Callable[[Array], Array],
    scan: Array,
    df_range: tuple[int, int],
    scanned: Array | None = None,
) -> Array:
    """The λ with these df, for one smoother or a stack. `scanned` is df along the scan, if it is known."""
    low, high = df_range
    if (outside := (dfs < low) | (dfs > high)).any():
        raise LsqlabError(
            f"df is {dfs[outside].flat[0]:g}, but on these points it runs from {low} to {high}. "
            "Give df in that range."
        )
    scanned = degrees(np.exp(scan)) if scanned is None else scanned
    if np.any((dfs < high) & ((dfs > scanned[..., 0]) | (dfs < scanned[..., -1]))):
        scan = _widened(scan)
        scanned = degrees(np.exp(scan))
    before = np.clip(np.sum(scanned > dfs[..., None], axis=-1), 1, scan.shape[-1] - 1) - 1
    step = scan[..., 1] - scan[..., 0]
    start = scan[..., 0] + before * step
    return np.where(dfs == high, 0.0, crossing(degrees, start, start + step, dfs))


def penalties_for(path: Path, dfs: Array, scanned: Array | None = None) -> Array:
    return penalties_at(dfs, path.degrees, path.scan, path.df_range, scanned)


def least(
    criterion: Callable[[Array], Array],
    scan: Array,
    interpolates: bool,
    listed: Array | None = None,
    values: Array | None = None,
) -> Array:
    """The λ of least criterion, for one problem or a stack: one of those `listed`, or else any.

    `values` is the criterion at the listed λ, or along the scan, if it is known. Where it is undefined
    throughout, λ is NaN.
    """
    if values is None:
        values = criterion(np.exp(scan) if listed is None else listed.reshape(*[1] * (scan.ndim - 1), -1))
    best = lowest_minimum(values, interpolates) if listed is None else lowest(values)
    penalty = minimise(criterion, scan, best) if listed is None else listed[best]
    return np.where(np.isfinite(values).any(axis=-1), penalty, np.nan)


def is_far_likelier(end: Array, penalty: Array, reml: Callable[[Array], Array], contrasts: int) -> Array:
    """Whether the restricted likelihood leaves no doubt of the interpolating end, against these λ.

    Waves with hardly any noise have their minimum at that end, and another, far higher, at the straight line.
    """
    values = reml(np.stack([penalty, end], axis=-1))
    return np.asarray(contrasts * np.log(values[..., 0] / values[..., 1]) > _NO_DOUBT)


class Wanted(NamedTuple):
    """How to set λ: as given; or else by df; or else by a criterion, among `penalties` if there are any."""

    penalty: float | None
    df: float | None
    select: str
    penalties: Array | None

    @property
    def set_by(self) -> str:
        if self.penalty is not None:
            return "penalty"
        return self.select if self.df is None else "df"


class Choice(NamedTuple):
    """The λ that was wanted, and the path that was looked at."""

    penalty: float
    edge: str  # "low" or "high" when the criterion's best λ ends the path
    penalties: Array
    scores: Scores
    set_by: str
    reml: float  # at the λ that was wanted
    df_range: tuple[int, int]


def choose(path: Path, wanted: Wanted, shown: Array | None = None) -> Choice:
    """With scores at the λ of `shown`, which by default are those that the search tries."""
    tried = np.exp(path.scan) if wanted.penalties is None else wanted.penalties
    scores = path.scores(tried if shown is None else shown)
    penalty = chosen_penalty(path, wanted, scores if shown is None else None)
    edge = ""
    if wanted.penalty is None and wanted.df is None and len(tried) > 1:
        ends = {"low": tried.min(), "high": tried.max()}
        edge = next((name for name, end in ends.items() if math.isclose(penalty, end, rel_tol=1e-9)), "")
    reml = float(path.criterion("reml", np.array([penalty]))[0])
    return Choice(
        penalty, edge, tried if shown is None else shown, scores, wanted.set_by, reml, path.df_range
    )


def chosen_penalty(path: Path, wanted: Wanted, scores: Scores | None = None) -> float:
    """`scores` are those at the λ that the search tries, if they are known."""
    if wanted.penalty is not None:
        return wanted.penalty
    if wanted.df is not None:
        scanned = scores.df if scores is not None and wanted.penalties is None else None
        return float(penalties_for(path, np.array([wanted.df]), scanned)[0])
    name = "loocv" if wanted.select == "one_se" else wanted.select
    criterion = partial(path.criterion, name)
    tried = np.exp(path.scan) if wanted.penalties is None else wanted.penalties
    values = criterion(tried) if scores is None else getattr(scores, name)
    penalty = float(least(criterion, path.scan, path.interpolates, wanted.penalties, values))
    if math.isnan(penalty):
        raise LsqlabError(f"{name} is undefined at every λ of the path. Give a penalty above 0.")
    if wanted.penalties is None and lowest(values) == 0 and path.favours_interpolation(penalty):
        penalty = float(tried[0])
    if wanted.select != "one_se":
        return penalty
    return _within_one_se(path, penalty, tried, values, refine=wanted.penalties is None)


def _within_one_se(path: Path, best: float, tried: Array, loocv: Array, refine: bool) -> float:
    """The largest λ whose LOOCV is within one standard error of the least. Breiman et al. (1984)."""
    fit = path.at(best)
    points = fit.points(slice(0, fit.data.n))
    left_out = points.residual / points.room
    limit = fit.data.mean(left_out**2) + loocv_se(fit.data, left_out)
    largest = float(np.max(tried, where=loocv <= limit, initial=best))
    beyond = tried[tried > largest]
    if not refine or not len(beyond):
        return largest
    return float(crossing(partial(path.criterion, "loocv"), np.log(largest), np.log(beyond[0]), limit))
