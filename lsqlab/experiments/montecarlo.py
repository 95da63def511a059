"""How do the estimates scatter when the noise is drawn again?"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import build_design
from lsqlab.design.design import Design
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.stage import Stage
from lsqlab.experiments.montecarlo_tables import (
    doubtful_zeros,
    noise_estimates,
    notes_on,
    tables_of,
    target_note,
)
from lsqlab.experiments.montecarlo_views import Setting, views
from lsqlab.experiments.points import dependence
from lsqlab.record import Record
from lsqlab.simulation import agreement
from lsqlab.simulation.integration import is_curved, is_sampled
from lsqlab.simulation.outcomes import Entrant, Simulation
from lsqlab.simulation.performance import Performance
from lsqlab.simulation.repetitions import Repetitions, repetitions_of
from lsqlab.simulation.replicates import require_room_for_replicates
from lsqlab.simulation.target import Target, true_coefficients
from lsqlab.simulation.trials import run_trials

_FEWEST_TEST_POINTS = 64
_TEST_POINTS_PER_DF = 4


def run(settings: Settings, data: Dataset, estimators: Mapping[str, Estimator]) -> Record:
    design, repetitions = build_design(settings, data), repetitions_of(settings, data)
    if not settings.data:
        return _simulated(repetitions, design, estimators, contradicted=False)
    from lsqlab.experiments.montecarlo_assumed import assumed  # its checks would slow every start

    truth, warnings, note, checks = assumed(settings, data, estimators, repetitions.truth)
    found = _simulated(replace(repetitions, truth=truth), design, estimators, contradicted=bool(warnings))
    return replace(
        found,
        tables=found.tables | {"checks": checks},
        views=warnings + found.views,
        notes=[note, *found.notes],
    )


def _simulated(
    repetitions: Repetitions, design: Design, estimators: Mapping[str, Estimator], contradicted: bool
) -> Record:
    settings, data, truth = repetitions.settings, repetitions.data, repetitions.truth
    stage, placement = _stage(repetitions, design, estimators), repetitions.placement
    target = true_coefficients(settings, stage.noiseless, truth)
    simulation = _simulation(repetitions, stage, target, estimators)
    trials = run_trials(simulation)
    of_points = simulation.points_errors()
    found = [
        Performance(name, each, trials.each[name], repetitions, of_points[name])
        for name, each in simulation.entrants.items()
    ]
    size = {"b": design.size} if any(each.takes != "x" for each in estimators.values()) else {}
    summary: dict[str, Any] = {"n": data.n, **size, "reps": settings.reps, "sigma": truth.sigma}
    tables, scores = tables_of(found), {name: z for each in found for name, z in each.scores().items()}
    notes = notes_on(found, estimators) + placement.notes(stage.test, is_curved(estimators.values()))
    if with_terms := [each for each in found if each.has_coefficients]:
        biases = with_terms[0].by_term["bias"].value
        summary |= {"target": target.name, "max_abs_bias": np.nanmax(np.abs(biases))}
        notes += [target_note(target.name, settings), *doubtful_zeros(target, design.terms)]
    if any(estimators[each.name].takes == "terms" for each in with_terms):
        noise, tables["noise_histogram"], scores["noise_variance"] = noise_estimates(simulation, trials)
        summary |= noise
        notes += dependence(stage.noiseless.span)
    verdict = agreement.verdict(scores if truth.sigma else {}, settings.reps)
    summary["failed"] = sum(settings.reps - each.reps for each in found)
    summary |= {"comparisons": verdict.compared, "disagreements": len(verdict.disagreeing)}
    with_medians = settings.resample_x or any(each.is_unsettled for each in found)
    setting = Setting(settings, repetitions.description(), placement.where, contradicted, with_medians)
    return Record(summary, tables, views(tables, summary, setting, verdict), notes, size)


def _stage(repetitions: Repetitions, design: Design, estimators: Mapping[str, Estimator]) -> Stage:
    """With test points enough for the most flexible fit."""
    data = repetitions.data
    dfs = [design.size, *(each.flexibility for each in estimators.values() if each.takes == "x")]
    count = max(_FEWEST_TEST_POINTS, int(_TEST_POINTS_PER_DF * min(max(dfs), data.n)))
    return repetitions.stage(estimators.values(), count)


def _simulation(
    repetitions: Repetitions, stage: Stage, target: Target, estimators: Mapping[str, Estimator]
) -> Simulation:
    entrants = {name: _entrant(each, repetitions, stage, target) for name, each in estimators.items()}
    with_least_squares = any(each.takes == "terms" for each in estimators.values())
    simulation = Simulation(repetitions, stage, entrants, with_least_squares)
    if repetitions.settings.replicates:
        require_room_for_replicates(simulation)
    return simulation


def _entrant(estimator: Estimator, repetitions: Repetitions, stage: Stage, target: Target) -> Entrant:
    """One that searches picks its b terms from all that are listed, and answers for them all."""
    if estimator.searches and (listed := stage.designs.listed or 0) > stage.design.size:
        stage, settings = stage.sized(listed), structs.replace(repetitions.settings, target=target.name)
        target = true_coefficients(settings, stage.noiseless, repetitions.truth)
    values = target.values.copy()
    if estimator.takes == "smooths":
        values[[term for smooth in stage.design.smooths for term in smooth.terms]] = np.nan
    return Entrant(stage, estimator.solver(stage), values, is_sampled(stage.test, estimator))
