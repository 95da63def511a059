"""What a model predicts: along a curve, at new rows, and at the rows that were held out."""

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset, NewRows, Variable
from lsqlab.errors import counted
from lsqlab.estimators.model import or_nan
from lsqlab.estimators.predictor import Predictor
from lsqlab.experiments.parts import CURVE_POINTS, Part, curve_inputs, joined, true_curve
from lsqlab.inference.influence import distinct_names
from lsqlab.inference.intervals import bands
from lsqlab.record import View

_INTERVALS = ("ci_low", "ci_high", "pi_low", "pi_high")
_SHOWN_INPUTS = 3  # with more, a new row is named by its number


def predictions(
    predictor: Predictor, data: Dataset, settings: Settings, curve_points: int = CURVE_POINTS
) -> Part:
    """The curve with its bands, the rows of `predict`, and the score on `test`, as far as there are any."""
    parts = []
    if (grid := curve_inputs(data, curve_points)) is not None:
        curve = {"x": grid[0]} | with_bands(predictor, grid, _weights_along(grid, data, settings))
        parts.append(Part({"curve": curve | true_curve(settings, data, grid)}, [], []))
    if data.new is not None:
        parts.append(at_new_rows(predictor, data.new))
    if data.test is not None:
        parts.append(on_test_rows(predictor, data.test))
    return joined(*parts)


def with_bands(predictor: Predictor, inputs: Array, weights: Array | float) -> Table:
    """A prediction interval needs the new row's weight, and is undefined where that is NaN."""
    model, found = predictor.model, predictor.predict(inputs)
    noise = or_nan(model.noise_sd) ** 2 / np.where(weights > 0, weights, np.nan)
    return bands(found.mean, found.se, noise, or_nan(model.interval_df), predictor.level) | found.details


def _weights_along(grid: Array, data: Dataset, settings: Settings) -> Array | float:
    if data.weights is None:
        return 1.0
    from lsqlab.data.load import read_new_rows

    return read_new_rows({data.names[0]: grid[0]}, data.schema, settings)[0].weights


def at_new_rows(predictor: Predictor, new: NewRows) -> Part:
    variables = predictor.schema.variables
    names = [f"x_{name}" for name in distinct_names([variable.name for variable in variables])]
    inputs = dict(zip(["x"] if len(names) == 1 else names, map(_as_given, variables, new.inputs)))
    low, high = predictor.ranges.T[:, :, None]
    outside = np.any((new.inputs < low) | (new.inputs > high), axis=0)
    found = with_bands(predictor, new.inputs, new.weights)
    table = {"row": new.rows} | inputs | found | {"extrapolated": outside}
    keys = list(inputs) if len(inputs) <= _SHOWN_INPUTS else ["row"]
    intervals = [name for name in _INTERVALS if np.isfinite(table[name]).any()]
    details = list(found)[list(found).index("pi_high") + 1 :]
    caption = _intervals_mean(intervals, predictor)
    view = View(
        "Predictions", "predictions", [*keys, "predicted", *intervals, *details], caption, keys=len(keys)
    )
    notes = []
    if outside.any():
        notes.append(
            f"Extrapolating at {np.count_nonzero(outside):,} of {counted(len(outside), 'new point')}: "
            f"outside the range of the data{predictor.model.beyond_the_data}."
        )
    return Part({"predictions": table}, [view], notes)


def _as_given(variable: Variable, values: Array) -> Array:
    """An input for a table: a factor by its labels, with an empty one for a missing value."""
    if variable.kind != "factor":
        return values
    labels: Array = np.array([*variable.levels, ""])[np.nan_to_num(values, nan=-1).astype(np.intp)]
    return labels


def _intervals_mean(intervals: list[str], predictor: Predictor) -> str:
    if not intervals:
        return "This fit gives no intervals here."
    mean = (
        f"At level {predictor.level:g}, the confidence interval is for the mean of {predictor.schema.y_name}"
    )
    if "pi_low" in intervals:
        return f"{mean}, and the wider prediction interval for one new observation."
    return f"{mean}. There is no prediction interval, as nothing says how noisy a new observation is."


def on_test_rows(predictor: Predictor, test: Dataset) -> Part:
    """The weighted mean squared error on rows that the fit has not seen."""
    test_mse = test.mean((test.y - predictor.predict(test.inputs).mean) ** 2)
    caption = f"On the {counted(test.n, 'held-out row')}, the mean squared error is {test_mse:.6g}."
    return Part({}, [View("", None, [], caption, name="test")], [], {"test_mse": test_mse, "test_n": test.n})
