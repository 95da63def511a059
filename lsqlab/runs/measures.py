"""What a study prints and draws: some columns of its tables, by the grid's keys, estimator and term."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.errors import LsqlabError, quoted, suggestion
from lsqlab.experiments import EXPERIMENTS
from lsqlab.groups import subgroups
from lsqlab.quantities import QUANTITIES, quantity
from lsqlab.record import View
from lsqlab.tables import row_count

_NAMES = ("estimator", "term")  # shown whenever a table has them
_POSITIONS = ("b", "df", "penalty", "k", "row", "x", "y", "rep")  # shown if it takes them to tell rows apart
_OF_INTERVALS = {"covariance", "level", "lags", "resamples", "errors", "intervals"}
_OF_THE_NOISE_SHAPE = {"noise_ratio", "noise_correlation"}


def check_measures(measures: Sequence[str]) -> None:
    """Catch a mistyped name before any work. Whether these cells give it shows only afterwards."""
    for measure in measures:
        column = measure.rpartition(".")[2]
        if not any(quantity(name).meaning for name in (measure, column)):
            raise LsqlabError(f"measure cannot be {quoted(measure)}. {suggestion(column, QUANTITIES)}")


def measure_views(tables: Mapping[str, Table], config: Mapping[str, Any]) -> list[View]:
    """One view for each table that holds a measure."""
    grid, asked = list(config["grid"]), config.get("measure")
    chosen: dict[str, list[str]] = {}
    for measure in asked or _usual(tables, config):
        if (place := _place(measure, tables, grid)) is not None:
            chosen.setdefault(place[0], []).append(place[1])
        elif asked:
            known = dict.fromkeys(name for table in tables.values() for name in table if name not in grid)
            advice = suggestion(measure.rpartition(".")[2], known)
            raise LsqlabError(f"These cells give no measure {quoted(measure)}. {advice}")
    views = [_view(name, tables[name], grid, columns) for name, columns in chosen.items()]
    if not asked and "decomposition" in tables and (not views or _has_rivals(tables["decomposition"])):
        views = [_best_of_each(tables["decomposition"], grid)]
    return views or [_view("summary", tables["summary"], grid, [])]


def _usual(tables: Mapping[str, Table], config: Mapping[str, Any]) -> Sequence[str]:
    """For `montecarlo`, what the things that vary are meant to change."""
    if config["experiment"] != "montecarlo":
        return [f"summary.{name}" for name in ("test_mse", *EXPERIMENTS[config["experiment"]].headline)]
    labels = set(tables["prediction"]["estimator"].tolist())
    if "selection" in tables:
        every_one_selects = labels <= set(tables["selection"]["estimator"].tolist())
        return ["selection.rate"] if every_one_selects else ["prediction_mse", "selection.rate"]
    methods = {text.partition("(")[0] for text in labels}
    options_of_intervals = any(f"{key}=" in text.replace(" ", "") for key in _OF_INTERVALS for text in labels)
    varies_intervals = options_of_intervals or (_OF_INTERVALS | _OF_THE_NOISE_SHAPE) & set(config["grid"])
    has_coefficients = np.isfinite(tables.get("performance", {}).get("bias", [])).any()
    if not has_coefficients or len(methods) > 1:
        return ["prediction_mse"]
    if varies_intervals:
        return ["coverage"]
    return ["prediction_mse"] if len(labels) > 1 else ["bias", "empirical_se", "coverage"]


def _place(measure: str, tables: Mapping[str, Table], grid: list[str]) -> tuple[str, str] | None:
    """The first table, the summary being first, that has the column. `table.column` names one."""
    wanted, _, column = measure.partition(".")
    if not column or wanted not in tables:
        wanted, column = "", measure
    column = _own(column, grid)
    for name, table in tables.items():
        if column in table and wanted in ("", name):
            return name, column
    return None


def _own(column: str, grid: list[str]) -> str:
    return f"result_{column}" if column in grid else column


def _view(name: str, table: Table, grid: list[str], measures: list[str]) -> View:
    keys = _keys(table, grid, measures)
    columns = [each for measure in measures for each in (measure, f"{measure}_mcse") if each in table]
    title = "Study" if name == "summary" else f"Study: {name}"
    rows = None if name == "summary" else _telling_rows(table, measures)
    return View(title, name, list(dict.fromkeys(keys + columns)), rows=rows, keys=len(keys))


def _telling_rows(table: Table, measures: list[str]) -> list[int] | None:
    """Those with some value, or some size that was ever selected. None stands for every row."""
    if any(table[name].dtype.kind != "f" for name in measures):
        return None
    telling = np.any([table[name] > 0 if name == "rate" else ~np.isnan(table[name]) for name in measures], 0)
    return None if telling.all() or not telling.any() else np.flatnonzero(telling).tolist()


def _keys(table: Table, grid: list[str], measures: list[str]) -> list[str]:
    """The grid's keys, and the columns that tell one cell's rows apart."""
    keys = list(dict.fromkeys(grid + [name for name in _NAMES if name in table]))
    if "estimators" in keys and np.array_equal(table["estimators"], table.get("estimator", ())):
        keys.remove("estimators")
    texts = [name for name, column in table.items() if column.dtype.kind == "U"]
    groups = _groups(table, keys)
    for name in (*(_own(each, grid) for each in _POSITIONS), *texts):
        if name in table and name not in keys + measures and _count(groups) < len(groups):
            finer = _groups(table, [*keys, name])
            if _count(finer) > _count(groups):
                keys, groups = [*keys, name], finer
    return keys


def _groups(table: Table, keys: list[str]) -> Array:
    """A number from 0 for each row, shared by the rows that agree in these columns."""
    groups = np.zeros(row_count(table), np.int64)
    for key in keys:
        groups = subgroups(groups, table[key])
    return groups


def _count(groups: Array) -> int:
    return int(groups.max(initial=-1)) + 1


def _has_rivals(table: Table) -> bool:
    return len(np.unique(table["estimator"])) > 1


def _best_of_each(table: Table, grid: list[str]) -> View:
    """Estimators' paths differ, so they are compared where each does best."""
    groups = _groups(table, [*grid, "estimator"])
    order = np.lexsort((table["total"], groups))
    rows = np.sort(order[np.unique(groups[order], return_index=True)[1]])
    best = {name: column[rows] for name, column in table.items()}
    view = _view("decomposition", best, grid, [_own("df", grid), "total"])
    title = "Study: each estimator at its least total error"
    columns = [name for name in view.columns if name != "df_mcse"]  # most paths fix their df
    return View(title, view.table, columns, rows=rows.tolist(), keys=view.keys)
