"""What is known in a simulation: the true function and the noise."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset, Schema, Variable
from lsqlab.data.expressions.finite import require_finite
from lsqlab.data.expressions.parsing import parse
from lsqlab.design import build_design, expand, listed_terms
from lsqlab.design.design import Design
from lsqlab.design.functions import unit_interval
from lsqlab.errors import LsqlabError, counted
from lsqlab.estimators.stage import TestPoints
from lsqlab.linalg.series import row_order
from lsqlab.simulation.noise import NOISES, Noise, NoiseCovariance
from lsqlab.simulation.placement import Placement, Terms
from lsqlab.simulation.population import Population, population_of
from lsqlab.simulation.quadrature import Rule
from lsqlab.streams import Purpose, stream


class Truth(NamedTuple):
    unchecked: Callable[[Array], Array]  # the true function of inputs (columns, m)
    sigma: float
    noise: Noise
    domain: tuple[float, float]
    population: Population | None  # of simulated predictors
    terms: Terms
    seed: int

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

    def placement(self, data: Dataset) -> Placement:
        return Placement(data, self.population, self.unchecked, self.terms, self.seed)

    def test_points(
        self, data: Dataset, count: int, curved: bool = False, repeated: bool = False
    ) -> TestPoints:
        """At least `count` points that average over the held-out rows, the population or the domain.

        A file with several x, or with a factor, has none of these, and gives its own rows. `curved` says that
        a fit may be more than a combination of the model's terms, and `repeated` that many will be judged.
        """
        if data.test is not None:
            return self._held_out(data.test)
        curved = curved or self.noise.profile is not None
        rule, sampled, suits_terms = self.placement(data).points(count, curved, repeated)
        return self._at(rule)._replace(sampled=sampled, suits_terms=suits_terms)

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


def stated_truth(settings: Settings, data: Dataset, sigma: float) -> Truth:
    """The truth that `truth` and `noise` describe, on a dataset's columns."""
    stated, positions = settings.truth, data.positions
    expression = parse(stated) if isinstance(stated, str) else None
    of_columns = isinstance(stated, tuple) and lists_columns(settings, data)
    if isinstance(stated, tuple):
        _check_list(stated, data, of_columns)

    def function(inputs: Array) -> Array:
        if expression:
            return expression(inputs, positions, data.schema.variables)
        constant, *rest = listed = np.array(stated, float)
        if not of_columns:
            return np.polyval(listed[::-1], inputs[0])
        start = np.full(inputs.shape[1:], constant)
        return sum((times * column for times, column in zip(rest, inputs) if times), start)

    written = bool(settings.terms or settings.formula)
    linear = bool(settings.predictors) and not written and _is_linear(stated, data)
    terms = Terms(partial(_whole_design, settings, data), written, linear)
    noise = NOISES[settings.noise].build(settings)
    return Truth(function, sigma, noise, data.domain, population_of(settings), terms, settings.seed)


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
