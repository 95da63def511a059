"""The estimators that `montecarlo` compares. Each solves a whole block of repetitions at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import Settings
from lsqlab.inference.intervals import critical_value
from lsqlab.linalg import search
from lsqlab.linalg.huber import huber as huber_fits
from lsqlab.linalg.ridge import RidgePath
from lsqlab.linalg.shrinkage import Shrinkage, leftover, press
from lsqlab.linalg.smoother import Scores, noise_variance
from lsqlab.machine.parallel import slices
from lsqlab.simulation.frames import Frames, Projected


class Solved(NamedTuple):
    """Shapes are (G, K), and (G, rank, K) for coordinates. A failed repetition has NaN coordinates."""

    coordinates: Array
    scale: Array  # the standard error of a coordinate, before `keep`
    noise_sd: Array
    critical: Array
    keep: Array | None = None  # each coordinate's shrinkage


class Solver(NamedTuple):
    to_terms: Array  # (G, b, rank)
    readout: Array  # (G, test points, rank)
    solve: Callable[[Projected], Solved]
    identified: Array  # (b,): whether a term has a standard error
    linear: Array | None = None  # if there is one, the matrix from least squares' coordinates to these


def ols(frames: Frames, settings: Settings) -> Solver:
    fit = frames.model.fit
    critical = critical_value(settings.level, fit.residual_df)

    def solve(projected: Projected) -> Solved:
        sd = np.sqrt(noise_variance(projected.rss, fit.residual_df))
        return Solved(projected.coordinates, sd, sd, critical)

    return Solver(frames.to_terms, frames.readout(), solve, fit.span.estimable, np.eye(fit.df))


def huber(frames: Frames, settings: Settings) -> Solver:
    plain = ols(frames, settings)

    def solve(projected: Projected) -> Solved:
        start, residuals = plain.solve(projected), projected.residuals()
        shift, scale = huber_fits(frames.frame, residuals.reshape(-1, residuals.shape[-1]))
        moved = start.coordinates + shift.reshape(*residuals.shape[:2], -1).mT
        return start._replace(coordinates=moved, scale=scale.reshape(residuals.shape[:2]))

    return plain._replace(solve=solve, linear=None)


def ridge(frames: Frames, settings: Settings) -> Solver:
    fit, core = frames.model.fit, frames.shrinkage(settings.standardize)
    each = core._replace(squares=core.squares[:, None])  # with an axis for the responses
    fixed = _fixed_penalty(frames, each, settings)

    def solve(projected: Projected) -> Solved:
        rotated = projected.coordinates.mT @ core.rotation
        penalty = _chosen_penalty(frames, each, settings, projected, rotated) if fixed is None else fixed
        keep, lose = each.keep(penalty)[:, :, 0], each.lose(penalty)[:, :, 0]
        residual_df = fit.residual_df + lose.sum(axis=-1)
        sd = np.sqrt(noise_variance(projected.rss + np.sum((lose * rotated) ** 2, axis=-1), residual_df))
        return Solved((keep * rotated).mT, sd, sd, critical_value(settings.level, residual_df), keep.mT)

    linear = None if fixed is None else each.keep(fixed)[0, 0].T * core.rotation[0].T
    readout = frames.readout(core.rotation, core.loadings)
    return Solver(core.loadings, readout, solve, np.ones(fit.span.design.size, bool), linear)


def _fixed_penalty(frames: Frames, core: Shrinkage, settings: Settings) -> Array | None:
    """λ of shape (G, 1, 1), unless it depends on y."""
    if settings.df is None:
        return None if settings.penalty is None else np.full((1, 1, 1), settings.penalty)
    search.require_in_range(RidgePath(frames.model.fit, settings.standardize), np.array([settings.df]))
    if settings.df == frames.model.fit.df:
        return np.zeros((1, 1, 1))
    scan = search.widened(core.scan(per_decade=1), 12, 12)
    return search.solve_degrees(core.degrees, scan, core.degrees(np.exp(scan)), np.array(settings.df))[
        ..., None
    ]


def _chosen_penalty(
    frames: Frames, core: Shrinkage, settings: Settings, projected: Projected, rotated: Array
) -> Array:
    """The λ that `ridge` would select for each response: (G, K, 1)."""
    fit, scan = frames.model.fit, core.scan(per_decade=4)
    directions = (core.rotation.mT @ frames.frame)[:, None]
    residuals, room = leftover(
        projected.residuals(), np.sum(directions**2, axis=-2), np.abs(rotated[..., -1:])
    )
    tried = np.exp(scan) if settings.penalties is None else np.array(settings.penalties)[None, None]
    chosen = []
    for part in slices(rotated.shape[1], max(1, 2**17 // (tried.shape[-1] * fit.data.n))):

        def criterion(penalties: Array, part: slice = part) -> Array:
            lose, coordinates = core.lose(penalties), rotated[:, part]
            if settings.select != "gcv":
                return press(directions, residuals[:, part], room, lose, coordinates)
            rss = projected.rss[:, part, None] + (lose**2 @ coordinates[..., None] ** 2)[..., 0]
            return Scores(fit.data, rss, rss, rss, fit.residual_df + lose.sum(axis=-1)).gcv

        values = criterion(tried)
        if settings.penalties is None:
            chosen.append(
                search.minimise(criterion, scan, search.lowest_minimum(values, not fit.residual_df))
            )
        else:
            chosen.append(tried[0, 0][search.lowest(values)])
    return np.concatenate(chosen, axis=1)[..., None]


ESTIMATORS: dict[str, Callable[[Frames, Settings], Solver]] = {"ols": ols, "ridge": ridge, "huber": huber}
