"""How simulated estimates are distributed, against the truth and against theory."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lsqlab.arrays import Table
from lsqlab.quantities import quantity
from lsqlab.record import Record
from lsqlab.render.plots import style
from lsqlab.render.plots.sheet import Sheet
from lsqlab.tables import taken

MOST_TERMS = 12
_MOST_FILLED = 2  # more translucent histograms than this mix to mud, and are drawn as outlines
_NOISE_LABELS = {"noise_variance": "RSS/(n − b)", "noise_variance_naive": "RSS/n"}


def _histogram(axes: Axes, bins: Table, colour: str, label: str, filled: bool = True) -> None:
    """The end bins also hold the tails, so they are not drawn."""
    edges, counts = np.r_[bins["bin_low"], bins["bin_high"][-1:]], bins["count"]
    if len(counts) > 2 and np.all(np.diff(edges) > 0) and counts.any():
        density = counts / counts.sum() / np.diff(edges)
        look: dict[str, Any] = {"fill": True, "alpha": 0.45} if filled else {"lw": 1.4}
        axes.stairs(density[1:-1], edges[1:-1], color=colour, label=label, **look)


def _normal(axes: Axes, mean: float, sd: float) -> None:
    if sd > 0 and np.isfinite(mean):
        z = np.linspace(-3.5, 3.5, 141)
        density = np.exp(-0.5 * z**2) / (sd * np.sqrt(2 * np.pi))
        style.line(axes, mean + sd * z, density, color=style.GREY, lw=1.3, label="normal, exact mean and sd")


def _term(sheet: Sheet, result: Record, term: str) -> None:
    table, histogram = result.tables["estimates"], result.tables["histogram"]
    axes = sheet.axes("", f"estimate of {style.term_label(term)}", "")
    estimators, rows = list(dict.fromkeys(table["estimator"].tolist())), np.flatnonzero(table["term"] == term)
    bias = result.tables.get("performance", {}).get("theory_bias")
    for row in rows:
        name = table["estimator"][row]
        own = taken(histogram, (histogram["estimator"] == name) & (histogram["term"] == term))
        colour = style.series(estimators.index(name))["color"]
        _histogram(axes, own, colour, style.named(name), filled=len(estimators) <= _MOST_FILLED)
        if bias is not None and "theory_sd" in table:
            _normal(axes, table["truth"][row] + bias[row], table["theory_sd"][row])
    truth, (low, high) = table["truth"][rows[0]], axes.get_xlim()
    if np.isfinite(truth):
        axes.axvline(truth, color="black", ls="--", lw=1.5, label="truth")
    if truth and low < 0 < high:
        axes.axvspan(
            0, low if truth > 0 else high, color=style.FAINT, alpha=0.4, lw=0, zorder=0, label="wrong sign"
        )
        axes.set_xlim(min(low, truth), max(high, truth))
    axes.locator_params(axis="x", nbins=5)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)


def estimates(sheet: Sheet, result: Record) -> None:
    terms = list(dict.fromkeys(result.tables["histogram"]["term"].tolist()))
    sheet.title = f"Estimates over {result.summary['reps']:,} repetitions"
    if len(terms) > MOST_TERMS:
        sheet.title += f" (the first {MOST_TERMS} of {len(terms):,} terms)"
    for term in terms[:MOST_TERMS]:
        _term(sheet, result, term)


def noise(sheet: Sheet, result: Record) -> None:
    title = f"Two estimates of the noise variance, over {result.summary['reps']:,} repetitions"
    axes = sheet.axes(title, "estimate", "density")
    for number, (name, bins) in enumerate(style.groups(result.tables["noise_histogram"], "measure").items()):
        colour, label = style.series(number)["color"], _NOISE_LABELS.get(name, quantity(name).label)
        _histogram(axes, bins, colour, label)
        if np.isfinite(mean := result.summary.get(name, np.nan)):
            axes.axvline(mean, color=colour, lw=3, label=f"its mean, {mean:.3g}")
    variance = result.summary["sigma"] ** 2
    axes.axvline(variance, color="black", ls="--", lw=1.5, label=f"σ² = {variance:.3g}")
    axes.set_xlim(left=max(axes.get_xlim()[0], 0))
