"""Least squares: factor once, and derive everything from the factor."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

import numpy as np

from lsqlab.arrays import Array, inner, without_rounding
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.linalg.rank import aliases_of, column_errors, independent_columns, polynomial_rank
from lsqlab.linalg.refinement import MOST_NUMBERS, refined
from lsqlab.linalg.smoother import LEVERAGE_ONE, Points, Writer
from lsqlab.linalg.span import Span, lengths
from lsqlab.linalg.strata import Block, Combinations, Strata, strata_of
from lsqlab.linalg.triangle import block_rows, factor, is_stiff, merge, triangles, weighted_block
from lsqlab.linalg.working import Working, WorkingByStrata
from lsqlab.machine.blas import scipy_linalg
from lsqlab.machine.parallel import Value
from lsqlab.machine.passes import over_blocks

_HOLDS_CONSTANT = 1e-10  # the rms of what the span leaves of a column of ones, if that is only rounding
_UNSEEN = 1e-4  # a term within this share of y's spread does not show in the curve
_ROUNDINGS = 100  # nor does one within this many times y's rounding
_ARITHMETIC = 1e-28  # the share of y's squares about the offset that the factorisation's rounding can leave
_STORAGE = 5e-32  # the same for the offset's, as y itself was rounded to doubles


def rounding_rss(data: Dataset, offset: float, centred_squares: float) -> float:
    """The RSS below which a fit is exact: the rounding of the arithmetic, and of y itself."""
    return _ARITHMETIC * centred_squares + _STORAGE * offset**2 * data.total_weight


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """The fit that minimises Σ w·(y − A·β)²."""

    data: Dataset
    span: Span
    offset: float  # the mean of y, if the model has a constant to take it
    centred: Array  # Qᵀ·√w·(y − offset)
    rss: float
    exact_below: float
    # Rows whose weight would magnify the span's rounding, and the frame there from the factorisation itself.
    heavy: tuple[Array, Array] | None = field(default=None, kw_only=True)
    strata: Strata | None = field(default=None, kw_only=True)  # if factors make most working columns zero

    @property
    def df(self) -> int:
        return self.span.rank

    @property
    def residual_df(self) -> int:
        return self.data.n - self.span.rank

    @property
    def block_rows(self) -> int:
        return block_rows(self.span.design.size + 1)

    @cached_property
    def coordinates(self) -> Array:
        """Qᵀ·√w·y."""
        whole = self.centred.copy()
        whole[0] += self.offset * self.span.triangle[0, 0]
        return whole

    @cached_property
    def coefficients(self) -> Array:
        mapping, data = self.span.to_terms, self.data
        estimates: Array = mapping @ self.coordinates
        # Only a user's own numbers, and few of them, are worth the last digits.
        few = data.random_state is None and data.n * len(mapping) <= MOST_NUMBERS
        if few and not len(self.span.dropped) and not is_stiff(data):
            estimates = refined(estimates, self.span, data)
        if self.rss:
            return estimates
        # In an exact fit, nothing else tells a zero from rounding. But a term that the curve needs must stay.
        rounding = self.exact_below**0.5
        unseen = max(_UNSEEN * lengths(self.centred), _ROUNDINGS * rounding) / lengths(
            self.span.terms_in_frame.T
        )
        return without_rounding(estimates, np.fmin(np.abs(mapping).sum(axis=1) * rounding, unseen), 1.0)

    @cached_property
    def constant_in_frame(self) -> Array | None:
        """Qᵀ·√w·1 if the span holds the constant, as a full set of dummies does with no term 1; else None."""
        if self.span.design.constant is not None:
            return np.asarray(self.span.triangle[:, 0])
        coordinates = self.project(np.ones(self.data.n))
        left = 1 - self.working.along(coordinates)
        return coordinates if left @ left <= _HOLDS_CONSTANT**2 * self.data.n else None

    def over_blocks(self, function: Callable[[slice], Value]) -> Iterator[Value]:
        return over_blocks(function, self.data.n, self.block_rows)

    def summed(self, function: Callable[[slice], Array]) -> Array:
        """The sum of a function over the blocks of rows, always in the same order."""
        return reduce(operator.add, self.over_blocks(function))

    @cached_property
    def working(self) -> Working:
        """The quick way to whatever needs no frame."""
        if self.strata:
            return WorkingByStrata(self.span, self.data.inputs, self.strata)
        return Working(self.span, self.data.inputs)

    def frame(self, rows: slice | Array) -> Array:
        """Rows of Q, transposed: (rank, rows)."""
        frame = self.span.frame(self.data.inputs[:, rows])
        if self.data.root_weights is not None:
            frame *= self.data.root_weights[rows]
        if self.heavy is not None:
            at, exact = self.heavy
            wanted = np.arange(*rows.indices(self.data.n)) if isinstance(rows, slice) else rows
            _, here, there = np.intersect1d(wanted, at, return_indices=True)
            frame[:, here] = exact[:, there]
        return frame

    def target(self, rows: slice | Array) -> Array:
        return self.data.weighted(self.data.y[rows] - self.offset, rows)

    def project(self, values: Array) -> Array:
        """Qᵀ·√w·values."""
        weighted, working = self.data.weighted(values), self.working
        if not self.strata:
            return self.summed(lambda rows: inner(self.frame(rows), weighted[rows]))
        twice = self.data.weighted(weighted)[None]
        sums: Array = reduce(
            operator.add, working.over_blocks(lambda rows: working.against(twice[:, rows], rows))
        )
        return np.asarray(sums[0] @ self.span.inverse)

    def remainder(self, frame: Array, rows: slice | Array) -> tuple[Array, Array]:
        """The weighted residuals and the leverages, given the frame at these rows."""
        leverage = np.einsum("ji,ji->i", frame, frame)
        leverage[leverage > 1] = 1.0
        if not self.rss:
            return np.zeros_like(leverage), leverage
        residual = self.target(rows)
        residual -= self.centred @ frame
        return residual, leverage

    @cached_property
    def _sensitivity(self) -> Array:
        scaled: Array = self.span.to_terms / self.span.unit_se[:, None]
        return scaled

    def _writer(self, frame: Array) -> Writer:
        return lambda scale, out: np.multiply(self._sensitivity @ frame, scale, out=out)

    @cached_property
    def _in_strata(self) -> list[Combinations]:
        """The fitted values less the offset, the frame, and the sensitivities."""
        assert self.strata is not None
        to_frame = self.span.inverse.T
        matrices = (self.centred[None] @ to_frame, to_frame, self._sensitivity @ to_frame)
        return [self.strata.combinations(matrix, self.span.kept) for matrix in matrices]

    def _by_strata(self, block: Block) -> tuple[Array, Array, Writer]:
        data, rows, (fitted, frame, sensitivity) = self.data, block.rows, self._in_strata
        residual = data.y[rows] - self.offset - fitted.write(block, np.empty((1, len(block.places))))[0]
        leverage = frame.squares(block) if data.weights is None else frame.squares(block) * data.weights[rows]

        def write(scale: Array, out: Array) -> Array:
            return sensitivity.write(block, out, data.weighted(scale, rows))

        return residual if self.rss else np.zeros_like(residual), leverage, write

    def points(self, rows: slice | Array) -> Points:
        if self.strata and isinstance(rows, slice) and (block := self.strata.block_at(rows)):
            residual, leverage, writer = self._by_strata(block)
        else:
            frame = self.frame(rows)
            weighted, leverage = self.remainder(frame, rows)
            residual, writer = self.data.unweighted(weighted, rows), self._writer(frame)
        room = 1 - leverage
        if room.min() < LEVERAGE_ONE:
            alone = room < LEVERAGE_ONE
            leverage[alone], room[alone] = 1.0, np.nan
        return Points(residual, leverage, room, writer)


def response_offset(design: Design, data: Dataset) -> float:
    return 0.0 if design.constant is None else data.mean(data.y)


def least_squares(design: Design, data: Dataset, parts: list[Array] | None = None) -> LeastSquares:
    """Fit a design, from the factors of its groups of rows if they are known already."""
    offset = response_offset(design, data)
    if is_stiff(data):
        return _stiff_fit(design, data, offset)
    strata = None if parts else strata_of(design, data)
    whole = strata.triangle(data, offset) if strata else merge(parts or triangles(design, data, offset))
    span, whole = spanned(design, data, whole)
    exact_below = rounding_rss(data, offset, float(whole[:, -1] @ whole[:, -1]))
    return replace(_fit(data, span, offset, whole[:, -1], exact_below), strata=strata)


def spanned(design: Design, data: Dataset, whole: Array) -> tuple[Span, Array]:
    """The span; and the factor, with the kept columns first."""
    errors = column_errors(design, whole, data.total_weight)
    if design.known_rank is None:
        kept = independent_columns(design, whole, errors)
    else:
        kept = np.arange(polynomial_rank(design, data))
    dropped, rank = np.delete(np.arange(design.size), kept), len(kept)
    if not np.array_equal(kept, np.arange(rank)):
        whole = factor(whole[:, [*kept, *dropped, design.size]])
    aliases = np.empty((rank, 0))
    if len(dropped):
        aliases = aliases_of(whole[:rank, :rank], whole[:rank, rank:-1], errors[kept], errors[dropped])
    return Span(design, kept, dropped, whole[:rank, :rank], aliases), whole


def _fit(data: Dataset, span: Span, offset: float, response: Array, exact_below: float) -> LeastSquares:
    rss = float(response[span.rank :] @ response[span.rank :])
    return LeastSquares(
        data, span, offset, response[: span.rank], rss if rss > exact_below else 0.0, exact_below
    )


def _stiff_fit(design: Design, data: Dataset, offset: float) -> LeastSquares:
    """With weights far apart. They change no rank, so that is found without them.

    The heavy rows come first, and choose the order of the columns. Powell and Reid (1969).
    """
    assert data.weights is not None
    even = replace(data, weights=None)
    span, _ = spanned(design, even, triangles(design, even, offset)[0])
    rank, rows = span.rank, np.argsort(-data.weights, kind="stable")
    heavy, order = weighted_block(design, data, offset, rows[:rank]), np.arange(rank)
    free = int(design.constant is not None)
    if not design.ordered and design.known_rank is None and rank > free:
        scaled = factor(heavy[span.kept].T) / np.linalg.norm(span.triangle, axis=0)
        order[free:] = free + scipy_linalg().qr(scaled[free:, free:], mode="r", pivoting=True)[1]
    kept = span.kept[order]
    light = triangles(design, data, offset, [rows[rank:]], kept)
    q, whole = np.linalg.qr(np.concatenate([heavy[[*kept, -1]].T, *light]))
    span = Span(design, kept, span.dropped, whole[:rank, :rank], span.aliases[order])
    # The fit passes through the heaviest rows, so their rounding leaves no residual.
    capped = replace(data, weights=np.minimum(data.weights, data.weights[rows[: rank + 1]].min()))
    squares = float(np.sum(capped.weighted(data.y - offset) ** 2))
    fit = _fit(data, span, offset, whole[:, -1], rounding_rss(capped, offset, squares))
    return replace(fit, heavy=(rows[:rank], q[:rank, :rank].T))
