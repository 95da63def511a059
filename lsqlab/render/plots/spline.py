"""The curve with its bands, the criterion, the eigenvalues, and eigenvectors with their shrunken versions."""

import numpy as np
from matplotlib.figure import Figure

from lsqlab.record import Record
from lsqlab.render.plots import style

_SHOWN = (3, 4, 5, 6, 7, 8)


def draw(figure: Figure, result: Record) -> None:
    examined = "spectrum" in result.tables
    figure.set_size_inches(12.8, 8.6 if examined else 4.8)
    grid = figure.add_gridspec(1 + examined, 2)
    style.curve_with_bands(
        figure.add_subplot(grid[0, 0]), result, f"Smoothing spline, df = {result.summary['df']:.1f}"
    )
    style.criterion(figure.add_subplot(grid[0, 1]), result)
    if not examined:
        return
    spectrum, vectors, df = result.tables["spectrum"], result.tables["eigenvectors"], result.summary["df"]
    k, axes = spectrum["k"][: max(25, int(3 * df))], figure.add_subplot(grid[1, 0])
    axes.plot(k, spectrum["shrinkage"][: len(k)], "o-" if len(k) < 60 else "-", label="spline")
    axes.step(k, k <= round(df), "--", where="mid", lw=1.5, label=f"projection with df = {round(df)}")
    axes.set(title="Eigenvalues of the smoother", xlabel="k", ylabel="shrinkage 1/(1 + λd)")
    style.whole_numbers(axes)
    style.legend(axes)
    order, small = np.argsort(vectors["x"]), grid[1, 1].subgridspec(2, 3)
    for place, number in enumerate(number for number in _SHOWN if f"vector_{number}" in vectors):
        axes, vector, share = (
            figure.add_subplot(small[place]),
            vectors[f"vector_{number}"][order],
            spectrum["shrinkage"][number - 1],
        )
        axes.plot(vectors["x"][order], vector, "--", color=style.GREY, lw=1.3)
        axes.plot(vectors["x"][order], share * vector, "-", color=style.BLUE)
        axes.set(xticks=[], yticks=[])
        axes.set_xlabel(f"k = {number}: × {share:.2f}", size=12)
        if place == 0:
            axes.set_title(" ")  # holds the space for a heading that spans the small panels
            heading = "Eigenvectors (dashed), and S times each"
            axes.text(0, 1.06, heading, transform=axes.transAxes, size=14, weight="bold", in_layout=False)
