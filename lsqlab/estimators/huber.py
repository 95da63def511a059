"""Huber's M-estimator: least squares for small residuals, and least absolute values for large ones."""

from dataclasses import replace
from typing import ClassVar

import msgspec
import numpy as np

from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.errors import FitError
from lsqlab.estimators.answers import InFrames, Solver
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.fit import Fit, Residuals
from lsqlab.estimators.model import least_squares_model
from lsqlab.estimators.ols import LeastSquaresBlocks
from lsqlab.estimators.stage import Stage, TrainingSets
from lsqlab.inference.covariance import Covariance
from lsqlab.linalg.huber import MAX_STEPS, huber
from lsqlab.linalg.least_squares import least_squares
from lsqlab.linalg.smoother import noise_variance
from lsqlab.machine.memory import require_memory

_COLLAPSED = (
    "Over half of the rows lie exactly on Huber's fit, so it ignores all the others, and has no standard "
    "errors. Unless those others are mistakes, use ols."
)


def _with_variance(fit: Fit, variance: float) -> Fit:
    return replace(fit, model=msgspec.structs.replace(fit.model, covariance=Covariance(np.array(variance))))


class Huber(Estimator, frozen=True, kw_only=True):
    """Its prediction intervals take the noise from least squares, since a new point may be an outlier."""

    title: ClassVar[str] = "Huber's estimator"
    needs_rank: ClassVar[bool] = True
    resists_outliers: ClassVar[bool] = True

    def fit(self, design: Design, data: Dataset) -> Fit:
        start = least_squares(design, data)
        require_memory(3 * start.df * data.n, "Huber's estimator", "Use fewer points, or fewer terms.")
        frame = np.concatenate(list(start.over_blocks(start.frame)), axis=1)
        residual = start.remainder(frame, slice(None))[0]
        (shift,), (scale,) = huber(frame[None], residual[None])
        if np.isnan(shift).any():
            raise FitError(
                f"Huber's iteration did not settle in {MAX_STEPS:,} steps. Use fewer terms, or ols."
            )
        noise_sd = np.sqrt(noise_variance(start.rss, start.residual_df))
        model = msgspec.structs.replace(
            least_squares_model(start, Covariance(np.array(scale**2)), noise_sd),
            coordinates=start.centred + shift,
            estimates=start.coefficients + start.span.to_terms @ shift,
        )
        fit = Fit(Residuals(data, data.unweighted(residual - shift @ frame), start.df), model)
        # Among noisy data, a scale of 0 would claim certainty.
        return replace(_with_variance(fit, np.nan), notes=(_COLLAPSED,)) if start.rss and not scale else fit

    def fit_repetition(self, stage: Stage, data: Dataset, number: int) -> Fit | None:
        """Here a scale of 0 stands, so that its interval counts as a miss."""
        fit = super().fit_repetition(stage, data, number)
        return _with_variance(fit, 0.0) if fit is not None and _COLLAPSED in fit.notes else fit

    def solver(self, stage: Stage) -> Solver:
        if not stage.in_one_frame:
            return self.looped(stage)
        plain = LeastSquaresBlocks(stage)

        def solve(sets: TrainingSets) -> InFrames:
            projected = stage.project(sets)
            start, shape = plain.answers(projected), projected.rss.shape
            shift, scale = huber(projected.frames.frame, projected.residuals().reshape(len(sets), -1))
            totals = start.totals._replace(
                sound=start.totals.sound & np.isfinite(shift[:, 0]),
                rss=start.totals.rss + np.vecdot(shift, shift),
            )
            moved = start.coordinates + shift.reshape(*shape, -1).mT
            return replace(start, totals=totals, coordinates=moved, scale=scale.reshape(shape))

        return Solver(solve, stage.at_once())
