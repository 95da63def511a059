"""Every leading part of a design at once: with z = Qᵀy, the first k coordinates are the fit of rank k."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.linalg.least_squares import LeastSquares, least_squares, response_offset
from lsqlab.linalg.smoother import LEVERAGE_ONE, Scores
from lsqlab.linalg.triangle import merge, triangles

_GROUP = 10  # rows summed by one triangular product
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
    ranks = fit.span.ranks(sizes)
    mask = leading(ranks, fit.df)
    rss = fit.rss + (1 - mask) @ fit.centred**2
    rss[rss <= fit.exact_below] = 0.0
    every = len(sizes) > 1  # or else only the whole model
    depth = min(fit.df, _GROUP)
    padded = -(-fit.df // depth) * depth
    to_frame, steps = np.zeros((padded, fit.df)), np.zeros(padded)
    to_frame[: fit.df], steps[: fit.df] = fit.span.inverse.T, fit.centred
    to_room = -np.tri(depth)
    to_residual = to_room * steps.reshape(-1, 1, depth)

    def sums(rows: slice) -> Array:
        frame = to_frame @ fit.span.working(data.inputs[:, rows])
        if data.root_weights is not None:
            frame *= data.root_weights[rows]
        target = fit.target(rows)
        residual = _running(target, to_residual, frame) if every else (target - steps @ frame)[None]
        frame *= frame
        room = _running(1.0, to_room, frame) if every else 1 - frame.sum(axis=0, keepdims=True)
        squares = np.vecdot(residual, residual)
        untouched = np.vecdot(target, target)  # the model of rank 0
        residual /= room
        press = np.vecdot(residual, residual)
        if room[-1].min() < LEVERAGE_ONE:
            press[room.min(axis=1) < LEVERAGE_ONE] = np.nan
        return np.column_stack([[untouched, untouched], [squares, press]])

    measured, press = fit.summed(sums)[:, ranks if every else [-1]]
    kfold = _held_out_squares(fit, parts)[ranks] / data.total_weight
    inexact = rss > 0
    return NestedFits(
        fit, Scores(data, rss, press * inexact, ranks, data.n - ranks), measured, kfold * inexact
    )


def _running(start: Array | float, triangles: Array, values: Array) -> Array:
    """start + the running sums down the rows of `values`, as a chain of small triangular products."""
    sums: Array = triangles @ values.reshape(-1, triangles.shape[-1], values.shape[1])
    for group in sums:
        group += start
        start = group[-1]
    return sums.reshape(values.shape)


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
