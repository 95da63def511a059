"""Additive fits to many responses on one fixed design, which share its QR. Each has its own λ and k."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lsqlab.arrays import Array
from lsqlab.design import regrown
from lsqlab.design.design import Design
from lsqlab.estimators.additive_knots import more_knots, pressing
from lsqlab.estimators.answers import Listed, Totals
from lsqlab.estimators.model import Coefficients
from lsqlab.estimators.stage import Stage, TrainingSets
from lsqlab.linalg.additive import Posterior, Problem, Responses
from lsqlab.linalg.least_squares import rounding_rss
from lsqlab.linalg.smoother import noise_variance
from lsqlab.linalg.triangle import is_stiff
from lsqlab.machine.parallel import slices

_MOST_NUMBERS = 2**22  # in a design that is held whole
_NUMBERS_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class FixedDesign:
    stage: Stage
    design: Design
    grown: dict[tuple[tuple[str, int], ...], "FixedDesign"] = field(default_factory=dict)

    @staticmethod
    def suits(stage: Stage) -> bool:
        """Whether the design is fixed, ordinary, and small enough to hold."""
        data, size = stage.data, stage.design.size
        if stage.redraws or is_stiff(data) or not size < data.n <= _MOST_NUMBERS // size:
            return False
        return not len(FixedDesign(stage, stage.design)._factored[1].span.dropped)

    @property
    def at_once(self) -> int:
        """How many responses keep the arrays small."""
        size, points = self.design.size, len(self.stage.test.weights)
        return max(1, _NUMBERS_AT_ONCE // max(size * (4 * size + points), self.stage.data.n))

    @cached_property
    def _factored(self) -> tuple[Array, Problem]:
        data = self.stage.data
        frame, factor = np.linalg.qr(data.weighted(self.design.columns(data.inputs)).T)
        return frame, Problem(self.design, data, factor)

    @cached_property
    def _at_test(self) -> Array:
        return self.design.columns(self.stage.test.inputs)

    def solve(self, sets: TrainingSets) -> Listed:
        data, count, test = self.stage.data, len(sets), self.stage.test
        estimates = Coefficients(*np.full((2, self.design.size, count), np.nan))
        rss, df, residual_df = np.empty((3, count))
        totals, shape = Totals(np.ones(count, bool), rss, df, residual_df), (len(test.weights), count)
        answers = Listed(test, totals, estimates, np.empty(shape), np.empty(shape))
        self._fill(answers, np.arange(count), data.y + data.unweighted(sets.noise))
        return answers

    def _fill(self, answers: Listed, places: Array, y: Array) -> None:
        """Write the answers for these responses, then hand those that want more knots to a larger design."""
        data, (frame, problem) = self.stage.data, self._factored
        offsets = np.average(y, axis=1, weights=data.weights)
        if self.design.constant is None:
            offsets[:] = 0.0
        centred = data.weighted(y - offsets[:, None])
        targets = centred @ frame
        outside = centred - targets @ frame.T
        exact = [rounding_rss(data, *each) for each in zip(offsets, np.vecdot(centred, centred))]
        responses = Responses(targets, np.vecdot(outside, outside), np.array(exact))
        posterior = problem.posterior(responses, problem.best_penalties(responses)[0])
        self._write(answers, places, posterior, offsets)

        def residuals() -> Array:
            left = centred - posterior.coefficients @ problem.factor.T @ frame.T
            return np.where(posterior.rss[:, None] > 0, left, 0.0)

        presses = pressing(self.design, data, posterior.df @ problem.members.T, residuals)
        for pattern in {tuple(row) for row in presses.tolist()}:
            if knots := more_knots(self.design, data.n, pattern):
                larger, some = self._with(knots), np.flatnonzero((presses == pattern).all(axis=1))
                for part in slices(len(some), larger.at_once):
                    larger._fill(answers, places[some[part]], y[some[part]])

    def _with(self, knots: dict[str, int]) -> "FixedDesign":
        if (key := tuple(knots.items())) not in self.grown:
            self.grown[key] = FixedDesign(self.stage, regrown(self.design, self.stage.data, knots))
        return self.grown[key]

    def _write(self, answers: Listed, places: Array, posterior: Posterior, offsets: Array) -> None:
        design, df = self.design, posterior.df.sum(axis=1)
        variance = noise_variance(posterior.rss, self.stage.data.n - df)
        for whole, values in zip(answers.totals[1:], (posterior.rss, df, self.stage.data.n - df)):
            np.put(np.asarray(whole), places, values)
        coefficients = posterior.coefficients
        coefficients[:, 0] += offsets
        loads = posterior.inverse.mT @ self._at_test
        answers.predictions[:, places] = (coefficients @ self._at_test).T
        answers.new_variances[:, places] = (np.einsum("rkt,rkt->tr", loads, loads) + 1) * variance
        plain = design.smooths[0].terms[0] if design.smooths else design.size
        to_terms = design.to_user[:plain]
        answers.estimates.estimate[:plain, places] = to_terms @ coefficients.T
        unit_se = np.linalg.norm(to_terms @ posterior.inverse, axis=2)
        answers.estimates.se[:plain, places] = unit_se.T * np.sqrt(variance)
