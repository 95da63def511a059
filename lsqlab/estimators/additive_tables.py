"""What an additive fit says of each smooth: its df and test, and its curve with a band."""

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design, Smooth
from lsqlab.errors import listing
from lsqlab.estimators.additive_knots import rows_of
from lsqlab.estimators.model import LinearModel, or_nan
from lsqlab.inference.covariance import Covariance
from lsqlab.inference.intervals import critical_value
from lsqlab.inference.smooths import smooth_p
from lsqlab.linalg.additive import AdditiveFit
from lsqlab.tables import stacked

_LEAST_POINTS, _POINTS_PER_KNOT = 100, 5  # enough that a drawn curve shows no corners


def smooths_table(fit: AdditiveFit, covariance: Covariance) -> Table:
    problem, posterior, smooths = fit.problem, fit.posterior, fit.problem.design.smooths
    columns, estimates = problem.factor[:, fit.span.kept], posterior.coefficients[0]
    root = covariance.rooted(posterior.inverse[0])
    ranks = problem.members @ (1 - np.sum(posterior.lost[0] ** 2, axis=1))  # tr(2F − F²), for F the smoother
    p = [
        smooth_p(columns[:, own], estimates[own], root[own], rank, fit.residual_df) if adds else np.nan
        for own, rank, adds in zip(problem.members, ranks, problem.can_bend | _has_line(fit))
    ]
    return {
        "term": np.array([smooth.name for smooth in smooths]),
        "knots": np.array([smooth.k for smooth in smooths]),
        "df": np.maximum(problem.members @ posterior.df[0], 0.0),
        "penalty": posterior.penalties[0],
        "p": np.array(p),
    }


def _has_line(fit: AdditiveFit) -> Array:
    """Whether each smooth's straight part adds to the terms before it."""
    return np.isin([smooth.terms[0] for smooth in fit.problem.design.smooths], fit.span.kept)


def unbent_notes(fit: AdditiveFit) -> tuple[str, ...]:
    """On the smooths that are straight because the data could not show otherwise."""
    names = [each.name for each, can in zip(fit.problem.design.smooths, fit.problem.can_bend) if not can]
    note = (
        f"The data cannot show a curve in {listing(names)}: there are too few distinct x, or other terms "
        "already fit any curve. None is fitted, and no interval allows for one."
    )
    return (note,) if names else ()


def effects_table(model: LinearModel, data: Dataset, level: float) -> Table:
    """Each smooth over its own rows' range of x. No band is narrower than that of the fit's mean.

    Otherwise the band of a nearly straight smooth closes to a point where it crosses 0, and misses too often.
    A smooth whose line is tied to other terms has no band, as its share of that line is arbitrary.
    """
    span, critical = model.span, critical_value(level, or_nan(model.interval_df))
    mean = np.eye(span.rank, 1) / span.triangle[0, 0]  # the constant is the frame's first function
    of_mean = 0.0 if span.design.constant is None else np.nan_to_num(model.covariance.standard_errors(mean))
    grids = [_grid(smooth, span.design, data) for smooth in span.design.smooths]
    ends = np.cumsum([grid.shape[1] for grid in grids])[:-1]
    every, tables = np.split(span.design.columns(np.hstack(grids)), ends, axis=1), []
    for smooth, grid, columns in zip(span.design.smooths, grids, every):
        own, x = list(smooth.terms), grid[smooth.input]
        effect = model.estimates[own] @ columns[own]
        se = np.maximum(model.covariance.standard_errors(span.to_terms[own].T @ columns[own]), of_mean)
        if not span.estimable[own].all():
            se = np.full(len(x), np.nan)
        names = {"term": np.full(len(x), smooth.name), "input": np.full(len(x), data.names[smooth.input])}
        band = {"ci_low": effect - critical * se, "ci_high": effect + critical * se}
        tables.append(names | {"x": x, "effect": effect, "se": se} | band)
    return stacked(tables)


def _grid(smooth: Smooth, design: Design, data: Dataset) -> Array:
    """Inputs that run along the smooth's x. The others, which it ignores, are the first row's."""
    x = data.inputs[smooth.input, rows_of(smooth, data)]
    x = x if len(x) else data.inputs[smooth.input]
    count = max(_LEAST_POINTS, _POINTS_PER_KNOT * smooth.k)
    along = np.unique(x) if smooth.input in design.discrete else np.linspace(x.min(), x.max(), count)
    grid = np.repeat(data.inputs[:, :1], len(along), axis=1)
    grid[smooth.input] = along
    if smooth.by is not None:
        grid[smooth.by[0]] = smooth.by[1]
    return grid
