"""What a search may choose from, and the form of its answer."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from lsqlab.arrays import Array
from lsqlab.design.design import Design
from lsqlab.errors import LsqlabError

Search: TypeAlias = Literal["nested", "forward", "best"]
MOST_FOR_BEST = 30  # each further term can double the time
TIE = 1e-12  # residuals whose lengths differ by less than this share of y's are equal; the earlier term wins


class Chain(NamedTuple):
    """For each problem, l models that are leading parts of one list of terms."""

    order: Array  # (G, m)
    stops: Array  # (G, l): how many of them each model has

    def members(self, count: int) -> Array:
        """Whether each model has each of `count` terms: (G, l, count)."""
        place = np.full((len(self.order), count), count)
        np.put_along_axis(place, self.order, np.arange(self.order.shape[1]), axis=1)
        found: Array = place[:, None] < self.stops[..., None]
        return found


@dataclass(frozen=True, eq=False)
class Candidates:
    search: Search
    groups: tuple[range, ...]  # terms that enter together; a search other than `nested` omits the constant
    constant: int | None  # the term that is in every model
    most: int  # terms in the largest model

    @property
    def fixed(self) -> list[int]:
        return [] if self.constant is None else [self.constant]

    @cached_property
    def widths(self) -> Array:
        return np.array([len(group) for group in self.groups], dtype=np.int64)

    @cached_property
    def sizes(self) -> Array:
        """Every b that a model can have."""
        if self.search == "nested":
            totals = set(np.cumsum(self.widths).tolist())
        else:
            totals = {len(self.fixed)}
            for group in self.groups:
                totals |= {total + len(group) for total in totals}
        return np.array(sorted(total for total in totals if 0 < total <= self.most), dtype=np.int64)

    def chain_of(self, members: Array) -> Chain:
        """One model for each problem, from whether it has each term, (G, p). The constant comes first."""
        counts, turn = members.sum(axis=1, keepdims=True), np.where(members, 1, 2)
        turn[:, self.fixed] = 0
        return Chain(np.argsort(turn, axis=1, kind="stable")[:, : counts.max()], counts)


def candidates_of(design: Design, search: Search, most: int | None = None) -> Candidates:
    groups = [range(*ends) for ends in pairwise([0, *(design.stops or range(1, design.size + 1))])]
    constant = None if search == "nested" else _constant(design)
    groups = [group for group in groups if constant not in group]
    if search == "best" and len(groups) > MOST_FOR_BEST:
        raise LsqlabError(
            f"search is best, which is exact for up to {MOST_FOR_BEST} terms beside the constant, but there "
            f"are {len(groups)}. Give fewer, or use search forward. A factor counts as one."
        )
    found = Candidates(search, tuple(groups), constant, min(most or design.size, design.size))
    if not len(found.sizes):
        raise LsqlabError(
            f"No model has at most {most} terms, since a factor's columns enter together. Allow more."
        )
    return found


def _constant(design: Design) -> int | None:
    """A design that is kept in order names its constant only if that comes first."""
    numbers = [j for j, monomial in enumerate(design.monomials) if monomial and not monomial.powers]
    return next(iter(numbers), None) if design.constant is None else design.constant
