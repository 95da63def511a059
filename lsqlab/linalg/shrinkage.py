"""The algebra of ridge, for one design or a stack: one SVD, whose directions each λ only reweights.

Hastie, Tibshirani and Friedman, The Elements of Statistical Learning, section 3.4.1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, without_rounding
from lsqlab.errors import LsqlabError
from lsqlab.linalg.search import DECADE
from lsqlab.linalg.span import lengths
from lsqlab.machine.blas import scipy_linalg

_GRADED = 1e-6  # singular values spread wider than this need an SVD of high relative accuracy


class Shrinkage(NamedTuple):
    """With c = rotationᵀ·Qᵀy, ridge fits Q·rotation·(keep·c), and its coefficients are loadings·(keep·c)."""

    rotation: Array  # (..., rank, rank)
    squares: Array  # (..., rank): squared singular values; infinite for the constant
    loadings: Array  # (..., b, rank)
    free: int  # 1 if there is a constant, which is never penalised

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

    def scan(self, per_decade: int) -> Array:
        """log λ, from where every direction is kept to 1 in 10⁴ to where each is lost to that."""
        logs = np.log(self.squares[..., self.free :])
        first = np.floor(logs.min(axis=-1, keepdims=True) / DECADE - 4 + 1e-6)
        decades = np.max(np.ceil(logs.max(axis=-1, keepdims=True) / DECADE + 4 - 1e-6) - first)
        scan: Array = (first + np.arange(decades * per_decade + 1) / per_decade) * DECADE
        return scan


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
    return Shrinkage(rotation, squares, loadings, free)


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


def leftover(residual: Array, leverage: Array, size: Array | float) -> tuple[Array, Array]:
    """Least squares' residuals and 1 − h, exactly zero where only rounding is left. `size` is y's."""
    room = 1 - leverage
    open_ = np.abs(room) > 1e-13
    return np.where(open_, residual, without_rounding(residual, size)), room * open_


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
