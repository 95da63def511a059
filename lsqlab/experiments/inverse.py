"""Calibration: the x at which a curve gives a new reading, by inverting the prediction interval.

The interval is the x whose prediction intervals hold the reading, which for a straight line is
Fieller's. Draper and Smith (1998), section 3.2.
"""

from collections.abc import Callable, Sequence

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.errors import LsqlabError, listing
from lsqlab.estimators.model import LinearModel, or_nan
from lsqlab.estimators.predictor import Predictor
from lsqlab.experiments.curves import resolving_grid
from lsqlab.experiments.parts import Part
from lsqlab.inference.intervals import critical_value, weights_at
from lsqlab.record import View

_GRID = 801
_BEYOND = np.geomspace(1e-3, 1e6, 300)  # ranges of the data, past each end, to follow an interval into
_DATA = slice(len(_BEYOND), -len(_BEYOND))  # the part of the grid that the data cover
_HALVINGS = 64  # of a step of the grid, which leaves less than a double resolves
_ROUNDING = 1e-12  # of the curve's size
_JUMP = 1e-3  # of the curve's change over a step of the grid; where it is continuous, halving leaves far less
_JUMPS = "no x gives that very reading, but the curve jumps past it at the one shown"


def inverse(predictor: Predictor, readings: Sequence[float]) -> Part:
    """The table `inverse`, with a row for each new reading of y."""
    _require_one_number(predictor)
    y, (low, high) = np.array(readings, float), predictor.ranges[0]
    inside = resolving_grid(predictor, predictor.ranges[:, 0], 0, (low, high), _GRID)
    grid = np.r_[low - (high - low) * _BEYOND[::-1], inside, high + (high - low) * _BEYOND]
    along = predictor.predict(grid[None])
    found = [_brackets(each, grid, along.mean, _reach(predictor, grid, along.se, each)) for each in y]
    ends, reasons = np.array([each[0] for each in found]), np.array([each[1] for each in found])
    x = _bisected(lambda at: predictor.predict(at[None]).mean >= y, *ends[:, 0].T)

    jumps = _jumps_past(predictor, y, x, ends[:, 0])
    reasons = np.array(
        [", and ".join(filter(None, both)) for both in zip(np.where(jumps, _JUMPS, ""), reasons)]
    )

    def holds(at: Array) -> Array:
        there = predictor.predict(at[None])
        return np.asarray(np.abs(there.mean - y) <= _reach(predictor, at, there.se, y))

    # An interval narrower than a step of the grid holds no point of it, but it holds x.
    ci_low = _bisected(holds, ends[:, 1, 0], np.where(np.isnan(ends[:, 1, 1]), x, np.fmin(ends[:, 1, 1], x)))
    ci_high = _bisected(holds, ends[:, 2, 0], np.where(np.isnan(ends[:, 2, 1]), x, np.fmax(ends[:, 2, 1], x)))
    table = {"y": y, "x": x, "ci_low": ci_low, "ci_high": ci_high}
    slack = _ROUNDING * (high - low)
    whole = table | {"extrapolated": (x < low - slack) | (x > high + slack), "reason": reasons}
    view = View("Inverse prediction", "inverse", list(table), _caption(predictor, whole))
    return Part({"inverse": whole}, [view], [])


def _jumps_past(predictor: Predictor, y: Array, x: Array, brackets: Array) -> Array:
    """Whether halving has closed in on a step or a pole, where the curve stays away from the reading."""
    before, after, there = (predictor.predict(at[None]).mean for at in (*brackets.T, x))
    least = np.maximum(_JUMP * np.abs(after - before), _ROUNDING * np.abs(y))
    return np.asarray((brackets[:, 0] < brackets[:, 1]) & (np.abs(there - y) > least))


