"""The U curve of test error, with its three parts."""

import numpy as np
from matplotlib.figure import Figure

from lsqlab.quantities import quantity
from lsqlab.record import Record
from lsqlab.render.plots import style
from lsqlab.tables import taken

_TITLES = {"ols": "Least squares", "ridge": "Ridge", "spline": "Smoothing spline"}
_LINES = {
    "bias2": ("o-", style.BLUE),
    "variance": ("s-", style.VERMILION),
    "noise": (":", style.GREY),
    "total": ("-", "black"),
    "test_mse": ("x", style.PURPLE),
    "train_mse": ("^--", style.GREEN),
}


def draw(figure: Figure, result: Record) -> None:
    whole = result.tables["decomposition"]
    names, redrawn = list(dict.fromkeys(whole["estimator"].tolist())), result.config["resample_x"]
    every = style.panels(figure, len(names), columns=3, size=(9.0 if len(names) == 1 else 6.0, 5.4))
    lines = _LINES | ({"median_total": ("-.", style.ORANGE)} if redrawn else {})
    least, most = np.fmin.reduce(whole["total"]), np.fmax.reduce(whole["total"])
    for name, axes in zip(names, every):
        table, step = taken(whole, whole["estimator"] == name), "b" if name == "ols" else "df"
        for column, (line, colour) in lines.items():
            values = np.maximum(table[column], least / 1000)  # a bias² that is all but 0 runs off the bottom
            axes.plot(
                table[step],
                values,
                line,
                color=colour,
                label=quantity(column).label,
                ms=9 if line == "x" else 5,
            )
        if least > 0 and style.log_axis(axes, "y", np.array([least / 300, least * 3]), ratio=1):
            axes.set_ylim(least / 200, 2 * min(most, 1e4 * least))
        if step == "b":
            style.whole_numbers(axes)
        axes.set(
            title=f"{_TITLES.get(name, name)}, x {'redrawn' if redrawn else 'fixed'}",
            xlabel="basis functions b" if step == "b" else "effective degrees of freedom",
            ylabel="mean squared error",
        )
    figure.legend(
        *every[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=4 if redrawn else 6,
        fontsize=12,
    )
