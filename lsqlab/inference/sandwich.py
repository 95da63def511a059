"""Covariances that take the noise's size, and its correlation, from the residuals themselves.

In an orthonormal frame the bread of a sandwich is the identity, and each is a sum of outer products of
scores q·e: one by one, by cluster, or over a moving window. Every function takes G frames of shape
(G, k, n) with K vectors of weighted residuals each, (G, K, n), and gives (G, K, k, k).
"""

from collections.abc import Callable

import numpy as np

from lsqlab.arrays import Array, inner
from lsqlab.groups import grouped_order, run_sums
from lsqlab.linalg.smoother import LEVERAGE_ONE
from lsqlab.machine.passes import over_blocks

_MOST_PRODUCTS = 2**22  # numbers in a table of every product of two of a frame's functions
_BARTLETT = 1.1447  # the constant of the best bandwidth for this kernel: Andrews (1991), equation 6.2
LONGEST_WINDOW = 0.25  # of the series; residuals sum to zero, so a longer window shrinks the variance


def weighted_grams(frames: Array, weights: Array) -> Array:
    """Σ weight·q·qᵀ for M vectors of weights, (G, M, n) or (1, M, n)."""
    (count, rank, n), many = frames.shape, weights.shape[1]
    if count == many == 1:
        return inner(frames[0] * weights[0], frames[0])[None, None]
    if many <= rank or frames.size * rank > _MOST_PRODUCTS:
        grams: Array = (frames[:, None] * weights[:, :, None]) @ frames.mT[:, None]
        return grams
    products = (frames[:, :, None] * frames[:, None]).reshape(count, rank * rank, n)
    return np.reshape(weights @ products.mT, (count, many, rank, rank))


def leverages(frames: Array) -> Array:
    found: Array = np.einsum("gkn,gkn->gn", frames, frames)
    return found


def unequal(frames: Array, residuals: Array, power: int, leverage: Array | None = None) -> Array:
    """Σ q·qᵀ·e²/(1 − h)^power: HC0, HC2 and HC3. MacKinnon and White (1985)."""
    squares = residuals * residuals
    if power:
        room = 1 - (leverages(frames) if leverage is None else leverage)
        room[room < LEVERAGE_ONE] = np.inf
        squares /= (room**power)[:, None]
    return weighted_grams(frames, squares)


def clustered(frames: Array, residuals: Array, cluster: Array) -> Array:
    """Σ s·sᵀ, with s the sum of the scores in a cluster. Liang and Zeger (1986)."""
    order = grouped_order(cluster)
    sums, _ = run_sums(frames[:, None][..., order] * residuals[:, :, None][..., order], cluster[order])
    found: Array = sums @ sums.mT
    return found


def lag_one(residuals: Array) -> Array:
    """The correlation of neighbours along the last axis."""
    found: Array = np.vecdot(residuals[..., 1:], residuals[..., :-1]) / np.vecdot(residuals, residuals)
    return found


def usual_lags(residuals: Array) -> Array:
    """The lags that would be best if these residuals, in order of time, were AR(1): (G, K)."""
    n, rho = residuals.shape[-1], np.nan_to_num(lag_one(residuals))
    best = _BARTLETT * np.cbrt(n * (2 * rho / (1 - rho * rho)) ** 2)
    lags: Array = np.minimum(best, LONGEST_WINDOW * n).astype(np.intp)
    return lags


def bartlett(frames: Array, residuals: Array, lags: Array) -> Array:
    """Newey and West (1987), for rows in order of time, and lags below n, of shape (G, K).

    Two rows l apart share L + 1 − l of the windows of L + 1 rows, which is Bartlett's weight times L + 1.
    """
    (_, rank, n), flat = frames.shape, lags.ravel()
    totals = (frames[:, None] * residuals[:, :, None]).reshape(-1, rank, n)
    np.cumsum(totals, axis=-1, out=totals)
    found = np.empty((len(flat), rank, rank))
    for lag in np.unique(flat).tolist():
        own = flat == lag
        some = totals if own.all() else totals[own]
        width = lag + 1
        sums = np.concatenate([some, np.repeat(some[..., -1:], width - 1, axis=-1)], axis=-1)
        sums[..., width:] -= some[..., :-1]
        found[own] = sums @ sums.mT / width
    return found.reshape(*lags.shape, rank, rank)


def bartlett_in_blocks(scores: Callable[[slice], Array], n: int, lag: int, block_rows: int) -> Array:
    """The same for one fit, whose scores (k, rows) are never held whole: (k, k).

    As the window moves on, its sum gains one row and loses another. A block adds up those changes
    from zero, and is then shifted by the sum that the blocks before it reached.
    """
    width, rank = lag + 1, len(scores(slice(0, 1)))

    def block(ends: slice) -> tuple[Array, Array, Array, int]:
        sums = np.zeros((rank, ends.stop - ends.start))
        if ends.start < n:
            sums[:, : n - ends.start] = scores(slice(ends.start, min(ends.stop, n)))
        if ends.stop > width:
            lost = scores(slice(max(ends.start - width, 0), ends.stop - width))
            sums[:, -lost.shape[1] :] -= lost
        np.cumsum(sums, axis=1, out=sums)
        return inner(sums, sums), sums.sum(axis=1), sums[:, -1].copy(), sums.shape[1]

    found, reached = np.zeros((rank, rank)), np.zeros(rank)
    for products, total, last, count in over_blocks(block, n + lag, block_rows):
        shift = np.outer(reached, total + count * reached / 2)
        found += products + shift + shift.T
        reached += last
    return found / width
