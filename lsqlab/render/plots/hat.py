"""The hat matrix as a heat map, and leverage against residual."""

import numpy as np
from matplotlib.figure import Figure

from lsqlab.record import Record
from lsqlab.render.plots import style


def draw(figure: Figure, result: Record) -> None:
    points, top = result.tables["points"], result.tables["influential"]
    left, right = style.panels(figure, 2, size=(6.2, 5.0))
    if "matrix" in result.tables:
        order = np.argsort(points["x"], kind="stable")
        matrix = np.array(list(result.tables["matrix"].values())[1:]).T[order][:, order]
        reach, end = np.abs(matrix).max(), len(order) + 0.5
        image = left.imshow(matrix, cmap="RdBu_r", vmin=-reach, vmax=reach, extent=(0.5, end, end, 0.5))
        figure.colorbar(image, label="share of y in the fit")
        left.set(title="The hat matrix", xlabel="observed point, in order of x", ylabel="fitted point")
    else:
        style.dots(left, points["x"], points["leverage"], style.BLUE)
        left.set(
            title="The hat matrix's diagonal", xlabel=style.axis_names(result)["xlabel"], ylabel="leverage"
        )
    name = "studentized" if np.isfinite(points["studentized"]).any() else "residual"
    style.dots(right, points["leverage"], points[name], style.BLUE)
    for row, leverage, residual, marker in zip(top["row"], top["leverage"], top[name], "Ds^"):
        right.plot(leverage, residual, marker, color=style.VERMILION, mec="white", ms=10, label=f"row {row}")
    right.margins(y=0.1)
    right.axhline(0, color=style.GREY, lw=1)
    right.axvline(
        result.summary["trace"] / result.summary["n"],
        color=style.GREY,
        ls="--",
        lw=1.2,
    )
    right.locator_params(axis="x", nbins=5)
    right.set(
        title="Leverage and residual",
        xlabel="leverage (dashed: the average)",
        ylabel="studentized residual" if name == "studentized" else name,
    )
    right.legend(title="most influential", title_fontsize=11)