def _caption(predictor: Predictor, table: Table) -> str:
    def at(rows: Array) -> str:
        return f" At {listing((f'{each:g}' for each in table['y'][rows]), 4)}"

    schema, (low, high), reasons = predictor.schema, predictor.ranges[0], table["reason"]
    name, level = schema.variables[0].name, predictor.level
    caption = f"At level {level:g}, the {name} that could give one new reading of {schema.y_name}."
    if table["extrapolated"].any():
        caption += f"{at(table['extrapolated'])}, {name} is past the data, where the curve is extrapolated."
    elif np.any((table["ci_low"] < low) | (table["ci_high"] > high)):
        caption += " An interval runs past the data, where the curve is extrapolated."
    for reason in dict.fromkeys(reasons[reasons != ""]):
        caption += f"{at(reasons == reason)}, {reason}."
    return caption


def _require_one_number(predictor: Predictor) -> None:
    variables, model = predictor.schema.columns, predictor.model
    discrete = isinstance(model, LinearModel) and model.span.design.discrete
    if len(variables) != 1 or variables[0].kind == "factor" or discrete:
        read = listing(each.name for each in variables) or "no column"
        raise LsqlabError(
            f"inverse needs a curve in one numeric x, but the model reads {read}"
            f"{' as a factor' if len(variables) == 1 else ''}. Fit one curve at a time, with `where`."
        )


def _reach(predictor: Predictor, x: Array, se: Array, y: Array) -> Array:
    """Half the width of the prediction interval. The reading is known, so its weight may depend on it."""
    model, weights = predictor.model, weights_at(predictor.schema, x[None], np.broadcast_to(y, x.shape))
    variance = se**2 + or_nan(model.noise_sd) ** 2 / weights
    return np.asarray(critical_value(predictor.level, or_nan(model.interval_df)) * np.sqrt(variance))


def _meetings(y: float, mean: Array, part: slice) -> list[tuple[int, int]]:
    """Wherever that part of the curve gives y, the points of the grid on either side, or twice the same."""
    misses = mean[part] - y
    signs = np.sign(np.where(np.abs(misses) <= _ROUNDING * np.nanmax(np.abs(mean[_DATA] - y)), 0.0, misses))
    crossings, hits = (part.start + np.flatnonzero(each) for each in (signs[:-1] * signs[1:] < 0, signs == 0))
    return [*((at, at + 1) for at in crossings), *((at, at) for at in hits)]


def _monotone_part(mean: Array) -> slice | None:
    """The data's range and as far beyond as the curve keeps its direction; None if it turns within."""
    first, last, _ = _DATA.indices(len(mean))
    turns = np.flatnonzero(~(np.diff(mean) * np.sign(mean[last - 1] - mean[first]) > 0))
    if np.any((turns >= first) & (turns < last - 1)):
        return None
    return slice(max(turns[turns < first], default=-1) + 1, min(turns[turns >= first], default=len(mean)) + 1)


def _brackets(y: float, grid: Array, mean: Array, reach: Array) -> tuple[Array, str]:
    """Points on either side of x, and outside and inside each end of its interval: (3, 2). And why not."""
    ends, (first, last, _) = np.full((3, 2), np.nan), _DATA.indices(len(grid))
    if not np.nanmax(mean[_DATA]) > np.nanmin(mean[_DATA]) + _ROUNDING * np.nanmax(np.abs(mean[_DATA])):
        return ends, "no x can be told from another, as the curve is flat"
    meetings = _meetings(y, mean, _DATA)
    if not meetings and (part := _monotone_part(mean)):
        meetings = _meetings(y, mean, part)
    if not meetings:
        return ends, "the reading lies outside the curve's range"
    if len(meetings) > 1:
        return ends, "several x give that reading, as the curve is not monotone"
    ((left, right),) = meetings
    ends[0] = grid[[left, right]]
    if np.isnan(reach[[left, right]]).all():
        return ends, "there is no interval, as nothing says how noisy a new reading is"
    held = np.abs(mean - y) <= reach
    refused = ~held  # which includes any x where the model or its weights are undefined
    within = first + np.flatnonzero(held[first:last])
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
