"""Exact results for an estimator that is linear in y on a fixed design, and whether a simulation agrees."""

import math
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, without_rounding
from lsqlab.inference.intervals import critical_value, two_sided_power
from lsqlab.linalg.smoother import noise_variance
from lsqlab.linalg.span import lengths
from lsqlab.simulation.estimators import Solver
from lsqlab.simulation.frames import Model
from lsqlab.simulation.moments import Estimate

FALSE_ALARM = 0.001  # the chance that a sound simulation is said to disagree, over all its comparisons
FEWEST_REPS = 50


class Exact(NamedTuple):
    """NaN wherever there is no formula."""

    bias: Array
    sd: Array
    excess_kurtosis: Array
    model_se: Array
    coverage: Array
    power: Array
    prediction_mse: float = math.nan
    prediction_coverage: float = math.nan


def expected_rss(model: Model) -> float:
    """The lack of fit, plus Σ σᵢ²·(1 − hᵢ)."""
    if model.repetitions.settings.resample_x:
        return math.nan
    room = 1 - np.sum(model.fixed.frame[0] ** 2, axis=0)
    return float(model.fit.rss + np.sum(model.repetitions.spread**2 * room)) * bool(model.fit.residual_df)


def exact(model: Model, solver: Solver, truth: Array, is_least_squares: bool) -> Exact:
    fit, test, repetitions = model.fit, model.test, model.repetitions
    noise, level = repetitions.truth.noise, repetitions.settings.level
    unknown = np.full(len(truth), np.nan)
    if solver.linear is None or repetitions.settings.resample_x:
        return Exact(unknown, unknown, unknown, unknown, unknown, unknown)
    to_terms, readout = solver.to_terms[0] @ solver.linear, solver.readout[0] @ solver.linear
    size = np.abs(to_terms).sum(axis=1) * np.abs(fit.coordinates).max()
    bias, sd = (
        without_rounding(to_terms @ fit.coordinates - truth, size),
        lengths(to_terms @ model.noise_in_frame),
    )
    kurtosis = np.zeros(len(truth))
    if noise.excess_kurtosis:
        kurtosis = noise.excess_kurtosis * np.sum(
            (to_terms / sd[:, None] @ model.fixed.frame[0]) ** 4, axis=1
        )
    miss = without_rounding(readout @ fit.coordinates - test.truth, np.abs(test.truth).max(), 1e-9)
    prediction_mse = float(test.weights @ (miss**2 + np.sum((readout @ model.noise_in_frame) ** 2, axis=1)))
    found = Exact(bias, sd, kurtosis, unknown, unknown, unknown, prediction_mse)
    if not is_least_squares:
        return found
    found = found._replace(
        model_se=fit.span.unit_se * np.sqrt(noise_variance(expected_rss(model), fit.residual_df))
    )
    if (
        noise.excess_kurtosis
        or noise.profile
        or fit.rss
        or not fit.residual_df
        or not repetitions.truth.sigma
    ):
        return found  # the t distribution needs normal noise of one size, about a model that holds
    critical = float(critical_value(level, fit.residual_df))
    coverage, power = (
        np.where(fit.span.estimable, two_sided_power(critical, fit.residual_df, shift / sd), np.nan)
        for shift in (bias, bias + truth)
    )
    return found._replace(
        coverage=1 - coverage, power=power, prediction_coverage=math.nan if miss.any() else level
    )


def mean_score(simulated: Estimate, theory: Array, exact_se: Array) -> Array:
    """How many standard errors apart. A run that met a huge outlier has the larger error of its own."""
    gap = without_rounding(simulated.value - theory, np.abs(simulated.value) + np.abs(theory), 1e-10)
    scores: Array = gap / np.maximum(exact_se, simulated.mcse)
    return scores


def ratio_score(simulated: Estimate, theory: Array | float, least_relative_se: Array | float) -> Array:
    """For a skewed quantity, on the log scale. A run that missed the tail understates its own error."""
    relative = np.maximum(simulated.mcse / simulated.value, least_relative_se)
    scores: Array = np.log(simulated.value / theory) / relative
    return scores


def rate_score(simulated: Array, theory: Array | float, reps: int) -> Array:
    """The root of the binomial deviance, which stays calibrated for rates near 0 and 1."""
    chance = np.clip(theory, 1e-12, 1 - 1e-12)
    terms = [
        np.where(p > 0, p * np.log(p / q), 0 * q)
        for p, q in ((simulated, chance), (1 - simulated, 1 - chance))
    ]
    scores: Array = np.sqrt(2 * reps * np.maximum(terms[0] + terms[1], 0))
    return scores


class Verdict(NamedTuple):
    compared: int
    disagreeing: list[str]
    sentence: str


def verdict(scores: dict[str, float], reps: int) -> Verdict:
    """Bonferroni's rule over every comparison that could be made."""
    sizes = {name: abs(score) for name, score in scores.items() if math.isfinite(score)}
    if reps < FEWEST_REPS or not sizes:
        why = (
            "There is no exact theory"
            if reps >= FEWEST_REPS
            else f"Under {FEWEST_REPS} repetitions are too few"
        )
        return Verdict(0, [], f"{why} to check this simulation against.")
    beyond = [name for name, size in sizes.items() if math.erfc(size / 2**0.5) * len(sizes) < FALSE_ALARM]
    worst = max(sizes, key=sizes.__getitem__)
    gap = f"{sizes[worst]:.1f} standard errors"
    if beyond:
        sentence = (
            f"Simulation and theory DISAGREE by more than chance in {len(beyond)} of {len(sizes)} "
            f"comparisons; the worst is {worst}, by {gap}."
        )
    else:
        sentence = f"Simulation agrees with theory in all {len(sizes)} comparisons; the widest gap is {gap}."
    return Verdict(len(sizes), beyond, sentence)
