"""How the tables of `biasvar` are shown, and what they say."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.errors import counted, listing
from lsqlab.linalg.search import lowest
from lsqlab.quantities import quantity
from lsqlab.record import View
from lsqlab.simulation.agreement import Verdict
from lsqlab.simulation.failures import USUAL_CAUSES
from lsqlab.simulation.moments import Estimate, unsettled
from lsqlab.simulation.repetitions import Repetitions
from lsqlab.tables import row_count, stacked, taken

_LISTED = 12  # steps in a note
_MOST_PATHS = 2  # more tables than this may not fit on a screen, so one that compares them leads


class Studied(NamedTuple):
    """One estimator's part of the result."""

    name: str
    tables: dict[str, Table]
    step: str  # the column that measures its complexity
    chooses: bool  # whether it sets that itself, and so has one row
    best: float  # over the whole path, whatever `sizes` shows
    notes: list[str]
    scores: dict[str, float]


class _Group(NamedTuple):
    """The rows of one view: an estimator's path, or all the estimators that choose for themselves."""

    name: str
    keys: list[str]
    rows: list[int]
    path: Studied | None


def views(found: list[Studied], repetitions: Repetitions, verdict: Verdict) -> list[View]:
    whole = stacked([each.tables["decomposition"] for each in found])
    groups = _groups(found, whole)
    shown = [_errors(group, taken(whole, np.array(group.rows)), repetitions) for group in groups]
    if len(groups) > _MOST_PATHS:
        shown = [_best_of_each(groups, whole, repetitions), *shown]
    details = [_precision(group, taken(whole, np.array(group.rows))) for group in groups]
    if verdict.disagreeing:
        return [View("", None, [], verdict.sentence), *shown, *details]
    agreed = View("", None, [], verdict.sentence, extra=not verdict.compared, name="agreement")
    return [*shown, *details, agreed]


def _groups(found: list[Studied], whole: Table) -> list[_Group]:
    """An estimator that failed throughout has a note, and no view."""
    groups, choosing = [], []
    for each in found:
        rows = np.flatnonzero((whole["estimator"] == each.name) & np.isfinite(whole["total"])).tolist()
        if each.chooses:
            choosing += rows
        elif rows:
            groups.append(_Group(each.name, [each.step], rows, each))
    return [*groups, _Group("chosen", ["estimator", "df"], choosing, None)] if choosing else groups


def _defined(table: Table, names: list[str]) -> list[str]:
    return [
        name for name in names if name in table and (name == "estimator" or np.isfinite(table[name]).any())
    ]


def _measured(table: Table) -> str:
    return "in_sample_mse" if "in_sample_mse" in table else "test_mse"


def _setting(repetitions: Repetitions) -> str:
    setting = f"over {repetitions.settings.reps:,} training sets, {repetitions.description()}"
    if repetitions.settings.data or repetitions.truth.population:
        return f"{setting}; error {repetitions.placement.where}"
    return setting


def _best_of_each(groups: list[_Group], whole: Table, repetitions: Repetitions) -> View:
    rows: list[int] = []
    for group in groups:
        rows += group.rows if group.path is None else [group.rows[lowest(whole["total"][group.rows])]]
    table = taken(whole, np.array(rows))
    steps = [name for name in ("b", "k", "df") if name in table and np.isfinite(table[name]).all()]
    return View(
        f"Each estimator at its best row, {_setting(repetitions)}",
        "decomposition",
        ["estimator", *steps[:1], "bias2", "variance", "noise", "total", "total_mcse"],
        _reading(table, None),
        rows,
        {"total": rows[lowest(table["total"])]},
        name="best",
        spare=["noise"],
    )


def _errors(group: _Group, table: Table, repetitions: Repetitions) -> View:
    settings, best = repetitions.settings, lowest(table["total"])
    columns = [*group.keys, "bias2", "variance", "noise", "total", _measured(table), "train_mse"]
    if settings.resample_x or _is_shaky(table, settings.reps).any():
        columns.append("median_total")
    subject = "Fits that set their own complexity," if group.path is None else group.name
    return View(
        f"{subject} {_setting(repetitions)}",
        "decomposition",
        _defined(table, columns),
        _reading(table, group.path) if len(group.rows) > 1 or group.path else "",
        group.rows,
        {"total": group.rows[best]} if len(group.rows) > 1 else {},
        name=group.name,
        spare=["noise", "train_mse", _measured(table)],
    )


def _precision(group: _Group, table: Table) -> View:
    exact = _defined(table, ["theory_bias2", "theory_variance", "theory_total"])
    errors = [f"{name}_mcse" for name in ("bias2", "variance", "total", _measured(table))]
    title = "exact values, and Monte Carlo standard errors" if exact else "Monte Carlo standard errors"
    gap = np.fmax.reduce(np.abs(table["gap"]) / table["test_mse"], initial=0.0)
    caption = f"The error measured on fresh noisy targets is within {gap:.1%} of bias² + variance + noise."
    columns = _defined(table, [*group.keys, *exact, *errors])
    return View(
        f"{group.name}: {title}", "decomposition", columns, caption, group.rows, extra=True, name="precision"
    )


def _reading(table: Table, path: Studied | None) -> str:
    error = "In-sample error" if "in_sample_mse" in table else "Test error"
    marked = lowest(table["total"])
    if path is None:
        return f"{error} is least (*) for {table['estimator'][marked]}."
    step, steps = quantity(path.step).label, table[path.step]
    beyond = f"{error} is least at {step} = {path.best:.4g}, which `sizes` leaves out."
    if row_count(table) == 1:
        return "" if steps[0] == path.best else beyond
    changes = [
        f"{what} goes from {table[name][0]:.3g} to {table[name][-1]:.3g}"
        for name, what in (("variance", "variance"), ("train_mse", "training error"))
        if np.isfinite(table[name][[0, -1]]).all()
    ]
    course = f"From {step} = {steps[0]:.4g} to {steps[-1]:.4g}, {', and '.join(changes)}."
    if path.best in steps:
        return f"{course} {error} is least (*) at {step} = {steps[marked]:.4g}."
    return f"{course} {beyond} The best of these rows is marked (*)."


def _is_shaky(table: Table, reps: int) -> Array:
    return unsettled(Estimate(table["total"], table["total_mcse"]), reps)


def cautions(name: str, table: Table, step: str | None, reps: int, cause: Callable[[], str]) -> list[str]:
    def where(rows: Array) -> str:
        return f" at {step} = {listing((f'{at:.4g}' for at in table[step][rows]), _LISTED)}" if step else ""

    notes, lost = [], table["failed"] == reps
    if (shaky := _is_shaky(table, reps)).any():
        notes.append(
            f"{name}: the mean has not settled{where(shaky)}. A few bad training sets rule it, so it would "
            "change with the seed."
        )
    if lost.any():
        notes.append(f"{name}: no training set gave a fit{'' if lost.all() else where(lost)}. {cause()}")
    if failed := table["failed"][~lost].max(initial=0):
        notes.append(
            f"{name}: up to {counted(failed, 'training set')} gave no fit; the figures are of the rest. "
            + USUAL_CAUSES
        )
    return notes
