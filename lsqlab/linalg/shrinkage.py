"""The algebra of ridge, for one design or a stack: one SVD, whose directions each λ only reweights.

Hastie, Tibshirani and Friedman, The Elements of Statistical Learning, section 3.4.1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, without_rounding
from lsqlab.errors import LsqlabError
from lsqlab.linalg.search import DECADE
from lsqlab.linalg.smoother import gcv, reml
from lsqlab.linalg.span import lengths
from lsqlab.machine.blas import scipy_linalg

_GRADED = 1e-6  # singular values spread wider than this need an SVD of high relative accuracy
_PER_DECADE = 4  # steps of the scan: a criterion has no dip narrower than this
_CANCELLATION = 1e4  # LOOCV loses the square of this factor in accuracy, which leaves eight digits
_NO_ROOM = 1e-13  # 1 − h below this is the rounding of h = 1


class Shrinkage(NamedTuple):
    """With c = rotationᵀ·Qᵀy, ridge fits Q·rotation·(keep·c), and its coefficients are loadings·(keep·c)."""

    rotation: Array  # (..., rank, rank)
    squares: Array  # (..., rank): squared singular values; infinite for the constant
    loadings: Array  # (..., b, rank)
    free: int  # 1 if there is a constant, which is never penalised
    resolved_from: Array  # (..., 1): below this λ, the fit rests on terms that cancel to rounding

    def keep(self, penalties: Array) -> Array:
        """s²/(s² + λ), of shape (..., L, rank) for penalties (..., L)."""
        return 1 / (1 + penalties[..., None] / self.squares[..., None, :])

    def lose(self, penalties: Array) -> Array:
        """1 − keep, without the cancellation."""
        share: Array = penalties[..., None] / (self.squares[..., None, :] + penalties[..., None])
        return share

    def degrees(self, penalties: Array) -> Array:
        df: Array = self.keep(penalties).sum(axis=-1)
        return df

    def scan(self, interpolates: bool) -> Array:
        """log λ, from where every direction is kept to 1 in 10⁴ to where each is lost to that.

        Near an interpolant a criterion may be a ratio of roundings, so it starts where they are resolved.
        """
        logs = np.log(self.squares[..., self.free :])
        first = np.floor(logs.min(axis=-1, keepdims=True) / DECADE - 4 + 1e-6)
        if interpolates:
            first = np.maximum(first, np.ceil(np.log10(self.resolved_from)))
        decades = np.max(np.ceil(logs.max(axis=-1, keepdims=True) / DECADE + 4 - 1e-6) - first)
        scan: Array = (first + np.arange(decades * _PER_DECADE + 1) / _PER_DECADE) * DECADE
        return scan


def shrunk_rss(base_rss: Array | float, lose: Array, coordinates: Array) -> Array:
    """Least squares' RSS, plus what is given up of each coordinate. Those run along the last axis."""
    rss: Array = base_rss + np.vecdot(lose * lose, coordinates * coordinates)
    return rss


class Turned(NamedTuple):
    """Responses in ridge's directions, and the sums that need no pass over the points.

    For coordinates (..., rank) and penalties (..., L), each answer has shape (..., L).
    """

    core: Shrinkage
    coordinates: Array
    base_rss: Array  # of least squares, (...)
    spare_df: int  # least squares' residual df

    @property
    def n(self) -> int:
        return self.spare_df + int(self.coordinates.shape[-1])

    def rss(self, penalties: Array) -> Array:
        return shrunk_rss(self.base_rss[..., None], self.core.lose(penalties), self.coordinates[..., None, :])

    def residual_df(self, penalties: Array) -> Array:
        df: Array = self.spare_df + self.core.lose(penalties).sum(axis=-1)
        return df

    def gcv(self, penalties: Array) -> Array:
        return gcv(self.rss(penalties), self.n, self.residual_df(penalties))

    def reml(self, penalties: Array) -> Array:
        free = self.core.free
        lose, coordinates = self.core.lose(penalties)[..., free:], self.coordinates[..., None, free:]
        penalised_rss = self.base_rss[..., None] + np.vecdot(lose, coordinates**2)
        return reml(penalised_rss, -np.log(lose).sum(axis=-1), self.n - free)


