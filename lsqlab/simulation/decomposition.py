"""Test error = bias² + variance + noise: each side measured on its own, over many training sets."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from lsqlab.arrays import Array, Table, without_rounding
from lsqlab.machine.memory import require_memory
from lsqlab.simulation.moments import Estimate, Moments, median, moments, total, with_mcse
from lsqlab.simulation.paths import Fits
from lsqlab.simulation.repetitions import Repetitions
from lsqlab.simulation.streams import Purpose, stream
from lsqlab.simulation.truth import TestPoints

MEDIAN_REPS = 10_000  # the median is of the first so many repetitions


class Decomposition(NamedTuple):
    averaged: Table
    pointwise: Table


def decompose(fits: Fits, repetitions: Repetitions, test: TestPoints) -> Decomposition:
    settings, weights = repetitions.settings, test.weights
    count, points = len(fits.labels["df"]), len(weights)
    require_memory(16 * count * points**2, "The decomposition", "Use a shorter path.")
    if settings.resample_x:
        exact_bias = exact_variance = np.full((count, points), np.nan)
        centre = np.broadcast_to(test.truth, (count, points))
    else:
        centre, exact_variance = fits.exact()
        exact_bias = without_rounding(centre - test.truth, np.abs(centre).max(axis=1, keepdims=True), 1e-12)
    tally = total(
        repetitions.run(
            lambda block: total(_tallies(fits, repetitions, test, centre, block)), repetitions.blocks
        )
    )
    deviations: Moments = tally["deviation"]
    reps = np.float64(deviations.reps)
    drift, variance = deviations.mean, deviations.variance
    bias = drift + np.nan_to_num(exact_bias)
    covariance = (tally["products"] - reps * drift[:, :, None] * drift[:, None, :]) / (reps - 1)

    def along(direction: Array) -> Array:
        """The variance of the deviations' weighted inner product with a direction."""
        lean = direction * weights
        spread: Array = np.vecdot(lean, (covariance @ lean[..., None])[..., 0])
        return spread

    # A squared mean overstates bias² by variance/R. Its own variance is 4·bᵀΣb/R + 2·tr Σ²/R².
    square_trace = (covariance**2 @ weights) @ weights
    pointwise_bias2 = bias**2 - variance.value / reps
    known = not settings.resample_x
    # Where bᵀΣb is itself estimated it may fall a little below 0, or the clipping would inflate it.
    lean = (
        along(exact_bias)
        if known
        else np.maximum(along(bias) - square_trace / reps, -square_trace / reps / 4)
    )
    size = exact_bias**2 if known else np.maximum(pointwise_bias2, 0)
    distance: Moments = tally["distance"]
    coupling = np.vecdot(tally["coupling"] - reps * distance.mean[:, None] * drift, drift * weights)
    scatter = (distance.squares - 4 * coupling) / (reps - 1) + 4 * along(drift)
    error = tally["error"].average
    simulated = {
        "bias2": Estimate(pointwise_bias2 @ weights, np.sqrt(4 * lean / reps + 2 * square_trace / reps**2)),
        "variance": Estimate(variance.value @ weights, np.sqrt(np.maximum(scatter, 0) / reps)),
        "total": Estimate(error.value + test.noise, error.mcse),
        "test_mse": tally["test_mse"].average,
        "train_mse": tally["train_mse"].average,
        "gap": tally["gap"].average,
    }
    simulated["gap"] = simulated["gap"]._replace(value=simulated["gap"].value - test.noise)
    if not np.isfinite(repetitions.truth.noise.excess_kurtosis):  # no fourth moment, so no standard errors
        simulated = {
            name: each._replace(mcse=each.mcse * np.nan) if name != "bias2" else each
            for name, each in simulated.items()
        }
        variance = variance._replace(mcse=variance.mcse * np.nan)
    averaged = (
        fits.labels
        | with_mcse(simulated)
        | {
            "noise": np.full(count, test.noise),
            "median_total": median(np.concatenate(tally["early"], axis=1)) + test.noise,
            "failed": np.full(count, settings.reps - deviations.reps),
        }
    )
    bias2_mcse = np.sqrt(4 * size * variance.value / reps + 2 * (variance.value / reps) ** 2)
    grids = {"x": test.inputs[0], "truth": test.truth, "mean": centre + drift, "noise": test.spread**2}
    grids |= with_mcse({"bias2": Estimate(pointwise_bias2, bias2_mcse), "variance": variance})
    if known:
        exact = {"theory_bias2": exact_bias**2, "theory_variance": exact_variance}
        averaged |= {name: values @ weights for name, values in exact.items()}
        averaged["theory_total"] = averaged["theory_bias2"] + averaged["theory_variance"] + test.noise
        grids |= exact
    pointwise = {name: np.repeat(column, points) for name, column in fits.labels.items()}
    pointwise |= {name: np.broadcast_to(values, (count, points)).ravel() for name, values in grids.items()}
    return Decomposition(averaged, pointwise)


def _tallies(
    fits: Fits, repetitions: Repetitions, test: TestPoints, centre: Array, block: int
) -> Iterator[dict[str, Any]]:
    weights, done = test.weights, block * repetitions.size
    fresh = stream(repetitions.settings.seed, Purpose.TEST_NOISE, block)
    for draw in repetitions.draws(block, min(fits.at_once, max(16, 2**17 // centre.size))):
        predictions, train_mse = fits.run(draw)
        test_noise = (repetitions.truth.noise.draw(fresh, (len(draw.noise), len(weights)), 1) * test.spread).T
        if not (sound := np.isfinite(train_mse).all(axis=0)).all():
            predictions, train_mse, test_noise = (
                predictions[..., sound],
                train_mse[:, sound],
                test_noise[:, sound],
            )
        deviation = np.subtract(predictions, centre[..., None], order="C")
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
            "train_mse": moments(train_mse),
            "gap": moments(test_mse - error),
            "early": [error[:, : MEDIAN_REPS - done]] if done < MEDIAN_REPS else [],
        }
        done += len(draw.noise)
