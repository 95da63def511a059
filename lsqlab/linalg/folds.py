"""What every cross-validation shares: the factor of all folds but one, and the score's standard error."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

import numpy as np

from lsqlab.arrays import Array

_EQUAL = 1e-12  # scores within this share of each other differ only by rounding


def training_factors(parts: Sequence[Array], merge: Callable[[Sequence[Array]], Array]) -> Iterator[Array]:
    """For each fold in turn, the square factor of the others, from each one's own in three merges a fold."""
    *batch, _, width = parts[0].shape
    nothing = np.zeros((*batch, width, width))
    before = accumulate(parts, lambda *pair: merge(pair), initial=nothing)
    after = list(accumulate(parts[:0:-1], lambda *pair: merge(pair), initial=nothing))[::-1]
    return (merge(pair) for pair in zip(before, after))


def relative_se(sums: Array, weight: Array | float, weight_squares: Array | float, count: int) -> Array:
    """The standard error of a cross-validated score, as a share of it, over `count` rows or folds.

    Each has a weight w and a weighted squared error s, and `sums` is Σs, Σs² and Σw·s in any one unit.
    The score is m = Σs/Σw, with variance Σ(s − m·w)²/(Σw)² · count/(count − 1).
    """
    total, squares, crossed = sums
    spread = squares / total**2 - 2 * crossed / (total * weight) + weight_squares / weight**2
    return np.where(total == 0, 0.0, np.sqrt(np.maximum(spread, 0.0) * np.divide(count, count - 1)))


def least(scores: Array, slack: Array | float = 0.0) -> Array:
    """Along the last axis, the first score within `slack` of the least, to rounding; −1 if all are NaN."""
    lowest = np.fmin.reduce(scores, axis=-1, keepdims=True)
    near = scores <= lowest + np.where(np.isfinite(lowest), _EQUAL * np.abs(lowest), 0.0) + slack
    return np.where(near.any(axis=-1), near.argmax(axis=-1), -1)


def within_one_se(scores: Array, se: Array) -> Array:
    """The first score within one standard error of the least, that being the least's own."""
    return least(scores, np.take_along_axis(se, least(scores)[..., None], axis=-1))
