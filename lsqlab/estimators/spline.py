"""The cubic smoothing spline of one x: the minimiser of RSS + λ·∫f″²."""

from typing import Any, ClassVar

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.estimators import pinning
from lsqlab.estimators.answers import Answers, Linear, Listed, Solver, Steps, Totals, Traced
from lsqlab.estimators.fit import Fit
from lsqlab.estimators.model import Coefficients, Model, Predicted, known, or_nan
from lsqlab.estimators.penalised import USUAL_STEPS, Penalised, Selection, interpolation_notes
from lsqlab.estimators.stage import Stage, TrainingSets
from lsqlab.linalg.search import chosen_penalty
from lsqlab.linalg.smoother import noise_variance
from lsqlab.linalg.spline import filters
from lsqlab.linalg.spline.curve import Curve, curve_of
from lsqlab.linalg.spline.fit import SplinePath
from lsqlab.linalg.spline.knots import Knots
from lsqlab.linalg.spline.stack import stack
from lsqlab.linalg.spline.thinning import thinned
from lsqlab.machine.memory import require_memory

_SCANNED = 64  # about how many λ a search tries
_USUAL_DF = 24.0  # few useful fits spend more
_DENSE_UP_TO = 300  # points up to which a fixed spline is quicker as a matrix than as a filter


class SplineModel(Model, frozen=True, kw_only=True, dict=True):
    curve: Curve
    df: float
    thinning_error: float = 0.0  # the most that thinning moved a mean or a standard error, in standard errors

    beyond_the_data: ClassVar[str] = ", where the spline is a straight line"

    def predict(self, inputs: Array) -> Predicted:
        mean, unit_variance, slope, bend = self.curve.evaluate(inputs[0])
        se = or_nan(self.noise_sd) * np.sqrt(unit_variance)
        return Predicted(mean, se, {"first_derivative": slope, "second_derivative": bend})

    def for_saving(self) -> "SplineModel":
        if self.thinning_error:
            return self
        curve, error = thinned(self.curve, self.df, self.noise_sd or 0.0)
        return replace(self, curve=curve, thinning_error=error)

    def saved_notes(self) -> list[str]:
        if not self.thinning_error:
            return []
        return [
            f"The saved spline is thinned to {len(self.curve.x):,} knots. Its means and standard errors "
            f"moved by at most {self.thinning_error:.1e} of a standard error, measured at and between them."
        ]

    def as_scipy(self) -> Any:
        return self.curve.as_scipy()


