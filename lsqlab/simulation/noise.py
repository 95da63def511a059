"""The noise families. Each has mean 0 and variance 1, and fills its array in order, one row after another."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import Settings
from lsqlab.simulation.moments import Estimate
from lsqlab.simulation.streams import standard_normal

Draw: TypeAlias = Callable[["np.random.Generator", tuple[int, ...], float], Array]


class Noise(NamedTuple):
    draw: Draw  # from a stream, a shape, and the number of draws planned in all
    excess_kurtosis: float = 0.0
    profile: Callable[[Array], Array] | None = None  # relative size along the domain, mapped to [0, 1]

    def second_moment(self, estimate: Estimate) -> Estimate:
        """A variance or a mean square has a standard error only if the noise has a fourth moment."""
        return (
            estimate
            if math.isfinite(self.excess_kurtosis)
            else estimate._replace(mcse=estimate.mcse * np.nan)
        )


def gaussian(settings: Settings) -> Noise:
    return Noise(standard_normal)


def laplace(settings: Settings) -> Noise:
    return Noise(lambda rng, shape, _: rng.laplace(0.0, 0.5**0.5, shape), 3.0)


def student_t(settings: Settings) -> Noise:
    df = settings.noise_df
    kurtosis = 6 / (df - 4) if df > 4 else math.inf
    return Noise(lambda rng, shape, _: rng.standard_t(df, shape) * (1 - 2 / df) ** 0.5, kurtosis)


def contaminated(settings: Settings) -> Noise:
    """Normal, but a share `outlier_rate` of the values are `outlier_scale` times as wide."""
    from statistics import NormalDist

    rate, scale = settings.outlier_rate, settings.outlier_scale
    variance, threshold = 1 - rate + rate * scale**2, NormalDist().inv_cdf(rate)

    def draw(rng: "np.random.Generator", shape: tuple[int, ...], planned: float) -> Array:
        pairs = standard_normal(rng, (*shape, 2), 2 * planned)
        values: Array = pairs[..., 0] * (np.where(pairs[..., 1] < threshold, scale, 1.0) / variance**0.5)
        return values

    return Noise(draw, 3 * (1 - rate + rate * scale**4) / variance**2 - 3)


def heteroscedastic(settings: Settings) -> Noise:
    """Normal, growing geometrically by `noise_ratio` across the domain, over which its mean square is 1."""
    growth = math.log(settings.noise_ratio)
    mean_square = math.expm1(2 * growth) / (2 * growth) if growth else 1.0
    return Noise(standard_normal, profile=lambda position: np.exp(growth * position) / mean_square**0.5)


class NoiseFamily(NamedTuple):
    build: Callable[[Settings], Noise]
    keys: tuple[str, ...] = ()


NOISES = {
    "gaussian": NoiseFamily(gaussian),
    "laplace": NoiseFamily(laplace),
    "student_t": NoiseFamily(student_t, ("noise_df",)),
    "contaminated": NoiseFamily(contaminated, ("outlier_rate", "outlier_scale")),
    "heteroscedastic": NoiseFamily(heteroscedastic, ("noise_ratio",)),
}
