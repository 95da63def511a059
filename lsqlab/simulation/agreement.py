"""Whether a simulation agrees with theory: how many standard errors apart they are, and the verdict."""

import math
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, without_rounding
from lsqlab.simulation.moments import Estimate

FALSE_ALARM = 0.001  # the chance that a sound simulation is said to disagree, over all its comparisons
FEWEST_REPS = 50  # below this, the scores are too far from normal to be judged
_ROUNDING = 1e-10  # of a mean's size: a smaller gap is the solver's rounding
_CERTAIN = 1e-12  # a chance is kept this far from 0 and 1, so that one miss has a finite score


def mean_score(simulated: Estimate, theory: Array, exact_se: Array) -> Array:
    """How many standard errors apart. A run that met a huge outlier has the larger error of its own."""
    gap = without_rounding(simulated.value - theory, np.abs(simulated.value) + np.abs(theory), _ROUNDING)
    scores: Array = gap / np.maximum(exact_se, simulated.mcse)
    return scores


def ratio_score(simulated: Estimate, theory: Array | float, least_relative_se: Array | float) -> Array:
    """For a skewed quantity, on the log scale. A run that missed the tail understates its own error."""
    relative = np.maximum(simulated.mcse / simulated.value, least_relative_se)
    scores: Array = np.log(simulated.value / theory) / relative
    return scores


def rate_score(simulated: Array, theory: Array | float, reps: int) -> Array:
    """The root of the binomial deviance, which stays calibrated for rates near 0 and 1."""
    chance = np.clip(theory, _CERTAIN, 1 - _CERTAIN)
    deviance = 2 * reps * (_divergence(simulated, chance) + _divergence(1 - simulated, 1 - chance))
    scores: Array = np.sqrt(np.maximum(deviance, 0))
    return scores


def _divergence(share: Array, chance: Array) -> Array:
    """share·log(share/chance), which is 0 at a share of 0, and undefined where either is."""
    found: Array = share * np.log(np.where(share == 0, 1.0, share) / chance)
    return found


class Verdict(NamedTuple):
    compared: int
    disagreeing: list[str]
    sentence: str


def verdict(scores: dict[str, float], reps: int) -> Verdict:
    """Bonferroni's rule over every comparison that could be made."""
    sizes = {name: abs(score) for name, score in scores.items() if math.isfinite(score)}
    if reps < FEWEST_REPS:
        return Verdict(0, [], f"Under {FEWEST_REPS} repetitions are too few to check against theory.")
    if not sizes:
        return Verdict(0, [], "There is no exact theory to check this simulation against.")
    beyond = [name for name, size in sizes.items() if math.erfc(size / 2**0.5) * len(sizes) < FALSE_ALARM]
    worst = max(sizes, key=sizes.__getitem__)
    gap = f"{sizes[worst]:.1f} standard errors" if sizes[worst] < 1000 else "over 1,000 standard errors"
    if beyond:
        sentence = (
            f"Simulation and theory DISAGREE by more than chance in {len(beyond)} of {len(sizes)} "
            f"comparisons; the worst is {worst}, by {gap}."
        )
    elif len(sizes) == 1:
        sentence = f"Simulation agrees with theory in its one comparison; the gap is {gap}."
    else:
        sentence = f"Simulation agrees with theory in all {len(sizes)} comparisons; the widest gap is {gap}."
    return Verdict(len(sizes), beyond, sentence)
