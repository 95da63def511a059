"""Training and validation error against b, and the fits of the sizes that were asked for."""

import numpy as np

from lsqlab.quantities import quantity
from lsqlab.record import Record
from lsqlab.render.plots import Panel, curves, has, style
from lsqlab.render.plots.sheet import Sheet

_DASHES = {"train_mse": "-", "loocv": "-", "kfold": ":", "test_mse": "--"}
_MOST_MARKS = 30
_ROUNDING = 1e-20
_MARGIN = 0.25  # of the range of y; a wild fit leaves the frame rather than flattening the data


def _against_b(sheet: Sheet, result: Record, title: str, ylabel: str, names: list[str]) -> None:
    table, best = result.tables.get("choices", result.tables["sweep"]), result.summary["best_b"]
    axes = sheet.axes(title, "terms b", ylabel)
    for name in names:
        number = list(_DASHES).index(name) if name in _DASHES else names.index(name)
        look = {"color": style.COLOURS[number], "ls": _DASHES.get(name, "-"), "label": quantity(name).label}
        mark = style.marker(number) if len(table["b"]) < _MOST_MARKS else ""
        style.line(axes, table["b"], table[name], marker=mark, **look)
    values = np.concatenate([table[name] for name in names])
    # An exact fit's error is rounding, which would stretch a log axis over thirty powers of ten.
    real = values[values > _ROUNDING * np.nanmax(table["train_mse"])]
    if names[0] in _DASHES and style.log_axis(axes, "y", real):
        axes.set_ylim(real.min() / 2, real.max() * 2)
    if (chooser := result.summary.get("best_b_criterion", "loocv")) in names and np.isfinite(best):
        axes.axvline(best, color=style.GREY, lw=1.2, label=f"best by {quantity(chooser).label}: b = {best}")
    style.mark_n(axes, table["b"], result.summary["n"])
    style.whole_numbers(axes)


def _errors(sheet: Sheet, result: Record) -> None:
    """With weights, training MSE is a weighted sum over n and the others are weighted means."""
    names = [name for name in _DASHES if np.isfinite(result.tables["sweep"].get(name, np.nan)).any()]
    if has(result, "points.weight") and len(names) > 1:
        _against_b(sheet, result, "Training error", "weighted RSS/n", names[:1])
        _against_b(sheet, result, "Error on rows left out", "weighted mean squared error", names[1:])
    else:
        _against_b(sheet, result, "Error as terms are added", "mean squared error", names)


def _information(sheet: Sheet, result: Record) -> None:
    _against_b(sheet, result, "Information criteria", "criterion", ["aic", "bic"])


def _fits(sheet: Sheet, result: Record) -> None:
    fits = style.groups(result.tables.get("curves", result.tables["curve"]), "b")
    y = result.tables["points"]["y"]
    title = "Fits over the data"
    if len(fits) > style.MOST_SERIES:
        title += f" (the first {style.MOST_SERIES} of {len(fits)} sizes)"
    axes = sheet.axes(title, style.x_name(result), style.y_name(result))
    curves.data_and_truth(axes, result)
    for number, (b, curve) in enumerate(list(fits.items())[: style.MOST_SERIES]):
        x = style.along_x(axes, result, curve["x"])
        style.line(axes, x, curve["predicted"], lw=1.8, label=f"b = {b}", **style.series(number))
    margin = _MARGIN * np.ptp(y) or 1.0
    axes.set_ylim(y.min() - margin, y.max() + margin)


PANELS = {
    "errors": Panel(_errors, ("sweep",)),
    "fits": Panel(_fits, ("curve", "points")),
    "information": Panel(_information, ("sweep.aic", "sweep.bic"), usual=False),
}
