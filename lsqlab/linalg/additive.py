"""An additive model: the minimiser of RSS + Σ λ·∫f″², from one triangle of its design and y.

Each penalty is diagonal, so it is one more row of least squares for each curved column. The factor U of the
rows of both kinds gives the estimates, and their posterior covariance σ²·(UᵀU)⁻¹.
"""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Array, triangular
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.errors import FitError, counted
from lsqlab.linalg.ar1 import Whitening
from lsqlab.linalg.rank import aliases_of, column_errors, independent_columns
from lsqlab.linalg.reml import Reduced, best_penalties
from lsqlab.linalg.smoother import LEVERAGE_ONE, Points
from lsqlab.linalg.span import Span
from lsqlab.linalg.triangle import block_rows, is_stiff, solved, triangles

_INFINITE = 1e20  # a penalty's row this many times its column's length leaves nothing of that column
_RESOLVED = 1e-12  # and one this much shorter than its column is the least that still damps its rounding


class Responses(NamedTuple):
    """R responses, as the design's triangle sees them."""

    targets: Array  # (R, rows)
    rss: Array  # (R,): what lies outside those rows
    exact_below: Array  # (R,): the RSS that is only rounding


class Posterior(NamedTuple):
    """For each of R responses, over the k kept columns."""

    penalties: Array  # (R, smooths)
    triangle: Array  # (R, k, k): U
    inverse: Array
    coordinates: Array  # (R, k): U·coefficients
    lost: Array  # (R, k, k): I less the smoother of the coefficients, in symmetric form
    rss: Array

    @property
    def coefficients(self) -> Array:
        found: Array = (self.inverse @ self.coordinates[..., None])[..., 0]
        return found

    @property
    def df(self) -> Array:
        """Of each column: (R, k)."""
        df: Array = 1 - np.diagonal(self.lost, axis1=1, axis2=2)
        return df


@dataclass(frozen=True, eq=False)
class Problem:
    design: Design
    data: Dataset
    factor: Array  # (rows, b), with the cross-products of the weighted working columns

    @cached_property
    def _roots(self) -> Array:
        """(smooths, b): the root of each smooth's penalty on each column."""
        roots = np.zeros((len(self.design.smooths), self.design.size))
        for row, smooth in zip(roots, self.design.smooths):
            row[list(smooth.terms)] = np.sqrt(smooth.penalties)
        return roots

    @cached_property
    def _judged(self) -> tuple[Array, float]:
        """The factor that says what is only rounding, and its total weight.

        Beside a row of huge weight all the others would seem to be, so then each gets the least weight.
        """
        if self.data.weights is None or not is_stiff(self.data):
            return self.factor, self.data.total_weight
        (whole,) = triangles(self.design, dataclasses.replace(self.data, weights=None), 0.0)
        least = float(self.data.weights.min())
        return whole[:, :-1] * np.sqrt(least), self.data.n * least

    @cached_property
    def span(self) -> Span:
        """Under any penalty above 0. Only unpenalised columns can be dependent, and the first are kept."""
        design, (factor, total_weight), curved = self.design, self._judged, self._roots.sum(axis=0) > 0
        whole = triangular(np.r_[factor, np.diag(np.where(curved, np.sqrt(total_weight), 0.0))])
        errors = column_errors(design, whole, total_weight)
        kept = independent_columns(replace(design, ordered=True), whole, errors)
        dropped, rank = np.delete(np.arange(design.size), kept), len(kept)
        aliases = np.empty((rank, 0))
        if len(dropped):
            whole = triangular(whole[:, [*kept, *dropped]])
            aliases = aliases_of(whole[:rank, :rank], whole[:rank, rank:], errors[kept], errors[dropped])
            aliases[curved[kept]] = 0.0
        return Span(design, kept, dropped, whole[:rank, :rank], aliases)

    @cached_property
    def members(self) -> Array:
        """(smooths, k): whether a kept column belongs to a smooth."""
        found = [np.isin(self.span.kept, smooth.terms) for smooth in self.design.smooths]
        return np.array(found, bool).reshape(-1, self.span.rank)

    @cached_property
    def _free(self) -> Array:
        """The kept columns that have no penalty."""
        free: Array = self.span.kept[~self._roots[:, self.span.kept].any(axis=0)]
        return free

    @property
    def contrasts(self) -> int:
        """How many directions of y are left to set λ and ρ by."""
        return self.data.n - len(self._free)

    @cached_property
    def can_bend(self) -> Array:
        """Whether the unpenalised columns leave more than rounding of each smooth's curves.

        If not, the likelihood is the same at every λ, and a search would only scale that rounding up.
        """
        (factor, total_weight), count = self._judged, len(self._free)
        turn, upper = np.linalg.qr(factor[:, self._free], mode="complete")
        errors, turned = column_errors(self.design, factor, total_weight), turn.T @ factor
        reach = errors + errors[self._free] @ np.abs(solved(upper[:count], turned[:count]))
        return np.asarray(self._roots[:, np.linalg.norm(turned[count:], axis=0) > reach].any(axis=1))

    def with_factor(self, factor: Array) -> "Problem":
        """For the same rows whitened, which changes no rank."""
        whitened = Problem(self.design, self.data, factor)
        vars(whitened).update(
            span=self.span, _roots=self._roots, _judged=self._judged, can_bend=self.can_bend
        )
        return whitened

    def best_penalties(self, responses: Responses) -> tuple[Array, Array]:
        """Each response's λ by REML, (R, smooths); and −2·log-likelihood there, less a constant."""
        roots = self._roots[self.can_bend].sum(axis=0)
        curved, free = np.flatnonzero(roots), self._free
        if (contrasts := self.contrasts) < 1:
            raise FitError(
                f"The model has {counted(len(free), 'unpenalised term')}, with a line for each smooth, and "
                f"only {counted(self.data.n, 'row')}, so nothing is left to set λ by. Use fewer terms, or "
                "more rows."
            )
        turn, upper = np.linalg.qr(self.factor[:, free], mode="complete")
        rest, shift = turn[:, len(free) :], 2 * np.log(np.abs(np.diagonal(upper))).sum()
        targets = responses.targets @ rest
        rss = np.maximum(responses.rss + responses.exact_below, np.finfo(float).tiny)
        penalties = np.full((len(rss), len(self._roots)), np.inf)
        if not len(curved) or contrasts == 1:  # one contrast is as likely at any λ, so the simplest will do
            return penalties, contrasts * np.log(rss + np.vecdot(targets, targets)) + shift
        columns = rest.T @ self.factor[:, curved] / roots[curved]
        groups = np.sign(self._roots[self.can_bend][:, curved])
        rounding = _RESOLVED * np.linalg.norm(self._judged[0][:, curved], axis=0) / roots[curved]
        reduced = Reduced(columns, groups, targets, rss, contrasts)
        penalties[:, self.can_bend], deviance = best_penalties(reduced, (groups * rounding).max(axis=1) ** 2)
        # Where straight lines fit exactly, only rounding is left for a curve to follow.
        penalties[responses.rss + np.vecdot(targets, targets) <= responses.exact_below] = np.inf
        return penalties, deviance + shift

    def posterior(self, responses: Responses, penalties: Array) -> Posterior:
        kept, count = self.span.kept, len(penalties)
        columns, (rows, k) = self.factor[:, kept], (len(self.factor), len(kept))
        roots = np.sqrt(np.minimum(penalties, np.finfo(float).max)) @ self._roots[:, kept]
        roots = np.minimum(roots, _INFINITE * np.sqrt(self.data.total_weight))
        stacked = np.zeros((count, rows + k, k + 1))
        stacked[:, :rows, :k], stacked[:, :rows, k] = columns, responses.targets
        stacked[:, rows + np.arange(k), np.arange(k)] = roots
        factor = triangular(stacked)
        triangle, coordinates = factor[:, :k, :k], factor[:, :k, k]
        inverse = np.linalg.inv(triangle)
        misses = responses.targets - (inverse @ coordinates[..., None])[..., 0] @ columns.T
        rss, scaled = responses.rss + np.vecdot(misses, misses), roots[..., None] * inverse
        rss = np.where(rss > responses.exact_below, rss, 0.0)
        return Posterior(penalties, triangle, inverse, coordinates, scaled @ scaled.mT, rss)


