"""The shrunken fit, its coefficients along the path, and what the shrinking trades."""

import numpy as np

from lsqlab.record import Record
from lsqlab.render.plots import Panel, criteria, curves, residuals, style
from lsqlab.render.plots.sheet import Sheet

NAMED_TERMS, DRAWN_TERMS = 12, 300
_REACH = 8.0  # times the largest coefficient in use


def _paths(sheet: Sheet, result: Record) -> None:
    coefficients, penalties = result.tables["coefficients"], result.tables["path"]["penalty"]
    label = "coefficient per standard deviation" if result.config.get("standardize", True) else "coefficient"
    axes = sheet.axes("Coefficient paths", "penalty λ", label)
    order, scale = np.argsort(penalties), coefficients["scale"]
    if style.log_axis(axes, "x", penalties):
        order = order[penalties[order] > 0]
    sizes = (result.tables["coefficient_path"]["estimate"].reshape(len(penalties), -1) * scale)[order]
    penalised = np.flatnonzero(scale > 0)
    ranked = penalised[np.argsort(-np.abs(sizes[:, penalised]).max(axis=0), kind="stable")]
    if len(ranked) > NAMED_TERMS:
        style.line(
            axes, penalties[order], sizes[:, ranked[NAMED_TERMS:DRAWN_TERMS]], color=style.FAINT, lw=0.8
        )
    for number, term in enumerate(sorted(ranked[:NAMED_TERMS])):
        name = style.term_label(coefficients["term"][term])
        style.line(axes, penalties[order], sizes[:, term], lw=1.8, label=name, **style.series(number))
    # Near λ = 0 collinear coefficients explode, and would flatten all that happens near the λ in use.
    reach = _REACH * np.abs(coefficients["estimate"] * scale).max()
    if np.abs(sizes).max() > reach > 0.01 * np.abs(sizes[len(sizes) // 2]).max() > 0:
        axes.set_ylim(-reach, reach)
    if penalties[order[0]] <= result.summary["penalty"] < np.inf:
        axes.axvline(result.summary["penalty"], color=style.GREY, lw=1.2)


def _trade(sheet: Sheet, result: Record) -> None:
    axes = sheet.axes("Bias against variance, exactly", "penalty λ", "squared error of the curve")
    criteria.along_path(axes, result, ["bias2", "variance", "mse"], ["bias²", "variance", "their sum"])
    total = result.tables["path"]["mse"]
    if style.log_axis(axes, "y", total):
        axes.set_ylim(total[total > 0].min() / 30, 2 * np.fmax.reduce(total))


PANELS = {
    "fit": curves.FIT,
    "paths": Panel(_paths, ("coefficient_path", "coefficients.scale", "path")),
    **criteria.PATH,
    "trade": Panel(_trade, ("path.bias2", "path.mse")),
    **residuals.ON_REQUEST,
}
