"""What the design alone decides: the rank, an orthonormal frame, and the way back to the user's terms."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from lsqlab.arrays import Array, without_rounding
from lsqlab.design.design import Design
from lsqlab.linalg.minimum_norm import CANCELLED, right_inverse, shortest
from lsqlab.linalg.triangle import inverted

_FAR = 1e4  # the frame's size, against that of its constant, at a point far from the data
_OFF_SPAN = 1e-8  # the share of a dependent column, at a new point, that is more than rounding
_SLACK = 10.0  # times a column's own rounding error, likewise
_LARGE = 2**16  # entries, from which it pays to skip a conversion's zeros
_SPARSE = 0.05  # and the share of entries, not zero, up to which it does
_SAFE_SQUARES = (1e-280, 1e280)  # sums of squares in here have lost nothing to overflow or underflow


class Span(Struct, frozen=True, eq=False, dict=True):
    """√w·W[kept] = Q·triangle, and on the data W[dropped] = W[kept]·aliases."""

    design: Design
    kept: Array
    dropped: Array
    triangle: Array
    aliases: Array

    def __post_init__(self) -> None:
        rank, spare = self.kept.size, self.dropped.size
        if (
            {self.kept.dtype.kind, self.dropped.dtype.kind} != {"i"}
            or not np.array_equal(np.sort(np.r_[self.kept, self.dropped]), np.arange(self.design.size))
            or (self.triangle.shape, self.aliases.shape) != ((rank, rank), (rank, spare))
        ):
            raise ValueError("the span does not fit its design")

    @property
    def rank(self) -> int:
        return len(self.kept)

    def ranks(self, sizes: Array) -> Array:
        """The rank of the first so many terms."""
        return np.searchsorted(np.sort(self.kept), sizes)

    @cached_property
    def inverse(self) -> Array:
        return inverted(self.triangle)

    def working(self, inputs: Array) -> Array:
        columns = self.design.columns(inputs)
        return columns if self._keeps_all_in_order else columns[self.kept]

    @cached_property
    def _keeps_all_in_order(self) -> bool:
        return np.array_equal(self.kept, np.arange(self.design.size))

    def frame(self, inputs: Array) -> Array:
        """The functions, of shape (rank, m), that are orthonormal under the data's weights."""
        values: Array = self.inverse.T @ self.working(inputs)
        return values

    def excess(self, inputs: Array) -> Array | None:
        """What each term has at new inputs beyond its dependence on the data: (b, m), or None if nothing."""
        if not len(self.dropped):
            return None
        columns = self.design.columns(inputs)
        kept, dropped = columns[self.kept], columns[self.dropped]
        size = np.abs(dropped) + np.abs(self.aliases.T) @ (np.abs(kept) + self._typical[:, None])
        slack = self.design.rounding[self.dropped, None]
        beyond = without_rounding(dropped - self.aliases.T @ kept, _OFF_SPAN * size + _SLACK * slack, 1.0)
        return self.design.from_user[self.dropped].T @ beyond if beyond.any() else None

    def extended(self, inputs: Array, values: Array, coefficients: Array) -> Array:
        """Fits with coefficients (..., k, b), given their `values` (..., k, m) through the frame alone."""
        excess = self.excess(inputs)
        if self.design.direct is None:
            return values if excess is None else np.asarray(values + coefficients @ excess)
        # Far from the data the frame is huge, and a moderate value would come of cancellation.
        far = lengths(self.frame(inputs).T) * abs(self.triangle[0, 0]) > _FAR
        far |= excess is not None and excess.any(axis=0)
        return np.where(far, coefficients @ self.design.direct(inputs), values) if far.any() else values

    @cached_property
    def sizes(self) -> Array:
        """The length of each working column on the data."""
        sizes = np.empty(self.design.size)
        sizes[self.kept], sizes[self.dropped] = (
            lengths(self.triangle.T),
            lengths((self.triangle @ self.aliases).T),
        )
        return sizes

    @cached_property
    def _typical(self) -> Array:
        """Each kept column's root mean square; or 0, if there is no constant to measure it by."""
        sizes = lengths(self.triangle.T)
        return np.zeros(self.rank) if self.design.constant is None else np.asarray(sizes / sizes[0])

    @cached_property
    def _in_kept(self) -> Array:
        """Each term in the kept working columns: (rank, b)."""
        expansion = self.design.from_user
        combined: Array = expansion[self.kept] + _product(expansion[self.dropped].T, self.aliases.T).T
        return combined

    @cached_property
    def terms_in_frame(self) -> Array:
        """The user's design as Q·M; this is M, of shape (rank, b)."""
        if self.design.from_user.size < _LARGE:
            return np.asarray(self.triangle @ self._in_kept)
        working = np.empty((self.design.size, self.rank))
        working[self.kept], working[self.dropped] = self.triangle.T, self.aliases.T @ self.triangle.T
        return _product(self.design.from_user.T, working).T

    @cached_property
    def _ties(self) -> Array:
        """For each dropped column, a combination of the terms that is zero on the data: (b, dropped)."""
        kept, dropped = self.design.to_user[:, self.kept], self.design.to_user[:, self.dropped]
        size = np.abs(dropped) + _product(np.abs(kept), np.abs(self.aliases))
        return without_rounding(dropped - _product(kept, self.aliases), size, CANCELLED)

    @cached_property
    def estimable(self) -> Array:
        """Whether each term's coefficient is determined, rather than tied to others."""
        return np.asarray(~self._ties.any(axis=1)) if len(self.dropped) else np.ones(self.design.size, bool)

    @cached_property
    def to_terms(self) -> Array:
        """From coordinates in the frame to the coefficients of least norm in the user's units: (b, rank)."""
        convert = self.design.to_user[:, self.kept]
        if not len(self.dropped):
            return _product(convert, self.inverse)
        if self.design.known_rank is None:
            return shortest(_product(convert, self.inverse), self._ties)
        convert = np.where(self.estimable[:, None], convert, right_inverse(self._in_kept))
        return np.asarray(convert @ self.inverse)

    @cached_property
    def unit_se(self) -> Array:
        """Each coefficient's standard error per unit of noise."""
        return np.where(self.estimable, lengths(self.to_terms), np.nan)

    @property
    def condition_number(self) -> float:
        """Of the user's design. Two largest singular values are accurate where a smallest one is not."""
        if len(self.dropped) or not np.isfinite(self.terms_in_frame.sum() + self.to_terms.sum()):
            return np.nan
        return float(np.linalg.norm(self.terms_in_frame, 2) * np.linalg.norm(self.to_terms, 2))


def lengths(vectors: Array) -> Array:
    """Euclidean lengths along the last axis, without overflow or underflow."""
    with np.errstate(over="ignore", under="ignore"):
        squares = np.einsum("...i,...i->...", vectors, vectors)
    norms: Array = np.sqrt(squares, out=np.empty(np.shape(squares)))
    risky = ~((squares > _SAFE_SQUARES[0]) & (squares < _SAFE_SQUARES[1]))
    if risky.any():
        norms[risky] = np.hypot.reduce(vectors[risky], axis=-1, initial=0.0)
    return norms[()]


def _product(conversion: Array, matrix: Array) -> Array:
    """conversion @ matrix. Between many terms and their working columns, nearly every entry is zero."""
    if conversion.size < _LARGE or np.count_nonzero(conversion) > _SPARSE * conversion.size:
        return np.asarray(conversion @ matrix)
    from scipy.sparse import csr_array

    return np.asarray(csr_array(conversion) @ matrix)
