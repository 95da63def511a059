"""The bootstrap of whole rows, or whole clusters. Efron and Tibshirani (1993), section 9.5.

A resample that holds each row c times moves the coordinates by (Σ c·q·qᵀ)⁻¹·Σ c·q·e, so none is
factored anew. Shapes are those of `sandwich`.
"""

from collections.abc import Iterator

import numpy as np

from lsqlab.arrays import Array
from lsqlab.inference.sandwich import weighted_grams
from lsqlab.machine.parallel import slices
from lsqlab.streams import Purpose, stream

_NUMBERS_AT_ONCE = 2**20
_LEAST_BATCH, _MOST_COUNTS = 16, 2**23  # resamples that share a pass over a long frame, if their counts fit
_IN_CACHE = 2**17  # numbers in the products of one block of rows
_LEAST_ROWS = 256  # of such a block; shorter ones spend their time on calls
_NUDGE = 1e-13  # on a diagonal near 1: lets a singular matrix be inverted, and moves no other's digits
_LOST = 1e10  # an entry of the inverse this large comes of the nudge: the resample has lost rank


def resample_counts(seed: int, resamples: int, units: Array, rank: int) -> Iterator[Array]:
    """How often each row is in each resample, a few resamples at a time. `units` numbers what is drawn."""
    rng, count = stream(seed, Purpose.BOOTSTRAP), int(units.max()) + 1
    least = min(_LEAST_BATCH, _MOST_COUNTS // len(units), _NUMBERS_AT_ONCE // rank**2)
    for part in slices(resamples, max(1, least, _NUMBERS_AT_ONCE // (len(units) * rank))):
        counts = np.empty((part.stop - part.start, len(units)))
        for some in slices(len(counts), max(1, _IN_CACHE // len(units))):
            many = some.stop - some.start
            drawn = rng.integers(count, size=(many, count))
            drawn += count * np.arange(many)[:, None]
            counts[some] = np.bincount(drawn.ravel(), minlength=many * count).reshape(many, -1).take(units, 1)
        yield counts


def _grams(frames: Array, counts: Array) -> Array:
    """Σ c·q·qᵀ for each resample, in blocks of rows."""
    _, rank, n = frames.shape
    blocks = slices(n, max(_LEAST_ROWS, _IN_CACHE // (rank * min(rank, len(counts)))))
    return np.asarray(sum(weighted_grams(frames[..., rows], counts[None, :, rows]) for rows in blocks))


def resampled(
    frames: Array, residuals: Array, counts: Iterator[Array], blind: Array | None = None
) -> tuple[Array, Array]:
    """The covariance over the resamples that keep the design's rank; and their number, (G,).

    Along a `blind` direction no resample moves, so it is held rather than lost with its row.
    """
    (designs, rank, n), responses = frames.shape, residuals.shape[1]
    scores = (frames[:, :, None] * residuals[:, None]).reshape(designs, rank * responses, n)
    held = _NUDGE * np.eye(rank) + (0.0 if blind is None else blind.T @ blind)
    sums, squares = np.zeros((designs, responses, rank)), np.zeros((designs, responses, rank, rank))
    kept = np.zeros(designs, int)
    for some in counts:
        inverses = np.linalg.inv(_grams(frames, some) + held)
        sound = np.abs(np.einsum("gbkk->gbk", inverses)).max(axis=-1) < _LOST
        inverses[~sound] = 0.0
        pulls = (some @ scores.mT).reshape(designs, len(some), rank, responses)
        moves = np.ascontiguousarray((inverses @ pulls).transpose(0, 3, 2, 1))
        sums += moves.sum(axis=-1)
        squares += moves @ moves.mT
        kept += sound.sum(axis=1)
    many = kept[:, None, None, None]
    return (squares - sums[..., None] * sums[..., None, :] / many) / (many - 1), kept
