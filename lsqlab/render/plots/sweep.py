"""Training and validation error against b, and some of the fits."""

import numpy as np
from matplotlib.figure import Figure

from lsqlab.quantities import quantity
from lsqlab.record import Record
from lsqlab.render.plots import style


def draw(figure: Figure, result: Record) -> None:
    table, best = result.tables["sweep"], result.summary["best_b"]
    errors, *fits = style.panels(figure, 1 + ("curve" in result.tables))
    lines = {"train_mse": "o-", "loocv": "s-", "kfold": "^:", "test_mse": "D--"}
    drawn = [name for name in lines if name in table]
    for name in drawn:
        errors.plot(
            table["b"],
            table[name],
            lines[name],
            label=quantity(name).label,
            ms=5 if len(table["b"]) < 30 else 0,
        )
    if np.isfinite(best):
        errors.axvline(best, color=style.GREY, lw=1.2, label=f"best by LOOCV: b = {best}")
    style.log_axis(errors, "y", *(table[name] for name in drawn))
    style.whole_numbers(errors)
    errors.set(title="Error as the basis grows", xlabel="basis functions b", ylabel="mean squared error")
    errors.legend()
    for axes in fits:
        curve, y = result.tables["curve"], result.tables["points"]["y"]
        style.data_and_truth(axes, result)
        for b, colour in zip(np.unique(curve["b"]), (style.ORANGE, style.BLUE, style.PURPLE)):
            own = curve["b"] == b
            axes.plot(curve["x"][own], curve["predicted"][own], color=colour, label=f"b = {b}")
        margin = 0.25 * np.ptp(y) or 1.0  # a wild fit leaves the frame rather than flattening the data
        axes.set(title="Fits over the data", ylim=(y.min() - margin, y.max() + margin))
        style.legend(axes)
