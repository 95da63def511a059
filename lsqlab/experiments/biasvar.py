"""How does test error split into bias², variance and noise as complexity grows?"""

import math
from typing import Any

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Table
from lsqlab.bases import build_design
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.errors import LsqlabError, listing
from lsqlab.experiments import parts
from lsqlab.models.search import lowest
from lsqlab.result import Result, View
from lsqlab.simulation import theory
from lsqlab.simulation.decomposition import decompose
from lsqlab.simulation.moments import Estimate, unsettled
from lsqlab.simulation.paths import PATHS
from lsqlab.simulation.repetitions import Repetitions
from lsqlab.simulation.truth import stated_truth
from lsqlab.tables import row_count, stacked, taken

_TEST_POINTS = (64, 512)


def run(settings: Settings, data: Dataset) -> Result:
    if settings.truth is None or settings.sigma is None:
        raise LsqlabError(
            "With data, biasvar needs truth and sigma, since a fit has no bias against itself. Give both."
        )
    config: dict[str, Any] = {}
    if "ols" in settings.estimators:
        config["max_b"] = parts.largest_size(settings, data)
    if "ridge" in settings.estimators:
        config["b"] = build_design(settings, data).size
    settings = replace(settings, **config)
    truth = stated_truth(settings, data, settings.sigma or 0.0)
    flexibility = max(
        [*config.values(), *(settings.dfs or []), settings.df or 0, 24 * ("spline" in settings.estimators)]
    )
    test = truth.test_points(data, int(np.clip(4 * flexibility, *_TEST_POINTS)))
    repetitions = Repetitions(settings, data, truth)
    summary: dict[str, Any] = {"n": data.n, "reps": settings.reps, "sigma": truth.sigma}
    notes = [
        f"Assumed: the data's x, with the given truth and sigma. {data.y_name} itself is not used."
    ] * bool(settings.data)
    averaged, pointwise, views, scores = [], [], [], {}
    for name in settings.estimators:
        found = [decompose(fits, repetitions, test) for fits in PATHS[name](repetitions, test)]
        table, detail = (stacked([each[part] for each in found]) for part in (0, 1))
        step = "b" if name == "ols" else "df"
        best = table[step][lowest(table["total"])] if np.isfinite(table["total"]).any() else math.nan
        summary.setdefault(f"best_{step}", best)
        summary |= {f"best_df_{name}": best} if step == "df" else {}
        notes += _cautions(name, table, step, settings.reps)
        scores |= (
            _scores(name, table, step, settings.reps, truth.noise.excess_kurtosis) if truth.sigma else {}
        )
        caption = _reading(table, step)
        if name == "ols":
            shown, skipped = parts.reported(settings, table["b"])
            table, detail, notes = (
                taken(table, shown),
                taken(detail, np.repeat(shown, len(test.weights))),
                notes + skipped,
            )
        start = sum(map(row_count, averaged))
        rows = list(range(start, start + row_count(table)))
        marks = {"total": start + int(np.argmax(table[step] == best))} if best in table[step] else {}
        columns = [step, "bias2", "variance", "noise", "total", "test_mse", "train_mse"]
        title = f"{name} over {settings.reps:,} training sets, {repetitions.description()}"
        errors = (
            ["median_total"] if settings.resample_x else ["theory_bias2", "theory_variance", "theory_total"]
        )
        errors += ["bias2_mcse", "variance_mcse", "total_mcse", "test_mse_mcse"]
        views += [
            View(title, "decomposition", columns, caption, rows, marks),
            View(
                f"{name}: {'the median' if settings.resample_x else 'exact values'}, and Monte Carlo standard errors",
                "decomposition",
                [step, *errors],
                _identity(table),
                rows,
            ),
        ]
        averaged.append({"estimator": np.full(row_count(table), name)} | table)
        pointwise.append({"estimator": np.full(row_count(detail), name)} | detail)
    verdict = theory.verdict(scores, settings.reps)
    views[-1] = replace(views[-1], caption=f"{views[-1].caption} {verdict.sentence}")
    summary |= {"comparisons": verdict.compared, "disagreements": len(verdict.disagreeing)}
    unused = {("ols",): ("penalty", "df"), ("spline",): ("b",)}.get(settings.estimators, ())
    tables = {
        name: {key: column for key, column in stacked(each).items() if key not in unused}
        for name, each in (("decomposition", averaged), ("pointwise", pointwise))
    }
    return Result(summary, tables, views, notes, config)


def _cautions(name: str, table: Table, step: str, reps: int) -> list[str]:
    notes = []
    if len(shaky := table[step][unsettled(Estimate(table["total"], table["total_mcse"]), reps)]):
        notes.append(
            f"{name}: the mean has not settled at {step} = {listing(f'{value:g}' for value in shaky)}. A few bad "
            "training sets rule it, so it would change with the seed; the median is the typical error."
        )
    if failed := table["failed"].max():
        notes.append(f"{name}: up to {failed:,} redrawn designs lost rank, and are left out.")
    return notes


def _scores(name: str, table: Table, step: str, reps: int, kurtosis: float) -> dict[str, float]:
    found = {"test_mse against total": table["gap"] / table["gap_mcse"]}
    if "theory_total" in table:
        variance = Estimate(table["variance"], table["variance_mcse"])
        found["variance"] = theory.ratio_score(
            variance, table["theory_variance"], np.sqrt((2 + kurtosis / 10) / (table["df"] * reps))
        )
        # The estimate of a small bias² is skewed like a χ², so its root is compared: it lies within the mean's own error.
        size = np.sqrt(np.maximum(table["bias2"] + table["variance"] / reps, 0))
        found["bias2"] = (size - np.sqrt(table["theory_bias2"])) / np.sqrt(table["theory_variance"] / reps)
    return {
        f"{name} {what} at {step} = {at:g}": score
        for what, each in found.items()
        for at, score in zip(table[step], each)
    }


def _reading(table: Table, step: str) -> str:
    best, steps = lowest(table["total"]), table[step]
    return (
        f"From {step} = {steps[0]:.3g} to {steps[-1]:.3g}, variance goes from {table['variance'][0]:.3g} to "
        f"{table['variance'][-1]:.3g}, and training error from {table['train_mse'][0]:.3g} to "
        f"{table['train_mse'][-1]:.3g}. Test error is least (*) at {step} = {steps[best]:.3g}."
    )


def _identity(table: Table) -> str:
    gap = np.fmax.reduce(np.abs(table["gap"]) / table["test_mse"], initial=0.0)
    return f"Test MSE, measured on fresh noisy targets, is within {gap:.1%} of bias² + variance + noise."
