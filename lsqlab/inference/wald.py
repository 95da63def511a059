"""Tests that several combinations of a fit's coordinates are zero.

Under the classical covariance, Wald's F is the F of comparing two fits' RSS. So one test serves for
the analysis of variance, a smaller model and a user's hypotheses, under every covariance.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, Table, triangular
from lsqlab.design.design import Effect
from lsqlab.inference.covariance import Covariance
from lsqlab.linalg.span import Span, lengths

_SINGULAR = 1e-12  # the least eigenvalue of a correlation matrix that is more than rounding
_TIED = 1e-8  # the least share of a dependence among the columns that is more than rounding


class Test(NamedTuple):
    df: int
    f: float
    p: float


@dataclass(frozen=True, eq=False)
class Estimated:
    """A fitted function as k coordinates, with what it takes to test them."""

    span: Span
    to_working: Array  # (rank, k): from the coordinates to the coefficients of the kept working columns
    coordinates: Array
    covariance: Covariance
    df: float
    most: float = np.inf  # directions whose noise the data can show at once: one less than the clusters

    def test(self, directions: Array, values: Array | None = None, given: int = 0) -> Test:
        """Of orthonormal directions (q, k). The first `given` are taken to be zero, and are not tested."""
        from scipy.special import fdtrc

        count = len(directions) - given
        values = directions @ self.coordinates if values is None else values
        f = np.mean(self._standardized(directions, values)[given:] ** 2) if count else np.nan
        return Test(count, float(f), float(fdtrc(count, self.df, f)) if np.isfinite(f) else np.nan)

    def _standardized(self, directions: Array, values: Array) -> Array:
        """The values as independent standard scores, each given those before it."""
        covariance = self.covariance
        if not covariance.values.ndim:
            return values / np.sqrt(covariance.values if covariance.values > 0 else np.nan)
        matrix = directions @ covariance.times(directions.T)
        sizes = np.sqrt(np.diagonal(matrix))
        correlation = matrix / sizes / sizes[:, None]
        if (
            len(values) > self.most
            or covariance.unknown(directions.T).any()
            or not np.isfinite(correlation).all()
            or np.linalg.eigvalsh(correlation)[0] < _SINGULAR
        ):
            return np.full(len(values), np.nan)
        return np.linalg.solve(np.linalg.cholesky(correlation), values / sizes)

    def lost_without(self, terms: Sequence[int]) -> Array:
        """Orthonormal directions (q, k) that the model loses with these terms: fewer, if cells are empty."""
        span = self.span
        touched = np.flatnonzero(span.design.to_user[list(terms)].any(axis=0))
        # As many working columns as terms span the same conditions, and spare them the user's conditioning.
        conditions = np.eye(len(terms))
        if len(touched) != len(terms):
            conditions = span.design.to_user[np.ix_(np.array(terms), touched)]
        if len(span.dropped):
            conditions = self._determined(conditions, touched)
        places = self._places[touched]
        return np.linalg.qr((conditions[:, places >= 0] @ self.to_working[places[places >= 0]]).T)[0].T

    @cached_property
    def _places(self) -> Array:
        """Each working column's position among the kept ones, or −1."""
        places = np.full(self.span.design.size, -1)
        places[self.span.kept] = np.arange(self.span.rank)
        return places

    @cached_property
    def _ties(self) -> tuple[Array, Array]:
        """The working columns' lengths; and in those units, the unit combinations of them that are zero."""
        span, sizes = self.span, np.where(self.span.sizes == 0, 1.0, self.span.sizes)
        ties = np.zeros((len(sizes), len(span.dropped)))
        ties[span.kept], ties[span.dropped, np.arange(len(span.dropped))] = -span.aliases, 1.0
        ties *= sizes[:, None]
        ties /= lengths(ties.T)
        return sizes, ties

    def _determined(self, conditions: Array, touched: Array) -> Array:
        """The combinations of conditions on some working columns that hold however ties are settled."""
        sizes, ties = (each[touched] for each in self._ties)
        is_all = len(conditions) == len(touched)  # and so any basis spans them
        basis = np.eye(len(touched)) if is_all else np.linalg.qr((conditions / sizes).T)[0].T
        turn, shares, _ = np.linalg.svd(triangular((basis @ ties).T).T)
        determined: Array = turn.T[np.count_nonzero(shares > _TIED) :] @ basis * sizes
        return determined


def complement(directions: Array) -> Array:
    """Orthonormal rows that are orthogonal to the given independent rows."""
    return np.linalg.qr(directions.T, mode="complete")[0].T[len(directions) :]


def type_two(
    estimated: Estimated, effects: Sequence[Effect], lost_without: Callable[[Sequence[int]], Array]
) -> Table:
    """Each effect, after all that do not contain it. Fox (2016), section 8.2.5."""
    lost = cache(lost_without)  # one effect's terms are often all that is above another
    tests, crossed = [], [effect for effect in effects if len(effect.variables) > 1]
    for effect in effects:
        above = [term for other in crossed if effect.variables < other.variables for term in other.terms]
        both = lost((*above, *effect.terms))
        if not above or not len(given := lost(tuple(above))):
            tests.append(estimated.test(both))
            continue
        own = complement(given @ both.T) @ both
        tests.append(estimated.test(np.concatenate([given, own]), given=len(given)))
    df, f, p = (np.array(column) for column in zip(*tests))
    return {"term": np.array([effect.name for effect in effects]), "df": df, "f": f, "p": p}


def jointly(estimated: Estimated, loads: Array, values: Array) -> Test:
    """Of combinations (q, k) with these values. A repeat counts once, and a contradiction has no test."""
    sizes = lengths(loads)
    if not sizes.all():  # the fit holds that combination fixed
        return Test(len(loads), np.nan, np.nan)
    turn, shares, directions = np.linalg.svd(loads / sizes[:, None], full_matrices=False)
    count, scaled = np.count_nonzero(shares > _SINGULAR * shares[0]), values / sizes
    turned = turn.T[:count] @ scaled
    noise = np.sqrt(np.abs(estimated.covariance.values).max())
    if lengths(scaled - turn[:, :count] @ turned) > _TIED * (lengths(scaled) + noise):
        return Test(int(count), np.nan, np.nan)
    return estimated.test(directions[:count], turned / shares[:count])
