"""The cubic smoothing spline of one x: the minimiser of RSS + λ·∫f″²."""

from typing import Any, ClassVar

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.estimators.answers import Linear, Steps, Traced
from lsqlab.estimators.fit import Fit
from lsqlab.estimators.model import Model, Predicted, known, or_nan
from lsqlab.estimators.penalised import USUAL_STEPS, Penalised
from lsqlab.estimators.stage import Stage, TrainingSets
from lsqlab.linalg.search import chosen_penalty
from lsqlab.linalg.smoother import noise_variance
from lsqlab.linalg.spline import filters
from lsqlab.linalg.spline.fit import SplinePath
from lsqlab.linalg.spline.knots import Knots
from lsqlab.machine.memory import require_memory

_USUAL_DF = 24.0  # few useful fits spend more
_DENSE_UP_TO = 300  # points up to which a fixed spline is quicker as a matrix than as a filter


class SplineModel(Model, frozen=True, kw_only=True, dict=True):
    fit: Any

    beyond_the_data: ClassVar[str] = ", where the spline is a straight line"

    def predict(self, inputs: Array) -> Predicted:
        prediction, slope, bend = self.fit.evaluate(inputs[0])
        se = or_nan(self.noise_sd) * np.sqrt(prediction.unit_variance)
        return Predicted(prediction.mean, se, {"first_derivative": slope, "second_derivative": bend})

    def for_saving(self) -> None:
        return None

    def as_scipy(self) -> Any:
        return self.fit.as_scipy()


class Spline(Penalised, frozen=True, kw_only=True):
    title: ClassVar[str] = "Smoothing spline"
    model_type: ClassVar[type[Model]] = SplineModel
    takes: ClassVar[Any] = "x"

    @property
    def flexibility(self) -> float:
        return max(super().flexibility, _USUAL_DF)

    def fit(self, design: Design, data: Dataset) -> Fit:
        path = SplinePath(data)
        return self.fit_at(path, chosen_penalty(path, self.wanted._replace(penalties=None)))

    def fit_at(self, path: SplinePath, penalty: float) -> Fit:
        fit = path.at(penalty)
        noise_sd = known(np.sqrt(noise_variance(fit.rss, fit.residual_df)))
        model = SplineModel(fit=fit, noise_sd=noise_sd, interval_df=float(fit.residual_df))
        return Fit(fit, model, {"penalty": penalty})

    def fixed_steps(self, stage: Stage) -> Steps:
        data = stage.data
        path, at, n = SplinePath(data), stage.test.inputs[0], data.n
        most = min(max(0.7 * path.df_range[1], 2.9), 40.0)
        penalties, dfs = self.path_penalties(path, np.round(np.geomspace(2.1, most, USUAL_STEPS), 2))
        knots, count = path.knots, len(dfs)
        own_roots = data.weighted(np.ones(n))
        require_memory(8 * n * len(at), f"Splines of {n:,} points", "Use a smaller n.")
        dense = n <= _DENSE_UP_TO and not stage.redraws
        if dense:
            shares = np.array([path.covariances(penalty, np.r_[data.x, at]) for penalty in penalties])
            operator = np.ascontiguousarray(shares[:, :, knots.of_row] * own_roots**2)
        else:
            filters.expect(n + len(at), count * stage.reps)

        def trace(sets: TrainingSets) -> Traced:
            inputs, roots, signal = (sets.redrawn or (data.inputs[:, None], own_roots[None], data.y))[:3]
            departure = signal - knots.trend(inputs[0]) + sets.noise / roots
            if dense:
                means = operator @ departure.T
            else:
                means = _filtered(knots, knots.rates(penalties), inputs[0], roots**2, departure, at)
            residuals = (departure.T - means[:, :n]) * roots.T
            return Traced(
                means[:, n:] + knots.trend(at)[:, None], np.einsum("lik,lik->lk", residuals, residuals)
            )

        def linear(penalty: float) -> Linear:
            readout = path.covariances(penalty, at)[:, knots.of_row] * own_roots
            signal = data.weighted(data.y - knots.trend(data.x))
            return Linear(signal, None, np.ones((1, n)), readout, shift=knots.trend(at))

        at_once = max(1, 2**18 // (count * (n + len(at))))
        return Steps({"penalty": penalties, "df": dfs}, trace, at_once, lambda: map(linear, penalties))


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
