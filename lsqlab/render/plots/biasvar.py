"""The U curve of test error with its three parts, and the fits that it sums up."""

import numpy as np
from matplotlib.axes import Axes

from lsqlab.arrays import Array, Table
from lsqlab.quantities import quantity
from lsqlab.record import Record
from lsqlab.render.plots import Panel, style
from lsqlab.render.plots.sheet import Sheet
from lsqlab.tables import row_count, taken

_SIMULATED = {
    "bias2": ("o", style.BLUE),
    "variance": ("s", style.VERMILION),
    "total": ("D", "black"),
    "test_mse": ("x", style.PURPLE),
    "train_mse": ("^", style.GREEN),
}
_STEP_LABELS = {"b": "terms b", "df": "effective degrees of freedom"}
_DEPTH, _HEIGHT = 200.0, 1e4  # how far below and above the least total a log axis may reach
_ERROR_LABEL = f"mean squared error ({style.BARS_NOTE})"
_MOST_FITS = 12
_MOST_MARKS = 40


def _step(result: Record, estimator: str) -> str:
    """The column that measures an estimator's complexity, which leads its view."""
    table = result.tables["decomposition"]
    row = int(np.argmax(table["estimator"] == estimator))
    for view in result.views:
        if view.table == "decomposition" and (view.rows is None or row in view.rows):
            return next(name for name in view.columns if name != "estimator")
    return "df"


def _resolved(table: Table, name: str) -> Array:
    """Undefined where a bias² cannot be told from 0, and has noise enough to be read as a trend."""
    if name != "bias2" or "bias2_mcse" not in table or np.isfinite(table.get("theory_bias2", np.nan)).all():
        return table[name]
    reach = style.BARS * table["bias2_mcse"]
    is_visible = reach > np.fmin.reduce(table["total"]) / _DEPTH
    return np.where((table[name] <= reach) & is_visible, np.nan, table[name])


def _hides_bias(table: Table) -> bool:
    return bool(np.any(np.isnan(_resolved(table, "bias2")) > np.isnan(table["bias2"])))


def _by_axes(result: Record) -> list[Table]:
    """Each estimator's path, and then together the estimators that have one fit each."""
    whole = result.tables["decomposition"]
    paths = [table for table in style.groups(whole, "estimator").values() if row_count(table) > 1]
    singles = taken(whole, ~np.isin(whole["estimator"], [table["estimator"][0] for table in paths]))
    return [*paths, singles] if row_count(singles) else paths


def _part(axes: Axes, table: Table, step: str, name: str, *, joined: bool, hides_bias: bool) -> None:
    """Marks for the simulated values, on a line of the exact ones where there are any."""
    (mark, colour), values = _SIMULATED[name], _resolved(table, name)
    label = "in-sample MSE" if name == "test_mse" and "in_sample_mse" in table else quantity(name).label
    if name == "bias2" and hides_bias:
        label += ", where clear of 0"
    if joined and name != "test_mse":
        exact = table.get(f"theory_{name}", values)
        style.line(axes, table[step], exact if np.isfinite(exact).all() else values, color=colour, lw=1.8)
    size = 5 if len(values) < _MOST_MARKS else 2.5
    if name == "test_mse":  # it lies on the total, and must show around that mark
        size *= 2
    look = {"color": colour, "marker": mark, "ms": size, "ls": "", "label": label}
    style.with_bars(axes, table[step], values, table.get(f"{name}_mcse"), **look)


def _parts(axes: Axes, result: Record, table: Table, step: str, *, joined: bool) -> None:
    hides_bias = any(map(_hides_bias, _by_axes(result)))  # in any axes, so that one legend serves them all
    for name in _SIMULATED:
        _part(axes, table, step, name, joined=joined, hides_bias=hides_bias)
    axes.axhline(np.fmax.reduce(table["noise"]), color=style.GREY, ls=":", lw=1.8, label="noise")
    if result.config.get("resample_x") and "median_total" in table:
        look = {"ls": "--"} if joined else {"ls": "", "marker": "_", "ms": 16, "mew": 2}
        style.line(axes, table[step], table["median_total"], color=style.ORANGE, label="median total", **look)


