"""Means and central moments that merge, so that memory does not grow with the repetitions.

Merging follows Pébay (2008), and the standard errors Morris, White and Crowther (2019).
"""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from lsqlab.arrays import Array, without_rounding

Key = TypeVar("Key")
_SHAKY = 0.2  # a standard error of this share of the mean
_WIDEST_USUAL = 4  # sd over mean: a squared normal has 1.4, so a short run is not called shaky for its length
_SEARCH_TOLERANCE = 1e-8  # of a df that a search for λ aims at
_SQUARED_ROUNDING = 1e-29  # the square of some fifteen units in the last place


class Estimate(NamedTuple):
    value: Array
    mcse: Array

    def widened(self, error: Array | float) -> "Estimate":
        """By an independent error."""
        return Estimate(self.value, np.hypot(self.mcse, error))


class Moments(NamedTuple):
    """Sums of the second to fourth powers about the mean, for each of any array of quantities."""

    reps: int
    mean: Array
    squares: Array
    cubes: Array
    fourths: Array

    def merged(self, other: "Moments") -> "Moments":
        if not (self.reps and other.reps):
            return self if self.reps else other
        reps = self.reps + other.reps
        p, q, gap = self.reps / reps, other.reps / reps, other.mean - self.mean
        between = reps * p * q * gap * gap
        return Moments(
            reps,
            self.mean + q * gap,
            _resolved(self.squares + other.squares + between, self.mean, reps),
            self.cubes + other.cubes + gap * (between * (p - q) + 3 * (p * other.squares - q * self.squares)),
            self.fourths
            + other.fourths
            + gap * gap * (between * (1 - 3 * p * q) + 6 * (p * p * other.squares + q * q * self.squares))
            + 4 * gap * (p * other.cubes - q * self.cubes),
        )

    @property
    def average(self) -> Estimate:
        return Estimate(self.mean, np.sqrt(self.squares / (self.reps - 1) / self.reps))

    @property
    def variance(self) -> Estimate:
        """With divisor R − 1. Its standard error needs only a finite fourth moment, not normality."""
        reps = np.float64(self.reps)
        value = self.squares / (reps - 1 if reps else np.nan)
        spread = self.fourths / reps - value**2 * (reps - 3) / (reps - 1)
        return Estimate(value, np.where(value == 0, 0.0, np.sqrt(np.maximum(spread, 0) / reps)))

    def mean_square(self, about: Array) -> Estimate:
        bias, second = self.mean - about, self.squares / self.reps
        spread = (self.fourths + 4 * bias * self.cubes) / self.reps - second**2 + 4 * bias**2 * second
        mcse = np.where(second == 0, 0.0, np.sqrt(np.maximum(spread, 0) / (self.reps - 1)))
        return Estimate(second + bias**2, mcse)


def _resolved(squares: Array, mean: Array, reps: int) -> Array:
    """Without noise, the only spread is the rounding of the mean."""
    return without_rounding(squares, reps * mean**2, _SQUARED_ROUNDING)


def moments(values: Array, higher: bool = False) -> Moments:
    """Over the last axis. The third and fourth are found only if `higher` asks for them."""
    reps = values.shape[-1]
    mean = values.sum(axis=-1) / reps
    deviations = values - mean[..., None]
    squares = _resolved(np.vecdot(deviations, deviations), mean, reps)
    if not higher:
        return Moments(reps, mean, squares, mean * np.nan, mean * np.nan)
    powers = deviations * deviations
    return Moments(reps, mean, squares, np.vecdot(powers, deviations), np.vecdot(powers, powers))


def mean_df(df: Moments) -> Estimate:
    """A df that is set by a search varies by that search's tolerance, which is no Monte Carlo error."""
    value, mcse = df.average
    return Estimate(value, without_rounding(mcse, value, _SEARCH_TOLERANCE))


def root(estimate: Estimate) -> Estimate:
    """The square root, by the delta method."""
    value = np.sqrt(estimate.value)
    return Estimate(value, np.where(value == 0, 0.0, estimate.mcse / (2 * value)))


def rate(hits: Array, reps: int) -> Estimate:
    share = hits / np.float64(reps)
    return Estimate(share, np.sqrt(share * (1 - share) / reps))


def total(tallies: Iterable[dict[Key, Any]]) -> dict[Key, Any]:
    """Combine tallies in order: moments merge, and anything else adds."""
    combined: dict[Key, Any] = {}
    for tally in tallies:
        for key, value in tally.items():
            if key not in combined:
                combined[key] = value
            else:
                combined[key] = (
                    combined[key].merged(value) if isinstance(value, Moments) else combined[key] + value
                )
    return combined


def with_mcse(estimates: dict[str, Estimate]) -> dict[str, Array]:
    """Columns NAME and NAME_mcse."""
    return {
        name + end: part for name, estimate in estimates.items() for end, part in zip(("", "_mcse"), estimate)
    }


def unsettled(estimate: Estimate, reps: int) -> Array:
    """Whether a mean of positive values rests on a few of them."""
    shaky: Array = estimate.mcse > estimate.value * max(_SHAKY, _WIDEST_USUAL / reps**0.5)
    return shaky


def median(values: Array) -> Array:
    """Over the last axis."""
    if not (count := values.shape[-1]):
        return np.full(values.shape[:-1], np.nan)
    ordered = np.sort(values, axis=-1)
    middle: Array = (ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2
    return middle
