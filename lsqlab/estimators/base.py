"""The contract of an estimator. Only `fit` is required: by default, a simulation is a loop over it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import ClassVar, Literal

import numpy as np
from msgspec import Struct

from lsqlab.arrays import Table
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.errors import FitError
from lsqlab.estimators.answers import Listed, Solver, Steps, Totals, Traced
from lsqlab.estimators.fit import Fit
from lsqlab.estimators.model import Coefficients, LinearModel, Model, or_nan
from lsqlab.estimators.stage import Stage, TrainingSets
from lsqlab.tables import row_count

_LOOP_AT_ONCE = 256  # enough that the tallies cost little beside the fits


class Estimator(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Its fields are its options. One that has the name of a config key takes that key's value by default."""

    title: ClassVar[str] = "Fit"
    model_type: ClassVar[type[Model]] = LinearModel  # a type of its own, for opening a saved run
    takes: ClassVar[Literal["terms", "smooths", "x"]] = "terms"  # of a design; "x" needs none
    needs_rank: ClassVar[bool] = False  # whether a repetition fails if its design loses rank
    resists_outliers: ClassVar[bool] = False  # whether a wild y hardly moves the fit
    only_in_brackets: ClassVar[tuple[str, ...]] = ()  # options that never come from a key

    def fit(self, design: Design, data: Dataset) -> Fit:
        """Raise FitError if these very points defeat it: a simulation counts that, and goes on."""
        raise NotImplementedError

    def idle_options(self) -> set[str]:
        """The options that the others leave without effect."""
        return set()

    @property
    def complexity(self) -> str:
        """The label that its path follows: b if the path grows the design."""
        return "b"

    @property
    def searches(self) -> bool:
        """Whether it is shown every listed term, and itself keeps at most b of them."""
        return False

    @property
    def flexibility(self) -> float:
        """The most df that its options ask for, which says how finely to judge its curves."""
        return 0.0

    @property
    def heaviest(self) -> float:
        """The most that a few rows may weigh, as a multiple of the others."""
        return np.inf

    def solver(self, stage: Stage) -> Solver:
        """A faster one may take its place, if it gives the same answers."""
        return self.looped(stage)

    def path(self, stage: Stage) -> Iterator[Steps]:
        """From stiff to flexible."""
        for size in stage.designs.sizes:
            yield self.one_step(stage.sized(size), {"b": np.array([size])})

    def looped(self, stage: Stage) -> Solver:
        return Solver(lambda sets: self._each_in_turn(stage, sets), _LOOP_AT_ONCE)

    def one_step(self, stage: Stage, labels: Table) -> Steps:
        """This estimator, as it stands, as one step of a path."""
        solver = self.solver(stage)

        def trace(sets: TrainingSets) -> Traced:
            answers = solver.solve(sets)
            sound, rss, df = answers.totals[:3]
            df = np.broadcast_to(df, len(sets))
            return Traced(answers.curves()[None], np.where(sound, rss, np.nan)[None], df[None])

        linear = solver.linear
        return Steps(labels, trace, solver.at_once, None if linear is None else lambda: [linear()])

    def fit_repetition(self, stage: Stage, data: Dataset, number: int) -> Fit | None:
        """None if it fails."""
        try:
            fit = self.fit(stage.design, data)
        except FitError:
            return None
        return None if self.needs_rank and fit.smoother.df < stage.noiseless.df else fit

    def _each_in_turn(self, stage: Stage, sets: TrainingSets) -> Listed:
        count, test = len(sets), stage.test
        estimate, se = np.full((2, stage.design.size, count), np.nan)
        predictions, new_variances = np.full((2, len(test.weights), count), np.nan)
        rss, df, interval_df, kept = np.full((4, count), np.nan)
        for at, data in enumerate(sets.datasets(stage.data)):
            if (fit := self.fit_repetition(stage, data, sets.first + at)) is None:
                continue
            model = fit.model
            if (coefficients := model.coefficients()) is not None:
                estimate[:, at], se[:, at] = coefficients
            predicted = model.predict(test.inputs)
            predictions[:, at] = predicted.mean
            new_variances[:, at] = predicted.se**2 + or_nan(model.noise_sd) ** 2
            rss[at], df[at], interval_df[at] = fit.smoother.rss, fit.smoother.df, or_nan(model.interval_df)
            kept[at] = fit.summary.get("b", np.nan)
        sound = np.isfinite(predictions).all(axis=0)
        totals = Totals(sound, rss, df, interval_df, kept if np.isfinite(kept).any() else None)
        return Listed(test, totals, Coefficients(estimate, se), predictions, new_variances)


def traced_in_turn(stage: Stage, labels: Table, along_path: Callable[[Dataset], Traced]) -> Steps:
    """A path that is fitted whole to one training set at a time, giving curves (L, T), RSS and df (L,)."""

    def trace(sets: TrainingSets) -> Traced:
        curves = np.full((row_count(labels), len(stage.test.weights), len(sets)), np.nan)
        rss, df = np.full((2, len(curves), len(sets)), np.nan)
        for at, data in enumerate(sets.datasets(stage.data)):
            with suppress(FitError):
                curves[..., at], rss[:, at], df[:, at] = along_path(data)
        return Traced(curves, rss, df)

    return Steps(labels, trace, _LOOP_AT_ONCE)
