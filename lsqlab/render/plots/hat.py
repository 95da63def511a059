"""The hat matrix as a heat map, and leverage against residual."""

import numpy as np
from matplotlib.figure import Figure

from lsqlab.render.plots import style
from lsqlab.result import Result


def draw(figure: Figure, result: Result) -> None:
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
    right.plot(
        top["leverage"][:3], top[name][:3], "o", color=style.VERMILION, ms=8, label="most influential rows"
    )
    for row, leverage, residual, lift in zip(top["row"], top["leverage"], top[name], (8, -4, -16)):
        place = (leverage, residual)
        right.annotate(str(row), place, xytext=(-8, lift), textcoords="offset points", ha="right", size=11)
    right.margins(y=0.1)
    right.axhline(0, color=style.GREY, lw=1)
    right.axvline(
        result.summary["trace"] / result.summary["n"],
        color=style.GREY,
        ls="--",
        lw=1.2,
        label="average leverage",
    )
    right.locator_params(axis="x", nbins=5)
    right.set(
        title="Leverage and residual",
        xlabel="leverage",
        ylabel="studentized residual" if name == "studentized" else name,
    )
    style.legend(right)
