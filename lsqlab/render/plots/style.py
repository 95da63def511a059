"""The colours, marks and axes that every picture shares."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, MultipleLocator, NullFormatter
from rich.cells import cell_len, set_cell_size

from lsqlab.arrays import Array, Table
from lsqlab.record import Record
from lsqlab.render.cells import printable
from lsqlab.render.dates import calendar, clock, x_key
from lsqlab.tables import spoken, taken

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
COLOURS = BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
)
GREY, FAINT = "#666666", "#CCCCCC"
MOST_SERIES = 18  # each colour with each of three dashes
BARS = 2.0  # an error bar reaches this many Monte Carlo standard errors to each side
BARS_NOTE = f"bars: ±{BARS:g} MCSE".replace(" ", "\N{NO-BREAK SPACE}")
LOG_RATIO = 30.0  # on a linear axis, values further apart than this leave the smaller ones flat on the floor
_NAME_WIDTH = 36
_LINE: dict[str, Any] = {"color": BLUE, "ls": "-", "lw": 2.2, "ms": 5}
_BARS: dict[str, Any] = {"marker": "o", "lw": 2, "ms": 5, "elinewidth": 1.2, "capsize": 2.5}
_CLOCK_STEPS = (1, 5, 15, 60, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, 86_400)  # seconds


def series(number: int) -> dict[str, Any]:
    """The colour and dash of one of several lines."""
    return {"color": COLOURS[number % len(COLOURS)], "ls": ("-", "--", ":")[number // len(COLOURS) % 3]}


def marker(number: int) -> str:
    return "osD^vPX"[number % 7]


def named(text: object) -> str:
    """A user's name for a label. A legend would hide one that starts with an underscore, or is empty."""
    name = printable(str(text))
    if cell_len(name) > _NAME_WIDTH:  # the ends are kept, as that is where similar names differ
        half = _NAME_WIDTH // 2
        name = set_cell_size(name, half).rstrip() + "…" + set_cell_size(name[::-1], half - 1).rstrip()[::-1]
    return " " + name if name.startswith("_") or not name else name


def term_label(term: object) -> str:
    return named(spoken(term))


def groups(table: Table, column: str) -> dict[Any, Table]:
    """The table's rows for each value of a column, in order of appearance."""
    return {value: taken(table, table[column] == value) for value in dict.fromkeys(table[column].tolist())}


def x_name(result: Record) -> str:
    return named(result.summary.get(f"{x_key(result)}_name", "x"))


def y_name(result: Record) -> str:
    return named(result.summary.get("y_name", "y"))


def along_x(axes: Axes, result: Record, values: Array, key: str = "") -> Array:
    """The values as they are plotted. For a date or a time, the x axis is marked with dates or times."""
    if (dates := calendar(result, key or x_key(result))) is None:
        return values
    if dates.origin is not None:
        locator: Any = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, usetex=False))  # type: ignore[no-untyped-call]
        return dates.moments(values)
    seconds = values * dates.unit / 1e6
    span = np.fmax.reduce(seconds) - np.fmin.reduce(seconds)
    step = next((step for step in _CLOCK_STEPS if 1 < span < 6 * step), None)
    axes.xaxis.set_major_locator(MultipleLocator(step) if step else MaxNLocator(4))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: clock(value)))
    return seconds


def _power_of_ten(value: float, _: object) -> str:
    if 1e-3 <= value <= 1e3 or not 0 < value < np.inf:
        return f"{value:g}"
    leading, exponent = f"{value:.0e}".split("e")
    raised = str(int(exponent)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"{leading}×10{raised}".removeprefix("1×")


def log_axis(axes: Axes, which: str, *values: Array, ratio: float = LOG_RATIO) -> bool:
    """Use a log axis if the values span more than `ratio`. Its ticks are plain text."""
    every = np.concatenate([np.ravel(each) for each in values])
    positive = every[(every > 0) & np.isfinite(every)]
    if not len(positive) or positive.max() < ratio * positive.min():
        return False
    getattr(axes, f"set_{which}scale")("log")
    axis = getattr(axes, f"{which}axis")
    if positive.max() < 300 * positive.min():  # too few powers of ten to read by
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(_power_of_ten))
    axis.set_minor_formatter(NullFormatter())
    return True


def whole_numbers(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def mark_n(axes: Axes, sizes: Array, n: int) -> None:
    """Where models begin to pass through every point, if the sizes go beyond it."""
    if np.any(sizes > n):
        axes.axvline(n, color=GREY, ls="--", lw=1.2, label=f"b = n = {n}")


def line(axes: Axes, x: Array, y: Array, **look: Any) -> None:
    axes.plot(x, y, **_LINE | look)


def with_bars(axes: Axes, x: Array, y: Array, mcse: Array | None, **look: Any) -> None:
    """Simulated values, with their Monte Carlo error where it is known."""
    reach = None if mcse is None else BARS * np.abs(np.nan_to_num(mcse))
    bars = axes.errorbar(x, y, reach, **_BARS | look).lines[2]
    for each in bars:
        each.set_alpha(0.5)


def band(axes: Axes, x: Array, low: Array, high: Array, colour: str, alpha: float, label: str = "") -> None:
    if np.isfinite(low).any():
        axes.fill_between(x, low, high, color=colour, alpha=alpha, lw=0, label=label or None)


def dots(axes: Axes, x: Array, y: Array, colour: str = GREY, among: int = 0, **more: Any) -> None:
    """Smaller and fainter as they grow many. `among` is how many the axes hold in all."""
    count = max(len(x), among, 1)
    size, alpha = float(np.clip(60 / count**0.5, 2, 6)), float(np.clip(20 / count**0.5, 0.25, 0.8))
    axes.plot(x, y, "o", color=colour, ms=size, alpha=alpha, mew=0, rasterized=count > 2000, zorder=1, **more)


def categories(axes: Axes, labels: list[str]) -> None:
    """Name the positions 0, 1, 2, ... along x."""
    axes.set_xticks(range(len(labels)), labels)
    axes.set_xlim(-0.6, len(labels) - 0.4)


def beside(number: int, count: int) -> float:
    """How far the marks of one of several series stand from their category's position."""
    return (number - (count - 1) / 2) * min(0.2, 0.7 / count)


def level_of(result: Record) -> str:
    return f"{100 * result.config.get('level', 0.95):g}%"
