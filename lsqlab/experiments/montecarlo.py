"""How do the estimates scatter when the noise is drawn again?"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from lsqlab.arrays import Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import build_design
from lsqlab.design.design import Design
from lsqlab.errors import LsqlabError, counted
from lsqlab.estimators.base import Estimator
from lsqlab.experiments import parts
from lsqlab.experiments.montecarlo_views import views
from lsqlab.linalg.least_squares import least_squares
from lsqlab.record import Record
from lsqlab.simulation import agreement, theory
from lsqlab.simulation.performance import performance
from lsqlab.simulation.repetitions import Repetitions
from lsqlab.simulation.risk import true_coefficients
from lsqlab.simulation.trials import Simulation
from lsqlab.simulation.truth import Truth, stated_truth
from lsqlab.tables import stacked


def run(settings: Settings, data: Dataset, estimators: Mapping[str, Estimator]) -> Record:
    design = build_design(settings, data)
    truth, notes = _assumed(settings, data, design)
    repetitions = Repetitions(settings, data, truth)
    stage = repetitions.stage(truth.test_points(data, max(64, 4 * min(design.size, data.n))))
    fit = stage.noiseless
    coefficients, stated = true_coefficients(settings, fit)
    solvers = {label: estimator.solver(stage) for label, estimator in estimators.items()}
    simulation = Simulation(repetitions, stage, solvers, coefficients)
    trials = simulation.run()
    each = {name: performance(simulation, trials, name) for name in settings.estimators}
    names = dict.fromkeys(name for found in each.values() for name in found.tables)
    tables = {
        name: stacked([found.tables[name] for found in each.values() if name in found.tables])
        for name in names
    }
    for name in ("performance", "prediction"):
        tables[name] = _without_empty_theory(tables[name])
    rss, kurtosis = truth.noise.second_moment(trials.tally["", "rss"].average), truth.noise.excess_kurtosis
    expected = theory.expected_rss(stage, repetitions)
    scores = {name: score for found in each.values() for name, score in found.scores.items()}
    if truth.sigma:
        least = np.sqrt((2 + kurtosis) / (np.float64(fit.residual_df) * settings.reps)) * (
            1 - np.divide(fit.rss, expected)
        )
        scores["noise_variance"] = float(agreement.ratio_score(rss, expected, least))
    verdict = agreement.verdict(scores if truth.sigma else {}, settings.reps)
    summary: dict[str, Any] = {"n": data.n, "b": design.size, "reps": settings.reps, "sigma": truth.sigma}
    summary["max_abs_bias"] = np.abs(each[settings.estimators[0]].tables["performance"]["bias"]).max()
    for name, divisor in (("noise_variance", fit.residual_df or math.nan), ("noise_variance_naive", data.n)):
        summary |= {name: rss.value / divisor, f"{name}_mcse": rss.mcse / divisor}
        summary |= {} if settings.resample_x else {f"theory_{name}": expected / divisor}
    failed = dict(zip(settings.estimators, tables["prediction"]["failed"].tolist()))
    summary |= {
        "failed": sum(failed.values()),
        "comparisons": verdict.compared,
        "disagreements": len(verdict.disagreeing),
    }
    if not stated and settings.truth is not None:
        notes.append(
            "The true coefficients are the least-squares fit to the noiseless truth at the design points."
        )
    notes += parts.dependence(fit.span)
    notes += [
        f"{name} failed in {counted(count, 'repetition')}, which its figures leave out: "
        "a redrawn design lost rank, or an iteration did not settle."
        for name, count in failed.items()
        if count
    ]
    notes += [
        f"The means of {name} have not settled: a few repetitions rule them. Trust the medians."
        for name, found in each.items()
        if found.unsettled
    ]
    shown = views(tables, summary, settings, repetitions.description(), verdict.sentence)
    return Record(summary, tables, shown, notes, {"b": design.size})


def _assumed(settings: Settings, data: Dataset, design: Design) -> tuple[Truth, list[str]]:
    """With a user's data, the fit and its residual standard deviation stand in for what is not given."""
    truth = stated_truth(settings, data, settings.sigma or 0.0)
    if not settings.data:
        return truth, []
    fit = least_squares(design, data)
    if settings.truth is None:
        truth = truth._replace(unchecked=lambda inputs: fit.predict(inputs).mean)
    if settings.sigma is None:
        if not fit.residual_df:
            raise LsqlabError(
                "The model passes through every point, so it cannot estimate the noise. Give sigma."
            )
        truth = truth._replace(sigma=math.sqrt(fit.rss / fit.residual_df))
    function = "the fitted model" if settings.truth is None else "the given one"
    size = "the residual standard deviation" if settings.sigma is None else "as given"
    return truth, [
        f"Assumed: the data's x; the truth is {function}; {settings.noise} noise with sigma "
        f"{truth.sigma:.6g}, {size}."
    ]


def _without_empty_theory(table: Table) -> Table:
    return {
        name: column
        for name, column in table.items()
        if not name.startswith("theory_") or np.isfinite(column).any()
    }
