"""AR(1) errors: the noise of two rows has correlation ρ to the power of the steps between them.

With φ = ρ^gap, the rows (z − φ·z_before)/√(1 − φ²) have independent noise of the original size
(Prais and Winsten 1954). They are linear in the pair (z − z_before, z_before), so the pairs of each
gap are factored once, and every trial ρ then costs nothing that grows with n.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, triangular
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.errors import FitError, counted
from lsqlab.groups import numbered
from lsqlab.linalg.series import Series
from lsqlab.linalg.triangle import factor_in_blocks
from lsqlab.machine.memory import require_memory

LARGEST_RHO = 0.9999  # past this the noise is a random walk, for any series that fits in memory
NO_RESIDUALS = (
    "errors: ar1 needs residuals to estimate ρ from, but the fit leaves too few, or is exact. "
    "Use fewer terms, or independent errors."
)
_SCAN = 21  # trial values of arctanh ρ, half a unit apart
_HALVINGS = 14  # after which a chord is within 1e-9 of the root
_SLOPE_STEP = 1e-4  # in arctanh ρ: a central difference's bias and rounding are then both near 1e-9


def carried(rho: Array | float, gaps: Array) -> tuple[Array, Array]:
    """φ, and √(1 − φ²) without cancellation. An infinite gap carries nothing."""
    log_size = np.where(rho == 0, -np.inf, gaps * np.log(np.abs(rho)))
    sign = np.where((np.asarray(rho) < 0) & (gaps % 2 == 1), -1.0, 1.0)
    return sign * np.exp(log_size), np.sqrt(-np.expm1(2 * log_size))


class Whitening(NamedTuple):
    """For each row, in the data's own order."""

    before: Array  # the row that precedes it; the first has itself
    share: Array  # φ
    fresh: Array  # √(1 − φ²)

    def __call__(self, at: Callable[[Array | slice], Array], rows: Array | slice = slice(None)) -> Array:
        """Whiten the values, along the last axis, that `at` gives for any rows."""
        whitened: Array = (at(rows) - self.share[rows] * at(self.before[rows])) / self.fresh[rows]
        return whitened


def whitening(series: Series, rho: float) -> Whitening:
    before, gaps = np.empty_like(series.order), np.empty(len(series.order))
    before[series.order] = np.r_[series.order[0], series.order[:-1]]
    gaps[series.order] = np.r_[np.inf, series.gaps]
    return Whitening(before, *carried(rho, gaps))


class Lagged(NamedTuple):
    """Stand-ins for the rows of w columns, which have the same whitened triangle at every ρ."""

    series: Series
    change: Array  # (m, w): z − z_before
    before: Array  # (m, w)
    gaps: Array  # (m,)
    distinct: Array  # the series' distinct gaps
    counts: Array  # how often each occurs

    def triangle(self, rho: float) -> Array:
        """R of the whitened columns."""
        share, fresh = carried(rho, self.gaps)
        return triangular((self.change + (1 - share)[:, None] * self.before) / fresh[:, None])

    def log_determinant(self, rho: float) -> float:
        """Of the noise's correlation matrix. Add it to −2·log-likelihood."""
        return float(2 * self.counts @ np.log(carried(rho, self.distinct)[1]))

    def deviance(self, rho: float) -> float:
        """−2·restricted log-likelihood, less a constant, for independent columns with y last."""
        logs = np.log(np.abs(np.diagonal(self.triangle(rho))))
        contrasts = len(self.series.order) - len(logs) + 1
        return float(2 * (contrasts * logs[-1] + logs[:-1].sum())) + self.log_determinant(rho)


