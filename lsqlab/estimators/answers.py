"""What an estimator answers for a block of R training sets. Repetitions run along the last axis."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from lsqlab.arrays import Array, Table, triangular
from lsqlab.estimators.model import Coefficients
from lsqlab.estimators.stage import TestPoints, TrainingSets
from lsqlab.linalg.span import lengths


class Totals(NamedTuple):
    """Each has shape (R,), or is one number for all. NaN is what the estimator cannot give."""

    sound: Array  # whether the repetition gave a fit
    rss: Array
    df: Array | float
    interval_df: Array | float
    b: Array | None = None  # how many terms it kept, if it selects


class Answers(Protocol):
    """Each experiment asks only for what it needs."""

    @property
    def totals(self) -> Totals: ...

    def coefficients(self) -> Coefficients:
        """Of shape (b, R)."""

    def curves(self) -> Array:
        """The predictions at the test points: (T, R)."""

    def curve_errors(self) -> Array:
        """Their mean squared distance from the truth: (R,)."""

    def new_observations(self, at: Array) -> tuple[Array, Array]:
        """At one test point for each repetition: the prediction, and the variance claimed for its error."""


class Linear(NamedTuple):
    """L fits that are linear in y on a fixed design, for exact theory.

    With k coordinates z = frame·√w·y, the predictions of fit l are shift + readout·(keep[l]·z).
    """

    signal: Array  # (k,): z without noise
    frame: Callable[[], Array] | None  # (k, n), with orthonormal rows; None for the identity
    keep: Array  # (L, k)
    readout: Array  # (T, k)
    to_terms: Array | None = None  # (b, k), likewise for the coefficients
    shift: Array | float = 0.0
    classical: bool = False  # whether its intervals are those of least squares, whose theory is known


class Solver(NamedTuple):
    """An estimator, ready for the blocks of one simulation."""

    solve: Callable[[TrainingSets], Answers]
    at_once: int  # the most repetitions that a block should hold
    linear: Callable[[], Linear] | None = None


class Traced(NamedTuple):
    """L fits to each of R training sets."""

    curves: Array  # (L, T, R)
    rss: Array  # (L, R); NaN if the fit failed
    df: Array | None = None  # (L, R), where it is not known beforehand


class Steps(NamedTuple):
    """L steps of a path from stiff to flexible."""

    labels: Table  # what names each step, such as b, penalty and df
    trace: Callable[[TrainingSets], Traced]
    at_once: int
    linear: Callable[[], Iterable[Linear]] | None = None  # in order, with L fits in all


@dataclass(frozen=True, eq=False)
class Listed:
    """Answers that are written out in full."""

    test: TestPoints
    totals: Totals
    estimates: Coefficients
    predictions: Array  # (T, R)
    new_variances: Array  # (T, R)

    def coefficients(self) -> Coefficients:
        return self.estimates

    def curves(self) -> Array:
        return self.predictions

    def curve_errors(self) -> Array:
        errors: Array = self.test.weights @ (self.predictions - self.test.truth[:, None]) ** 2
        return errors

    def new_observations(self, at: Array) -> tuple[Array, Array]:
        each = np.arange(len(at))
        return self.predictions[at, each], self.new_variances[at, each]


@dataclass(frozen=True, eq=False)
class Reading:
    """What the k coordinates of each of G designs mean."""

    test: TestPoints
    to_terms: Array  # (G, b, k)
    readout: Array  # (G, T, k)
    identified: Array | bool = True  # (b,): whether a term has a standard error

    @cached_property
    def error_factor(self) -> Array:
        """F, such that a curve's mean squared error is ‖F·(coordinates, −1)‖², at a cost free of T."""
        wanted = np.broadcast_to(self.test.truth[:, None], (*self.readout.shape[:2], 1))
        both = np.concatenate([self.readout, wanted], axis=2)
        return triangular(both * np.sqrt(self.test.weights)[:, None])

    @cached_property
    def unit_se(self) -> Array:
        """(G, b, 1)."""
        return np.where(self.identified, lengths(self.to_terms), np.nan)[..., None]


@dataclass(frozen=True, eq=False)
class InFrames:
    """Answers held as coordinates, for G designs with K responses each.

    The coordinates are independent, each with standard error scale·shares, unless `covariance` is given.
    """

    reading: Reading
    totals: Totals
    coordinates: Array  # (G, k, K)
    noise_sd: Array  # (G, K)
    scale: Array  # (G, K)
    shares: Array | None = None  # (G, k, K); None for 1
    covariance: Array | None = None  # (G, K, k, k)

    def coefficients(self) -> Coefficients:
        to_terms, unit_se = self.reading.to_terms, self.reading.unit_se
        if self.covariance is not None:
            loads = (to_terms / unit_se)[:, None]
            se = unit_se * np.sqrt(np.vecdot(loads @ self.covariance, loads)).mT
        elif self.shares is not None:
            se = np.sqrt(to_terms**2 @ self.shares**2) * self.scale[:, None]
        else:
            se = unit_se * self.scale[:, None]
        return Coefficients(by_repetition(to_terms @ self.coordinates), by_repetition(se))

    def curves(self) -> Array:
        return by_repetition(self.reading.readout @ self.coordinates)

    def curve_errors(self) -> Array:
        factor = self.reading.error_factor
        errors = factor[:, :, :-1] @ self.coordinates
        errors -= factor[:, :, -1:]
        return _column_dots(errors, errors)

    def new_observations(self, at: Array) -> tuple[Array, Array]:
        readout = self.reading.readout
        if len(readout) == 1:
            loads = readout[0].T.take(at, axis=1)[None]
        else:
            loads = readout[np.arange(len(at)), at, :, None]
        if self.covariance is not None:
            variance = np.einsum("gik,gkij,gjk->gk", loads, self.covariance, loads).ravel()
        else:
            shared = loads if self.shares is None else loads * self.shares
            variance = self.scale.ravel() ** 2 * _column_dots(shared, shared)
        return _column_dots(loads, self.coordinates), variance + self.noise_sd.ravel() ** 2


def by_repetition(values: Array) -> Array:
    """From (G, rows, K) to (rows, R)."""
    return np.moveaxis(values, 1, 0).reshape(values.shape[1], -1)


def _column_dots(first: Array, second: Array) -> Array:
    """From two of (G, k, K) to (R,)."""
    dots: Array = np.einsum("gjk,gjk->gk", first, second).ravel()
    return dots
