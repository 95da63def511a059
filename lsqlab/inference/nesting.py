"""Whether one model lies within another on the same rows, and what the larger one adds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lsqlab.arrays import Array, inner, spread_rows
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.design.subset import reassembled
from lsqlab.errors import LsqlabError
from lsqlab.inference.wald import complement
from lsqlab.linalg.least_squares import LeastSquares, least_squares
from lsqlab.linalg.span import Span, lengths
from lsqlab.linalg.triangle import block_rows
from lsqlab.machine.passes import over_blocks

_DEPTH = 40  # rows for each column, among which every cell of a usual size has several
_OUTSIDE = 1e-7  # of a unit function's length: more than this outside the larger model is no rounding


def beyond(span: Span, smaller: Design, data: Dataset, name: str) -> Array:
    """The orthonormal directions of a span's frame that a smaller design lacks: (q, rank)."""
    even = replace(data, weights=None)  # neither weights nor whitening change what a design spans
    large, small = least_squares(span.design, even), least_squares(smaller, even)
    inside = _inside(small, large)
    outside = large.summed(lambda rows: np.sum((small.frame(rows) - inside @ large.frame(rows)) ** 2, axis=1))
    if outside.max() > _OUTSIDE**2:
        raise LsqlabError(
            f"against is {name}, which is not a special case of the model, so no F test compares them. "
            "Leave out or simplify some of the model's own terms; or compare the two on `test` rows."
        )
    if small.df == large.df:
        raise LsqlabError(f"against is {name}, which is the same model on these rows. Leave out a term.")
    return _lacking(span, large, inside)


def _lacking(span: Span, large: LeastSquares, inside: Array) -> Array:
    """The directions of a span's frame beyond some functions, given in the frame of a refit of its design."""
    working = np.zeros((len(inside), span.design.size))
    working[:, large.span.kept] = inside @ large.span.inverse.T
    in_kept = working[:, span.kept] + working[:, span.dropped] @ span.aliases.T
    return complement(in_kept @ span.triangle.T)


class Refits:
    """What a design loses with some of its terms, found by fitting the rest to a few rows that span it."""

    def __init__(self, span: Span, data: Dataset) -> None:
        even = replace(data, weights=None)
        self.span, self.large = span, least_squares(span.design, even.taken(_telling_rows(span, even)))
        if self.large.df < span.rank:
            self.large = least_squares(span.design, even)

    def lost_without(self, terms: Sequence[int]) -> Array:
        """Orthonormal directions of the span's frame: (q, rank)."""
        design, large = self.span.design, self.large
        if not len(rest := np.delete(np.arange(design.size), list(terms))):
            return np.eye(self.span.rank)
        small = least_squares(reassembled(design, rest, large.data), large.data)
        return _lacking(self.span, large, _inside(small, large))


def _inside(small: LeastSquares, large: LeastSquares) -> Array:
    """The projection of one frame on another."""
    return large.summed(lambda rows: inner(small.frame(rows), large.frame(rows)))


def _telling_rows(span: Span, data: Dataset) -> Array:
    """Those of greatest leverage, and so of the smallest cells, with as many from all over the data."""
    count = _DEPTH * span.rank
    if data.n <= 2 * count:
        return np.arange(data.n)
    blocks = over_blocks(
        lambda rows: lengths(span.frame(data.inputs[:, rows]).T), data.n, block_rows(span.rank)
    )
    return np.union1d(
        np.argpartition(np.concatenate(list(blocks)), -count)[-count:], spread_rows(data.n, count)
    )
