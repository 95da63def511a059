"""The path of least squares as terms are added in order, up to n and past it."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.estimators.answers import Linear, Steps, Traced
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.shares import Shares, shared_steps
from lsqlab.estimators.stage import Stage, TrainingSets
from lsqlab.linalg.interpolation import interpolants, shortest_fit
from lsqlab.linalg.least_squares import least_squares
from lsqlab.linalg.nested import leading

_NUMBERS_AT_ONCE = 2**19  # in a block's square systems
_DISTINCT = 0.632  # 1 − 1/e: the mean share of n rows that n draws with replacement reach
_DISTINCT_SD = 0.312  # √(1/e − 2/e²): the standard deviation of their number, over √n


def steps(ols: Estimator, stage: Stage) -> Iterator[Steps]:
    sizes, n = np.array(stage.designs.sizes), stage.data.n
    most = _surely_distinct(n) if _rows_repeat(stage) and sizes.max() > _DISTINCT * n else n
    for group in [sizes] if stage.designs.nested else sizes[:, None]:
        yield from _up_to_n(ols, stage, group[group <= most])
        yield from _past_n(ols, stage, group[group > most])


def _rows_repeat(stage: Stage) -> bool:
    """A file's rows are drawn with replacement, so that a path passes the distinct ones well before n."""
    return stage.redraws and stage.data.random_state is None


def _surely_distinct(n: int) -> int:
    """The distinct rows that every draw has: six standard deviations below their mean."""
    return max(int(_DISTINCT * n - 6 * _DISTINCT_SD * n**0.5), 1)


def _labels(sizes: Array, ranks: Array) -> Table:
    return {"b": sizes, "penalty": np.zeros(len(sizes)), "df": ranks.astype(float)}


def _one_by_one(ols: Estimator, stage: Stage, sizes: Array) -> Iterator[Steps]:
    for size in sizes:
        own = stage.sized(int(size))
        yield ols.one_step(own, _labels(size[None], np.array([own.noiseless.df])))


def _up_to_n(ols: Estimator, stage: Stage, sizes: Array) -> Iterator[Steps]:
    """A model that the points do not determine at the test points is no part of a larger one's frame."""
    if len(sizes) < 2 and (not stage.designs.nested or not len(sizes)):
        yield from _one_by_one(ols, stage, sizes)
        return
    whole = stage.sized(int(sizes[-1]))
    if (excess := whole.noiseless.span.excess(stage.test.inputs)) is None:
        yield _nested(whole, sizes)
        return
    determined = sizes <= min(excess.any(axis=1).argmax(), sizes[-1] - 1)
    yield from _up_to_n(ols, stage, sizes[determined])
    yield from _one_by_one(ols, stage, sizes[~determined])


def _nested(stage: Stage, sizes: Array) -> Steps:
    """Each size keeps the leading coordinates of the largest one's fit."""
    ranks = stage.noiseless.span.ranks(sizes)
    keep = leading(ranks, stage.noiseless.df)[None]
    return shared_steps(
        stage, _labels(sizes, ranks), lambda frames: Shares(stage.projector.at_test @ frames.inverse, keep)
    )


def _past_n(ols: Estimator, stage: Stage, sizes: Array) -> Iterator[Steps]:
    """The fit of least norm passes through every point, if the terms allow that."""
    if not len(sizes):
        return
    whole = stage.sized(int(sizes[-1]))
    if stage.redraws:
        yield (_on_repeated if _rows_repeat(stage) else _on_redrawn)(whole, sizes)
        return
    found = interpolants(whole.design.matrix(stage.data.inputs)[None], sizes)
    operators = np.array(found.operators(whole.design.matrix(stage.test.inputs)))
    for sound, places in groupby(range(len(sizes)), found.sound[0].__getitem__):
        run = list(places)
        if sound:
            yield _on_fixed(whole, sizes[run], operators[run])
        else:
            yield from _one_by_one(ols, stage, sizes[run])


def _on_fixed(stage: Stage, sizes: Array, operators: Array) -> Steps:
    """Given each size's matrix from y to its predictions: (L, T, n)."""
    data, n = stage.data, stage.data.n
    readouts, signal = data.unweighted(operators), data.weighted(data.y)

    def trace(sets: TrainingSets) -> Traced:
        return Traced(readouts @ (signal + sets.noise).T, np.zeros((len(sizes), len(sets))))

    def linear() -> Iterator[Linear]:
        return (Linear(signal, lambda: np.eye(n), np.ones((1, n)), readout) for readout in readouts)

    return Steps(_labels(sizes, np.full(len(sizes), n)), trace, stage.at_once(), linear)


def _on_redrawn(stage: Stage, sizes: Array) -> Steps:
    design, n, build = stage.design, stage.data.n, cache(stage.designs.build)
    at_test = design.matrix(stage.test.inputs)

    def trace(sets: TrainingSets) -> Traced:
        assert sets.redrawn is not None
        inputs, roots, signal = sets.redrawn[:3]
        matrices = design.matrix(inputs.reshape(len(inputs), -1)).reshape(-1, *roots.shape)
        found = interpolants(matrices.transpose(1, 0, 2), sizes)
        curves = found.predict(signal + sets.noise / roots, at_test).transpose(1, 2, 0)
        rss = np.zeros(found.sound.T.shape)
        for at, data in enumerate(() if found.sound.all() else sets.datasets(stage.data)):
            for step in np.flatnonzero(~found.sound[at]):
                fit = least_squares(build(int(sizes[step])), data)
                curves[step, :, at], rss[step, at] = shortest_fit(fit, stage.test.inputs), fit.rss
        return Traced(curves, rss)

    return Steps(_labels(sizes, np.full(len(sizes), n)), trace, max(_NUMBERS_AT_ONCE // design.size**2, 1))


def _on_repeated(stage: Stage, sizes: Array) -> Steps:
    """No fit passes through a row that is drawn twice, and each training set has a rank of its own."""
    build, test = cache(stage.designs.build), stage.test.inputs

    def trace(sets: TrainingSets) -> Traced:
        curves, (rss, df) = (
            np.empty((len(sizes), test.shape[1], len(sets))),
            np.empty((2, len(sizes), len(sets))),
        )
        for at, data in enumerate(sets.datasets(stage.data)):
            for step, size in enumerate(sizes.tolist()):
                fit = least_squares(build(size), data)
                curves[step, :, at], rss[step, at], df[step, at] = shortest_fit(fit, test), fit.rss, fit.df
        return Traced(curves, rss, df)

    labels = {"b": sizes, "penalty": np.zeros(len(sizes))}
    return Steps(labels, trace, max(_NUMBERS_AT_ONCE // (len(sizes) * test.shape[1]), 1))
