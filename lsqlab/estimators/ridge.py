"""Ridge regression: the minimiser of RSS + λ·‖β‖² over every term but the constant."""

from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.estimators.answers import Answers, InFrames, Linear, Reading, Solver, Steps, Totals, Traced
from lsqlab.estimators.base import traced_in_turn
from lsqlab.estimators.fit import Fit
from lsqlab.estimators.frames import Frames, Projected
from lsqlab.estimators.model import LinearModel, TermsModel, Unseen, known, least_squares_model
from lsqlab.estimators.penalised import USUAL_STEPS, Penalised, interpolation_notes
from lsqlab.estimators.shares import Shares, linear_shares, shared_steps
from lsqlab.estimators.stage import Stage, TrainingSets
from lsqlab.inference.covariance import Covariance
from lsqlab.linalg import search
from lsqlab.linalg.least_squares import least_squares
from lsqlab.linalg.ridge import InFrame, RidgePath
from lsqlab.linalg.shrinkage import Shrinkage, Turned, leftover, press, shrinkage, standard_deviations
from lsqlab.linalg.smoother import noise_variance
from lsqlab.linalg.wide import wide_directions
from lsqlab.machine.parallel import slices

_NUMBERS_AT_ONCE = 2**17  # left-out residuals that stay in cache
_NOTHING_KEPT = 0.01  # df: every interval is then under a tenth as wide as least squares would make it
_ALL_SHRUNK = (
    "The chosen λ shrinks every penalised term to nearly 0, and its interval with it. That says that the "
    "data show no clear effect, not that the effects are this small. ols shows how large they may be."
)


