"""Test error = bias² + variance + noise: each side measured on its own, over many training sets.

Arrays have a row for each of the L steps of a path, and a column for each of the T test points. A deviation
is a fitted curve less a fixed centre near its mean, which keeps the sums small. Inner products over the test
points carry their weights, and R is the number of repetitions.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.estimators.answers import Steps
from lsqlab.estimators.stage import TestPoints
from lsqlab.machine.memory import require_memory
from lsqlab.simulation.moments import Estimate, Moments, median, moments, total, with_mcse
from lsqlab.simulation.repetitions import Repetitions
from lsqlab.streams import Purpose, stream
from lsqlab.simulation.theory import BiasAndVariance, of_curves
from lsqlab.tables import row_count

MEDIAN_REPS = 10_000  # the median is of the first so many repetitions
_NUMBERS_AT_ONCE = 2**17  # predictions that stay in cache


class Decomposition(NamedTuple):
    averaged: Table
    pointwise: Table


class _Scatter(NamedTuple):
    """How the curves scatter about their mean."""

    reps: np.float64
    covariance: Array  # Σ, of shape (L, T, T)
    weights: Array

    def along(self, direction: Array) -> Array:
        """dᵀΣd: the variance of a curve's inner product with d."""
        weighted = direction * self.weights
        variance: Array = np.vecdot(weighted, (self.covariance @ weighted[..., None])[..., 0])
        return variance

    @property
    def square_trace(self) -> Array:
        """tr Σ²."""
        trace: Array = (self.covariance**2 @ self.weights) @ self.weights
        return trace


def decompose(steps: Steps, repetitions: Repetitions, test: TestPoints) -> Decomposition:
    count, points = max(row_count(steps.labels), 1), len(test.weights)
    require_memory(16 * count * points**2, "The decomposition", "Use a shorter path.")
    exact = _exact(steps, repetitions, test)
    centre = test.truth + (np.zeros((count, points)) if exact is None else exact.bias)
    tally = total(
        repetitions.run(
            lambda block: total(_tallies(steps, repetitions, test, centre, block)), repetitions.blocks
        )
    )
    labels = steps.labels if "df" in steps.labels else steps.labels | {"df": tally["df"].mean}
    averaged, grids = _estimates(tally, centre, exact, repetitions, test)
    if exact is not None:
        theory = {"theory_bias2": exact.bias**2, "theory_variance": exact.variance}
        averaged |= {name: values @ test.weights for name, values in theory.items()}
        averaged["theory_total"] = averaged["theory_bias2"] + averaged["theory_variance"] + test.noise
        grids |= theory
    pointwise = {name: np.repeat(column, points) for name, column in labels.items()}
    pointwise |= {name: np.broadcast_to(values, (count, points)).ravel() for name, values in grids.items()}
    return Decomposition(labels | averaged, pointwise)


def _exact(steps: Steps, repetitions: Repetitions, test: TestPoints) -> BiasAndVariance | None:
    if steps.linear is None or repetitions.settings.resample_x:
        return None
    each = [of_curves(linear, test, repetitions.covariance) for linear in steps.linear()]
    return BiasAndVariance(*(np.concatenate(parts) for parts in zip(*each)))


def _estimates(
    tally: dict[str, Any],
    centre: Array,
    exact: BiasAndVariance | None,
    repetitions: Repetitions,
    test: TestPoints,
) -> tuple[Table, Table]:
    """The simulated columns: averaged over the test points, and at each."""
    deviations: Moments = tally["deviation"]
    reps, drift, variance = np.float64(deviations.reps), deviations.mean, deviations.variance
    covariance = (tally["products"] - reps * drift[:, :, None] * drift[:, None, :]) / (reps - 1)
    scatter = _Scatter(reps, covariance, test.weights)
    known_bias = None if exact is None else exact.bias
    bias = drift if known_bias is None else drift + known_bias
    bias2 = _pointwise_bias2(bias, known_bias, variance.value / reps)
    error, gap = tally["error"].average, tally["gap"].average
    second_moments = {
        "variance": Estimate(variance.value @ test.weights, _variance_mcse(tally, drift, scatter)),
        "total": Estimate(error.value + test.noise, error.mcse),
        "test_mse": tally["test_mse"].average,
        "train_mse": tally["train_mse"].average,
        "gap": Estimate(gap.value - test.noise, gap.mcse),
    }
    supported = repetitions.truth.noise.second_moment
    averaged = with_mcse(
        {"bias2": Estimate(bias2.value @ test.weights, _bias2_mcse(bias, known_bias, scatter))}
        | {name: supported(estimate) for name, estimate in second_moments.items()}
    )
    averaged |= {
        "noise": np.full(len(centre), test.noise),
        "median_total": median(np.concatenate(tally["early"], axis=1)) + test.noise,
        "failed": np.full(len(centre), repetitions.settings.reps - deviations.reps),
    }
    grids = {"x": test.inputs[0], "truth": test.truth, "mean": centre + drift, "noise": test.spread**2}
    return averaged, grids | with_mcse({"bias2": bias2, "variance": supported(variance)})


