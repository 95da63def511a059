"""How does test error split into bias², variance and noise as complexity grows?"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import build_design
from lsqlab.errors import LsqlabError, listing
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.stage import Stage
from lsqlab.experiments import parts
from lsqlab.linalg.search import lowest
from lsqlab.record import Record, View
from lsqlab.simulation import agreement
from lsqlab.simulation.decomposition import decompose
from lsqlab.simulation.moments import Estimate, unsettled
from lsqlab.simulation.repetitions import Repetitions
from lsqlab.simulation.truth import stated_truth
from lsqlab.tables import row_count, stacked, taken

_TEST_POINTS = (64, 512)


class _Studied(NamedTuple):
    """One estimator's part of the result."""

    decomposition: Table
    pointwise: Table
    step: str  # the column that measures its complexity
    best: float
    notes: list[str]
    scores: dict[str, float]


def run(settings: Settings, data: Dataset, estimators: Mapping[str, Estimator]) -> Record:
    if settings.truth is None or settings.sigma is None:
        raise LsqlabError(
            "With data, biasvar needs truth and sigma: a fit has no bias against itself. Give both."
        )
    config: dict[str, Any] = {}
    with_design = [each for each in estimators.values() if each.takes != "x"]
    if any(each.complexity == "b" for each in with_design):
        config["max_b"] = parts.largest_size(settings, data)
    if any(each.complexity != "b" for each in with_design):
        config["b"] = build_design(settings, data).size
    truth, settings = stated_truth(settings, data, settings.sigma), replace(settings, **config)
    flexibility = max(*config.values(), 0, *(each.flexibility for each in estimators.values()))
    test = truth.test_points(data, int(np.clip(4 * flexibility, *_TEST_POINTS)))
    repetitions = Repetitions(settings, data, truth)
    stage = repetitions.stage(test, tuple(range(1, config.get("max_b", 0) + 1)))
    each = {name: _study(name, estimator, repetitions, stage) for name, estimator in estimators.items()}
    verdict = agreement.verdict(
        {key: z for found in each.values() for key, z in found.scores.items()}, settings.reps
    )
    summary: dict[str, Any] = {"n": data.n, "reps": settings.reps, "sigma": truth.sigma}
    notes = ["Assumed: the data's x, with the given truth and sigma. The data's y is not used."] * bool(
        settings.data
    )
    views: list[View] = []
    start = 0
    for name, found in each.items():
        summary.setdefault(f"best_{found.step}", found.best)
        summary |= {f"best_df_{name}": found.best} if found.step == "df" else {}
        notes += found.notes
        views += _views(name, found, repetitions, start)
        start += row_count(found.decomposition)
    views[-1] = replace(views[-1], caption=f"{views[-1].caption} {verdict.sentence}")
    summary |= {"comparisons": verdict.compared, "disagreements": len(verdict.disagreeing)}
    tables = {
        name: stacked([getattr(found, name) for found in each.values()])
        for name in ("decomposition", "pointwise")
    }
    return Record(summary, tables, views, notes, config)


def _study(name: str, estimator: Estimator, repetitions: Repetitions, stage: Stage) -> _Studied:
    settings, truth, test, step = repetitions.settings, repetitions.truth, stage.test, estimator.complexity
    found = [decompose(steps, repetitions, test) for steps in estimator.path(stage)]
    table, detail = stacked([each.averaged for each in found]), stacked([each.pointwise for each in found])
    best = table[step][lowest(table["total"])].item() if np.isfinite(table["total"]).any() else math.nan
    notes = _cautions(name, table, step, settings.reps)
    scores = _scores(name, table, step, settings.reps, truth.noise.excess_kurtosis) if truth.sigma else {}
    if step == "b":
        shown, skipped = parts.reported(settings, table["b"])
        table, detail = taken(table, shown), taken(detail, np.repeat(shown, len(test.weights)))
        notes += skipped
    table, detail = ({"estimator": np.full(row_count(each), name)} | each for each in (table, detail))
    return _Studied(table, detail, step, best, notes, scores)


def _views(name: str, found: _Studied, repetitions: Repetitions, start: int) -> list[View]:
    table, step, settings = found.decomposition, found.step, repetitions.settings
    rows = list(range(start, start + row_count(table)))
    marks = {"total": rows[table[step].tolist().index(found.best)]} if found.best in table[step] else {}
    title = f"{name} over {settings.reps:,} training sets, {repetitions.description()}"
    columns = [step, "bias2", "variance", "noise", "total", "test_mse", "train_mse"]
    beside = ["median_total"] if settings.resample_x else ["theory_bias2", "theory_variance", "theory_total"]
    beside += ["bias2_mcse", "variance_mcse", "total_mcse", "test_mse_mcse"]
    second = (
        f"{name}: {'the median' if settings.resample_x else 'exact values'}, and Monte Carlo standard errors"
    )
    return [
        View(title, "decomposition", columns, _reading(table, step, found.best), rows, marks),
        View(second, "decomposition", [step, *beside], _identity(table), rows),
    ]


def _cautions(name: str, table: Table, step: str, reps: int) -> list[str]:
    notes = []
    if len(shaky := table[step][unsettled(Estimate(table["total"], table["total_mcse"]), reps)]):
        notes.append(
            f"{name}: the mean has not settled at {step} = {listing(f'{value:g}' for value in shaky)}. A "
            "few bad training sets rule it, so it would change with the seed; the median is the typical "
            "error."
        )
    if failed := table["failed"].max():
        notes.append(f"{name}: up to {failed:,} redrawn designs lost rank, and are left out.")
    return notes


def _scores(name: str, table: Table, step: str, reps: int, kurtosis: float) -> dict[str, float]:
    found = {"test_mse against total": table["gap"] / table["gap_mcse"]}
    if "theory_total" in table:
        variance = Estimate(table["variance"], table["variance_mcse"])
        found["variance"] = agreement.ratio_score(
            variance, table["theory_variance"], np.sqrt((2 + kurtosis) / reps)
        )
        # The estimate of a small bias² is skewed like a χ², so its root is compared: it lies within the
        # mean's own error.
        size = np.sqrt(np.maximum(table["bias2"] + table["variance"] / reps, 0))
        found["bias2"] = (size - np.sqrt(table["theory_bias2"])) / np.sqrt(table["theory_variance"] / reps)
    return {
        f"{name} {what} at {step} = {at:g}": score
        for what, each in found.items()
        for at, score in zip(table[step], each)
    }


def _reading(table: Table, step: str, best: float) -> str:
    steps = table[step]
    return (
        f"From {step} = {steps[0]:.3g} to {steps[-1]:.3g}, variance goes from {table['variance'][0]:.3g} to "
        f"{table['variance'][-1]:.3g}, and training error from {table['train_mse'][0]:.3g} to "
        f"{table['train_mse'][-1]:.3g}. Test error is least (*) at {step} = {best:.3g}."
    )


def _identity(table: Table) -> str:
    gap = np.fmax.reduce(np.abs(table["gap"]) / table["test_mse"], initial=0.0)
    return f"Test MSE, measured on fresh noisy targets, is within {gap:.1%} of bias² + variance + noise."
