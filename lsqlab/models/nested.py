"""Every leading part of a design at once: with z = Qᵀy, the first k coordinates are the fit of rank k."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.bases.design import Design
from lsqlab.data.dataset import Dataset
from lsqlab.models.least_squares import LeastSquares, least_squares, response_offset
from lsqlab.models.smoother import LEVERAGE_ONE, Scores
from lsqlab.models.triangle import merge, triangles

_UNSUPPORTED = 1e-7  # a training set with less of a column than this cannot estimate its coefficient


class NestedFits(NamedTuple):
    """One entry for each size asked for."""

    fit: LeastSquares
    scores: Scores
    measured_rss: Array  # summed from the residuals themselves, as a check on the factor
    kfold: Array

    def predict(self, inputs: Array) -> Array:
        """Shape (sizes, m)."""
        fit = self.fit
        if len(self.kfold) == 1:
            return fit.predict(inputs).mean[None]
        values: Array = fit.offset + (leading(self.scores.df, fit.df) * fit.centred) @ fit.span.frame(inputs)
        return values


def leading(ranks: Array, rank: int) -> Array:
    """For each of the ranks, ones over the coordinates that its model keeps."""
    mask: Array = np.arange(rank) < ranks[:, None]
    return mask.astype(float)


def nested_fits(design: Design, data: Dataset, sizes: Array, folds: list[Array]) -> NestedFits:
    parts = triangles(design, data, response_offset(design, data), folds)
    fit = least_squares(design, data, parts)
    ranks = np.searchsorted(fit.span.kept, sizes)
    mask = leading(ranks, fit.df)
    rss = fit.rss + (1 - mask) @ fit.centred**2
    rss[rss <= fit.exact_below] = 0.0
    # A last row of the frame holds the target, or 1, so that one product gives residuals, or 1 − h.
    to_residual = np.c_[-mask * fit.centred, np.ones(len(sizes))]
    to_room = np.c_[-mask, np.ones(len(sizes))]

    def sums(rows: slice) -> Array:
        frame = np.empty((fit.df + 1, rows.stop - rows.start))
        np.matmul(fit.span.inverse.T, fit.span.working(data.inputs[:, rows]), out=frame[:-1])
        if data.root_weights is not None:
            frame[:-1] *= data.root_weights[rows]
        frame[-1] = fit.target(rows)
        residual = to_residual @ frame
        frame *= frame
        frame[-1] = 1.0
        room = to_room @ frame
        squares = np.vecdot(residual, residual)
        residual /= room
        press = np.vecdot(residual, residual)
        if room[-1].min() < LEVERAGE_ONE:
            press[room.min(axis=1) < LEVERAGE_ONE] = np.nan
        return np.array([squares, press])

    measured, press = fit.summed(sums)
    kfold = _held_out_squares(fit, parts)[ranks] / data.total_weight
    inexact = rss > 0
    return NestedFits(
        fit, Scores(data, rss, press * inexact, ranks, data.n - ranks), measured, kfold * inexact
    )


def _held_out_squares(fit: LeastSquares, parts: list[Array]) -> Array:
    """The squared error of predicting each fold from the others, summed, for ranks 0, 1, 2, ..."""
    total = np.zeros(fit.df + 1)
    if len(parts) < 2:
        return total + np.nan
    parts = [part[:, [*fit.span.kept, -1]] for part in parts]
    nothing = np.zeros((fit.df + 1, fit.df + 1))
    before = accumulate(parts, lambda *pair: merge(pair), initial=nothing)
    after = list(accumulate(parts[:0:-1], lambda *pair: merge(pair), initial=nothing))[::-1]
    needed = _UNSUPPORTED * np.abs(np.diag(fit.span.triangle))
    for held_out, left, right in zip(parts, before, after):
        train = merge([left, right])
        rank = int(np.cumprod(np.abs(np.diag(train)[:-1]) > needed).sum())
        steps = held_out[:, :rank] @ (np.linalg.inv(train[:rank, :rank]) * train[:rank, -1])
        errors = np.cumsum(np.c_[-held_out[:, -1], steps], axis=1)
        total[: rank + 1] += np.sum(errors**2, axis=0)
        total[rank + 1 :] = np.nan
    return total
