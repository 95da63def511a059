"""How do the estimates scatter when the noise is drawn again?"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import build_design
from lsqlab.errors import counted
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.stage import Stage
from lsqlab.experiments import parts
from lsqlab.experiments.montecarlo_assumed import assumed
from lsqlab.experiments.montecarlo_views import Setting, views
from lsqlab.notes import Routine
from lsqlab.record import Record
from lsqlab.simulation import agreement, theory
from lsqlab.simulation.histograms import histogram_table
from lsqlab.simulation.outcomes import Entrant, Simulation
from lsqlab.simulation.performance import Performance
from lsqlab.simulation.repetitions import Repetitions, is_curved
from lsqlab.simulation.replicates import first_intervals, replicates, require_room_for_replicates
from lsqlab.simulation.target import true_coefficients
from lsqlab.simulation.trials import Trials, run_trials
from lsqlab.tables import stacked

_FEWEST_TEST_POINTS = 64
_TEST_POINTS_PER_DF = 4


def run(settings: Settings, data: Dataset, estimators: Mapping[str, Estimator]) -> Record:
    design = build_design(settings, data)
    truth, warnings, assumptions, checks = assumed(settings, data, design, estimators)
    repetitions = Repetitions(settings, data, truth)
    flexibility = max(
        design.size, *(each.flexibility for each in estimators.values() if each.takes == "x"), 0
    )
    count = max(_FEWEST_TEST_POINTS, int(_TEST_POINTS_PER_DF * min(flexibility, data.n)))
    stage = repetitions.stage(truth.test_points(data, count, is_curved(estimators.values())))
    simulation, target = _prepared(repetitions, stage, estimators)
    trials = run_trials(simulation)
    found = [
        Performance(name, entrant, trials.each[name], repetitions)
        for name, entrant in simulation.entrants.items()
    ]
    has_terms = any(each.takes != "x" for each in estimators.values())
    tables, size = _tables(found, has_terms), {"b": design.size} if has_terms else {}
    summary: dict[str, Any] = {"n": data.n, **size, "reps": settings.reps, "sigma": truth.sigma}
    scores = {name: score for each in found for name, score in each.scores().items()}
    notes = [*assumptions, *(note for each in found for note in _notes(each))]
    if with_terms := [each for each in found if each.has_coefficients]:
        summary |= {
            "target": target,
            "max_abs_bias": np.fmax.reduce(np.abs(with_terms[0].by_term["bias"].value)),
        }
        notes.append(_target_note(target, settings))
    if any(estimators[each.name].takes == "terms" for each in with_terms):
        noise, tables["noise_histogram"], scores["noise_variance"] = _noise_variance(simulation, trials)
        summary |= noise
        notes += parts.dependence(stage.noiseless.span)
    verdict = agreement.verdict(scores if truth.sigma else {}, settings.reps)
    summary["failed"] = sum(settings.reps - each.reps for each in found)
    summary |= {"comparisons": verdict.compared, "disagreements": len(verdict.disagreeing)}
    setting = Setting(
        settings,
        changes=repetitions.description(),
        judged=truth.judged(data),
        with_medians=settings.resample_x or any(each.is_unsettled for each in found),
    )
    shown = warnings + views(tables, summary, setting, verdict)
    notes += truth.test_notes(data, stage.test)
    return Record(summary, tables | checks, shown, notes, size)


def _prepared(
    repetitions: Repetitions, stage: Stage, estimators: Mapping[str, Estimator]
) -> tuple[Simulation, str]:
    """With the name of the target."""
    settings, listed = repetitions.settings, stage.designs.listed
    whole = stage.sized(listed) if listed and listed > stage.design.size else stage
    stages = {name: whole if each.searches else stage for name, each in estimators.items()}
    entrants, target = {}, None
    for name, own in sorted(stages.items(), key=lambda item: item[1] is whole):
        if target is None or own is not stage:  # the first one's kind of target holds for all
            chosen = settings if target is None else replace(settings, target=target.name)
            target = true_coefficients(chosen, own.noiseless, repetitions.truth)
        values = target.values.copy()
        if estimators[name].takes == "smooths":
            values[[term for smooth in own.design.smooths for term in smooth.terms]] = np.nan
        entrants[name] = Entrant(own, estimators[name].solver(own), values)
    assert target is not None
    with_least_squares = any(each.takes == "terms" for each in estimators.values())
    simulation = Simulation(repetitions, stage, {name: entrants[name] for name in stages}, with_least_squares)
    if settings.replicates:
        require_room_for_replicates(simulation)
    return simulation, target.name


def _tables(found: list[Performance], has_terms: bool) -> dict[str, Table]:
    with_terms = [each for each in found if each.has_coefficients]
    own = [each.term_tables() for each in found] if has_terms else []
    own += [each.overall_tables() for each in found]
    own += [{"intervals": first_intervals(each)} for each in with_terms]
    names = dict.fromkeys(name for each in own for name in each)
    tables = {name: stacked([each[name] for each in own if name in each]) for name in names}
    for name in tables.keys() & {"performance", "prediction"}:
        tables[name] = {
            key: column
            for key, column in tables[name].items()
            if not key.startswith("theory_") or np.isfinite(column).any()
        }
    if with_terms and found[0].repetitions.settings.replicates:
        tables["replicates"] = replicates(with_terms)
    return tables


def _noise_variance(simulation: Simulation, trials: Trials) -> tuple[dict[str, Any], Table, float]:
    """Least squares' two estimates: their summary, their histograms, and how far they lie from theory."""
    repetitions, fit = simulation.repetitions, simulation.stage.noiseless
    settings, noise = repetitions.settings, repetitions.truth.noise
    rss = noise.second_moment(trials.noise["rss"].average)
    expected = theory.expected_rss(simulation.stage, repetitions)
    divisors = {"noise_variance": fit.residual_df or math.nan, "noise_variance_naive": repetitions.data.n}
    summary: dict[str, Any] = {}
    for name, divisor in divisors.items():
        summary |= {name: rss.value / divisor, f"{name}_mcse": rss.mcse / divisor}
        if not settings.resample_x:
            summary[f"theory_{name}"] = expected / divisor
    edges = trials.noise_edges / np.array([*divisors.values()])[:, None]
    counts = np.tile(trials.noise["histogram"], (len(divisors), 1))
    histogram = histogram_table({"measure": np.array([*divisors])}, edges, counts)
    # The relative standard error of a mean of χ²'s, for the share of the RSS that is noise.
    of_noise = 1 - np.divide(fit.rss, expected)
    least = of_noise * np.sqrt((2 + noise.excess_kurtosis) / (np.float64(fit.residual_df) * settings.reps))
    return summary, histogram, float(agreement.ratio_score(rss, expected, least))


def _target_note(target: str, settings: Settings) -> str:
    if target == "coefficient":
        return Routine("A term's truth is its own coefficient in the true function, or 0 if it is absent.")
    where = (
        "over the population of x" if settings.resample_x and not settings.data else "at the design points"
    )
    text = f"The true coefficients are the least-squares fit to the noiseless truth {where}."
    return Routine(text) if settings.truth is None else Routine(text, f"the truth is projected {where}")


def _notes(found: Performance) -> list[str]:
    name, failed = found.name, found.repetitions.settings.reps - found.reps
    notes = []
    if failed:
        notes.append(
            f"{name} failed in {counted(failed, 'repetition')}, which its figures leave out: "
            "a redrawn design lost rank, or an iteration did not settle."
        )
    if found.is_unsettled:
        notes.append(f"The means of {name} have not settled: a few repetitions rule them.")
    if found.reps and not found.has_coefficients:
        notes.append(
            Routine(f"{name} has no coefficients: only its curve is judged.", f"{name} has no coefficients")
        )
    elif found.reps and np.isnan(found.by_term["model_se"].value).all():
        lack = f"{name} gives no standard errors"
        notes.append(Routine(f"{lack} here, and so no intervals or tests.", lack))
    return notes
