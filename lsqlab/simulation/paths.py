"""The sequences of fits that `biasvar` follows from stiff to flexible."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, Table, triangular
from lsqlab.config.keys import Settings
from lsqlab.design import build_design, is_nested
from lsqlab.linalg.least_squares import least_squares
from lsqlab.linalg.nested import leading
from lsqlab.linalg.ridge import RidgePath
from lsqlab.linalg.search import penalties_for
from lsqlab.linalg.smoother import Path
from lsqlab.linalg.spline import filters
from lsqlab.linalg.spline.fit import SplinePath
from lsqlab.linalg.spline.knots import Knots
from lsqlab.machine.memory import require_memory
from lsqlab.simulation.frames import Frames, Model
from lsqlab.simulation.repetitions import Draw, Repetitions
from lsqlab.simulation.truth import TestPoints

STEPS = 12
_DENSE_UP_TO = 300  # points up to which a fixed spline is quicker as a matrix than as a filter


class Fits(NamedTuple):
    """L fits, judged at T test points."""

    labels: Table
    run: Callable[
        [Draw], tuple[Array, Array]
    ]  # predictions (L, T, reps) and training MSE (L, reps); NaN if failed
    exact: Callable[[], tuple[Array, Array]]  # the predictions' mean and variance (L, T) on the fixed design
    at_once: int


def _linear(model: Model, labels: Table, turn: Callable[[Frames], tuple[Array | None, Array, Array]]) -> Fits:
    """Fits that keep a share of each coordinate. `turn` gives rotation, readout and shares (G, L, rank)."""
    fixed = turn(model.fixed)

    def run(draw: Draw) -> tuple[Array, Array]:
        frames = model.frames(draw.redrawn)
        rotation, readout, keep = fixed if draw.redrawn is None else turn(frames)
        projected = model.project(frames, draw)
        coordinates = projected.coordinates if rotation is None else rotation.mT @ projected.coordinates
        rss = projected.rss[:, None] + (1 - keep) ** 2 @ coordinates**2
        rss[rss <= model.fit.exact_below] = 0.0
        rss[~frames.sound] = np.nan
        if draw.redrawn is None:
            return (readout * keep[0][:, None]) @ coordinates[0], rss[0] / model.fit.data.n
        return (readout @ (keep.mT * coordinates)).T, rss[:, :, 0].T / model.fit.data.n

    def exact() -> tuple[Array, Array]:
        rotation, readout, keep = fixed
        operator = readout * keep[0][:, None]
        operator = operator if rotation is None else operator @ rotation[0].T
        factor = triangular(model.noise_in_frame.T).T
        return operator @ model.fit.coordinates, np.sum((operator @ factor) ** 2, axis=-1)

    return Fits(labels, run, exact, model.at_once())


def ols(repetitions: Repetitions, test: TestPoints) -> Iterator[Fits]:
    settings, data = repetitions.settings, repetitions.noiseless
    every = np.arange(1, (settings.max_b or 0) + 1)
    for sizes in [every] if is_nested(settings, data) else every[:, None]:
        model = Model(least_squares(build_design(settings, data, int(sizes[-1])), data), repetitions, test)
        ranks = model.fit.span.ranks(sizes)

        def turn(frames: Frames, ranks: Array = ranks) -> tuple[None, Array, Array]:
            readout = frames.readout() if len(ranks) == 1 else frames.model.at_test @ frames.inverse
            return None, readout, leading(ranks, frames.model.fit.df)[None]

        yield _linear(model, {"b": sizes, "penalty": np.zeros(len(sizes)), "df": ranks * 1.0}, turn)


def _steps(path: Path, settings: Settings, usual_dfs: Array) -> tuple[Array, Array]:
    """The path's λ and df, by rising df. λ is set on the original design, and held when x is redrawn."""
    given = [settings.penalty] if settings.penalty is not None else settings.penalties
    wanted = [settings.df] if settings.df is not None else settings.dfs
    if settings.penalty is not None or (given and not wanted):
        penalties = np.sort(np.array(given))[::-1]
        return penalties, path.degrees(penalties)
    dfs = np.sort(wanted or usual_dfs)
    return penalties_for(path, dfs), dfs


