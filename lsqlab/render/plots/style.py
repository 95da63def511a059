"""The look of every picture, and the pieces that several share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator

from lsqlab.arrays import Array
from lsqlab.record import Record
from lsqlab.render.cells import printable

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
COLOURS = BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
)
GREY = "#666666"
STYLE = {
    "text.parse_math": False,  # names are text, never formulas
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 14,
    "font.size": 13,
    "legend.fontsize": 11,
    "legend.framealpha": 0.85,
    "legend.edgecolor": "none",
    "lines.linewidth": 2.2,
    "lines.markersize": 5,
    "savefig.dpi": 130,
    "svg.fonttype": "none",
}


def panels(
    figure: Figure, count: int, columns: int = 2, size: tuple[float, float] = (6.2, 4.4)
) -> list[Axes]:
    columns = min(columns, count)
    rows = -(-count // columns)
    figure.set_size_inches(size[0] * columns, size[1] * rows)
    return [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def named(text: object) -> str:
    """A user's name for a label. Matplotlib would hide one that starts with an underscore."""
    short = printable(str(text))
    return " " * short.startswith("_") + (short if len(short) <= 40 else short[:39] + "…")


def axis_names(result: Record) -> dict[str, str]:
    summary = result.summary
    unit = f" ({summary['x_unit']} since {summary['x_origin']})" if "x_unit" in summary else ""
    return {"xlabel": named(summary.get("x_name", "x")) + unit, "ylabel": named(summary.get("y_name", "y"))}


def _power_of_ten(value: float, _: object) -> str:
    if 1e-3 <= value <= 1e3 or value <= 0:
        return f"{value:g}"
    leading, exponent = f"{value:.0e}".split("e")
    raised = str(int(exponent)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"{leading}×10{raised}".removeprefix("1×")


def log_axis(axes: Axes, which: str, *values: Array, ratio: float = 20.0) -> bool:
    """Use a log axis if the values span more than `ratio`. Its ticks are plain text."""
    every = np.concatenate([np.ravel(each) for each in values])
    positive = every[every > 0]
    if not len(positive) or positive.max() < ratio * positive.min():
        return False
    getattr(axes, f"set_{which}scale")("log", nonpositive="mask")
    axis = getattr(axes, f"{which}axis")
    if positive.max() < 300 * positive.min():
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(_power_of_ten))
    axis.set_minor_formatter(FuncFormatter(lambda value, _: ""))
    return True


def whole_numbers(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def dots(axes: Axes, x: Array, y: Array, colour: str = GREY, **more: Any) -> None:
    """Smaller and fainter as they grow many."""
    count = max(len(x), 1)
    size, alpha = float(np.clip(60 / count**0.5, 2, 6)), float(np.clip(20 / count**0.5, 0.25, 0.8))
    axes.plot(x, y, "o", color=colour, ms=size, alpha=alpha, mew=0, rasterized=count > 2000, zorder=1, **more)


def data_and_truth(axes: Axes, result: Record) -> None:
    points, curve = result.tables["points"], result.tables["curve"]
    thinned = f"{len(points['x']):,} of the points" if len(points["x"]) < result.summary["n"] else "data"
    dots(axes, points["x"], points["y"], label=thinned)
    if "truth" in curve:
        x, first = np.unique(curve["x"], return_index=True)
        axes.plot(x, curve["truth"][first], "--", color="black", lw=1.5, label="truth", zorder=4)
    axes.set(**axis_names(result))


def curve_with_bands(axes: Axes, result: Record, title: str) -> None:
    """The fit over the data or, with several inputs, the data against the fit."""
    if "curve" not in result.tables:
        points = result.tables["points"]
        dots(axes, points["fitted"], points["y"])
        axes.axline((points["fitted"][0], points["fitted"][0]), slope=1, color=BLUE)
        axes.set(title="Observed against fitted", xlabel="fitted", ylabel=axis_names(result)["ylabel"])
        return
    curve, level = result.tables["curve"], f"{100 * result.config['level']:g}%"
    data_and_truth(axes, result)
    axes.fill_between(
        curve["x"], curve["pi_low"], curve["pi_high"], color=SKY, alpha=0.2, lw=0, label=f"{level} prediction"
    )
    axes.fill_between(
        curve["x"],
        curve["ci_low"],
        curve["ci_high"],
        color=BLUE,
        alpha=0.3,
        lw=0,
        label=f"{level} confidence",
    )
    axes.plot(curve["x"], curve["predicted"], color=BLUE, label="fit", zorder=3)
    axes.set_title(title)
    low, high = axes.get_ylim()
    axes.set_ylim(low, high + 0.22 * (high - low))  # room for the legend
    axes.legend(loc="upper center", ncols=3, columnspacing=0.8, handlelength=1.4, fontsize=10)


def criterion(axes: Axes, result: Record) -> None:
    """LOOCV and GCV along a path of λ."""
    path, chosen = result.tables["path"], result.summary["penalty"]
    order = np.argsort(path["penalty"])
    marker = "o" if len(order) < 12 else ""
    shown = {"loocv": ("LOOCV", "-"), "gcv": ("GCV", "--"), "test_mse": ("exact test MSE", ":")}
    for name in filter(path.__contains__, shown):
        axes.plot(
            path["penalty"][order], path[name][order], shown[name][1], marker=marker, label=shown[name][0]
        )
    log_axis(axes, "x", path["penalty"])
    least = np.fmin.reduce(path["loocv"])
    if log_axis(axes, "y", path["loocv"], path["gcv"]) and np.fmax.reduce(path["loocv"]) > 100 * least:
        axes.set_ylim(least / 2, 100 * least)
    axes.axvline(chosen, color=GREY, lw=1.2, label=f"λ = {chosen:.3g}, df = {result.summary['df']:.1f}")
    axes.set(title="Choosing λ", xlabel="penalty λ", ylabel="mean squared error")
    legend(axes)


def legend(axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if handles:
        axes.legend(handles, labels, ncols=1 + (len(labels) > 4), columnspacing=1.0)
