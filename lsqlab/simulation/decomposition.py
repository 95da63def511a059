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
from lsqlab.simulation.integration import points_error
from lsqlab.simulation.moments import Estimate, Moments, mean_df, median, moments, total, with_mcse
from lsqlab.simulation.repetitions import Repetitions
from lsqlab.simulation.scatter import Scatter, numbers_held, scatter_sums
from lsqlab.simulation.theory import BiasAndVariance, of_curves
from lsqlab.streams import Purpose, stream
from lsqlab.tables import row_count

MEDIAN_REPS = 10_000  # the median is of the first so many repetitions
SHOWN_REPS = 20  # whose curves are kept
_NUMBERS_AT_ONCE = 2**17  # predictions that stay in cache
_FEWEST_AT_ONCE = 16
_COPIES = 10  # of a block's sums: those being made, those waiting to be added, and the total


class Decomposition(NamedTuple):
    averaged: Table  # a row for each step, led by its labels
    pointwise: dict[str, Array]  # each (L, T)
    curves: Array  # (L, points asked for, SHOWN_REPS or fewer)


def decompose(steps: Steps, repetitions: Repetitions, test: TestPoints, drawn: Array) -> Decomposition:
    """`drawn` are the test points at which the first few curves are kept."""
    shape = (max(row_count(steps.labels), 1), len(test.weights))
    require_memory(
        _COPIES * numbers_held(*shape), "The decomposition", "Use a shorter path, or fewer test rows."
    )
    exact = _exact(steps, repetitions, test)
    centre = test.truth + (np.zeros(shape) if exact is None else exact.bias)
    tallier = _Tallier(steps, repetitions, test, centre, drawn)
    tally = total(repetitions.run(tallier.block, repetitions.blocks))
    labels = steps.labels if "df" in steps.labels else steps.labels | with_mcse({"df": mean_df(tally["df"])})
    averaged, pointwise = _estimates(tally, centre, exact, repetitions, test)
    if exact is not None:
        theory = {"theory_bias2": exact.bias**2, "theory_variance": exact.variance}
        averaged |= {name: values @ test.weights for name, values in theory.items()}
        averaged["theory_total"] = averaged["theory_bias2"] + averaged["theory_variance"] + test.noise
        pointwise |= theory
    own = {name: column[:, None] for name, column in labels.items() if name != "df_mcse"}
    grids = {name: np.broadcast_to(values, shape) for name, values in (own | pointwise).items()}
    return Decomposition(labels | averaged, grids, np.concatenate(tally["curves"], axis=-1))


def with_points_error(found: Decomposition, test: TestPoints) -> Table:
    """The standard errors that the sampling of the test points adds to."""
    bias2, variance = found.pointwise["bias2"], found.pointwise["variance"]
    at_points = {"bias2": bias2, "variance": variance} | dict.fromkeys(
        ["total", "test_mse"], bias2 + variance
    )
    return {
        f"{name}_mcse": np.hypot(found.averaged[f"{name}_mcse"], points_error(values, test))
        for name, values in at_points.items()
    }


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
    scatter: Scatter = tally["scatter"].about(drift)
    known_bias = None if exact is None else exact.bias
    bias = drift if known_bias is None else drift + known_bias
    bias2 = _pointwise_bias2(bias, known_bias, variance.value / reps)
    error, gap = tally["error"].average, tally["gap"].average
    second_moments = {
        "variance": Estimate(
            variance.value @ test.weights, np.sqrt(np.maximum(scatter.of_distance(), 0) / reps)
        ),
        "total": Estimate(error.value + test.noise, error.mcse),
        "test_mse": tally["test_mse"].average,
        "train_mse": tally["train_mse"].average,
        "gap": Estimate(gap.value - test.noise, gap.mcse),
    }
    supported = repetitions.truth.noise.second_moment
    averaged = with_mcse(
        {"bias2": Estimate(bias2.value @ test.weights, _bias2_mcse(bias, known_bias, scatter, reps))}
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


def _bias2_mcse(bias: Array, known_bias: Array | None, scatter: Scatter, reps: np.float64) -> Array:
    """√(4·bᵀΣb/R + 2·tr Σ²/R²), for the bias b."""
    excess = scatter.square_trace() / reps  # what an estimated b adds to bᵀΣb
    if known_bias is None:  # it may fall a little below 0, as clipping it there would inflate it
        along_bias = np.maximum(scatter.along(bias) - excess, -excess / 4)
    else:
        along_bias = scatter.along(known_bias)
    mcse: Array = np.sqrt((4 * along_bias + 2 * excess) / reps)
    return mcse


class _Tallier(NamedTuple):
    steps: Steps
    repetitions: Repetitions
    test: TestPoints
    centre: Array
    drawn: Array

    def block(self, number: int) -> dict[str, Any]:
        scatter = scatter_sums(len(self.centre), self.test.weights)

        def pieces() -> Iterator[dict[str, Any]]:
            for first, curves, rss, df, test_noise in self._fits(number):
                deviation = np.subtract(curves, self.centre[..., None], order="C")
                scatter.include(deviation, first)
                shown = [curves[:, self.drawn, : SHOWN_REPS - first]] if first < SHOWN_REPS else []
                yield self._errors(deviation, test_noise, first) | {
                    "train_mse": moments(rss / self.repetitions.data.n),
                    "df": moments(df),
                    "curves": shown,
                }

        return total(pieces()) | {"scatter": scatter}

    def _fits(self, block: int) -> Iterator[tuple[int, Array, Array, Array, Array]]:
        """The first repetition's number; and the curves, RSS, df and test noise of the sound ones."""
        repetitions, test = self.repetitions, self.test
        fresh = stream(repetitions.settings.seed, Purpose.TEST_NOISE, block)
        at_once = min(self.steps.at_once, max(_FEWEST_AT_ONCE, _NUMBERS_AT_ONCE // self.centre.size))
        for sets in repetitions.draws(block, at_once):
            curves, rss, df = self.steps.trace(sets)
            test_noise = (
                repetitions.truth.noise.draw(fresh, (len(sets), len(test.weights)), 1) * test.spread
            ).T
            found = [curves, rss, np.full(rss.shape, np.nan) if df is None else df, test_noise]
            if not (sound := np.isfinite(rss).all(axis=0)).all():
                found = [values[..., sound] for values in found]
            yield sets.first, found[0], found[1], found[2], found[3]

    def _errors(self, deviation: Array, test_noise: Array, first: int) -> dict[str, Any]:
        miss = deviation + (self.centre - self.test.truth)[..., None]
        error = self.test.weights @ (miss * miss)
        miss -= test_noise
        test_mse = self.test.weights @ (miss * miss)
        return {
            "deviation": moments(deviation, higher=True),
            "error": moments(error),
            "test_mse": moments(test_mse),
            "gap": moments(test_mse - error),
            "early": [error[:, : MEDIAN_REPS - first]] if first < MEDIAN_REPS else [],
        }
