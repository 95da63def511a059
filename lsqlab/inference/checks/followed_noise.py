"""Has a smoother followed correlated noise? Its residuals then look independent, and pass Durbin-Watson.

So the restricted likelihoods with and without AR(1) errors are compared, each at its own best λ.
"""

import math
from dataclasses import replace

import numpy as np

from lsqlab.arrays import Array
from lsqlab.inference.sandwich import lag_one
from lsqlab.linalg.additive import AdditiveFit
from lsqlab.linalg.additive_fits import Correlated
from lsqlab.linalg.series import order_source, row_order, series_of
from lsqlab.linalg.smoother import Smoother
from lsqlab.linalg.spline.fit import SplineFit
from lsqlab.linalg.spline.serial import Serial, serial_correlation

LEAST_ROWS = 20
MOST_ROWS = 1000  # from the middle of a longer series: enough to show any ρ above about 0.12
CLEAR = 0.002  # the p below which the noise is said to be correlated
_HIDING = 0.1  # df for each point, above which the residuals may no longer show a correlation
_FIT_CORRELATION = -1.25  # that of neighbouring residuals under independent noise, for each df per point
_SUSPECT = 2.5  # standard errors from that
_SLOW = 0.5  # the correlation of neighbouring x, above which a smooth of x can follow noise in time
_NONE = Serial(0.0, 0.0)


def followed_noise(fit: Smoother, residual: Array) -> Serial:
    """Along the order of the rows, in which the weighted residuals are given."""
    if isinstance(fit, AdditiveFit) and fit.rho is None:
        return _of_additive(fit, residual)
    if not isinstance(fit, SplineFit):
        return _NONE
    data = fit.data
    runs_along_x = order_source(data) != "time" or _is_slow(data.x[row_order(data)[0]])
    return of_spline(fit) if runs_along_x else _NONE


def of_spline(fit: SplineFit) -> Serial:
    """Along x, if its values are distinct."""
    data = fit.data
    if data.n < LEAST_ROWS or np.count_nonzero(fit.knots.gaps) != data.n - 1:
        return _NONE
    start, place = max((data.n - MOST_ROWS) // 2, 0), fit.knots.of_row
    rows = np.flatnonzero((place >= start) & (place < start + MOST_ROWS))
    rows = rows[np.argsort(place[rows])]
    residual = data.weighted(fit.residual[rows], rows)
    if not fit.knots.departure.any() or _plainly_independent(residual, fit.df / data.n):
        return _NONE
    x, y = data.x[rows], fit.knots.departure[rows]
    steps = series_of(replace(data, inputs=x[None], y=y, time=None)).gaps
    roots = data.weighted(np.ones(len(rows)), rows)
    return serial_correlation(x, y, roots / np.sqrt(np.mean(roots**2)), steps)


def _of_additive(fit: AdditiveFit, residual: Array) -> Serial:
    data, design = fit.data, fit.problem.design
    if data.n < LEAST_ROWS or not design.smooths:
        return _NONE
    dfs = fit.problem.members @ fit.posterior.df[0]
    # With one input and no `time`, the rows are put in the order of that input.
    if order_source(data) == "x":
        df = float(dfs.sum())
    else:
        order = row_order(data)[0][:MOST_ROWS]
        df = float(dfs[[_is_slow(data.inputs[each.input, order]) for each in design.smooths]].sum())
    if not df or _plainly_independent(residual, df / data.n) or not (series := series_of(data)).gaps.all():
        return _NONE
    return Correlated(design, data, series).against_independence(df)


def _is_slow(x: Array) -> bool:
    return bool(x.min() == x.max() or lag_one(x - x.mean()) > _SLOW)


def _plainly_independent(residual: Array, share: float) -> bool:
    """Whether the residuals settle it, which spares most fits the likelihoods. `share` is df per row."""
    excess = lag_one(residual) - _FIT_CORRELATION * share
    return bool(share < _HIDING and abs(excess) * math.sqrt(len(residual)) < _SUSPECT)
