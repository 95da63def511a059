"""Well-conditioned working columns for any products of powers, in any order.

Each argument x gets Newton polynomials p₀ = 1, p₁, p₂, ... on its own data, and each term is written exactly
in their products. Gaussian elimination on those coefficients, term by term, removes what earlier terms
already span. When all lower powers are in the model, what is left of x³·z is just p₃(x)·p₁(z); when some
are not, it is a short sum. The cancellation that ruins raw powers thus happens in long decimal arithmetic,
on a few numbers, and never on the data.
"""

import decimal
import heapq
import itertools
import math
from collections.abc import Hashable, Mapping, Sequence
from contextlib import AbstractContextManager
from decimal import Decimal
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from lsqlab.arrays import Array
from lsqlab.design.functions import Levels, Newton
from lsqlab.design.newton import Leja
from lsqlab.design.recipes import Argument, Source
from lsqlab.design.term import Function, Term

_GUARD_DIGITS = 60  # for shares and rows of very different sizes
_DIGITS_PER_DEGREE = 20  # a double's digits bound how far x can lie from zero, against its spread
_NOISE_DIGITS = 60  # a difference within this many digits of the precision is zero

Key = TypeVar("Key", bound=Hashable)


class Piece(NamedTuple):
    """A product of Newton polynomials, as (argument, degree), and of other functions."""

    degrees: frozenset[tuple[Argument, int]]
    functions: frozenset[Function]


Vector: TypeAlias = dict[Piece, Decimal]


class Working(NamedTuple):
    """The working columns, and the conversions between them and the terms, by their positions."""

    columns: list[Vector]
    in_terms: list[dict[int, Decimal]]  # each column
    in_columns: dict[int, dict[int, Decimal]]  # each term

    def conversions(self) -> tuple[Array, Array]:
        """A design's `to_user` and `from_user`."""
        size = len(self.columns)
        to_user, from_user = np.zeros((size, size)), np.zeros((size, size))
        for j in range(size):
            to_user[list(self.in_terms[j]), j] = list(self.in_terms[j].values())
            from_user[list(self.in_columns[j]), j] = list(self.in_columns[j].values())
        return to_user, from_user


def long_decimals(terms: Sequence[Term]) -> AbstractContextManager[decimal.Context]:
    """The arithmetic in which these terms are eliminated."""
    digits = _GUARD_DIGITS + _NOISE_DIGITS + _DIGITS_PER_DEGREE * max(term.degree for term in terms)
    return decimal.localcontext(decimal.Context(prec=digits, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN))


def eliminate(terms: Sequence[Term], order: Sequence[int], bases: Mapping[Argument, Leja]) -> Working:
    """Working column k is what the term order[k] adds to those before it."""
    echelon = _Echelon(bases)
    in_columns = {j: echelon.add(terms[j], j) for j in order}
    return Working(echelon.columns, echelon.in_terms, in_columns)


def size_of(piece: Piece, bases: Mapping[Argument, Leja]) -> float:
    return math.prod(sorted(float(bases[argument].sizes[degree]) for argument, degree in piece.degrees))


def _powers_in(newton: Newton) -> list[list[Decimal]]:
    """Row d holds the coefficients of x^d, since x·pₖ = nodeₖ·pₖ + pₖ₊₁/scaleₖ."""
    nodes, scales = ([Decimal(value) for value in each.tolist()] for each in (newton.nodes, newton.scales))
    rows = [[Decimal(1)]]
    for _ in nodes:
        kept = [share * node for share, node in zip(rows[-1], nodes)] + [Decimal(0)]
        raised = [Decimal(0)] + [share / scale for share, scale in zip(rows[-1], scales)]
        rows.append([first + second for first, second in zip(kept, raised)])
    return rows


def subtract(vector: dict[Key, Decimal], times: Decimal, other: Mapping[Key, Decimal]) -> None:
    """vector −= times·other, where an entry that cancels is removed."""
    noise = _NOISE_DIGITS - decimal.getcontext().prec
    for key, share in other.items():
        taken = times * share
        left = vector.get(key, 0) - taken
        if left and left.adjusted() > taken.adjusted() + noise:
            vector[key] = left
        else:
            vector.pop(key, None)


class _Echelon:
    """The working columns so far. Each has 1 at its pivot, and 0 at the pivots before it."""

    def __init__(self, bases: Mapping[Argument, Leja]) -> None:
        self.bases = bases
        self.powers = {argument: _powers_in(basis.functions) for argument, basis in bases.items()}
        self.columns: list[Vector] = []
        self.in_terms: list[dict[int, Decimal]] = []
        self.pivots: dict[Piece, int] = {}
        self.pivot_of: dict[int, Piece] = {}
        self.factors: dict[Source, None] = {}  # those seen as main effects

    def add(self, term: Term, position: int) -> dict[int, Decimal]:
        """Make the term's working column, and return the term as a combination of the columns."""
        vector, in_terms, shares = self.written(term), {position: Decimal(1)}, {}
        waiting = sorted(self.pivots[piece] for piece in vector if piece in self.pivots)
        while waiting:
            k = heapq.heappop(waiting)
            if share := vector.get(self.pivot_of[k]):
                shares[k] = share
                subtract(vector, share, self.columns[k])
                subtract(in_terms, share, self.in_terms[k])
                for piece in self.columns[k].keys() & self.pivots.keys():
                    heapq.heappush(waiting, self.pivots[piece])
        k, lead = len(self.columns), Decimal(1)
        if vector:
            pivot = max(vector, key=lambda piece: abs(vector[piece]) * Decimal(size_of(piece, self.bases)))
            self.pivots[pivot], self.pivot_of[k], lead = k, pivot, vector[pivot]
        if not term.powers and len(term.functions) == 1:
            self.factors[term.functions[0][0]] = None
        self.columns.append({piece: share / lead for piece, share in vector.items()})
        self.in_terms.append({j: share / lead for j, share in in_terms.items()})
        return shares | {k: lead}

    def written(self, term: Term) -> Vector:
        choices = [
            [((argument, k), share) for k, share in enumerate(self.powers[argument][power]) if share]
            for argument, power in term.powers.items()
        ]
        functions, vector = frozenset(term.functions), {}
        for chosen in itertools.product(*choices):
            degrees = frozenset(pair for pair, _ in chosen if pair[1])
            vector[Piece(degrees, functions)] = math.prod(
                (share for _, share in chosen), start=Decimal(term.times)
            )
        lowest = Piece(frozenset(), functions)
        if term.powers and lowest in vector and (spanned := self.spanned(term.functions)):
            subtract(vector, -vector.pop(lowest), spanned)
        return vector

    def spanned(self, functions: tuple[Function, ...]) -> Vector | None:
        """A product as a combination of pivots, if it is one because a factor's levels sum to 1."""
        if (piece := Piece(frozenset(), frozenset(functions))) in self.pivots:
            return {piece: Decimal(1)}
        for source in self.factors if not functions else ():
            levels = [Piece(frozenset(), frozenset([level])) for level in _levels(source)]
            if levels and all(level in self.pivots for level in levels):
                return dict.fromkeys(levels, Decimal(1))
        for source, j in functions:
            if j == 0 and _levels(source):
                rest = tuple(function for function in functions if function[0] is not source)
                if not (total := self.spanned(rest)):
                    return None
                for level in _levels(source)[1:]:
                    if not (part := self.spanned((*rest, level))):
                        return None
                    subtract(total, Decimal(1), part)
                return total
        return None


def _levels(source: Source) -> list[Function]:
    return (
        [(source, j) for j in range(source.functions.count)] if isinstance(source.functions, Levels) else []
    )
