"""What a model predicts: along a curve, at new rows, and at the rows that were held out."""

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset, NewRows, Variable
from lsqlab.design.design import Design
from lsqlab.errors import counted, listing
from lsqlab.estimators.model import or_nan
from lsqlab.estimators.predictor import Predictor
from lsqlab.experiments.curves import continuous_inputs, grouping, resolving_grid
from lsqlab.experiments.inverse import inverse
from lsqlab.experiments.parts import CURVE_POINTS, Part, joined, true_curve
from lsqlab.experiments.points import as_given
from lsqlab.groups import rows_by_group
from lsqlab.inference.influence import distinct_names
from lsqlab.inference.intervals import bands, weights_at
from lsqlab.machine.parallel import slices
from lsqlab.record import View
from lsqlab.tables import stacked

_INTERVALS = ("ci_low", "ci_high", "pi_low", "pi_high")
_SHOWN_INPUTS = 3  # with more, a new row is named by its number


def predictions(
    predictor: Predictor,
    data: Dataset,
    settings: Settings,
    curve_points: int = CURVE_POINTS,
    design: Design | None = None,
) -> Part:
    """The curves, and the answers to `predict`, `inverse` and `test`, as far as there are any."""
    parts = [Part(_curves(predictor, data, settings, curve_points, design), [], [])]
    if data.new is not None:
        parts.append(at_new_rows(predictor, data.new))
    if settings.inverse:
        parts.append(inverse(predictor, settings.inverse))
    if data.test is not None:
        parts.append(on_test_rows(predictor, data.test))
    return joined(*parts)


def _curves(
    predictor: Predictor, data: Dataset, settings: Settings, count: int, design: Design | None
) -> dict[str, Table]:
    if len(data.inputs) == 1 and continuous_inputs(data, design):
        grid = resolving_grid(predictor, data.inputs[:, 0], 0, data.domain, count)[None]
        curve = {"x": grid[0]} | with_bands(predictor, grid, weights_at(data.schema, grid))
        return {"curve": curve | true_curve(settings, data, grid)}
    if (found := grouping(data, design)) is None:
        return {}
    (along, groups, labels), curves = found, []
    for label, rows in zip(labels, rows_by_group(groups)):
        first, x = data.inputs[:, rows[0]], data.inputs[along].take(rows)
        grid = resolving_grid(predictor, first, along, (x.min(), x.max()), count)
        inputs = np.repeat(first[:, None], len(grid), axis=1)
        inputs[along] = grid
        band = with_bands(predictor, inputs, np.nan)
        kept = {name: band[name] for name in ("predicted", "ci_low", "ci_high")}
        curves.append({"group": np.full(len(grid), label), "x": grid} | kept)
    return {"group_curves": stacked(curves)}


def with_bands(predictor: Predictor, inputs: Array, weights: Array | float) -> Table:
    """A prediction interval needs the new row's weight, and is undefined where that is NaN."""
    model, found = predictor.model, predictor.predict(inputs)
    noise = or_nan(model.noise_sd) ** 2 / np.where(weights > 0, weights, np.nan)
    return bands(found.mean, found.se, noise, or_nan(model.interval_df), predictor.level) | found.details


def at_new_rows(predictor: Predictor, new: NewRows) -> Part:
    variables = predictor.schema.variables
    names = [f"x_{name}" for name in distinct_names([variable.name for variable in variables])]
    inputs = dict(zip(["x"] if len(names) == 1 else names, map(as_given, variables, new.inputs)))
    low, high = predictor.ranges.T[:, :, None]
    outside = np.any((new.inputs < low) | (new.inputs > high), axis=0)
    found = with_bands(predictor, new.inputs, new.weights)
    table = {"row": new.rows} | inputs | found | {"extrapolated": outside}
    keys = list(inputs) if predictor.schema.columns and len(inputs) <= _SHOWN_INPUTS else ["row"]
    intervals = [name for name in _INTERVALS if np.isfinite(table[name]).any()]
    details = list(found)[list(found).index("pi_high") + 1 :]
    caption = _intervals_mean(intervals, predictor)
    columns, dates = [*keys, "predicted", *intervals, *details], _dates(dict(zip(inputs, variables)))
    view = View("Predictions", "predictions", columns, caption, keys=len(keys), dates=dates)
    notes = _arbitrary(predictor, new.inputs, found["predicted"], found["se"], "new point")
    if outside.any():
        notes.append(
            f"Extrapolating at {np.count_nonzero(outside):,} of {counted(len(outside), 'new point')}: "
            f"outside the range of the data{predictor.model.beyond_the_data}."
        )
    return Part({"predictions": table}, [view], notes)


def _arbitrary(predictor: Predictor, inputs: Array, mean: Array, se: Array, noun: str) -> list[str]:
    """A note on predictions that rest on how a dependence among the terms was settled."""
    model, suspects = predictor.model, inputs[:, np.isfinite(mean) & np.isnan(se)]
    if not suspects.shape[1]:
        return []
    blocks = slices(suspects.shape[1], model.rows_at_once())
    if not (count := sum(np.count_nonzero(model.undetermined(suspects[:, rows])) for rows in blocks)):
        return []
    return [
        f"The data do not determine the prediction at {count:,} of {counted(len(mean), noun)}: no fitted row "
        "has such a combination of inputs. The value is arbitrary, and changes with the baseline or the "
        "units. Leave out the dependent terms."
    ]


def _dates(columns: dict[str, Variable]) -> dict[str, tuple[str, str]]:
    """The unit and the origin of each column that holds dates or times."""
    if not (dated := {name: each for name, each in columns.items() if each.kind in ("date", "time")}):
        return {}
    from lsqlab.data.columns.units import described

    return {name: described(each) for name, each in dated.items()}


def _intervals_mean(intervals: list[str], predictor: Predictor) -> str:
    if not intervals:
        return "This fit gives no intervals here."
    mean = (
        f"At level {predictor.level:g}, the confidence interval is for the mean of {predictor.schema.y_name}"
    )
    if "pi_low" in intervals:
        return f"{mean}, and the wider prediction interval for one new observation."
    if predictor.schema.weights:
        return (
            f"{mean}. There is no prediction interval, as the new rows' weights are unknown: give them a "
            f"column {listing(predictor.schema.weight_columns)}, or write `weights` as an expression of x."
        )
    return f"{mean}. There is no prediction interval, as no `weights` say how noisy a new observation is."


def on_test_rows(predictor: Predictor, test: Dataset) -> Part:
    """The weighted mean squared error on rows that the fit has not seen."""
    found = predictor.predict(test.inputs)
    test_mse = test.mean((test.y - found.mean) ** 2)
    notes = _arbitrary(predictor, test.inputs, found.mean, found.se, "held-out row")
    mean = "mean" if test.weights is None else "weighted mean"
    caption = f"On the {counted(test.n, 'held-out row')}, the {mean} squared error is {test_mse:.6g}."
    return Part(
        {}, [View("", None, [], caption, name="test")], notes, {"test_mse": test_mse, "test_n": test.n}
    )