class Ridge(Penalised, frozen=True, kw_only=True):
    """`sampling` intervals leave out the bias of shrinking; `posterior` ones allow for it on average."""

    standardize: bool = True
    intervals: Literal["posterior", "sampling"] = "sampling"

    title: ClassVar[str] = "Ridge"

    def every_penalty(self, design: Design, data: Dataset) -> RidgePath:
        wide = None if self.penalty == 0 else wide_directions(design, data, self.standardize)
        return RidgePath(wide or InFrame(least_squares(design, data), self.standardize))

    def fit(self, design: Design, data: Dataset) -> Fit:
        path = self.every_penalty(design, data)
        fit, (least, most) = self.fit_at(path, search.chosen_penalty(path, self.wanted)), path.df_range
        if self.selects and least < most and fit.smoother.df < least + _NOTHING_KEPT:
            return replace(fit, notes=(*fit.notes, _ALL_SHRUNK))
        return fit

    def fit_at(self, path: RidgePath, penalty: float) -> Fit:
        found, summary = path.directions, {"penalty": penalty}
        if not penalty:
            base = found.base if isinstance(found, InFrame) else least_squares(found.design, found.data)
            variance = noise_variance(base.rss, base.residual_df)
            return Fit(base, least_squares_model(base, Covariance(variance), np.sqrt(variance)), summary)
        fit = path.at(penalty)
        variance = noise_variance(fit.rss, fit.residual_df)
        shared: dict[str, Any] = {
            "estimates": path.coefficients(np.array([penalty]))[0],
            "loadings": path.core.loadings,
            "covariance": Covariance(variance * self.error_shares(fit.keep) ** 2),
            "unseen": _unseen(path, float(variance) / penalty) if self.intervals == "posterior" else None,
            "noise_sd": known(np.sqrt(variance)),
            "interval_df": float(fit.residual_df),
        }
        notes = interpolation_notes(fit, path.df_range[0])
        if not isinstance(found, InFrame):
            return Fit(fit, TermsModel(design=found.design, **shared), summary, notes=notes)
        model = LinearModel(
            span=found.base.span,
            offset=found.offset,
            coordinates=fit.keep * path.turned.coordinates,
            directions=found.in_working_columns,
            **shared,
        )
        return Fit(fit, model, summary, notes=notes)

    def error_shares(self, keep: Array) -> Array:
        """Each direction's standard error, as a share of the noise's size."""
        return keep if self.intervals == "sampling" else np.sqrt(keep)

    def solver(self, stage: Stage) -> Solver:
        looped = self.looped(stage)
        # Dependent terms have a posterior beyond the frame; and with no penalty, least squares' shortest fit.
        has_unseen = stage.noiseless.df < stage.design.size and (
            self.intervals == "posterior" or self.penalty == 0
        )
        if not stage.in_one_frame or has_unseen or (self.selects and self.select == "one_se"):
            return looped
        blocks = _Blocks(self, stage)

        def solve(sets: TrainingSets) -> Answers:
            projected = stage.project(sets)
            # Ridge needs no rank, but the frames do.
            return blocks.answers(projected) if projected.frames.sound.all() else looped.solve(sets)

        return Solver(solve, stage.at_once(), None if self.selects else blocks.linear)

    def fixed_steps(self, stage: Stage) -> Steps:
        path = RidgePath(InFrame(stage.noiseless, self.standardize))
        penalties, dfs = self.path_penalties(path, np.linspace(*path.df_range, USUAL_STEPS + 1)[1:])

        def shares_of(frames: Frames) -> Shares:
            core = self.shrinkage_of(frames)
            return Shares(frames.readout(core.rotation, core.loadings), core.keep(penalties), core.rotation)

        labels = {"b": np.full(len(dfs), stage.design.size), "penalty": penalties, "df": dfs}
        steps = shared_steps(stage, labels, shares_of)

        def along_path(data: Dataset) -> Traced:
            own = self.every_penalty(stage.design, data)
            return Traced(own.curves(penalties, stage.test.inputs), own.turned.rss(penalties), dfs)

        def trace(sets: TrainingSets) -> Traced:
            framed = stage.in_one_frame and stage.project(sets).frames.sound.all()
            return (
                (steps if framed else traced_in_turn(stage, labels, along_path)).trace(sets)._replace(df=None)
            )

        return steps._replace(trace=trace)

    def shrinkage_of(self, frames: Frames) -> Shrinkage:
        """Each design's own, with its own standard deviations."""
        span = frames.projector.fit.span
        terms, constant = frames.triangle @ span.terms_in_frame, span.design.constant
        scales = np.ones(terms.shape[-1])
        if self.standardize:
            scales = standard_deviations(terms, frames.roots, lambda: terms.mT @ frames.frame, constant)
        return shrinkage(terms, constant, scales)


def _unseen(path: RidgePath, prior_variance: float) -> Unseen | None:
    design, data, scales = path.directions.design, path.directions.data, path.directions.scales
    if path.df_range[1] == design.size or not np.isfinite(prior_variance):
        return None
    centres = np.zeros(design.size)
    if design.constant is not None:
        weights = data.weighted(data.weighted(np.ones(data.n)))
        blocks = slices(data.n, path.block_rows)
        centres = sum((design.matrix(data.inputs[:, rows]) @ weights[rows] for rows in blocks), centres)
        centres = centres / centres[design.constant]
    squares = np.where(np.isinf(path.core.squares), 0.0, path.core.squares)
    return Unseen(prior_variance, centres, np.where(scales > 0, scales, 1.0), squares)


def linear_path(path: RidgePath, truth: Array, penalties: Array, test_inputs: Array) -> Linear:
    """A fitted path as it acts on the truth at its points, for exact theory."""
    found, data = path.directions, path.directions.data
    blocks = slices(data.n, path.block_rows)
    level = 0.0 if found.design.constant is None else data.mean(truth)  # which would cost the rest digits
    target = data.weighted(truth - level)
    signal = np.sum([found.block(rows)[0] @ target[rows] for rows in blocks], axis=0)
    readout = found.readout(test_inputs).T
    if level:
        signal[0] += level / readout[0, 0]  # the first direction is the constant
    return Linear(
        signal,
        lambda: found.block(slice(0, data.n))[0],
        path.core.keep(penalties),
        readout,
        path.core.loadings,
    )


