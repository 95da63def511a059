"""Coefficient paths, and the criterion."""

import numpy as np
from matplotlib.figure import Figure

from lsqlab.record import Record
from lsqlab.render.plots import style

NAMED_TERMS = 12


def draw(figure: Figure, result: Record) -> None:
    coefficients, penalties = result.tables["coefficients"], result.tables["path"]["penalty"]
    paths, choice = style.panels(figure, 2, size=(6.2, 4.8))
    order, scale = np.argsort(penalties), coefficients["scale"]
    sizes = (result.tables["coefficient_path"]["estimate"].reshape(len(penalties), -1) * scale)[order]
    penalised = np.flatnonzero(scale > 0)
    ranked = penalised[np.argsort(-np.abs(sizes[:, penalised]).max(axis=0), kind="stable")]
    if len(ranked) > NAMED_TERMS:
        paths.plot(penalties[order], sizes[:, ranked[NAMED_TERMS:300]], "-", color="#CCCCCC", lw=0.8)
    for term in sorted(ranked[:NAMED_TERMS]):
        paths.plot(penalties[order], sizes[:, term], label=style.named(coefficients["term"][term]))
    style.log_axis(paths, "x", penalties)
    # Near λ = 0 collinear coefficients explode, and would flatten all that happens near the λ in use.
    reach = 8 * np.abs(coefficients["estimate"] * scale).max()
    if np.abs(sizes).max() > reach > 0.01 * np.abs(sizes[len(sizes) // 2]).max() > 0:
        paths.set_ylim(-reach, reach)
    paths.axvline(result.summary["penalty"], color=style.GREY, lw=1.2)
    per = " per standard deviation" * bool(result.config["standardize"])
    paths.set(title="Coefficient paths", xlabel="penalty λ", ylabel=f"coefficient{per}")
    style.legend(paths)
    style.criterion(choice, result)
