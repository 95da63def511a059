"""The criteria along a path of λ. Only those on one scale share an axis."""

import numpy as np
from matplotlib.axes import Axes

from lsqlab.quantities import quantity
from lsqlab.record import Record
from lsqlab.render.plots import Panel, has, style
from lsqlab.render.plots.sheet import Sheet

_TALLEST = 100.0  # times the least error; near interpolation a criterion explodes, and would flatten the rest


def along_path(axes: Axes, result: Record, names: list[str], labels: list[str]) -> None:
    """Columns of `path` against λ, with the λ in use marked."""
    path, chosen = result.tables["path"], result.summary["penalty"]
    penalties = path["penalty"]
    is_log = style.log_axis(axes, "x", penalties)
    rows = np.flatnonzero(np.isfinite(penalties) & ((penalties > 0) | (not is_log)))
    rows = rows[np.argsort(penalties[rows])]
    for number, (name, label) in enumerate(zip(names, labels)):
        look = {"color": style.COLOURS[number], "ls": ("-", "--", ":")[number % 3]}
        style.line(
            axes, penalties[rows], path[name][rows], marker="o" if len(rows) < 12 else "", label=label, **look
        )
    if np.isfinite(chosen) and (chosen > 0 or not is_log):
        axes.axvline(
            chosen, color=style.GREY, lw=1.2, label=f"λ = {chosen:.3g}, df = {result.summary['df']:.1f}"
        )


def _scales(result: Record) -> list[list[str]]:
    """With weights, LOOCV is a weighted mean and GCV a weighted sum over n. REML is no error at all."""
    errors = ["loocv", "gcv", "test_mse"]
    scales = [[name] for name in errors] if has(result, "points.weight") else [errors]
    scales = [[name for name in names if has(result, f"path.{name}")] for names in [*scales, ["reml"]]]
    return [names for names in scales if names]


def _draw(sheet: Sheet, result: Record, names: list[str]) -> None:
    labels = ["exact test MSE" if name == "test_mse" else quantity(name).label for name in names]
    ylabel = labels[0] if len(names) == 1 else "mean squared error"
    is_chooser = result.summary.get("set_by") in names
    axes = sheet.axes("Choosing λ" if is_chooser else "Along the path of λ", "penalty λ", ylabel)
    along_path(axes, result, names, labels)
    values = np.concatenate([result.tables["path"][name] for name in names])
    if style.log_axis(axes, "y", values):
        least = values[values > 0].min()
        axes.set_ylim(least / 1.3, min(1.3 * np.fmax.reduce(values), _TALLEST * least))


def _criterion(sheet: Sheet, result: Record) -> None:
    scales = _scales(result)
    _draw(sheet, result, next((each for each in scales if result.summary.get("set_by") in each), scales[0]))


def _criteria(sheet: Sheet, result: Record) -> None:
    for names in _scales(result):
        _draw(sheet, result, names)


PATH = {
    "criterion": Panel(_criterion, ("path.loocv",)),
    "criteria": Panel(_criteria, ("path.loocv",), usual=False),
}