def ridge(repetitions: Repetitions, test: TestPoints) -> Iterator[Fits]:
    settings, data = repetitions.settings, repetitions.noiseless
    fit = least_squares(build_design(settings, data), data)
    path = RidgePath(fit, settings.standardize)
    penalties, dfs = _steps(path, settings, np.linspace(*path.df_range, STEPS + 1)[1:])

    def turn(frames: Frames) -> tuple[Array, Array, Array]:
        core = frames.shrinkage(settings.standardize)
        return core.rotation, frames.readout(core.rotation, core.loadings), core.keep(penalties)

    labels = {"b": np.full(len(dfs), fit.span.design.size), "penalty": penalties, "df": dfs}
    yield _linear(Model(fit, repetitions, test), labels, turn)


def _filtered(knots: Knots, rates: Array, x: Array, weights: Array, y: Array, at: Array) -> Array:
    """Splines of each row of y, at its own x and then at the test points: (rates, n + T, rows)."""
    (reps, n), count = y.shape, len(rates)
    x = np.concatenate([x, np.tile(at, (len(x), 1))], axis=1)
    order = np.argsort(x, axis=1, kind="stable")
    precisions, pulls = np.zeros((2, reps, x.shape[1]))
    precisions[:, :n] = weights / knots.weight_unit
    pulls[:, :n] = precisions[:, :n] * y
    x, precisions, pulls = (np.take_along_axis(values, order, axis=1) for values in (x, precisions, pulls))
    gaps = np.broadcast_to(knots.gaps_of(x), (reps, x.shape[1] + 1))
    gaps, precisions, pulls = (np.tile(values, (count, 1)) for values in (gaps, precisions, pulls))
    means = filters.smooth(gaps, precisions, pulls, np.repeat(rates, reps), filters.MEAN)
    return np.take_along_axis(means.reshape(count, reps, -1), np.argsort(order, axis=1)[None], axis=2).mT


def spline(repetitions: Repetitions, test: TestPoints) -> Iterator[Fits]:
    settings, data = repetitions.settings, repetitions.noiseless
    path, at, n = SplinePath(data), test.inputs[0], data.n
    most = min(max(0.7 * path.df_range[1], 2.9), 40.0)
    penalties, dfs = _steps(path, settings, np.round(np.geomspace(2.1, most, STEPS), 2))
    knots, count = path.knots, len(dfs)
    weights = data.weighted(data.weighted(np.ones(n)))
    require_memory(8 * n * len(at), f"Splines of {n:,} points", "Use a smaller n.")
    dense = n <= _DENSE_UP_TO and not settings.resample_x
    if dense:
        shares = np.array([path.covariances(penalty, np.r_[data.x, at]) for penalty in penalties])
        operator = np.ascontiguousarray(shares[:, :, knots.of_row] * weights)
    else:
        filters.expect(n + len(at), count * settings.reps)

    def run(draw: Draw) -> tuple[Array, Array]:
        inputs, roots, signal = draw.redrawn or (data.inputs[:, None], np.sqrt(weights)[None], data.y)
        departure = signal - knots.trend(inputs[0]) + draw.noise / roots
        if dense:
            means = operator @ departure.T
        else:
            means = _filtered(knots, knots.rates(penalties), inputs[0], roots**2, departure, at)
        residuals = (departure.T - means[:, :n]) * roots.T
        return means[:, n:] + knots.trend(at)[:, None], np.einsum("lik,lik->lk", residuals, residuals) / n

    def exact() -> tuple[Array, Array]:
        pulls = np.bincount(knots.of_row, weights * (data.y - knots.trend(data.x)))
        noise = np.bincount(knots.of_row, weights * repetitions.spread**2)
        kernels = (path.covariances(penalty, at) for penalty in penalties)
        mean, variance = np.array([(kernel @ pulls, kernel**2 @ noise) for kernel in kernels]).transpose(
            1, 0, 2
        )
        return mean + knots.trend(at), variance

    labels = {"penalty": penalties, "df": dfs}
    yield Fits(labels, run, exact, max(1, 2**18 // (count * (n + len(at)))))


PATHS: dict[str, Callable[[Repetitions, TestPoints], Iterator[Fits]]] = {
    "ols": ols,
    "ridge": ridge,
    "spline": spline,
}