def _is_path(table: Table) -> bool:
    return bool(np.count_nonzero(table["estimator"] == table["estimator"][0]) > 1)


def _path(sheet: Sheet, result: Record, table: Table) -> Axes:
    estimator = str(table["estimator"][0])
    step, redrawn = _step(result, estimator), result.config.get("resample_x")
    title = f"{style.named(estimator)}, x {'redrawn' if redrawn else 'fixed'}"
    axes = sheet.axes(title, _STEP_LABELS.get(step, quantity(step).label), _ERROR_LABEL)
    _parts(axes, result, taken(table, np.argsort(table[step], kind="stable")), step, joined=True)
    if step == "b":
        style.mark_n(axes, table[step], result.summary["n"])
        style.whole_numbers(axes)
    else:
        style.log_axis(axes, "x", table[step])
    return axes


def _singles(sheet: Sheet, result: Record, table: Table) -> Axes:
    """Estimators with one fit each, such as those that choose their own complexity, side by side."""
    axes = sheet.axes("One fit each", "", _ERROR_LABEL)
    style.categories(axes, [style.named(name) for name in table["estimator"]])
    _parts(axes, result, table | {"place": np.arange(row_count(table))}, "place", joined=False)
    return axes


def _errors(sheet: Sheet, result: Record) -> None:
    """Every estimator on the same scale, so that they can be compared."""
    whole = result.tables["decomposition"]
    every = [(_path if _is_path(table) else _singles)(sheet, result, table) for table in _by_axes(result)]
    totals = whole["total"][whole["total"] > 0]
    for axes in every if len(totals) else []:
        if style.log_axis(axes, "y", totals):
            axes.set_ylim(totals.min() / _DEPTH, 3 * min(totals.max(), _HEIGHT * totals.min()))
        else:
            axes.set_ylim(-0.03 * totals.max(), 1.1 * totals.max())


def _at(table: Table, estimator: str, step: str, value: float) -> Table:
    return taken(
        table, (table["estimator"] == estimator) & np.isclose(table[step], value, atol=0, equal_nan=True)
    )


def _one_size(axes: Axes, result: Record, fits: Table, pointwise: Table) -> None:
    for curve in style.groups(fits, "rep").values():
        curve = taken(curve, np.argsort(curve["x"]))
        x = style.along_x(axes, result, curve["x"])
        style.line(
            axes, x, curve["predicted"], color=style.SKY, lw=0.8, alpha=0.7, label="one training set's fit"
        )
    if len(pointwise["x"]):
        pointwise = taken(pointwise, np.argsort(pointwise["x"]))
        x, truth = style.along_x(axes, result, pointwise["x"]), pointwise["truth"]
        style.line(axes, x, pointwise["mean"], label="the mean of all fits")
        style.line(axes, x, truth, color="black", ls="--", lw=1.5, label="truth")
        # The same frame for every size, which a wild fit leaves rather than flattening the others.
        margin = 0.3 * np.ptp(truth) + 2 * np.sqrt(pointwise["noise"].max())
        if margin > 0:
            axes.set_ylim(truth.min() - margin, truth.max() + margin)


def _fits(sheet: Sheet, result: Record) -> None:
    fits, pointwise = result.tables["fits"], result.tables["pointwise"]
    sizes = [
        (estimator, step, value)
        for estimator, own in style.groups(fits, "estimator").items()
        for step in [_step(result, estimator)]
        for value in np.unique(own[step]).tolist()
    ]
    for estimator, step, value in sizes[:_MOST_FITS]:
        title = f"{style.named(estimator)}, {quantity(step).label} = {value:.3g}"
        axes = sheet.axes(title.removesuffix(", df = nan"), style.x_name(result), style.y_name(result))
        _one_size(axes, result, _at(fits, estimator, step, value), _at(pointwise, estimator, step, value))


PANELS = {
    "errors": Panel(_errors, ("decomposition",)),
    "fits": Panel(_fits, ("fits", "pointwise.x", "decomposition"), usual=False),
}
