"""Where predictions are judged: the points that stand for the domain, a population or a file's rows."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.data.expressions.finite import require_finite
from lsqlab.design.design import Design
from lsqlab.estimators.stage import TestPoints
from lsqlab.notes import Routine
from lsqlab.simulation.calibration import MOST_FUNCTIONS, matched_weights
from lsqlab.simulation.integration import POINTS_FOR_STEPS
from lsqlab.simulation.population import Population
from lsqlab.simulation.quadrature import Rule, has_step, in_parts, resolving, rule_of_rows, uniform_rule

_CURVED_POINTS = 4096  # they average a rough function of several predictors, or of many rows, to about 2%
_CURVED_POINTS_OF_ONE = 512
_MANY_POINTS = 2**18  # and these to about 0.1%
_MANY_NUMBERS = 2**23  # fewer points for many predictors: 64 MB
_POINTS_OF_ONE_FIT = 2**16  # what a path of fits to one dataset can afford


class Placed(NamedTuple):
    """The flags are those of `TestPoints`."""

    rule: Rule
    sampled: bool = False
    suits_terms: bool = True


class Terms(NamedTuple):
    """What the points must suit of a model."""

    design: Callable[[], Design]  # of every listed term
    written: bool  # whether the user wrote them, so that they may be any functions
    linear: bool  # whether they and the truth are all linear in simulated predictors
    only_levels: bool = False  # whether they take an x as a factor, and have no value between levels


class Placement(NamedTuple):
    data: Dataset
    population: Population | None
    truth: Callable[[Array], Array]  # which need not be finite
    terms: Terms
    seed: int  # it shifts points that sample the population

    @property
    def is_in_sample(self) -> bool:
        """Whether predictions can be judged only at the data's own rows."""
        data = self.data
        one_number = len(data.names) == 1 and data.schema.variables[0].kind != "factor"
        return self.population is None and data.test is None and (self.terms.only_levels or not one_number)

    @property
    def where(self) -> str:
        if self.population is not None:
            return "over the population"
        if self.data.test is not None:
            return "at the held-out rows"
        return "in-sample, at the data's own rows" if self.is_in_sample else "over the domain"

    def points(self, count: int, curved: bool, repeated: bool) -> Placed:
        """At least `count`, for data with no held-out rows. See `Truth.test_points`."""
        is_linear = self.terms.linear and not curved
        if is_linear or not self._needs_sample(count):
            return Placed(self._rule(count, is_linear))
        few = self._rule(max(count, _CURVED_POINTS), False, self.seed)
        if (weights := few.weights if self.terms.linear else self._matched(few)) is not None:
            return Placed(Rule(few.inputs, weights), sampled=True)
        rule = few if repeated else self.many_points(_POINTS_OF_ONE_FIT, count)
        return Placed(rule, sampled=True, suits_terms=False)

    def many_points(self, most: int, fewest: int) -> Rule:
        """As many as memory allows, up to `most`. No seed changes them."""
        return self._rule(max(min(most, _MANY_NUMBERS // len(self.data.names)), fewest), False)

    def _needs_sample(self, count: int) -> bool:
        if self.population is not None:
            return self.population.predictors > 1
        return self.is_in_sample and self.data.n > in_parts(max(count, _CURVED_POINTS))

    def _rule(self, count: int, linear: bool, seed: int = 0) -> Rule:
        if self.is_in_sample:
            return rule_of_rows(self.data.inputs, max(count, _CURVED_POINTS), seed)
        if self.population is None:
            return self._along_x(partial(uniform_rule, self.data.domain), count)
        if linear or self.population.predictors > 1:
            return self.population.rule(count, linear, seed)
        return self._along_x(partial(self.population.rule, linear=False), max(count, _CURVED_POINTS_OF_ONE))

    def _along_x(self, rule_of: Callable[[int], Rule], count: int) -> Rule:
        if self.terms.written and has_step(self.terms.design().matrix, rule_of(count)):
            count = max(count, POINTS_FOR_STEPS)
        return resolving(rule_of, count, self.truth)

    def _matched(self, few: Rule) -> Array | None:
        """Weights with which these points judge any combination of the terms as a great many would."""
        if (design := self.terms.design()).size + 2 > MOST_FUNCTIONS:
            return None
        if design.discrete and self.population is not None:  # more points could meet a level that it lacks
            return None

        def functions(inputs: Array) -> Array:
            truth = require_finite(self.truth(inputs), inputs, "truth")
            return np.vstack([np.ones(len(truth)), design.columns(inputs), truth - level])

        level = few.weights @ self.truth(few.inputs)
        return matched_weights(few, self.many_points(_MANY_POINTS, 0), functions)

    def notes(self, test: TestPoints, curved: bool) -> list[str]:
        """How a simulation's test errors were taken."""
        data, notes = self.data, self._on_points(test, curved)
        if data.weights is None or data.test is not None:
            return notes
        return [
            *notes,
            f"A new observation has weight 1 here, and so noise of size sigma; the rows' mean weight is "
            f"{data.total_weight / data.n:.3g}. The curve's error counts every point alike.",
        ]

    def _on_points(self, test: TestPoints, curved: bool) -> list[str]:
        if self.population is None and not test.sampled:
            return []
        points = f"{len(test.weights):,} fixed points"
        if self.population is not None and self.population.predictors == 1:
            return [Routine(f"Errors over the population are integrated by quadrature, at {points}.")]
        whole = "the rows" if self.population is None else "the population"
        text = f"Errors over {whole} are averages over {points}"
        if not test.sampled:
            return [Routine(f"{text} with exactly its means and covariances, which makes them exact here.")]
        if test.suits_terms and not curved:
            return [Routine(f"{text}, which give them to about 0.1% or better.")]
        whose = "a fit that is no combination of the terms" if test.suits_terms else "each fit"
        return [
            Routine(
                f"{text}. For {whose}, the MCSE includes the error of so few, which exact values share.",
                f"{points} stand for {whole}",
            )
        ]