@dataclass(frozen=True, eq=False)
class AdditiveFit:
    """One response. With AR(1) errors the residuals stay raw; RSS and leverages are of the whitened rows."""

    problem: Problem
    posterior: Posterior
    offset: float
    rho: float | None = None
    whitening: Whitening | None = None
    whole: Array | None = None  # with independent errors, the triangle of the design and y

    @property
    def data(self) -> Dataset:
        return self.problem.data

    @property
    def rss(self) -> float:
        return float(self.posterior.rss[0])

    @property
    def df(self) -> float:
        return float(self.posterior.df.sum())

    @property
    def residual_df(self) -> float:
        return self.data.n - self.df

    @property
    def block_rows(self) -> int:
        return block_rows(self.problem.design.size + 1)

    @cached_property
    def span(self) -> Span:
        """Its frame is orthonormal on the data's rows and the penalties' together."""
        return replace(self.problem.span, triangle=self.posterior.triangle[0])

    def raw_frame(self, rows: slice | Array) -> Array:
        return self.data.weighted(self.span.frame(self.data.inputs[:, rows]), rows)

    def frame(self, rows: slice) -> Array:
        """F, of shape (k, rows), such that the smoother matrix in symmetric form is FᵀF."""
        return self.raw_frame(rows) if self.whitening is None else self.whitening(self.raw_frame, rows)

    def residuals(self, rows: slice) -> Array:
        fitted = self.posterior.coefficients[0] @ self.span.working(self.data.inputs[:, rows])
        residuals: Array = self.data.y[rows] - self.offset - fitted
        return residuals

    def points(self, rows: slice) -> Points:
        frame = self.raw_frame(rows)
        residual = self.data.y[rows] - self.offset
        residual -= self.data.unweighted(self.posterior.coordinates[0] @ frame, rows)
        if self.whitening is not None:
            frame = self.frame(rows)
        leverage = np.einsum("ji,ji->i", frame, frame)
        alone = leverage > 1 - LEVERAGE_ONE
        leverage[alone] = 1.0
        room = np.where(alone, np.nan, 1 - leverage)
        return Points(residual if self.rss else np.zeros_like(residual), leverage, room)