class _Blocks:
    """Ridge for G designs with K responses each. Its arrays have the axes (G, K, penalties, rank)."""

    def __init__(self, ridge: Ridge, stage: Stage) -> None:
        self.ridge, self.stage = ridge, stage
        self.fixed = self._prepared(stage.projector.fixed)

    def _prepared(self, frames: Frames) -> tuple[Shrinkage, Reading, Array | None]:
        """What does not depend on y: the directions, their meaning, and λ unless it is selected."""
        ridge, core = self.ridge, self.ridge.shrinkage_of(frames)
        reading = Reading(self.stage.test, core.loadings, frames.readout(core.rotation, core.loadings))
        core = core._replace(squares=core.squares[:, None], resolved_from=core.resolved_from[:, None])
        if ridge.penalty is not None:
            return core, reading, np.full((1, 1, 1), ridge.penalty)
        if ridge.df is not None:
            found = search.penalties_at(
                np.array(ridge.df), core.degrees, core.scan(False), (core.free, self.stage.noiseless.df)
            )
            return core, reading, found[..., None]
        return core, reading, None

    def answers(self, projected: Projected) -> InFrames:
        core, reading, penalty = self._prepared(projected.frames) if self.stage.redraws else self.fixed
        coordinates = projected.coordinates.mT @ core.rotation
        turned = Turned(core, coordinates, projected.rss, self.stage.noiseless.residual_df)
        if penalty is None:
            penalty = self._selected(projected, turned)[..., None]
        keep = np.broadcast_to(core.keep(penalty)[:, :, 0], coordinates.shape)
        rss, df = turned.rss(penalty)[..., 0], keep.sum(axis=-1)
        residual_df = turned.residual_df(penalty)[..., 0]
        noise_sd = np.sqrt(noise_variance(rss, residual_df))
        interval_df = residual_df.ravel() if residual_df.size > 1 else residual_df.item()
        totals = Totals(np.isfinite(rss).ravel(), rss.ravel(), df.ravel(), interval_df)
        shares = self.ridge.error_shares(keep).mT
        return InFrames(reading, totals, (keep * coordinates).mT, noise_sd, noise_sd, shares)

    def _selected(self, projected: Projected, turned: Turned) -> Array:
        """The λ that `fit` would select for each response: (G, K)."""
        core, wanted, data = turned.core, self.ridge.wanted, self.stage.data
        scan = core.scan(not turned.spare_df)
        count = scan.shape[-1] if wanted.penalties is None else len(wanted.penalties)
        if wanted.select == "loocv":
            directions = (core.rotation.mT @ projected.frames.frame)[:, None]
            leverage, size = np.sum(directions**2, axis=-2), np.abs(turned.coordinates[..., -1:])
            residuals, room = leftover(projected.residuals(), leverage, size, turned.spare_df)
        width = data.n if wanted.select == "loocv" else turned.coordinates.shape[-1]
        chosen = []
        for part in slices(projected.rss.shape[1], max(1, _NUMBERS_AT_ONCE // (count * width))):
            some = turned._replace(coordinates=turned.coordinates[:, part], base_rss=turned.base_rss[:, part])

            def criterion(penalties: Array, part: slice = part, some: Turned = some) -> Array:
                if wanted.select == "loocv":
                    return press(directions, residuals[:, part], room, core.lose(penalties), some.coordinates)
                return some.gcv(penalties) if wanted.select == "gcv" else some.reml(penalties)

            chosen.append(search.least(criterion, scan, not turned.spare_df, wanted.penalties))
        return np.concatenate(chosen, axis=1)

    def linear(self) -> Linear:
        core, reading, penalty = self.fixed
        assert penalty is not None
        shares = Shares(reading.readout, core.keep(penalty)[0], core.rotation)
        return linear_shares(self.stage, shares, reading.to_terms[0])
