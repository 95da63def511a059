"""The pictures that check a fit. With weights each residual is times √weight, so that all should be alike."""

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.record import Record
from lsqlab.render.dates import calendar, x_key
from lsqlab.render.plots import Panel, has, style
from lsqlab.render.plots.sheet import Sheet

_BINS, _FEWEST_IN_A_BIN = 10, 8
_JOINED_UP_TO = 400  # points in time that a line may join before it hides them


def weighted_residuals(points: Table) -> tuple[Array, str]:
    if "weight" in points:
        return points["residual"] * np.sqrt(points["weight"]), "residual × √weight"
    return points["residual"], "residual"


def _against_fit(sheet: Sheet, result: Record) -> None:
    points = result.tables["points"]
    residuals, label = weighted_residuals(points)
    axes = sheet.axes("Residuals against fit", "fitted", label)
    style.dots(axes, points["fitted"], residuals, style.BLUE)
    axes.axhline(0, color=style.GREY, lw=1)


def _scale(sheet: Sheet, result: Record) -> None:
    points = result.tables["points"]
    residuals, label = weighted_residuals(points)
    axes = sheet.axes("Scale against fit", "fitted", f"|{label}|")
    fitted, size = points["fitted"], np.abs(residuals)
    style.dots(axes, fitted, size, style.BLUE)
    if (count := min(_BINS, len(size) // _FEWEST_IN_A_BIN)) > 1:
        bins = np.array_split(np.argsort(fitted, kind="stable"), count)
        middles = np.array([[np.median(fitted[rows]), np.median(size[rows])] for rows in bins])
        style.line(axes, *middles.T, color=style.VERMILION, marker="o", label="local median")
    axes.set_ylim(bottom=0)


def _normal(sheet: Sheet, result: Record) -> None:
    quantiles = result.tables["quantiles"]
    axes = sheet.axes("Normal Q-Q", "normal quantile", "studentized residual")
    style.dots(axes, quantiles["normal_quantile"], quantiles["studentized"], style.BLUE)
    axes.axline((0, 0), slope=1, color=style.GREY, lw=1)


def _against_time(sheet: Sheet, result: Record) -> None:
    """In the order that the check for autocorrelation used: by `time`, by the one x, or by row."""
    points = result.tables["points"]
    time, name = points.get("time", points["row"]), result.config.get("time")
    is_x = "x" in points and np.array_equal(time, points["x"])
    label = style.named(name) if name else style.x_name(result) if is_x else "row"
    residuals, ylabel = weighted_residuals(points)
    axes = sheet.axes("Residuals against time" if name else "Residuals in order", label, ylabel)
    order = np.argsort(time, kind="stable")
    at = style.along_x(axes, result, time[order], "" if is_x else "time") if name or is_x else time[order]
    if len(order) <= _JOINED_UP_TO:
        style.line(axes, at, residuals[order], color=style.SKY, lw=0.8, zorder=0)
    style.dots(axes, at, residuals[order], style.BLUE)
    axes.axhline(0, color=style.GREY, lw=1)


def is_series(result: Record) -> bool:
    """Whether the rows' order matters: it was named, x is a date, or neighbours' residuals are alike."""
    checks = result.tables.get("checks", {})
    failed = has(result, "checks") and "autocorrelation" in checks["check"][checks["failed"].astype(bool)]
    return (
        failed
        or "time" in result.config
        or result.config.get("errors") == "ar1"
        or bool(calendar(result, x_key(result)))
    )


def _leverage(sheet: Sheet, result: Record) -> None:
    points, top = result.tables["points"], result.tables["influential"]
    name = "studentized" if np.isfinite(points["studentized"]).any() else "residual"
    label = "studentized residual" if name == "studentized" else name
    axes = sheet.axes("Leverage, and the most influential rows", "leverage", label)
    style.dots(axes, points["leverage"], points[name], style.BLUE)
    for row, leverage, residual, mark in zip(top["row"], top["leverage"], top[name], "Ds^"):
        if np.isfinite(residual):
            axes.plot(leverage, residual, mark, color=style.VERMILION, mec="white", ms=10, label=f"row {row}")
    axes.margins(y=0.1)
    axes.axhline(0, color=style.GREY, lw=1)
    if spent := next((result.summary[key] for key in ("trace", "df", "rank") if key in result.summary), 0):
        axes.axvline(spent / result.summary["n"], color=style.GREY, ls="--", lw=1.2, label="average")
    axes.locator_params(axis="x", nbins=5)


CHECKS = {
    "residuals": Panel(_against_fit, ("points.residual",)),
    "scale": Panel(_scale, ("points.residual",)),
    "normal": Panel(_normal, ("quantiles",)),
    "time": Panel(_against_time, ("points.residual",), is_series),
    "leverage": Panel(_leverage, ("points.leverage", "influential.leverage"), usual=False),
}
ON_REQUEST = {name: panel._replace(usual=False) for name, panel in CHECKS.items()}