def lagged(series: Series, columns: Callable[[Array], Array]) -> Lagged:
    """One pass over the rows. `columns` gives the weighted columns at any rows, as (w, rows)."""
    order, gaps = series.order, series.gaps
    if not gaps.all():
        raise FitError(
            "errors: ar1 needs one row for each time, but an earlier row's time is repeated in "
            f"{counted(np.count_nonzero(gaps == 0), 'row')}. Keep one series with `where`, or use "
            "covariance: cluster."
        )
    first = columns(order[:1]).T
    width, (distinct, kind) = first.size, numbered(gaps)
    counts = np.bincount(kind)
    require_memory(6 * width * int(np.minimum(counts, 2 * width).sum()), "AR(1) errors", "Use fewer terms.")

    def pairs(places: Array) -> Array:
        if places[-1] - places[0] == len(places) - 1:  # a run of rows, each of which is made once
            run = columns(order[places[0] : places[-1] + 2])
            before, after = run[:, :-1], run[:, 1:]
        else:
            before, after = columns(order[places]), columns(order[places + 1])
        return np.concatenate([after - before, before])

    def factored(places: Array) -> Array:
        return factor_in_blocks(lambda part: pairs(places[part]), len(places), 2 * width)

    rows, their_gaps = [np.c_[first, np.zeros_like(first)]], [np.array([np.inf])]
    if len(rare := np.flatnonzero(counts[kind] <= 2 * width)):
        rows.append(pairs(rare).T)
        their_gaps.append(gaps[rare])
    for common in np.flatnonzero(counts > 2 * width):
        rows.append(factored(np.flatnonzero(kind == common)))
        their_gaps.append(np.full(len(rows[-1]), distinct[common]))
    both = np.concatenate(rows)
    return Lagged(series, both[:, :width], both[:, width:], np.concatenate(their_gaps), distinct, counts)


def lagged_design(series: Series, design: Design, data: Dataset, offset: float) -> Lagged:
    """Its `triangle(rho)` takes the place of the R of √w·[W, y − offset] that `triangles` gives."""

    def columns(rows: Array) -> Array:
        return data.weighted(np.r_[design.columns(data.inputs[:, rows]), [data.y[rows] - offset]], rows)

    return lagged(series, columns)


def _scan(series: Series) -> Array:
    """Trial values of arctanh ρ. Where every gap is even or fractional, ρ has no sign."""
    end, signed = np.arctanh(LARGEST_RHO), series.whole and bool(np.any(series.gaps % 2 == 1))
    return np.linspace(-end, end, _SCAN)[0 if signed else _SCAN // 2 :]


def _around_the_least(scan: Array, deviances: Array) -> tuple[Array, Array, Array]:
    """The best trial along the first axis, between its neighbours. An unsigned ρ stays clear of 0."""
    best = np.argmin(np.nan_to_num(deviances, nan=np.inf), axis=0)
    low, high = scan[np.maximum(best - 1, 0)], scan[np.minimum(best + 1, len(scan) - 1)]
    return (low if scan[0] < -1 else np.maximum(low, 2 * _SLOPE_STEP)), scan[best], high


def best_rho(deviance: Callable[[float], float], series: Series) -> float:
    """The ρ of least deviance, as the root of the slope, which fixes more digits than a minimum does."""
    from scipy.optimize import brentq

    scan = _scan(series)
    low, best, high = map(float, _around_the_least(scan, np.array([deviance(rho) for rho in np.tanh(scan)])))

    def slope(z: float) -> float:
        return deviance(float(np.tanh(z + _SLOPE_STEP))) - deviance(float(np.tanh(z - _SLOPE_STEP)))

    return float(np.tanh(brentq(slope, low, high, xtol=1e-10) if slope(low) < 0 < slope(high) else best))


def best_rhos(deviance: Callable[[Array], Array], series: Series, count: int) -> Array:
    """The same for `count` deviances at once: by halving, and then along the slope's chord."""
    scan = _scan(series)
    low, best, high = _around_the_least(scan, np.array([deviance(np.full(count, z)) for z in np.tanh(scan)]))

    def slope(z: Array) -> Array:
        return np.asarray(deviance(np.tanh(z + _SLOPE_STEP)) - deviance(np.tanh(z - _SLOPE_STEP)))

    inside = (slope(low) < 0) & (slope(high) > 0)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        falling = slope(middle) < 0
        low, high = np.where(falling, middle, low), np.where(falling, high, middle)
    down, up = slope(low), slope(high)
    return np.tanh(np.where(inside, (low * up - high * down) / (up - down), best))