class Spline(Penalised, frozen=True, kw_only=True):
    select: Selection | None = "reml"

    usual_select: ClassVar[str] = "reml"
    title: ClassVar[str] = "Smoothing spline"
    model_type: ClassVar[type[Model]] = SplineModel
    takes: ClassVar[Any] = "x"

    @property
    def heaviest(self) -> float:
        return min(super().heaviest, pinning.WHEN_SQUARED)

    @property
    def flexibility(self) -> float:
        return max(super().flexibility, _USUAL_DF)

    def fit(self, design: Design, data: Dataset) -> Fit:
        path = SplinePath(_without_omitted(design, data))
        return self.fit_at(path, chosen_penalty(path, self.wanted._replace(penalties=None)))

    def fit_at(self, path: SplinePath, penalty: float) -> Fit:
        fit = path.at(penalty)
        noise_sd = known(np.sqrt(noise_variance(fit.rss, fit.residual_df)))
        curve, df = curve_of(path.knots, float(fit.rate[0])), float(fit.df)
        model = SplineModel(curve=curve, df=df, noise_sd=noise_sd, interval_df=float(fit.residual_df))
        return Fit(fit, model, {"penalty": penalty, "df": df}, notes=interpolation_notes(fit, *path.df_range))

    def solver(self, stage: Stage) -> Solver:
        looped, data, at = self.looped(stage), stage.data, stage.test.inputs[0]
        path = SplinePath(_without_omitted(stage.design, data))
        filters.expect(len(path.knots.x), _SCANNED * stage.reps)
        if self.selects and self.select == "one_se":
            return looped
        wanted = self.wanted._replace(penalties=None)
        fixed = None if self.selects or stage.redraws else chosen_penalty(path, wanted)
        if fixed is not None:
            wanted = wanted._replace(penalty=fixed)

        def solve(sets: TrainingSets) -> Answers:
            x, roots, signal = _points(data, sets)
            many = stack(x, roots**2, signal + sets.noise / roots)
            if not many.ordinary:
                return looped.solve(sets)
            mean, unit_variance, rss, df, residual_df = many.fitted(many.penalties(wanted), at)
            totals = Totals(np.isfinite(rss), rss, df, residual_df)
            new_variances = (unit_variance.T + 1) * noise_variance(rss, residual_df)
            none = Coefficients(*np.full((2, stage.design.size, len(sets)), np.nan))
            return Listed(stage.test, totals, none, mean.T, new_variances)

        at_once = max(1, 2**17 // (data.n + len(at)))
        return Solver(solve, at_once, None if fixed is None else lambda: _linear(path, fixed, at))

    def fixed_steps(self, stage: Stage) -> Steps:
        data = _without_omitted(stage.design, stage.data)
        path, at, n = SplinePath(data), stage.test.inputs[0], data.n
        most = min(max(0.7 * path.df_range[1], 2.9), 40.0)
        penalties, dfs = self.path_penalties(path, np.round(np.geomspace(2.1, most, USUAL_STEPS), 2))
        knots, count = path.knots, len(dfs)
        require_memory(8 * n * len(at), f"Splines of {n:,} points", "Use a smaller n.")
        dense = n <= _DENSE_UP_TO and not stage.redraws
        if dense:
            shares = np.array([path.covariances(penalty, np.r_[data.x, at]) for penalty in penalties])
            operator = np.ascontiguousarray(shares[:, :, knots.of_row] * data.weighted(np.ones(n)) ** 2)
        else:
            filters.expect(n + len(at), count * stage.reps)

        def trace(sets: TrainingSets) -> Traced:
            x, roots, signal = _points(data, sets)
            departure = signal - knots.trend(x) + sets.noise / roots
            if dense:
                means = operator @ departure.T
            else:
                means = _filtered(knots, knots.rates(penalties), x, roots**2, departure, at)
            residuals = (departure.T - means[:, :n]) * roots.T
            return Traced(
                means[:, n:] + knots.trend(at)[:, None], np.einsum("lik,lik->lk", residuals, residuals)
            )

        at_once = max(1, 2**18 // (count * (n + len(at))))
        labels = {"penalty": penalties, "df": dfs}
        return Steps(labels, trace, at_once, lambda: (_linear(path, each, at) for each in penalties))


def _without_omitted(design: Design | None, data: Dataset) -> Dataset:
    """Beside the model's one x, a simulation's data hold any other column that its truth reads."""
    if design is None or len(data.names) == 1 or {j for each in design.effects for j in each.inputs} != {0}:
        return data
    return data.leading(1)


def _points(data: Dataset, sets: TrainingSets) -> tuple[Array, Array, Array]:
    """x, √w and the truth, with a row for each repetition or one for all."""
    if sets.redrawn is None:
        return data.x[None], data.weighted(np.ones(data.n))[None], data.y[None]
    return sets.redrawn.inputs[0], sets.redrawn.roots, sets.redrawn.signal


def _linear(path: SplinePath, penalty: float, at: Array) -> Linear:
    data, knots = path.data, path.knots
    require_memory(8 * data.n * len(at), f"Splines of {data.n:,} points", "Use a smaller n.")
    readout = data.weighted(path.covariances(penalty, at)[:, knots.of_row])
    signal = data.weighted(data.y - knots.trend(data.x))
    return Linear(signal, None, np.ones((1, data.n)), readout, shift=knots.trend(at))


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
