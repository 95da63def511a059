"""Least-squares problems in an orthonormal frame, and the models that a search finds in them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.errors import LsqlabError
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.linalg.span import Span, lengths
from lsqlab.linalg.subsets.best import best_chains
from lsqlab.linalg.subsets.candidates import Candidates, Chain
from lsqlab.linalg.subsets.forward import forward_chain
from lsqlab.linalg.subsets.orthogonal import orthonormal, picked

_DEPENDENT = 1e-11  # the share of a centred term that may be rounding, after many others are taken from it


class Rows(NamedTuple):
    """Some m rows, times √w. The first axis is G, or 1 for what all the problems share."""

    frame: Array  # (G, m, k)
    residual: Array  # (G, m), of the fit of every term
    weights: Array  # (G, m)


class Terms(NamedTuple):
    """A design's terms, each scaled to length 1."""

    vectors: Array  # (G, p, k)
    scales: Array  # (p,): the lengths that they had
    rounding: Array  # (p,): the most that rounding leaves of a term that depends on others
    tied: Array  # (p,): whether it is one of some that do

    @property
    def floors(self) -> Array:
        """Of a term that is tied to no others, even the least remainder is real."""
        return np.where(self.tied, self.rounding, 0.0)


def terms_of(fit: LeastSquares) -> Terms:
    span, design = fit.span, fit.span.design
    scales = lengths(span.terms_in_frame.T)
    scales[scales == 0] = 1.0
    vectors = span.terms_in_frame.T / scales[:, None]
    stored = np.sqrt(fit.data.total_weight) * (design.rounding @ np.abs(design.from_user)) / scales
    centred = vectors if design.constant is None else vectors[:, 1:]
    terms = Terms(vectors[None], scales, _DEPENDENT * lengths(centred) + stored, ~span.estimable)
    if design.is_separated and basis_of(terms, np.arange(design.size)[None]).any(axis=2).sum() < span.rank:
        raise LsqlabError(
            "Some terms depend on others, and some differ from others only in their last digits, so a search "
            "cannot tell which are which. Subtract a typical value from a variable that is far from zero, "
            "such as a time, or leave out the levels that have too few rows."
        )
    return terms


@dataclass(frozen=True, eq=False)
class Problems:
    terms: Terms
    target: Array  # (G, k)
    rss: Array  # (G,), of the fit of every term
    exact_below: float
    n: int
    rows: Callable[[slice | Array], Rows]
    planned: int = 1  # how many such problems the whole job has


def problem_of(fit: LeastSquares, planned: int = 1) -> Problems:
    data = fit.data

    def rows(some: slice | Array) -> Rows:
        frame = fit.frame(some)
        residual = fit.remainder(frame, some)[0]
        weights = np.ones(len(residual)) if data.weights is None else data.weights[some]
        return Rows(frame.T[None], residual[None], weights[None])

    return Problems(
        terms_of(fit), fit.coordinates[None], np.array([fit.rss]), fit.exact_below, data.n, rows, planned
    )


def searched(
    candidates: Candidates, vectors: Array, target: Array, floors: Array, planned: int
) -> list[Chain]:
    """The models of every size, in order. What all problems share has a first axis of length 1."""
    if candidates.search == "nested":
        return [Chain(np.arange(candidates.sizes[-1])[None], candidates.sizes[None])]
    vectors = np.broadcast_to(vectors, (len(target), *vectors.shape[1:]))
    floors = np.broadcast_to(floors, vectors.shape[:2])
    if candidates.most == len(candidates.fixed):
        return [candidates.chain_of(np.isin(np.arange(vectors.shape[1]), candidates.fixed)[None])]
    if candidates.search == "forward":
        return [forward_chain(candidates, vectors, target, floors)]
    return best_chains(candidates, vectors, target, floors, planned)


def basis_of(terms: Terms, order: Array, with_terms: bool = False) -> Array:
    """Orthonormal rows (G, m, k) for the terms in this order; then, if asked, each row's p coefficients."""
    count, width = terms.vectors.shape[1:]
    vectors = picked(
        terms.vectors, np.broadcast_to(order, (max(len(order), len(terms.vectors)), order.shape[1]))
    )
    if with_terms:
        shares = np.broadcast_to(np.diag(1 / terms.scales)[order], (*vectors.shape[:2], count))
        vectors = np.concatenate([vectors, shares], axis=2)
    return orthonormal(vectors, terms.floors[order], width)


def leading_sums(chain: Chain, values: Array) -> Array:
    """From a value for each place in a chain, (G, m, ...), to each model's sum of them, (G, l, ...)."""
    sums = np.cumsum(np.concatenate([np.zeros_like(values[:, :1]), values], axis=1), axis=1)
    return picked(
        sums, np.broadcast_to(chain.stops, (max(len(sums), len(chain.stops)), chain.stops.shape[1]))
    )


@dataclass(frozen=True, eq=False)
class Found:
    """The model of each size that a search finds in each problem."""

    candidates: Candidates
    problems: Problems

    @cached_property
    def chains(self) -> list[Chain]:
        terms, target = self.problems.terms, self.problems.target
        return searched(self.candidates, terms.vectors, target, terms.floors, self.problems.planned)

    @cached_property
    def bases(self) -> list[Array]:
        return [basis_of(self.problems.terms, chain.order) for chain in self.chains]

    @cached_property
    def members(self) -> Array:
        """Whether each model has each term: (G, L, p)."""
        return self._joined([chain.members(len(self.problems.terms.scales)) for chain in self.chains])

    @cached_property
    def ranks(self) -> Array:
        """(G, L)."""
        adds: list[Array] = [np.asarray(basis.any(axis=2), np.int64) for basis in self.bases]
        return self._joined(list(map(leading_sums, self.chains, adds)))

    @cached_property
    def fitted(self) -> Array:
        """Each model's fit, in the frame: (G, L, k)."""
        return self._fits(self.bases)

    @cached_property
    def rss(self) -> Array:
        """(G, L)."""
        missed = self.problems.target[:, None] - self.fitted
        rss = self.problems.rss[:, None] + np.vecdot(missed, missed)
        return np.where(rss > self.problems.exact_below, rss, 0.0)

    def coefficients(self) -> Array:
        """(G, L, p). A term that adds nothing to those before it gets 0."""
        bases = [basis_of(self.problems.terms, chain.order, with_terms=True) for chain in self.chains]
        return self._fits(bases)[..., self.problems.target.shape[1] :]

    def _fits(self, bases: list[Array]) -> Array:
        target = self.problems.target[..., None]
        steps = [basis * (basis[..., : target.shape[1]] @ target) for basis in bases]
        return self._joined(list(map(leading_sums, self.chains, steps)))

    def _joined(self, parts: list[Array]) -> Array:
        whole = np.concatenate(parts, axis=1)
        return np.broadcast_to(whole, (len(self.problems.target), *whole.shape[1:]))


def predictions(found: Found, span: Span, inputs: Array) -> Array:
    """Of every model of one problem, whose frame is that of `span`: (L, m)."""
    values: Array = found.fitted[0] @ span.frame(inputs)
    return values if span.excess(inputs) is None else span.extended(inputs, values, found.coefficients()[0])
