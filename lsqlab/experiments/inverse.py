"""Calibration: the x at which a curve gives a new reading, by inverting the prediction interval.

The interval is the x whose prediction intervals hold the reading, which for a straight line is
Fieller's. Draper and Smith (1998), section 3.2.
"""

from collections.abc import Callable, Sequence

import numpy as np

from lsqlab.arrays import Array
from lsqlab.errors import LsqlabError, listing
from lsqlab.estimators.model import LinearModel, or_nan
from lsqlab.estimators.predictor import Predictor
from lsqlab.experiments.curves import resolving_grid
from lsqlab.experiments.parts import Part
from lsqlab.inference.intervals import critical_value, weights_at
from lsqlab.record import View

_GRID = 801
_BEYOND = np.geomspace(1e-3, 1e6, 300)  # ranges of the data, past each end, to follow an interval into
_HALVINGS = 64  # of a step of the grid, which leaves less than a double resolves
_ROUNDING = 1e-12  # of the curve's size


def inverse(predictor: Predictor, readings: Sequence[float]) -> Part:
    """The table `inverse`, with a row for each new reading of y."""
    _require_one_number(predictor)
    y, (low, high) = np.array(readings, float), predictor.ranges[0]
    inside = resolving_grid(predictor, predictor.ranges[:, 0], 0, (low, high), _GRID)
    grid = np.r_[low - (high - low) * _BEYOND[::-1], inside, high + (high - low) * _BEYOND]
    mean, reach = _band(predictor, grid)
    found = [_brackets(reading, grid, mean, reach) for reading in y]
    ends, reasons = np.array([each[0] for each in found]), np.array([each[1] for each in found])
    x = _bisected(lambda at: _band(predictor, at)[0] >= y, *ends[:, 0].T)

    def holds(at: Array) -> Array:
        centre, half = _band(predictor, at)
        return np.asarray(np.abs(centre - y) <= half)

    # An interval narrower than a step of the grid holds no point of it, but it holds x.
    ci_low = _bisected(holds, ends[:, 1, 0], np.where(np.isnan(ends[:, 1, 1]), x, np.fmin(ends[:, 1, 1], x)))
    ci_high = _bisected(holds, ends[:, 2, 0], np.where(np.isnan(ends[:, 2, 1]), x, np.fmax(ends[:, 2, 1], x)))
    table = {"y": y, "x": x, "ci_low": ci_low, "ci_high": ci_high, "reason": reasons}
    schema, beyond = predictor.schema, np.any((ci_low < low) | (ci_high > high))
    name, level = schema.variables[0].name, predictor.level
    caption = f"At level {level:g}, the {name} that could give one new reading of {schema.y_name}."
    caption += " An interval runs past the data, where the curve is extrapolated." if beyond else ""
    for reason in dict.fromkeys(reasons[reasons != ""]):
        caption += f" At {listing((f'{each:g}' for each in y[reasons == reason]), 4)}, {reason}."
    return Part({"inverse": table}, [View("Inverse prediction", "inverse", list(table)[:-1], caption)], [])


def _require_one_number(predictor: Predictor) -> None:
    variables, model = predictor.schema.variables, predictor.model
    discrete = isinstance(model, LinearModel) and model.span.design.discrete
    if len(variables) != 1 or variables[0].kind == "factor" or discrete:
        read = listing(each.name for each in variables) or "no column"
        raise LsqlabError(
            f"inverse needs a curve in one numeric x, but the model reads {read}"
            f"{' as a factor' if len(variables) == 1 else ''}. Fit one curve at a time, with `where`."
        )


def _band(predictor: Predictor, x: Array) -> tuple[Array, Array]:
    """The curve, and half the width of its prediction interval."""
    model, found = predictor.model, predictor.predict(x[None])
    noise = or_nan(model.noise_sd) ** 2 / weights_at(predictor.schema, x[None])
    return found.mean, critical_value(predictor.level, or_nan(model.interval_df)) * np.sqrt(
        found.se**2 + noise
    )


def _brackets(y: float, grid: Array, mean: Array, reach: Array) -> tuple[Array, str]:
    """Points on either side of x, and outside and inside each end of its interval: (3, 2). And why not."""
    ends, first, last = np.full((3, 2), np.nan), len(_BEYOND), len(grid) - len(_BEYOND) - 1
    misses = mean[first : last + 1] - y
    if not np.nanmax(misses) > np.nanmin(misses) + _ROUNDING * np.nanmax(np.abs(mean[first : last + 1])):
        return ends, "no x can be told from another, as the curve is flat"
    signs = np.sign(np.where(np.abs(misses) <= _ROUNDING * np.nanmax(np.abs(misses)), 0.0, misses))
    crossings, hits = np.flatnonzero(signs[:-1] * signs[1:] < 0), np.flatnonzero(signs == 0)
    if len(crossings) + len(hits) != 1:
        many = "several x give that reading, as the curve is not monotone"
        return ends, many if len(crossings) + len(
            hits
        ) else "the reading lies outside the curve's range over the data"
    left = first + int(crossings[0] if len(crossings) else hits[0])
    right = left + len(crossings)
    ends[0] = grid[[left, right]]
    if np.isnan(reach[[left, right]]).all():
        return ends, "there is no interval, as nothing says how noisy a new reading is"
    held, refused = np.abs(mean - y) <= reach, np.abs(mean - y) > reach
    within = first + np.flatnonzero(held[first : last + 1])
    below = np.flatnonzero(refused[: min([left + 1, *within[:1]])])
    start = max([right - 1, *within[-1:]]) + 1
    above = start + np.flatnonzero(refused[start:])
    if not len(below) or not len(above):
        return (
            ends,
            "the interval is unbounded: the curve is too flat, or too uncertain, to rule out distant x",
        )
    for row, outer, inner in ((1, below[-1], below[-1] + 1), (2, above[0], above[0] - 1)):
        ends[row] = grid[outer], grid[inner] if held[inner] else np.nan
    return ends, ""


def _bisected(side: Callable[[Array], Array], first: Array, second: Array) -> Array:
    """Where a test changes from its outcome at `first`, on the way to `second`."""
    start = side(first)
    for _ in range(_HALVINGS):
        middle = (first + second) / 2
        same = side(middle) == start
        first, second = np.where(same, middle, first), np.where(same, second, middle)
    return np.asarray((first + second) / 2)
