"""The noise families. Each has mean 0 and variance 1, and fills its array in order, one row after another."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import Settings
from lsqlab.simulation.autoregression import correlated, on_innovations
from lsqlab.simulation.moments import Estimate
from lsqlab.simulation.normals import standard_normal

Draw: TypeAlias = Callable[["np.random.Generator", tuple[int, ...], float], Array]


class Noise(NamedTuple):
    draw: Draw  # from a stream, a shape, and the number of draws planned in all
    excess_kurtosis: float = 0.0
    profile: Callable[[Array], Array] | None = None  # relative size along the domain, mapped to [0, 1]
    correlation: float = 0.0  # of neighbours in a training set; `draw` itself is independent
    beyond: Callable[[float], float] | None = None  # the chance of a larger size, if its tails are heavy

    def second_moment(self, estimate: Estimate) -> Estimate:
        """A variance or a mean square has a standard error only if the noise has a fourth moment."""
        return (
            estimate
            if math.isfinite(self.excess_kurtosis)
            else estimate._replace(mcse=estimate.mcse * np.nan)
        )


class NoiseCovariance(NamedTuple):
    """Of the noise at n points, along the last axis: spread·L·z, for independent z and AR(1)'s L."""

    spread: Array | float
    correlation: float = 0.0
    order: Array | None = None  # the points from first to last in the series, unless they are in order

    @property
    def is_white(self) -> bool:
        return np.ndim(self.spread) == 0 and not self.correlation

    def shaped(self, independent: Array) -> Array:
        """The noise that these draws make. It may overwrite them."""
        noise = correlated(independent, self.correlation)
        if self.order is not None:
            np.put_along_axis(independent, np.broadcast_to(self.order, noise.shape), noise, axis=-1)
            noise = independent
        noise *= self.spread
        return noise

    def on_draws(self, loads: Array) -> Array:
        """The loads that combinations of the noise put on the independent draws."""
        scaled: Array = loads * self.spread
        if not self.correlation:
            return scaled
        return on_innovations(scaled if self.order is None else scaled[..., self.order], self.correlation)


def gaussian(settings: Settings) -> Noise:
    return Noise(standard_normal)


def laplace(settings: Settings) -> Noise:
    return Noise(
        lambda rng, shape, _: rng.laplace(0.0, 0.5**0.5, shape), 3.0, beyond=lambda z: math.exp(-z * 2**0.5)
    )


def student_t(settings: Settings) -> Noise:
    df = settings.noise_df
    kurtosis = 6 / (df - 4) if df > 4 else math.inf
    scale = (1 - 2 / df) ** 0.5

    def beyond(z: float) -> float:
        from scipy.special import stdtr

        return 2 * float(stdtr(df, -z / scale))

    return Noise(lambda rng, shape, _: rng.standard_t(df, shape) * scale, kurtosis, beyond=beyond)


def contaminated(settings: Settings) -> Noise:
    """Normal, but a share `outlier_rate` of the values are `outlier_scale` times as wide."""
    from statistics import NormalDist

    rate, scale = settings.outlier_rate, settings.outlier_scale
    variance, threshold = 1 - rate + rate * scale**2, NormalDist().inv_cdf(rate)

    def draw(rng: "np.random.Generator", shape: tuple[int, ...], planned: float) -> Array:
        pairs = standard_normal(rng, (*shape, 2), 2 * planned)
        values: Array = pairs[..., 0] * (np.where(pairs[..., 1] < threshold, scale, 1.0) / variance**0.5)
        return values

    def beyond(z: float) -> float:
        usual = z * (variance / 2) ** 0.5
        return (1 - rate) * math.erfc(usual) + rate * math.erfc(usual / scale)

    return Noise(draw, 3 * (1 - rate + rate * scale**4) / variance**2 - 3, beyond=beyond)


def heteroscedastic(settings: Settings) -> Noise:
    """Normal, growing geometrically by `noise_ratio` across the domain, over which its mean square is 1."""
    growth = math.log(settings.noise_ratio)
    mean_square = math.expm1(2 * growth) / (2 * growth) if growth else 1.0
    return Noise(standard_normal, profile=lambda position: np.exp(growth * position) / mean_square**0.5)


def ar1(settings: Settings) -> Noise:
    """Normal, with neighbours correlated by `noise_correlation`."""
    return Noise(standard_normal, correlation=settings.noise_correlation)


class NoiseFamily(NamedTuple):
    build: Callable[[Settings], Noise]
    keys: tuple[str, ...] = ()


NOISES = {
    "gaussian": NoiseFamily(gaussian),
    "laplace": NoiseFamily(laplace),
    "student_t": NoiseFamily(student_t, ("noise_df",)),
    "contaminated": NoiseFamily(contaminated, ("outlier_rate", "outlier_scale")),
    "heteroscedastic": NoiseFamily(heteroscedastic, ("noise_ratio",)),
    "ar1": NoiseFamily(ar1, ("noise_correlation",)),
}
