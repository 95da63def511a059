"""Every leading part of a design at once: with z = Qᵀy, the first k coordinates are the fit of rank k."""

from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.linalg.folds import relative_se, training_factors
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
    loocv_se: Array

    def predict(self, inputs: Array) -> Array:
        """Shape (sizes, m). A term that adds no rank has the coefficient 0."""
        fit = self.fit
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
    measured, press, se = _over_rows(fit, every=len(sizes) > 1)[:, ranks if len(sizes) > 1 else [-1]]
    kfold = _held_out_squares(fit, parts)[ranks] / data.total_weight
    for values in (press, se, kfold):
        values[(rss == 0) & np.isfinite(values)] = 0.0
    scores = Scores(data, rss, press, ranks, data.n - ranks)
    return NestedFits(fit, scores, measured, kfold, se)


def _over_rows(fit: LeastSquares, every: bool) -> Array:
    """The RSS, PRESS and LOOCV's standard error for ranks 0, 1, 2, ...; or else for 0 and the whole rank."""
    data, depth = fit.data, min(fit.df, _GROUP)
    padded = -(-fit.df // depth) * depth
    unit = np.sqrt(fit.rss + fit.centred @ fit.centred) or 1.0  # of y, so that its fourth power is a number
    to_frame, steps = np.zeros((padded, fit.df)), np.zeros(padded)
    to_frame[: fit.df], steps[: fit.df] = fit.span.inverse.T, fit.centred / unit
    to_room = -np.tri(depth)
    to_residual = to_room * steps.reshape(-1, 1, depth)

    def sums(rows: slice) -> Array:
        frame = data.weighted(to_frame @ fit.span.working(data.inputs[:, rows]), rows)
        target, weights = fit.target(rows) / unit, None if data.weights is None else data.weights[rows]
        residual = _running(target, to_residual, frame) if every else (target - steps @ frame)[None]
        frame *= frame
        room = _running(1.0, to_room, frame) if every else 1 - frame.sum(axis=0, keepdims=True)
        return np.hstack(
            [_moments(target[None], np.ones((1, 1)), weights), _moments(residual, room, weights)]
        )

    found = fit.summed(sums)
    weight_squares = data.n if data.weights is None else data.weights @ data.weights
    rss, press = found[:2] * unit**2
    se = press / data.total_weight * relative_se(found[1:], data.total_weight, weight_squares, data.n)
    return np.array([rss, press, se])


def _moments(residual: Array, room: Array, weights: Array | None) -> Array:
    """Σr², then Σs, Σs² and Σw·s for the squared left-out residuals s. It overwrites `residual`."""
    squares = np.vecdot(residual, residual)
    residual /= room
    press = np.vecdot(residual, residual)
    if room[-1].min() < LEVERAGE_ONE:
        press[room.min(axis=1) < LEVERAGE_ONE] = np.nan
    residual *= residual
    return np.array(
        [squares, press, np.vecdot(residual, residual), press if weights is None else residual @ weights]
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
    needed = _UNSUPPORTED * np.abs(np.diag(fit.span.triangle))
    for held_out, train in zip(parts, training_factors(parts, merge)):
        rank = int(np.cumprod(np.abs(np.diag(train)[:-1]) > needed).sum())
        steps = held_out[:, :rank] @ (np.linalg.inv(train[:rank, :rank]) * train[:rank, -1])
        errors = np.cumsum(np.c_[-held_out[:, -1], steps], axis=1)
        total[: rank + 1] += np.sum(errors**2, axis=0)
        total[rank + 1 :] = np.nan
    return total
