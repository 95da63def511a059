"""What is known in a simulation: the true function, the noise, and where predictions are judged."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset, Schema, Variable
from lsqlab.data.expressions import parse, require_finite
from lsqlab.design import build_design, expand, listed_terms
from lsqlab.design.design import Design
from lsqlab.design.functions import unit_interval
from lsqlab.errors import LsqlabError, counted
from lsqlab.estimators.stage import TestPoints
from lsqlab.linalg.series import row_order
from lsqlab.notes import Routine
from lsqlab.simulation.calibration import MOST_FUNCTIONS, matched_weights
from lsqlab.simulation.integration import POINTS_FOR_STEPS
from lsqlab.simulation.noise import NOISES, Noise, NoiseCovariance
from lsqlab.simulation.population import Population, population_of
from lsqlab.simulation.quadrature import Rule, in_parts, resolving, rule_of_rows, uniform_rule
from lsqlab.streams import Purpose, stream

_JUMPS = re.compile(r"\b(?:sign|floor|ceil)\s*\(|[<>]")  # what makes a step in an expression
_CURVED_POINTS = 4096  # they average a rough function of several predictors, or of many rows, to about 2%
_CURVED_POINTS_OF_ONE = 512
_MANY_POINTS = 2**18  # and these to about 0.1%
_MANY_NUMBERS = 2**23  # fewer points for many predictors: 64 MB
_POINTS_OF_ONE_FIT = 2**16  # what a path of fits to one dataset can afford


class Truth(NamedTuple):
    unchecked: Callable[[Array], Array]  # the true function of inputs (columns, m)
    sigma: float
    noise: Noise
    domain: tuple[float, float]
    population: Population | None = None  # of simulated predictors
    linear: bool = False  # whether the truth and the model's terms are all linear in those
    only_levels: bool = False  # whether the model takes an x as a factor, and has no value between levels
    seed: int = 0  # it shifts points that sample the population
    design: Callable[[], Design] | None = None  # of every listed term
    stepped: bool = False  # whether a term jumps

    def function(self, inputs: Array) -> Array:
        return require_finite(self.unchecked(inputs), inputs, "truth")

    def spread(self, x: Array) -> Array | float:
        """The noise's standard deviation at the first input x, for a row of weight 1."""
        if (profile := self.noise.profile) is None:
            return self.sigma
        if self.population is None:
            return self.sigma * profile(unit_interval(x, self.domain))
        from scipy.special import ndtr

        return self.sigma * profile(ndtr(x))

    def covariance(self, data: Dataset) -> NoiseCovariance:
        """Of the weighted noise at these points."""
        rho = self.noise.correlation
        return NoiseCovariance(self.spread(data.x), rho, row_order(data)[0] if rho else None)

    def test_points(
        self, data: Dataset, count: int, curved: bool = False, repeated: bool = False
    ) -> TestPoints:
        """At least `count` points that average over the held-out rows, the population or the domain.

        A file with several x, or with a factor, has none of these, and gives its own rows. `curved` says that
        a fit may be more than a combination of the model's terms, and `repeated` that many will be judged.
        """
        is_linear = self.linear and not curved and self.noise.profile is None
        if data.test is not None:
            return self._held_out(data.test)
        if is_linear or not self._needs_sample(data, count):
            return self._at(self._rule(data, count, is_linear))
        few = self._rule(data, max(count, _CURVED_POINTS), False, self.seed)
        if (weights := few.weights if self.linear else self._matched(data, few)) is not None:
            return self._at(Rule(few.inputs, weights))._replace(sampled=True)
        rule = few if repeated else self.many_points(data, _POINTS_OF_ONE_FIT, count)
        return self._at(rule)._replace(sampled=True, suits_terms=False)

    def many_points(self, data: Dataset, most: int, fewest: int) -> Rule:
        """As many as memory allows, up to `most`. No seed changes them."""
        return self._rule(data, max(min(most, _MANY_NUMBERS // len(data.names)), fewest), False)

    def _needs_sample(self, data: Dataset, count: int) -> bool:
        if self.population is not None:
            return self.population.predictors > 1
        return self.is_in_sample(data) and data.n > in_parts(max(count, _CURVED_POINTS))

    def _held_out(self, rows: Dataset) -> TestPoints:
        """Each row counts by its weight, and has the noise of that weight."""
        roots = rows.weighted(np.ones(rows.n))
        points = self._at(Rule(rows.inputs, roots**2 / rows.total_weight))
        return points._replace(spread=points.spread / roots)

    def _at(self, rule: Rule) -> TestPoints:
        inputs, weights = rule
        spread = self.spread(inputs[0]) * np.ones(len(weights))
        if self.population is not None and self.noise.profile is not None and self.sigma:
            spread *= self.sigma / np.sqrt(weights @ spread**2)  # its mean square is known
        return TestPoints(inputs, weights, self.function(inputs), spread)

    def _matched(self, data: Dataset, few: Rule) -> Array | None:
        """Weights with which these points judge any combination of the terms as a great many would."""
        if self.design is None or (design := self.design()).size + 2 > MOST_FUNCTIONS:
            return None
        if design.discrete and self.population is not None:  # more points could meet a level that it lacks
            return None

        def functions(inputs: Array) -> Array:
            truth = self.function(inputs)
            return np.vstack([np.ones(len(truth)), design.columns(inputs), truth - level])

        level = few.weights @ self.function(few.inputs)
        return matched_weights(few, self.many_points(data, _MANY_POINTS, 0), functions)

    def is_in_sample(self, data: Dataset) -> bool:
        """Whether predictions can be judged only at the data's own rows."""
        one_number = len(data.names) == 1 and data.schema.variables[0].kind != "factor"
        return self.population is None and data.test is None and (self.only_levels or not one_number)

    def judged(self, data: Dataset) -> str:
        """Where the test points lie."""
        if self.population is not None:
            return "over the population"
        if data.test is not None:
            return "at the held-out rows"
        return "in-sample, at the data's own rows" if self.is_in_sample(data) else "over the domain"

    def test_notes(self, data: Dataset, test: TestPoints, curved: bool) -> list[str]:
        """How a simulation's test errors were taken."""
        notes = self._on_points(test, curved)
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

    def _rule(self, data: Dataset, count: int, linear: bool, seed: int = 0) -> Rule:
        if self.is_in_sample(data):
            return rule_of_rows(data.inputs, max(count, _CURVED_POINTS), seed)
        if self.stepped:
            count = max(count, POINTS_FOR_STEPS)
        if self.population is None:
            return resolving(partial(uniform_rule, self.domain), count, self.unchecked)
        if linear or self.population.predictors > 1:
            return self.population.rule(count, linear, seed)
        rule_of = partial(self.population.rule, linear=False)
        return resolving(rule_of, max(count, _CURVED_POINTS_OF_ONE), self.unchecked)


def stated_truth(settings: Settings, data: Dataset, sigma: float) -> Truth:
    """The truth that `truth` and `noise` describe, on a dataset's columns."""
    stated, positions = settings.truth, data.positions
    expression = parse(stated) if isinstance(stated, str) else None
    of_columns = isinstance(stated, tuple) and lists_columns(settings, data)
    if isinstance(stated, tuple):
        _check_list(stated, data, of_columns)

    def function(inputs: Array) -> Array:
        if expression:
            return expression(inputs, positions)
        constant, *rest = listed = np.array(stated, float)
        if not of_columns:
            return np.polyval(listed[::-1], inputs[0])
        start = np.full(inputs.shape[1:], constant)
        return sum((times * column for times, column in zip(rest, inputs) if times), start)

    linear = (
        bool(settings.predictors) and not (settings.terms or settings.formula) and _is_linear(stated, data)
    )
    noise = NOISES[settings.noise].build(settings)
    design = partial(_whole_design, settings, data)
    population = population_of(settings)
    stepped = any(map(_JUMPS.search, [*(settings.terms or ()), (settings.formula or "").partition("~")[2]]))
    return Truth(
        function,
        sigma,
        noise,
        data.domain,
        population,
        linear,
        seed=settings.seed,
        design=design,
        stepped=stepped,
    )


def _whole_design(settings: Settings, data: Dataset) -> Design:
    return build_design(settings, data, listed_terms(settings, data))


def _is_linear(stated: tuple[float, ...] | str | None, data: Dataset) -> bool:
    if not isinstance(stated, str):
        return True
    pieces = expand(stated, data.positions)
    return pieces is not None and all(sum(power for _, power in powers) <= 1 for powers in pieces)


def lists_columns(settings: Settings, data: Dataset) -> bool:
    """Whether a `truth` list is of a constant and the columns, and not of the powers of x."""
    return len(data.names) > 1 or population_of(settings) is not None


def _check_list(coefficients: tuple[float, ...], data: Dataset, of_columns: bool) -> None:
    read = data.schema.variables[: len(coefficients) - 1]
    if factors := [variable.name for variable in read if variable.kind == "factor"]:
        raise LsqlabError(
            f"truth is a list of coefficients, but {factors[0]} is a factor. Give an expression."
        )
    if of_columns and len(coefficients) > (most := len(data.names) + 1):
        raise LsqlabError(
            f"truth lists {len(coefficients)} coefficients, but a constant and "
            f"{counted(most - 1, 'predictor')} have only {most}. Give {most} or fewer, or an expression."
        )


def simulate(settings: Settings) -> Dataset:
    """The main stream draws x, if there is one and it is random, and then the noise."""
    rng, population = np.random.default_rng(settings.seed), population_of(settings)
    rows = np.arange(1, settings.n + 1)
    if population is None:
        x = _one_x(settings, rng)
        data = Dataset(x[None], x, rows, settings.domain)
    else:
        inputs = population.draw(stream(settings.seed, Purpose.PREDICTORS), (settings.n,))
        names = [f"x{j}" for j in range(1, len(inputs) + 1)]
        schema = Schema(tuple(map(Variable, names)), {name: at for at, name in enumerate(names)})
        data = Dataset(inputs, inputs[0], rows, (float(inputs[0].min()), float(inputs[0].max())), schema)
    truth = stated_truth(settings, data, settings.sigma or 0.0)
    noise = truth.covariance(data).shaped(truth.noise.draw(rng, (settings.n,), 0))
    return replace(data, y=truth.function(data.inputs) + noise, random_state=rng.bit_generator.state)


def _one_x(settings: Settings, rng: "np.random.Generator") -> Array:
    n, (low, high) = settings.n, settings.domain
    if settings.design == "uniform":
        return np.sort(rng.uniform(low, high, n))
    if settings.design == "grid":
        return np.linspace(low, high, n)
    return (low + high) / 2 + (high - low) / 2 * np.sin(np.pi * (2 * np.arange(n) + 1 - n) / (2 * n))


def known_truth(settings: Settings, data: Dataset) -> Truth | None:
    """The truth behind simulated data. A user's own data have none."""
    return None if settings.data else stated_truth(settings, data, settings.sigma or 0.0)
