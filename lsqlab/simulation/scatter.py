"""How fitted curves scatter about their mean, which the standard errors of bias² and variance need.

A deviation d is a curve at T test points less a fixed centre, for each of L steps: (L, T, R) for R
repetitions. Inner products carry the test points' weights. m is the mean of d, and Σ its covariance.
Σ is tallied in full while L·T² is small. Past that, the repetitions are dealt into groups, whose sums
scatter just as single curves do.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from lsqlab.arrays import Array
from lsqlab.simulation.moments import Moments, moments

_MOST_PRODUCTS = 2**23  # 64 MB
_GROUPS = 100  # they give a standard error to about 7%


class Scatter(Protocol):
    def along(self, direction: Array) -> Array:
        """bᵀΣb: the variance of a curve's inner product with b."""

    def square_trace(self) -> Array:
        """tr Σ²."""

    def of_distance(self) -> Array:
        """Var ‖d − m‖²."""


class InFull:
    """Sums over the repetitions of d·dᵀ, of ‖d‖²·d, and of ‖d‖² and its square."""

    def __init__(self, steps: int, weights: Array) -> None:
        self.weights, self.distances = weights, moments(np.empty((steps, 0)))
        self.products = np.zeros((steps, len(weights), len(weights)))
        self.coupling = np.zeros((steps, len(weights)))

    def include(self, deviation: Array, first: int) -> None:
        distance = self.weights @ (deviation * deviation)
        self.products += deviation @ deviation.mT
        self.coupling += (deviation @ distance[..., None])[..., 0]
        self.distances = self.distances.merged(moments(distance))

    def __add__(self, other: "InFull") -> "InFull":
        self.products += other.products
        self.coupling += other.coupling
        self.distances = self.distances.merged(other.distances)
        return self

    def about(self, mean: Array) -> Scatter:
        reps = np.float64(self.distances.reps)
        covariance = (self.products - reps * mean[:, :, None] * mean[:, None, :]) / (reps - 1)
        coupling = (self.coupling - reps * self.distances.mean[:, None] * mean) / (reps - 1)
        return _Covariance(self.weights, mean, covariance, coupling, self.distances)


@dataclass(frozen=True, eq=False)
class _Covariance:
    weights: Array
    mean: Array
    covariance: Array  # (L, T, T)
    coupling: Array  # Cov(‖d‖², d)
    distances: Moments

    def along(self, direction: Array) -> Array:
        weighted = direction * self.weights
        variance: Array = np.vecdot(weighted, (self.covariance @ weighted[..., None])[..., 0])
        return variance

    def square_trace(self) -> Array:
        trace: Array = (self.covariance**2 @ self.weights) @ self.weights
        return trace

    def of_distance(self) -> Array:
        """Var ‖d‖² − 4·Cov(‖d‖², mᵀd) + 4·mᵀΣm."""
        plain = self.distances.squares / np.float64(self.distances.reps - 1)
        coupling = np.vecdot(self.coupling, self.mean * self.weights)
        variance: Array = plain - 4 * coupling + 4 * self.along(self.mean)
        return variance


class InGroups:
    """Each group's count, and its sums of d and of ‖d‖²."""

    def __init__(self, steps: int, weights: Array) -> None:
        self.weights, self.counts = weights, np.zeros(_GROUPS)
        self.sums = np.zeros((_GROUPS, steps, len(weights)))
        self.distances = np.zeros((_GROUPS, steps))

    def include(self, deviation: Array, first: int) -> None:
        distance = self.weights @ (deviation * deviation)
        for at in range(deviation.shape[-1]):
            group = (first + at) % _GROUPS
            self.counts[group] += 1
            self.sums[group] += deviation[..., at]
            self.distances[group] += distance[:, at]

    def __add__(self, other: "InGroups") -> "InGroups":
        self.counts += other.counts
        self.sums += other.sums
        self.distances += other.distances
        return self

    def about(self, mean: Array) -> Scatter:
        used = self.counts > 0
        counts, sums = self.counts[used, None], self.sums[used]
        distances = self.distances[used] - 2 * np.vecdot(sums, mean * self.weights)  # ‖d − m‖², less ‖m‖²
        distances -= counts * distances.sum(axis=0) / counts.sum()
        sums -= counts[..., None] * mean
        sums /= np.sqrt(counts)[..., None]
        return _Sample(self.weights, sums, distances / np.sqrt(counts), np.float64(len(counts) - 1))


@dataclass(frozen=True, eq=False)
class _Sample:
    """Each group's sum, centred and divided by the root of its count, has the variance of one repetition."""

    weights: Array
    curves: Array  # (groups, L, T)
    distances: Array  # (groups, L)
    df: Any

    def along(self, direction: Array) -> Array:
        variance: Array = np.sum(np.vecdot(self.curves, direction * self.weights) ** 2, axis=0) / self.df
        return variance

    def square_trace(self) -> Array:
        """Less the (tr Σ)²/df that sampling adds (Bai and Saranadasa 1996)."""
        curves, df = self.curves.transpose(1, 0, 2), self.df
        gram = np.array([(each * self.weights) @ each.T for each in curves]) / df
        excess = np.trace(gram, axis1=1, axis2=2) ** 2 / df
        trace: Array = np.maximum(np.sum(gram**2, axis=(1, 2)) - excess, 0) * df**2 / ((df - 1) * (df + 2))
        return trace

    def of_distance(self) -> Array:
        variance: Array = np.sum(self.distances**2, axis=0) / self.df
        return variance


def scatter_sums(steps: int, weights: Array) -> InFull | InGroups:
    return (InFull if steps * len(weights) ** 2 <= _MOST_PRODUCTS else InGroups)(steps, weights)


def numbers_held(steps: int, points: int) -> int:
    return steps * points * (points if steps * points**2 <= _MOST_PRODUCTS else _GROUPS)
