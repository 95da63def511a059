"""What the design alone decides: the rank, an orthonormal frame, and the way back to the user's terms."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from lsqlab.arrays import Array, triangular, without_rounding
from lsqlab.design.design import Design
from lsqlab.errors import LsqlabError
from lsqlab.machine.blas import scipy_linalg

_FAR = 1e4  # the frame's size, against that of its constant, at a point far from the data
_DEPENDENT = 1e-12  # the share of a centred column that may be rounding


def independent_columns(design: Design, triangle: Array, total_weight: float) -> tuple[Array, Array]:
    """Columns that span the design, and each column's rounding error. Units and origin change neither."""
    columns = triangle[:, : design.size]
    error = _DEPENDENT * np.linalg.norm(columns, axis=0) + design.rounding * np.sqrt(total_weight)
    if design.known_rank is not None:
        return np.arange(design.known_rank), error
    kept = _in_turn(columns, error)
    if len(kept) < design.size and not design.ordered:
        # Where there is a choice, the best conditioned columns are a better frame than the first ones.
        free = int(design.constant is not None)
        scaled = np.nan_to_num(columns[free:, free:] / error[free:])
        pivots = (
            scipy_linalg().qr(scaled, mode="r", pivoting=True)[1]
            if scaled.size
            else range(design.size - free)
        )
        order = np.r_[:free, np.add(pivots, free)]
        kept = order[_in_turn(triangular(columns[:, order]), error[order])]
    return kept, error


def _in_turn(columns: Array, error: Array) -> Array:
    """The columns of a triangle that add to the span of those before them.

    A column adds nothing if what is left of it is within the rounding of the combination that cancels it.
    """
    most = min(columns.shape)
    frame, inverse = np.zeros((most, len(columns))), np.zeros((most, most))
    kept: list[int] = []
    for j, column in enumerate(columns.T):
        if (rank := len(kept)) == most:
            break
        known = frame[:rank, : j + 1]
        inside = known @ column[: j + 1]
        rest = column[: j + 1] - inside @ known
        rest -= (known @ rest) @ known
        combination, length = inverse[:rank, :rank] @ inside, np.sqrt(rest @ rest)
        if length > error[j] + np.abs(combination) @ error[kept]:
            frame[rank, : j + 1] = rest / length
            inverse[:rank, rank], inverse[rank, rank] = -combination / length, 1 / length
            kept.append(j)
    if not kept:
        raise LsqlabError("Every term is zero at every point. Add a term that is not, such as 1.")
    return np.array(kept)


def aliases_of(triangle: Array, dropped: Array, kept_error: Array, dropped_error: Array) -> Array:
    """The dropped columns in terms of the kept ones, with the shares that are only rounding set to zero."""
    aliases = np.linalg.solve(triangle, dropped)
    uncertainty = (dropped_error + kept_error @ np.abs(aliases)) / 10
    reach = np.linalg.norm(np.linalg.inv(triangle), axis=1)
    cleaned = without_rounding(aliases, np.outer(reach, uncertainty), 1.0)
    # Among nearly dependent columns even large shares are uncertain, but they cannot all be removed.
    harmless = np.linalg.norm(triangle @ (aliases - cleaned), axis=0) <= 10 * uncertainty
    least = without_rounding(aliases, np.outer(1 / np.linalg.norm(triangle, axis=0), uncertainty), 1.0)
    return np.where(harmless, cleaned, least)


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
        return np.linalg.inv(self.triangle)

    def working(self, inputs: Array) -> Array:
        columns = self.design.columns(inputs)
        return columns[self.kept] if len(self.dropped) else columns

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
        beyond = without_rounding(dropped - self.aliases.T @ kept, size + 1e9 * slack, 1e-8)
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
    def _typical(self) -> Array:
        sizes: Array = np.linalg.norm(self.triangle, axis=0)
        return sizes / sizes[0] if self.design.constant is not None else 0 * sizes

    @cached_property
    def _in_kept(self) -> Array:
        """Each term in the kept working columns: (rank, b)."""
        expansion = self.design.from_user
        combined: Array = expansion[self.kept] + self.aliases @ expansion[self.dropped]
        return combined

    @cached_property
    def terms_in_frame(self) -> Array:
        """The user's design as Q·M; this is M, of shape (rank, b)."""
        coordinates: Array = self.triangle @ self._in_kept
        return coordinates

    @cached_property
    def _null(self) -> tuple[Array, Array]:
        """The terms that the kept columns involve, and their shares in each combination that is zero."""
        convert = self.design.to_user
        involved = np.flatnonzero(convert[:, self.kept].any(axis=1))
        kept, dropped = convert[np.ix_(involved, self.kept)], convert[np.ix_(involved, self.dropped)]
        size = np.abs(dropped) + np.abs(kept) @ np.abs(self.aliases)
        return involved, without_rounding(dropped - kept @ self.aliases, size, 1e-10)

    @cached_property
    def estimable(self) -> Array:
        """Whether each term's coefficient is determined, rather than tied to others."""
        free = np.full(self.design.size, not len(self.dropped))
        if len(self.dropped):
            involved, shares = self._null
            free[involved] = ~shares.any(axis=1)
        return free

    @cached_property
    def to_terms(self) -> Array:
        """From coordinates in the frame to the coefficients of least norm in the user's units: (b, rank)."""
        design, convert = self.design, self.design.to_user[:, self.kept]
        if len(self.dropped) and design.known_rank is not None:
            convert = np.where(self.estimable[:, None], convert, _right_inverse(self._in_kept))
        elif len(self.dropped):
            # Each working column is one term. Only tied terms may trade size, however large the others.
            involved, shares = self._null
            tied = ~self.estimable[involved]
            held, dropped = involved[tied], design.from_user[self.dropped].argmax(axis=1)
            if len(held):
                ties = np.c_[np.eye(len(held)), -shares[tied]]
                convert[np.r_[held, dropped]] = _right_inverse(ties) @ convert[held]
        mapping: Array = convert @ self.inverse
        return mapping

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
    norms: Array = np.hypot.reduce(vectors, axis=-1, initial=0.0)
    return norms


def _right_inverse(matrix: Array) -> Array:
    """The pseudoinverse at full row rank. Sorting and pivoting keep it right for columns of any size."""
    if not np.isfinite(matrix).all():
        return np.full(matrix.T.shape, np.nan)
    linalg = scipy_linalg()
    order = np.argsort(-np.abs(matrix).max(axis=0), kind="stable")
    q, r, pivots = linalg.qr(matrix.T[order], mode="economic", pivoting=True)
    result = np.empty(matrix.T.shape)
    result[np.ix_(order, pivots)] = linalg.blas.dtrsm(1.0, r, q.T).T
    return result
