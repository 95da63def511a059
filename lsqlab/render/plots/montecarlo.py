"""Each estimate's distribution, against the truth and against theory."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lsqlab.record import Record
from lsqlab.render.plots import style

MOST_TERMS = 12


def draw(figure: Figure, result: Record) -> None:
    size = result.summary["b"]
    count = min(size, MOST_TERMS)
    every = style.panels(figure, count, columns=2 if count == 4 else 3 if count <= 9 else 4, size=(4.1, 3.2))
    for term, axes in enumerate(every):
        _term(axes, result, range(term, len(result.tables["estimates"]["term"]), size))
    figure.legend(
        *every[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=min(6, 2 * count),
        fontsize=13,
    )
    cut = f" (the first {count} of {size} terms)" * (count < size)
    figure.suptitle(f"Estimates over {result.summary['reps']:,} repetitions{cut}", weight="bold")
    figure.supylabel("density", size=13)


def _term(axes: Axes, result: Record, rows: range) -> None:
    estimates, histogram = result.tables["estimates"], result.tables["histogram"]
    bins, bias = (
        len(histogram["count"]) // len(estimates["term"]),
        result.tables["performance"].get("theory_bias"),
    )
    truth = estimates["truth"][rows[0]]
    for row, colour in zip(rows, style.COLOURS):
        own, name, sd = (
            slice(row * bins, (row + 1) * bins),
            estimates["estimator"][row],
            estimates["theory_sd"][row],
        )
        edges, counts = (
            np.r_[histogram["bin_low"][own], histogram["bin_high"][own][-1]],
            histogram["count"][own],
        )
        if not np.isfinite(edges).all() or not counts.any():
            continue
        density = counts / counts.sum() / np.diff(edges)
        axes.stairs(
            density[1:-1], edges[1:-1], fill=True, color=colour, alpha=0.4, label=name
        )  # end bins hold the tails
        if bias is not None and sd > 0:
            x = np.linspace(edges[0], edges[-1], 200)
            normal = np.exp(-0.5 * ((x - truth - bias[row]) / sd) ** 2) / (sd * np.sqrt(2 * np.pi))
            axes.plot(x, normal, "-", color=colour, label=f"{name}: normal, exact mean and sd")
    axes.axvline(truth, color="black", ls="--", lw=1.5, label="truth")
    axes.locator_params(axis="x", nbins=5)
    axes.set(xlabel=f"coefficient of {style.named(estimates['term'][rows[0]])}", yticks=[])