def _pointwise_bias2(bias: Array, known_bias: Array | None, mean_variance: Array) -> Estimate:
    """A squared mean overstates bias² by its own variance v. What is left has variance 4·bias²·v + 2·v²."""
    unbiased = bias**2 - mean_variance
    size = np.maximum(unbiased, 0) if known_bias is None else known_bias**2
    return Estimate(unbiased, np.sqrt(4 * size * mean_variance + 2 * mean_variance**2))


def _bias2_mcse(bias: Array, known_bias: Array | None, scatter: _Scatter) -> Array:
    """√(4·bᵀΣb/R + 2·tr Σ²/R²), for the bias b."""
    excess = scatter.square_trace / scatter.reps  # what an estimated b adds to bᵀΣb
    if known_bias is None:  # it may fall a little below 0, as clipping it there would inflate it
        along_bias = np.maximum(scatter.along(bias) - excess, -excess / 4)
    else:
        along_bias = scatter.along(known_bias)
    mcse: Array = np.sqrt((4 * along_bias + 2 * excess) / scatter.reps)
    return mcse


def _variance_mcse(tally: dict[str, Any], drift: Array, scatter: _Scatter) -> Array:
    """The standard error of the mean of ‖d − m‖², for deviations d with mean m.

    Var ‖d − m‖² = Var ‖d‖² − 4·Cov(‖d‖², mᵀd) + 4·mᵀΣm.
    """
    reps, distance = scatter.reps, tally["distance"]
    coupling = np.vecdot(tally["coupling"] - reps * distance.mean[:, None] * drift, drift * scatter.weights)
    variance = (distance.squares - 4 * coupling) / (reps - 1) + 4 * scatter.along(drift)
    mcse: Array = np.sqrt(np.maximum(variance, 0) / reps)
    return mcse


def _tallies(
    steps: Steps, repetitions: Repetitions, test: TestPoints, centre: Array, block: int
) -> Iterator[dict[str, Any]]:
    weights, noise = test.weights, repetitions.truth.noise
    fresh = stream(repetitions.settings.seed, Purpose.TEST_NOISE, block)
    for sets in repetitions.draws(block, min(steps.at_once, max(16, _NUMBERS_AT_ONCE // centre.size))):
        curves, rss, df = steps.trace(sets)
        test_noise = (noise.draw(fresh, (len(sets), len(weights)), 1) * test.spread).T
        if not (sound := np.isfinite(rss).all(axis=0)).all():
            curves, rss, test_noise = curves[..., sound], rss[:, sound], test_noise[:, sound]
        deviation = np.subtract(curves, centre[..., None], order="C")
        miss = deviation + (centre - test.truth)[..., None]
        error = weights @ (miss * miss)
        miss -= test_noise
        test_mse, distance = weights @ (miss * miss), weights @ (deviation * deviation)
        yield {
            "deviation": moments(deviation, higher=True),
            "products": deviation @ deviation.mT,
            "distance": moments(distance),
            "coupling": (deviation @ distance[..., None])[..., 0],
            "error": moments(error),
            "test_mse": moments(test_mse),
            "train_mse": moments(rss / repetitions.data.n),
            "gap": moments(test_mse - error),
            "early": [error[:, : MEDIAN_REPS - sets.first]] if sets.first < MEDIAN_REPS else [],
        } | ({} if df is None else {"df": moments(df[:, sound])})
