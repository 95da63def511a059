"""A study's measures against its grid, each with its Monte Carlo error."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lsqlab.arrays import Array, Table
from lsqlab.quantities import quantity
from lsqlab.record import Record, View
from lsqlab.render.plots import Panel, style
from lsqlab.render.plots.sheet import Sheet
from lsqlab.tables import row_count, taken

MOST_AXES = 12
_MOST_MARKS = 30
_SHARES = ("coverage", "power", "rate")  # measures with no unit, which every term can have on one scale
_SIGNED = ("bias", "difference", "estimate", "gap")  # near 0 they are no smaller by any factor
_LOG_X = 16.0  # a grid that spans this much is nearly always geometric


def _across(table: Table, keys: list[str]) -> str:
    """A numeric key with the most values. Seeds are replicates, and estimators and terms are compared."""

    def fitness(key: str) -> tuple[bool, bool, bool, bool, int]:
        is_number = table[key].dtype.kind in "if"
        return key != "seed", key != "estimator", key != "term", is_number, len(np.unique(table[key]))

    return max(keys, key=fitness)


def _labels(table: Table, keys: list[str]) -> Array:
    """Each row's values of these keys, in words."""

    def word(key: str, value: Any) -> str:
        if key == "estimator":
            return style.named(value)
        return style.term_label(value) if key == "term" else style.named(f"{key} = {value}")

    rows = range(row_count(table))
    return np.array([", ".join(word(key, table[key][row]) for key in keys) for row in rows])


def _over_seeds(rows: Table, measure: str) -> tuple[float, float]:
    """The mean, and its standard error: from the spread over seeds if there are several."""
    values = rows[measure][np.isfinite(rows[measure])]
    if len(values) > 1:
        return values.mean(), values.std(ddof=1) / np.sqrt(len(values))
    mcse = rows.get(f"{measure}_mcse", np.full(row_count(rows), np.nan))[np.isfinite(rows[measure])]
    return (values[0], mcse[0]) if len(values) else (np.nan, np.nan)


def _positions(axes: Axes, column: Array, across: str) -> dict[Any, float]:
    """Where each value of the key stands along x, whose axis is marked to suit."""
    if column.dtype.kind not in "if":
        levels = list(dict.fromkeys(column.tolist()))
        style.categories(axes, list(map(style.term_label if across == "term" else style.named, levels)))
        return {level: at for at, level in enumerate(levels)}
    is_log = column.min() > 0 and style.log_axis(axes, "x", column, ratio=_LOG_X)
    if not is_log and column.dtype.kind == "i":
        style.whole_numbers(axes)
    return {level: level for level in np.unique(column).tolist()}


def _draw(axes: Axes, table: Table, measure: str, across: str, names: list[str]) -> bool:
    """One line for each of the `names` in the column `line`. Returns whether any has error bars."""
    positions, has_bars = _positions(axes, table[across], across), False
    for name, rows in style.groups(table, "line").items():
        if (number := names.index(name)) >= style.MOST_SERIES:
            continue
        own = [level for level in positions if level in rows[across]]
        means, errors = np.array([_over_seeds(taken(rows, rows[across] == each), measure) for each in own]).T
        look = style.series(number) | {"marker": style.marker(number) if len(own) < _MOST_MARKS else ""}
        if table[across].dtype.kind not in "if":  # the line only guides the eye
            look |= {"ls": ":", "lw": 1.2, "ms": 7}
        known = errors if np.isfinite(errors).any() else None
        style.with_bars(axes, np.array([positions[each] for each in own]), means, known, label=name, **look)
        has_bars |= known is not None
    return has_bars


def _measure(sheet: Sheet, result: Record, table: Table, measure: str, across: str, names: list[str]) -> Axes:
    label = quantity(measure).label
    axes = sheet.axes(str(table["part"][0]), style.named(across), label)
    if _draw(axes, table, measure, across, names):
        axes.yaxis.label.set_text(f"{label} ({style.BARS_NOTE})")
    if not measure.endswith(_SHARES + _SIGNED) and np.all(table[measure][np.isfinite(table[measure])] > 0):
        style.log_axis(axes, "y", table[measure])
    if table[measure].dtype.kind == "i" and axes.get_yscale() == "linear":
        axes.locator_params(axis="y", integer=True)
    if measure.endswith("coverage") and "level" in result.config:
        axes.axhline(result.config["level"], color=style.GREY, ls="--", lw=1.2, label="as promised")
    return axes


def _same_limits(every: list[Axes]) -> None:
    limits = [limit for axes in every for limit in axes.get_ylim()]
    for axes in every:
        axes.set_ylim(min(limits), max(limits))


def _view(sheet: Sheet, result: Record, view: View, known: dict[tuple[str, ...], list[str]]) -> None:
    """`known` has the lines of earlier views, by the keys that name them, so that each keeps its colour."""
    table = result.tables[view.table or ""]
    table = table if view.rows is None else taken(table, np.array(view.rows, int))
    keys = [key for key in view.columns[: view.keys] if len(np.unique(table[key])) > 1] or view.columns[:1]
    across = _across(table, keys)
    others = [key for key in keys if key not in (across, "seed")]
    # Estimators are compared within one axes, so with several the other keys each get their own.
    lines = ["estimator"] if "estimator" in others else others
    table = table | {
        "line": _labels(table, lines),
        "part": _labels(table, [k for k in others if k not in lines]),
    }
    names = known.setdefault(tuple(lines), [])
    names += [name for name in dict.fromkeys(table["line"].tolist()) if name not in names]
    measures = [name for name in view.columns[view.keys :] if _is_measure(table, name)] or [across]
    wanted = [(measure, rows) for measure in measures for rows in style.groups(table, "part").values()]
    if len(wanted) > MOST_AXES or len(names) > style.MOST_SERIES:
        sheet.notes.append(
            f"The picture has room for {MOST_AXES} panels of {style.MOST_SERIES} lines: the first."
        )
    drawn: dict[str, list[Axes]] = {}
    for measure, rows in wanted[:MOST_AXES]:
        drawn.setdefault(measure, []).append(_measure(sheet, result, rows, measure, across, names))
    for measure, every in drawn.items():
        if measure.endswith(_SHARES):
            _same_limits(every)
    averaged = ", averaged over seeds" if "seed" in keys and across != "seed" else ""
    sheet.title = f"A study of {result.config['experiment']}{averaged}"


def _is_measure(table: Table, name: str) -> bool:
    return name in table and table[name].dtype.kind in "fib" and not name.endswith("_mcse")


def _measures(sheet: Sheet, result: Record) -> None:
    known: dict[tuple[str, ...], list[str]] = {}
    for view in result.views:
        if not view.extra and view.columns and row_count(result.tables.get(view.table or "", {})):
            _view(sheet, result, view, known)


PANELS = {"measures": Panel(_measures, ("summary",))}
