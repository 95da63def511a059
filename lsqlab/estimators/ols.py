"""Least squares: the minimiser of Σ w·(y − A·β)². Its path adds one term at a time."""

from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.estimators.answers import InFrames, Linear, Reading, Solver, Steps, Totals
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.fit import Fit
from lsqlab.estimators.frames import Frames, Projected
from lsqlab.estimators.model import least_squares_model
from lsqlab.estimators.shares import Shares, linear_shares, shared_steps
from lsqlab.estimators.stage import Stage
from lsqlab.inference.covariance import Covariance
from lsqlab.inference.goodness import hc3_covariance
from lsqlab.linalg.least_squares import least_squares
from lsqlab.linalg.nested import leading
from lsqlab.linalg.smoother import noise_variance


class Ols(Estimator, frozen=True, kw_only=True):
    covariance: Literal["classical", "hc3"] = "classical"

    title: ClassVar[str] = "Least squares"
    needs_rank: ClassVar[bool] = True
    only_in_brackets: ClassVar[tuple[str, ...]] = ("select",)

    def fit(self, design: Design, data: Dataset) -> Fit:
        fit = least_squares(design, data)
        variance = noise_variance(fit.rss, fit.residual_df)
        covariance = Covariance(
            variance if self.covariance == "classical" else variance * hc3_covariance(fit)
        )
        return Fit(fit, least_squares_model(fit, covariance, np.sqrt(variance)))

    def solver(self, stage: Stage) -> Solver:
        if self.covariance != "classical" or not stage.in_one_frame:
            return self.looped(stage)
        block = LeastSquaresBlocks(stage)
        return Solver(lambda sets: block.answers(stage.project(sets)), stage.at_once(), block.linear)

    def path(self, stage: Stage) -> Iterator[Steps]:
        sizes = np.array(stage.designs.sizes)
        whole = stage.sized(int(sizes[-1]))
        # Past the rank that the points give, a smaller model is no longer a part of the largest one's frame.
        together = stage.designs.nested and whole.noiseless.span.excess(stage.test.inputs) is None
        if together:
            yield _nested_steps(whole, sizes)
            return
        for size in sizes:
            own = stage.sized(int(size))
            yield self.one_step(own, _labels(size[None], np.array([own.noiseless.df])))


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

    def linear(self) -> Linear:
        whole = Shares(self.fixed.readout, np.ones((1, 1, self.stage.noiseless.df)))
        return linear_shares(self.stage, whole, self.fixed.to_terms[0])._replace(classical=True)


def _labels(sizes: Array, ranks: Array) -> dict[str, Array]:
    return {"b": sizes, "penalty": np.zeros(len(sizes)), "df": ranks.astype(float)}


def _nested_steps(stage: Stage, sizes: Array) -> Steps:
    """Each size keeps the leading coordinates of the largest one's fit."""
    ranks = stage.noiseless.span.ranks(sizes)
    keep = leading(ranks, stage.noiseless.df)[None]
    return shared_steps(
        stage, _labels(sizes, ranks), lambda frames: Shares(stage.projector.at_test @ frames.inverse, keep)
    )
