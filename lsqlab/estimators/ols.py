"""Least squares: the minimiser of Σ w·(y − A·β)². Its path adds one term at a time."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from msgspec import structs

from lsqlab.arrays import Array
from lsqlab.config import keys
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.errors import FitError, LsqlabError
from lsqlab.estimators import pinning
from lsqlab.estimators.answers import Answers, InFrames, Linear, Reading, Solver, Totals
from lsqlab.estimators.fit import Fit
from lsqlab.estimators.frames import Frames, Projected
from lsqlab.estimators.model import least_squares_model
from lsqlab.estimators.selection import Selecting
from lsqlab.estimators.shares import Shares, linear_shares
from lsqlab.estimators.stage import Stage, TrainingSets
from lsqlab.estimators.unwhitened import unwhitened
from lsqlab.groups import numbered
from lsqlab.inference.blind import has_blind_directions
from lsqlab.inference.covariance import Covariance
from lsqlab.inference.robust import Robust
from lsqlab.linalg.ar1_blocks import MOST_GAPS, generalised_block
from lsqlab.linalg.generalised import generalised
from lsqlab.linalg.least_squares import LeastSquares, least_squares
from lsqlab.linalg.series import row_order, series_of
from lsqlab.linalg.smoother import noise_variance

_NEVER_A_LATTICE = 20  # so many random x lie whole steps apart less than once in 10⁹ draws
_NUMBERS_AT_ONCE = 2**20  # scores, or a bootstrap's coordinates, that a block of repetitions may hold


class Ols(Selecting, frozen=True, kw_only=True):
    """Under a robust covariance, only weights can say how noisy a new row is."""

    covariance: keys.Covariance = "classical"
    lags: int | None = None
    resamples: int = keys.DEFAULTS.resamples
    time: str | None = None
    cluster: str | None = None

    title: ClassVar[str] = "Least squares"
    needs_rank: ClassVar[bool] = True

    def idle_options(self) -> set[str]:
        idle = super().idle_options() | (set() if self.covariance == "hac" else {"lags"})
        return idle - {"seed"} if self.covariance == "bootstrap" else idle | {"resamples"}

    @property
    def heaviest(self) -> float:
        return pinning.WHEN_SQUARED if self.errors == "ar1" else np.inf

    def robust(self, data: Dataset) -> Robust | None:
        """None for the classical covariance. The bootstrap draws whole clusters, if it is told of any."""
        if self.covariance == "classical":
            return None
        cluster = None
        if self.covariance == "cluster" or (self.covariance == "bootstrap" and self.cluster):
            if data.cluster is None:
                raise LsqlabError(
                    "covariance: cluster needs to know the groups. Name their column with `cluster`."
                )
            cluster = numbered(data.cluster)[1]
            if not cluster.any():
                raise FitError("Every row is in the same cluster. Give a column with at least two groups.")
        return Robust(self.covariance, self.lags, self.resamples, self.seed, cluster)

    def fit(self, design: Design, data: Dataset) -> Fit:
        if self.narrows(design):
            return self.selected_fit(design, data)
        return self.fit_from(least_squares(design, data))

    def fit_from(self, plain: LeastSquares) -> Fit:
        """Given the fit with independent errors."""
        data, fit, robust = plain.data, plain, self.robust(plain.data)
        summary: dict[str, float] = {}
        if self.errors == "ar1":
            fit = generalised(plain, series_of(data))
            summary["rho"] = fit.rho
        variance = noise_variance(fit.rss, fit.residual_df)
        if robust is None:
            return Fit(fit, least_squares_model(fit, Covariance(variance), np.sqrt(variance)), summary)
        covariance, facts = robust.of_fit(fit)
        model = least_squares_model(fit, covariance, np.nan if data.weights is None else np.sqrt(variance))
        model = structs.replace(model, interval_df=float(robust.interval_df(fit.residual_df)))
        return Fit(fit, model, summary | facts)

    def fit_repetition(self, stage: Stage, data: Dataset, number: int) -> Fit | None:
        fit = super().fit_repetition(stage, data, number)
        return unwhitened(fit) if fit is not None and self.errors == "ar1" else fit

    def solver(self, stage: Stage) -> Solver:
        if self.narrows(stage.design):
            return self.selected_solver(stage, self.covariance == "classical")
        looped = self.looped(stage)
        if not stage.in_one_frame:
            return looped
        block, robust = LeastSquaresBlocks(stage), self.robust(stage.data)
        if self.errors == "ar1":
            if robust is not None or not _has_one_series(stage):
                return looped
            at_once = min(stage.at_once(), max(1, _NUMBERS_AT_ONCE // (stage.noiseless.df * stage.data.n)))
            return Solver(lambda sets: block.ar1_answers(sets) or looped.solve(sets), at_once)
        if robust is None:
            return Solver(lambda sets: block.answers(stage.project(sets)), stage.at_once(), block.linear)
        if not stage.noiseless.residual_df or (robust.cluster is not None and stage.redraws):
            return looped

        def solve(sets: TrainingSets) -> Answers:
            return block.robust_answers(robust, sets) or looped.solve(sets)

        each = stage.noiseless.df * (self.resamples if self.covariance == "bootstrap" else stage.data.n)
        at_once = min(stage.at_once(), max(1, _NUMBERS_AT_ONCE // each))
        return Solver(solve, at_once, lambda: block.linear()._replace(classical=False))


class LeastSquaresBlocks:
    """Least squares with classical intervals for whole blocks. Other estimators start from it."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.fixed = self._reading(stage.projector.fixed)

    def _reading(self, frames: Frames) -> Reading:
        return Reading(
            self.stage.test, frames.to_terms, frames.readout(), self.stage.noiseless.span.estimable
        )

    def answers(self, projected: Projected) -> InFrames:
        frames, coordinates, rss, _ = projected
        fit = self.stage.noiseless
        noise_sd = np.sqrt(noise_variance(rss, fit.residual_df))
        totals = Totals(np.repeat(frames.sound, rss.shape[1]), rss.ravel(), fit.df, fit.residual_df)
        reading = self._reading(frames) if self.stage.redraws else self.fixed
        return InFrames(reading, totals, coordinates, noise_sd, scale=noise_sd)

    def robust_answers(self, robust: Robust, sets: TrainingSets) -> InFrames | None:
        """None if some variance is unknown, which only a fit of its own can express."""
        stage, projected = self.stage, self.stage.project(sets)
        frames, plain = projected.frames.frame, self.answers(projected)
        if has_blind_directions(frames, robust.cluster):
            return None
        order = _orders(stage, sets) if robust.kind == "hac" else None
        matrices = robust.of_block(frames, projected.residuals(), order).matrices
        totals = plain.totals._replace(
            sound=plain.totals.sound & np.isfinite(matrices[..., 0, 0]).ravel(),
            interval_df=robust.interval_df(stage.noiseless.residual_df),
        )
        noise_sd = np.full_like(plain.noise_sd, np.nan) if stage.data.weights is None else plain.noise_sd
        return replace(plain, totals=totals, noise_sd=noise_sd, covariance=matrices)

    def ar1_answers(self, sets: TrainingSets) -> InFrames | None:
        """None if some fit is exact, and so has no ρ."""
        stage, projected = self.stage, self.stage.project(sets)
        plain, shape, order = self.answers(projected), projected.rss.shape, _orders(stage, sets)[:, None]
        if projected.rss.min() <= stage.noiseless.exact_below:
            return None
        frames, residuals = (
            np.take_along_axis(each, order, 2) for each in (projected.frames.frame, projected.residuals())
        )
        shift, unit, rss = generalised_block(frames, residuals, series_of(stage.data))
        variance = rss / stage.noiseless.residual_df
        return replace(
            plain,
            totals=plain.totals._replace(rss=plain.totals.rss + np.vecdot(shift, shift)),
            coordinates=plain.coordinates + shift.reshape(*shape, -1).mT,
            noise_sd=np.sqrt(variance).reshape(shape),
            covariance=(variance[:, None, None] * unit).reshape(*shape, *unit.shape[1:]),
        )

    def linear(self) -> Linear:
        whole = Shares(self.fixed.readout, np.ones((1, 1, self.stage.noiseless.df)))
        return linear_shares(self.stage, whole, self.fixed.to_terms[0])._replace(classical=True)


def _has_one_series(stage: Stage) -> bool:
    """Whether every repetition has the same few gaps in time, and enough residuals for ρ."""
    series = series_of(stage.data)
    if stage.noiseless.residual_df < 2 or not series.gaps.all() or len(np.unique(series.gaps)) > MOST_GAPS:
        return False
    simulated = stage.data.random_state is not None
    return not stage.redraws or (simulated and series.step is None and stage.data.n >= _NEVER_A_LATTICE)


def _orders(stage: Stage, sets: TrainingSets) -> Array:
    """The order in time of each design's rows: (G, n)."""
    if sets.redrawn is None:
        return row_order(stage.data)[0][None]
    if sets.redrawn.rows is None and row_order(stage.data)[1] == "x":
        return np.argsort(sets.redrawn.inputs[0], axis=1)
    return np.array([row_order(data)[0] for data in sets.datasets(stage.data)])