def shrinkage(terms: Array, constant: int | None, scales: Array) -> Shrinkage:
    """Decompose designs given in their own frames, (..., rank, b). `scales` (..., b) divide the columns."""
    free, (rank, size) = int(constant is not None), terms.shape[-2:]
    if rank == free:
        raise LsqlabError(
            "Ridge has nothing to shrink: no term varies. Give b of 2 or more, and x that varies."
        )
    penalised = [j for j in range(size) if j != constant]
    scales = np.where(scales > 0, scales, 1.0)[..., None, penalised]
    scaled = terms[..., free:, penalised] / scales
    if not np.abs(scaled).max() < 1e150:
        raise LsqlabError("The terms are too large for ridge. Use smaller units of x, or fewer terms.")
    left, singular, right = np.linalg.svd(scaled, full_matrices=False)
    for index in map(tuple, np.argwhere(singular[..., -1] < _GRADED * singular[..., 0])):
        values, v, u, work, _, _ = scipy_linalg().lapack.dgejsv(scaled[index].T, joba=2, jobr=0, jobp=1)
        left[index], singular[index], right[index] = u, values * work[0] / work[1], v.T
    singular = np.maximum(singular, 1e-150)
    stack = terms.shape[:-2]
    rotation, squares = np.zeros((*stack, rank, rank)), np.full((*stack, rank), np.inf)
    loadings = np.zeros((*stack, size, rank))
    rotation[..., 0, 0] = 1.0
    rotation[..., free:, free:], squares[..., free:] = left, singular**2
    loadings[..., penalised, free:] = (right / singular[..., None] / scales).mT
    if constant is not None:
        level = np.eye(rank)[0] - (terms[..., :1, :] @ loadings)[..., 0, :]
        loadings[..., constant, :] = level / terms[..., 0, constant, None]
    # How much larger the terms of each direction are than their sum. A share `keep` of that reaches the fit.
    cancellation = lengths(right * lengths(scaled.mT)[..., None, :]) / singular
    resolved_from = np.max(
        singular**2 * (cancellation / _CANCELLATION - 1), axis=-1, keepdims=True, initial=0.0
    )
    return Shrinkage(rotation, squares, loadings, free, resolved_from)


def standard_deviations(
    terms: Array, roots: Array, columns: Callable[[], Array], constant: int | None
) -> Array:
    """Each term's, with divisor Σw. The weighted `columns` (..., b, n) are needed only without a constant."""
    total_weight = np.vecdot(roots, roots)[..., None]
    if constant is None:
        weighted = columns()
        centred = weighted - (weighted @ roots[..., None] / total_weight[..., None]) * roots[..., None, :]
    else:
        centred = terms[..., 1:, :].mT  # the frame's first vector is the constant
    deviations: Array = lengths(centred) / np.sqrt(total_weight)
    return deviations


def leftover(residual: Array, leverage: Array, size: Array | float, spare_df: int) -> tuple[Array, Array]:
    """Least squares' residuals and 1 − h, exactly zero where only rounding is left. `size` is y's."""
    if not spare_df:
        return np.zeros_like(residual), np.zeros_like(leverage)
    room = 1 - leverage
    has_room = np.abs(room) > _NO_ROOM
    return np.where(has_room, residual, without_rounding(residual, size)), np.where(has_room, room, 0.0)


def press(directions: Array, residual: Array, room: Array, lose: Array, coordinates: Array) -> Array:
    """Σ(r/(1 − h))² for each λ, from least squares' r and 1 − h plus what ridge gives up.

    Shapes: directions (..., rank, m); residual and room (..., m); lose (..., L, rank).
    """
    errors = (lose * coordinates[..., None, :]) @ directions
    errors += residual[..., None, :]
    rooms = lose @ (directions * directions)
    rooms += room[..., None, :]
    errors /= rooms
    sums: Array = np.vecdot(errors, errors)
    return sums
