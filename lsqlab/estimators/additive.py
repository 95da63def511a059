"""An additive model: unpenalised terms beside smooths s(x), each with its own λ, set by REML."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
from msgspec import structs

from lsqlab.arrays import Array
from lsqlab.config.keys import Share
from lsqlab.data.dataset import Dataset
from lsqlab.design import regrown
from lsqlab.design.design import Design
from lsqlab.errors import FitError
from lsqlab.estimators import pinning
from lsqlab.estimators.additive_blocks import FixedDesign
from lsqlab.estimators.additive_knots import knot_notes, more_knots, pressing
from lsqlab.estimators.additive_tables import effects_table, smooths_table, unbent_notes
from lsqlab.estimators.answers import Solver, Steps
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.fit import Fit
from lsqlab.estimators.model import Coefficients, LinearModel, Model, known
from lsqlab.estimators.penalised import interpolation_notes
from lsqlab.estimators.stage import Stage
from lsqlab.estimators.unwhitened import unwhitened
from lsqlab.inference.covariance import Covariance
from lsqlab.inference.robust import Robust
from lsqlab.linalg.additive import AdditiveFit
from lsqlab.linalg.additive_fits import Correlated, with_independent_errors
from lsqlab.linalg.series import series_of
from lsqlab.linalg.smoother import noise_variance
from lsqlab.machine.passes import over_blocks

_USUAL_DF = 24.0  # few useful smooths spend more


class AdditiveModel(LinearModel, frozen=True, kw_only=True, dict=True):
    """Its covariance is the posterior's. Its design may have more knots than the one that it was given."""

    given_size: int

    beyond_the_data: ClassVar[str] = ", where each smooth goes on as a straight line"

    def coefficients(self) -> Coefficients:
        """For the design that was given. A smooth's own are left undefined, as they change with its knots."""
        design = self.span.design
        plain = design.smooths[0].terms[0] if design.smooths else design.size
        unknown = np.full(self.given_size - plain, np.nan)
        return Coefficients(*(np.r_[values[:plain], unknown] for values in super().coefficients()))


class Additive(Estimator, frozen=True, kw_only=True):
    """It has no covariance for correlated noise, as REML would already have fitted that noise as signal."""

    covariance: Literal["classical", "hc0", "hc1", "hc2", "hc3"] = "classical"
    errors: Literal["independent", "ar1"] = "independent"
    level: Share = 0.95

    title: ClassVar[str] = "Additive model"
    model_type: ClassVar[type[Model]] = AdditiveModel
    takes: ClassVar[Any] = "smooths"

    @property
    def heaviest(self) -> float:
        return pinning.WHEN_SQUARED

    @property
    def complexity(self) -> str:
        return "df"

    @property
    def flexibility(self) -> float:
        return _USUAL_DF

    def robust(self, data: Dataset) -> Robust | None:
        return None if self.covariance == "classical" else Robust(self.covariance)

    def _model(self, fit: AdditiveFit, given_size: int) -> AdditiveModel:
        """Under a robust covariance, only weights can say how noisy a new row is."""
        model = _classical_model(fit, given_size)
        if (robust := self.robust(fit.data)) is None:
            return model
        covariance = robust.of_penalised(fit, _whitened_residuals(fit)[0], float(model.covariance.values))
        noise_sd = None if fit.data.weights is None else model.noise_sd
        return structs.replace(model, covariance=covariance, noise_sd=noise_sd)

    def fit(self, design: Design, data: Dataset) -> Fit:
        fit, notes = self.smoother(design, data)
        model, summary = self._model(fit, design.size), {"df": fit.df}
        if fit.rho is not None:
            summary["rho"] = fit.rho
        if not design.smooths:
            return Fit(fit, model, summary)
        smooths = smooths_table(fit, model.covariance)
        return Fit(
            fit,
            model,
            summary,
            {"smooths": smooths, "effects": effects_table(model, data, self.level)},
            notes,
        )

    def smoother(self, design: Design, data: Dataset) -> tuple[AdditiveFit, tuple[str, ...]]:
        """With as many knots as it needs; and the notes on it."""
        while True:
            if self.errors == "ar1":
                fit = Correlated(design, data, series_of(data)).best()
            else:
                fit = with_independent_errors(design, data)
            dfs = fit.posterior.df @ fit.problem.members.T
            (presses,) = pressing(design, data, dfs, partial(_whitened_residuals, fit)).tolist()
            if not (knots := more_knots(design, data.n, presses)):
                least = fit.span.rank - sum(each.k - 2 for each in design.smooths)
                notes = unbent_notes(fit) + knot_notes(design, dfs[0], presses)
                return fit, notes + interpolation_notes(fit, least)
            design = regrown(design, data, knots)

    def fit_repetition(self, stage: Stage, data: Dataset, number: int) -> Fit | None:
        """Without the tables, which no simulation reads."""
        try:
            fit, _ = self.smoother(stage.design, data)
        except FitError:
            return None
        found = Fit(fit, self._model(fit, stage.design.size))
        return unwhitened(found) if self.errors == "ar1" else found

    def solver(self, stage: Stage) -> Solver:
        looped = self.looped(stage)
        if self.errors == "ar1" or self.covariance != "classical" or not FixedDesign.suits(stage):
            return looped
        fixed = FixedDesign(stage, stage.design)
        return Solver(fixed.solve, fixed.at_once)

    def path(self, stage: Stage) -> Iterator[Steps]:
        yield self.one_step(stage, {})


def _whitened_residuals(fit: AdditiveFit) -> Array:
    if not fit.rss:
        return np.zeros((1, fit.data.n))
    residuals = fit.data.weighted(
        np.concatenate(list(over_blocks(fit.residuals, fit.data.n, fit.block_rows)))
    )
    return (residuals if fit.whitening is None else fit.whitening(residuals.__getitem__))[None]


def _classical_model(fit: AdditiveFit, given_size: int) -> AdditiveModel:
    span, coordinates = fit.span, fit.posterior.coordinates[0]
    variance, whole = noise_variance(fit.rss, fit.residual_df), coordinates.copy()
    whole[0] += fit.offset * span.triangle[0, 0]
    return AdditiveModel(
        span=span,
        offset=fit.offset,
        coordinates=coordinates,
        estimates=span.to_terms @ whole,
        covariance=Covariance(variance),
        noise_sd=known(np.sqrt(variance)),
        interval_df=fit.residual_df,
        given_size=given_size,
    )
