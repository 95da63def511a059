"""Of all the coefficients that give one fit, the shortest, however different the terms' units are.

`ties` has a column for each combination of the terms that is zero on the data. Adding one to the coefficients
changes no fitted value, so the shortest are those orthogonal to them all.
"""

import numpy as np

from lsqlab.arrays import Array, without_rounding
from lsqlab.machine.blas import scipy_linalg

_MANY = 256  # tied terms, from which pivoting takes longer than the whole fit
_BALANCED = 1e4  # shares below this lose a plain QR no digits that matter
CANCELLED = 1e-10  # a sum this small, against its parts, is a share that rounding made of zero


def shortest(coefficients: Array, ties: Array) -> Array:
    """For coefficients (b, k). Only tied terms trade size, however large the others are."""
    tied = np.flatnonzero(ties.any(axis=1))
    spare, shares = _solved_for_spare(coefficients[tied], ties[tied])
    held, spare, shares = np.delete(tied, spare), tied[spare], np.delete(shares, spare, axis=0)
    moved = coefficients[held]
    if coefficients[spare].any():
        moved = moved - shares @ coefficients[spare]
    found = coefficients.copy()
    found[spare] = 0.0
    if len(held):
        found[np.r_[held, spare]] = _spread(moved, shares)
    return found


def _solved_for_spare(coefficients: Array, ties: Array) -> tuple[Array, Array]:
    """For each tie, a term that the fit can do without; and the ties, recombined to hold one each."""
    spare = np.flatnonzero(~coefficients.any(axis=1))
    own = ties[spare]
    if len(spare) == ties.shape[1] == np.count_nonzero(own) and own.any(axis=0).all():
        return spare[np.abs(own).argmax(axis=0)], ties / own.sum(axis=0)
    # A share may exceed 1 only by the ratio of two terms' units, so that none comes of cancellation.
    if ties.shape[1] >= _MANY:  # the same pivots, by LAPACK, but with no share cleared of rounding
        places, lower, _ = scipy_linalg().lu(ties, p_indices=True, check_finite=False)
        count = ties.shape[1]
        shares = (
            scipy_linalg()
            .solve_triangular(lower[:count], lower.T, trans="T", lower=True, check_finite=False)
            .T
        )
        return np.argsort(places)[:count], shares[places]
    shares, spare = ties.copy(), np.empty(ties.shape[1], int)
    for k in range(len(spare)):
        spare[k] = row = np.abs(shares[:, k]).argmax()
        shares[:, k] /= shares[row, k]
        others = np.flatnonzero((shares[row] != 0) & (np.arange(len(spare)) != k))
        taken = np.outer(shares[:, k], shares[row, others])
        shares[:, others] = without_rounding(shares[:, others] - taken, np.abs(taken), CANCELLED)
    return spare, shares


def _spread(held: Array, shares: Array) -> Array:
    """The shortest [held + shares·t; t]."""
    if len(shares) < _MANY or not np.abs(shares).max() < _BALANCED:
        spread: Array = right_inverse(np.c_[np.eye(len(shares)), -shares]) @ held
        return spread
    linalg = scipy_linalg()
    q, r = linalg.qr(np.r_[shares, np.eye(shares.shape[1])], mode="economic", check_finite=False)
    steps = -linalg.solve_triangular(r, q[: len(shares)].T @ held, check_finite=False)
    return np.concatenate([held + shares @ steps, steps])


def right_inverse(matrix: Array) -> Array:
    """The pseudoinverse at full row rank. Sorting and pivoting keep it right for columns of any size."""
    if not np.isfinite(matrix).all():
        return np.full(matrix.T.shape, np.nan)
    linalg = scipy_linalg()
    order = np.argsort(-np.abs(matrix).max(axis=0), kind="stable")
    q, r, pivots = linalg.qr(matrix.T[order], mode="economic", pivoting=True)
    result = np.empty(matrix.T.shape)
    result[np.ix_(order, pivots)] = linalg.blas.dtrsm(1.0, r, q.T).T
    return result
