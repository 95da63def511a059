"""The tables of `montecarlo`, gathered from every estimator, and the notes on them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from lsqlab.arrays import Table
from lsqlab.config.keys import Settings
from lsqlab.errors import counted, listing
from lsqlab.estimators.base import Estimator
from lsqlab.notes import Routine
from lsqlab.simulation import agreement, theory
from lsqlab.simulation.failures import cause
from lsqlab.simulation.histograms import histogram_table
from lsqlab.simulation.outcomes import Simulation
from lsqlab.simulation.performance import Performance
from lsqlab.simulation.replicates import first_intervals, replicates
from lsqlab.simulation.target import Target
from lsqlab.simulation.trials import Trials
from lsqlab.tables import spoken, stacked

_VISIBLE = 1e-4  # the last decimal of a printed estimate


def tables_of(found: list[Performance]) -> dict[str, Table]:
    with_terms = [each for each in found if each.has_coefficients]
    own = [each.term_tables() for each in found]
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


def noise_estimates(simulation: Simulation, trials: Trials) -> tuple[dict[str, Any], Table, float]:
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


def target_note(target: str, settings: Settings) -> str:
    if target == "coefficient":
        return Routine("A term's truth is its own coefficient in the true function, or 0 if it is absent.")
    where = (
        "over the population of x" if settings.resample_x and not settings.data else "at the design points"
    )
    text = f"The true coefficients are the least-squares fit to the noiseless truth {where}."
    return Routine(text) if settings.truth is None else Routine(text, f"the truth is projected {where}")


def doubtful_zeros(target: Target, terms: tuple[str, ...]) -> list[str]:
    if not len(doubtful := np.flatnonzero(target.doubt > _VISIBLE)):
        return []
    return [
        f"The truth is shown as 0 for {listing(spoken(terms[at]) for at in doubtful)}, but double precision "
        f"fixes it only to within {target.doubt.max():.2g}. Centre and scale x to resolve it."
    ]


def notes_on(found: list[Performance], estimators: Mapping[str, Estimator]) -> list[str]:
    notes = [note for each in found for note in _cautions(each, estimators[each.name])]
    finished = [each for each in found if each.reps]
    if names := [each.name for each in finished if not each.has_coefficients]:
        lack = f"{listing(names)} {'has' if len(names) == 1 else 'have'} no coefficients"
        notes.append(Routine(f"{lack}: only the curve is judged.", lack))
    with_terms = [each for each in finished if each.has_coefficients]
    if found[0].repetitions.settings.replicates and not with_terms:
        notes.append("There is no table of replicates: it holds coefficients, and no estimator gave any.")
    if names := [each.name for each in with_terms if np.isnan(each.by_term["model_se"].value).all()]:
        lack = f"{listing(names)} {'gives' if len(names) == 1 else 'give'} no standard errors"
        notes.append(Routine(f"{lack} here, and so no intervals or tests.", lack))
    return notes


def _cautions(found: Performance, estimator: Estimator) -> list[str]:
    name, failed = found.name, found.repetitions.settings.reps - found.reps
    notes = []
    if failed:
        notes.append(
            f"{name} failed in {counted(failed, 'repetition')}, which its figures leave out. "
            + cause(estimator, found.entrant.stage, found.repetitions)
        )
    if found.is_unsettled:
        notes.append(f"The mean squared errors of {name} have not settled: a few repetitions rule them.")
    return notes
