"""The hat matrix, its eigenvalues, and each point's leverage."""

import numpy as np

from lsqlab.record import Record
from lsqlab.render.plots import Panel, has, residuals, smoother, style
from lsqlab.render.plots.sheet import Sheet

_ZEROS_SHOWN = 10


def _diagonal(sheet: Sheet, result: Record) -> None:
    points = result.tables["points"]
    axes = sheet.axes("Leverage: the matrix's diagonal", style.x_name(result), "leverage")
    style.dots(axes, style.along_x(axes, result, points["x"]), points["leverage"], style.BLUE)
    average = result.summary["trace"] / result.summary["n"]
    axes.axhline(average, color=style.GREY, ls="--", lw=1.2, label="average: trace/n")
    axes.set_ylim(bottom=0)


def _eigenvalues(sheet: Sheet, result: Record) -> None:
    """A projection has no table of eigenvalues, only the count of those that are 1 and 0."""
    ones, zeros, terms = (result.summary[name] for name in ("eigenvalues_one", "eigenvalues_zero", "b"))
    axes = sheet.axes(f"{ones:,} eigenvalues of 1, {zeros:,} of 0", "k", "eigenvalue")
    k = np.arange(1, min(terms + _ZEROS_SHOWN, result.summary["n"]) + 1)
    values = np.select([k <= ones, k > result.summary["n"] - zeros], [1.0, 0.0], np.nan)
    style.line(axes, k, values, ls="", marker="o", ms=8)
    axes.axvspan(
        0.5, terms + 0.5, color=style.SKY, alpha=0.2, lw=0, label=f"one for each of the {terms} terms"
    )
    axes.set_ylim(-0.08, 1.08)
    style.whole_numbers(axes)


PANELS = {
    "matrix": Panel(smoother.matrix, ("matrix", "points")),
    "diagonal": Panel(_diagonal, ("points.x", "points.leverage"), lambda result: not has(result, "matrix")),
    "eigenvalues": Panel(_eigenvalues, ("summary.eigenvalues_zero",), usual=False),
    **residuals.ON_REQUEST,
    "leverage": residuals.CHECKS["leverage"]._replace(usual=True),
}
