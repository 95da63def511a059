"""Whether a smooth has knots enough: its k is doubled while it presses against them, unless k was given.

A smooth presses when it spends most of its k − 1 df. A curve too fine for its knots can instead look like
no curve at all, so the residuals are also searched for a pattern along each x.
"""

from collections.abc import Callable, Sequence

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design, Smooth
from lsqlab.errors import listing

MOST_K = 320  # time grows as its square; a finer curve is a job for `spline`
_MOST_COLUMNS = 1000
_MOST_WORK = 3e10  # rows times columns squared: a few seconds
_GROW_ABOVE = 0.75  # of k − 1; below this the penalty, not the knots, limits the curve
_WARN_ABOVE = 0.9
_BINS = (16, 64, 256, 1024)  # a pattern shows best in bins somewhat narrower than itself
_LEAST_IN_BIN = 4
_WAVE_ROWS = (20, 2**13)  # among more, a wave that the most knots could follow shows in bins
_SHORTEST_WAVE, _PADDING = 5, 4  # rows a period; and frequencies tried for each of Fourier's
_WAVE_RISK = 1e-3  # of finding one in noise, as for the bins
_CLEAR = 5.0  # standard deviations: by chance, less than once in 1,000 fits


def rows_of(smooth: Smooth, data: Dataset) -> Array | slice:
    """The rows that a smooth applies to."""
    return slice(None) if smooth.by is None else np.flatnonzero(data.inputs[smooth.by[0]] == smooth.by[1])


def has_pattern(x: Array, residuals: Array) -> Array:
    """For each row of `residuals` (R, n), whether its means in bins of x are clearly not zero.

    Each bin is measured against its own spread, so that unequal noise is not taken for a pattern.
    """
    order, found = np.argsort(x), np.zeros(len(residuals), bool)
    if len(x) < _LEAST_IN_BIN:
        return found
    x, residuals = x[order], residuals[:, order]
    squares = residuals * residuals
    if _WAVE_ROWS[0] <= len(x) <= _WAVE_ROWS[1]:
        found |= _has_wave(residuals)
    for bins in {min(each, len(x) // _LEAST_IN_BIN) for each in _BINS}:
        starts = np.unique(np.searchsorted(x, x[np.arange(bins) * len(x) // bins]))
        sums, spreads = (np.add.reduceat(each, starts, axis=1) for each in (residuals, squares))
        counts = np.diff(starts, append=len(x))
        sums -= sums.sum(axis=1, keepdims=True) * (counts / len(x))  # no number of knots moves the level
        statistic = np.sum(sums**2 / np.where(spreads > 0, spreads, np.inf), axis=1)
        deviation = np.sqrt(2 * np.sum(1 - 1 / counts))
        found |= statistic > len(starts) + _CLEAR * deviation
    return found


def _has_wave(residuals: Array) -> Array:
    """Whether one frequency holds most of their variance, as a season does that bins would average out.

    Fisher (1929). Correlated noise spreads its variance over many frequencies.
    """
    n, centred = residuals.shape[1], residuals - residuals.mean(axis=1, keepdims=True)
    powers = np.abs(np.fft.rfft(centred, _PADDING * n)[:, : _PADDING * n // _SHORTEST_WAVE + 1]) ** 2
    by_chance = 1 - (_WAVE_RISK / (n / 2)) ** (1 / (n / 2 - 1))
    return np.asarray(2 / n * powers.max(axis=1) > max(by_chance, 0.5) * np.vecdot(centred, centred))


def pressing(design: Design, data: Dataset, dfs: Array, residuals: Callable[[], Array]) -> Array:
    """Which smooths want more knots and were not given k: (R, smooths), like `dfs`.

    `residuals` gives the weighted and whitened ones, (R, n). It costs a pass over the rows.
    """
    open_ = np.array([not each.k_given and each.k < each.most for each in design.smooths], bool)
    found: Array = open_ & (dfs > _GROW_ABOVE * np.array([each.k - 1 for each in design.smooths]))
    if open_.any() and len(calm := np.flatnonzero(~found.any(axis=1))):
        left = residuals()[calm]
        for j in np.flatnonzero(open_):
            smooth = design.smooths[j]
            rows = rows_of(smooth, data)
            found[calm, j] = has_pattern(data.inputs[smooth.input, rows], left[:, rows])
    return found


def more_knots(design: Design, n: int, presses: Sequence[bool]) -> dict[str, int]:
    """The new k of each effect that can grow. The design never outgrows the rows."""
    room, knots = min(n, _MOST_COLUMNS, (_MOST_WORK / n) ** 0.5) - design.size, {}
    for smooth in (each for each, wants in zip(design.smooths, presses) if wants):
        name, levels = design.effects[smooth.effect].name, len(design.effects[smooth.effect].terms)
        levels //= smooth.k - 1
        k = min(2 * smooth.k, smooth.most, MOST_K)
        if name not in knots and 0 < levels * (k - smooth.k) <= room:
            knots[name], room = k, room - levels * (k - smooth.k)
    return knots


def knot_notes(design: Design, dfs: Array, presses: Sequence[bool]) -> tuple[str, ...]:
    """On the smooths that are still short of knots."""
    short = [
        f"{each.name} (k = {each.k})"
        for each, df, wants in zip(design.smooths, dfs, presses)
        if wants or (each.k < each.most and df > _WARN_ABOVE * (each.k - 1))
    ]
    advice = "Give a larger k" if any(presses) else "Give a larger k, or none"
    return (f"More knots may show more of {listing(short)}. {advice}.",) if short else ()
