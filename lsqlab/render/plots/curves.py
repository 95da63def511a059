"""The fit over the data: one curve, one for each group, or each smooth's effect."""

import numpy as np
from matplotlib.axes import Axes

from lsqlab.arrays import Table
from lsqlab.record import Record
from lsqlab.render.plots import Panel, has, style
from lsqlab.render.plots.sheet import Sheet
from lsqlab.tables import row_count

MOST_EFFECTS = 12
_MOST_BANDS = 6  # more than this overlap into one blur
_DENSE_CURVE = 1000  # points; such a curve has many turns, which a thick line would merge


def data_and_truth(axes: Axes, result: Record) -> None:
    points, curve = result.tables["points"], result.tables["curve"]
    count = row_count(points)
    label = f"{count:,} of the points" if count < result.summary["n"] else "data"
    style.dots(axes, style.along_x(axes, result, points["x"]), points["y"], label=label)
    if "truth" in curve:
        x, first = np.unique(curve["x"], return_index=True)
        style.line(axes, x, curve["truth"][first], color="black", ls="--", lw=1.5, label="truth", zorder=4)


def _title(result: Record) -> str:
    df = result.summary.get("df")
    spent = f", df = {df:.1f}" if isinstance(df, float) and np.isfinite(df) else ""
    return f"The fit{spent}"


def _width(curve: Table) -> float:
    return 2.2 if row_count(curve) < _DENSE_CURVE else 1.0


def _curve(sheet: Sheet, result: Record) -> None:
    axes = sheet.axes(_title(result), style.x_name(result), style.y_name(result), leads=True)
    curve, level = result.tables["curve"], style.level_of(result)
    data_and_truth(axes, result)
    x = style.along_x(axes, result, curve["x"])
    style.line(axes, x, curve["predicted"], lw=_width(curve), label="fit", zorder=3)
    if "pi_low" in curve:
        style.band(axes, x, curve["pi_low"], curve["pi_high"], style.SKY, 0.2, f"{level} prediction")
    if "ci_low" in curve:
        style.band(axes, x, curve["ci_low"], curve["ci_high"], style.BLUE, 0.3, f"{level} confidence")


def _group_curves(sheet: Sheet, result: Record) -> None:
    curves, points = style.groups(result.tables["group_curves"], "group"), result.tables["points"]
    banded = len(curves) <= _MOST_BANDS
    title = f"The fit by group, with {style.level_of(result)} bands" if banded else "The fit by group"
    if len(curves) > style.MOST_SERIES:
        title += f" (the first {style.MOST_SERIES} of {len(curves):,})"
    axes = sheet.axes(title, style.x_name(result), style.y_name(result), leads=True)
    at = style.along_x(axes, result, points["x"])
    for number, (group, curve) in enumerate(list(curves.items())[: style.MOST_SERIES]):
        look, x, own = style.series(number), style.along_x(axes, result, curve["x"]), points["group"] == group
        style.dots(axes, at[own], points["y"][own], look["color"], among=len(own))
        style.line(axes, x, curve["predicted"], lw=_width(curve), label=style.named(group), zorder=3, **look)
        if banded and "ci_low" in curve:
            style.band(axes, x, curve["ci_low"], curve["ci_high"], look["color"], 0.2)


def _observed(sheet: Sheet, result: Record) -> None:
    points = result.tables["points"]
    axes = sheet.axes("Observed against fitted", "fitted", style.y_name(result))
    style.dots(axes, points["fitted"], points["y"])
    ends = np.array([np.fmin.reduce(points["fitted"]), np.fmax.reduce(points["fitted"])])
    style.line(axes, ends, ends)


def _has_groups(result: Record) -> bool:
    return has(result, "group_curves") and has(result, "points.group")


def has_curve(result: Record) -> bool:
    return has(result, "curve") or _has_groups(result)


def _fit(sheet: Sheet, result: Record) -> None:
    """With several inputs there is no curve, so the data are drawn against the fit."""
    draw = _group_curves if _has_groups(result) else _curve if has(result, "curve") else _observed
    draw(sheet, result)


def _effects(sheet: Sheet, result: Record) -> None:
    effects = style.groups(result.tables["effects"], "term")
    if len(effects) > MOST_EFFECTS:
        sheet.notes.append(f"The picture has the first {MOST_EFFECTS} of the {len(effects)} smooths.")
    for term, effect in list(effects.items())[:MOST_EFFECTS]:
        column = str(effect["input"][0])
        axes = sheet.axes(style.named(term), style.named(column), f"effect on {style.y_name(result)}")
        x = (
            style.along_x(axes, result, effect["x"], "x")
            if column == result.summary.get("x_name")
            else effect["x"]
        )
        axes.axhline(0, color=style.GREY, lw=1)
        style.line(axes, x, effect["effect"])
        label = f"{style.level_of(result)} confidence"
        style.band(axes, x, effect["ci_low"], effect["ci_high"], style.BLUE, 0.3, label)


FIT = Panel(_fit, ("points.fitted",), lambda result: has_curve(result) or not has(result, "effects"))
EFFECTS = Panel(_effects, ("effects.input",), lambda result: not has_curve(result))
