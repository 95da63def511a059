"""Whether a simulation agrees with theory: how many standard errors apart they are, and the verdict."""

import math
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, without_rounding
from lsqlab.simulation.moments import Estimate

FALSE_ALARM = 0.001  # the chance that a sound simulation is said to disagree, over all its comparisons
FEWEST_REPS = 50  # below this, the scores are too far from normal to be judged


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
    gap = f"{sizes[worst]:{'.1f' if sizes[worst] < 1000 else '.1e'}} standard errors"
    if beyond:
        sentence = (
            f"Simulation and theory DISAGREE by more than chance in {len(beyond)} of {len(sizes)} "
            f"comparisons; the worst is {worst}, by {gap}."
        )
    else:
        sentence = f"Simulation agrees with theory in all {len(sizes)} comparisons; the widest gap is {gap}."
    return Verdict(len(sizes), beyond, sentence)
