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
from lsqlab.machine.parallel import slices

_GROUP = 12  # coordinates at a time: fewer leave threads waiting for the interpreter, and more cost products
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
    data, to_frame = fit.data, np.ascontiguousarray(fit.span.inverse.T)
    unit = np.sqrt(fit.rss + fit.centred @ fit.centred) or 1.0  # of y, so that its fourth power is a number
    groups = slices(fit.df, _GROUP) if every else [slice(0, fit.df)]
    # Running sums down a group's rows are a product with a triangle of ones, which is faster than cumsum.
    to_room = [-np.tri(len(to_frame[group]))[0 if every else -1 :] for group in groups]
    to_residual = [ones * fit.centred[group] / unit for ones, group in zip(to_room, groups)]

    def sums(rows: slice) -> Array:
        working = data.weighted(fit.span.working(data.inputs[:, rows]), rows)
        weights = None if data.weights is None else data.weights[rows]
        residual, room = fit.target(rows)[None] / unit, np.ones((1, 1))
        found = [_moments(residual, room, weights)]
        for group, lowering, using in zip(groups, to_residual, to_room):
            frame = to_frame[group, : group.stop] @ working[: group.stop]
            residual = _continued(residual, lowering @ frame)
            room = _continued(room, using @ np.square(frame, out=frame))
            found.append(_moments(residual, room, weights))
        return np.hstack(found)

    found = fit.summed(sums)
    weight_squares = data.n if data.weights is None else data.weights @ data.weights
    rss, press = found[:2] * unit**2
    se = press / data.total_weight * relative_se(found[1:], data.total_weight, weight_squares, data.n)
    return np.array([rss, press, se])


def _continued(before: Array, running: Array) -> Array:
    running += before[-1]
    return running


def _moments(residual: Array, room: Array, weights: Array | None) -> Array:
    """For each row of residuals r: Σr², then Σs, Σs² and Σw·s for the squared left-out residuals s."""
    left_out = residual / room
    press = np.vecdot(left_out, left_out)
    if room[-1].min() < LEVERAGE_ONE:
        press[room.min(axis=1) < LEVERAGE_ONE] = np.nan
    left_out *= left_out
    crossed = press if weights is None else left_out @ weights
    return np.array([np.vecdot(residual, residual), press, np.vecdot(left_out, left_out), crossed])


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
