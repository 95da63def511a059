"""What is known in a simulation: the true function, the noise, and where predictions are judged."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.data.expressions import parse, require_finite
from lsqlab.design.design import unit_interval
from lsqlab.errors import LsqlabError
from lsqlab.estimators.stage import TestPoints
from lsqlab.simulation.noise import NOISES, Noise

_PANEL = 32


class Truth(NamedTuple):
    unchecked: Callable[[Array], Array]  # the true function of inputs (columns, m)
    sigma: float
    noise: Noise
    domain: tuple[float, float]

    def function(self, inputs: Array) -> Array:
        return require_finite(self.unchecked(inputs), inputs, "truth")

    def spread(self, x: Array) -> Array | float:
        """The noise's standard deviation at x, for a row of weight 1."""
        profile = self.noise.profile
        return self.sigma if profile is None else self.sigma * profile(unit_interval(x, self.domain))

    def test_points(self, data: Dataset, count: int) -> TestPoints:
        """About `count` points that average uniformly over the domain; with several inputs, data rows."""
        if len(data.names) > 1:
            inputs = data.inputs[:, :: -(-data.n // max(count, 512))]
            weights = np.full(inputs.shape[1], 1 / inputs.shape[1])
        else:
            (nodes, shares), panels = _gauss_legendre(), -(-count // _PANEL)
            position = (np.arange(panels)[:, None] + (nodes + 1) / 2).reshape(1, -1) / panels
            inputs = self.domain[0] + position * (self.domain[1] - self.domain[0])
            weights = np.tile(shares / 2 / panels, panels)
        return TestPoints(
            inputs, weights, self.function(inputs), self.spread(inputs[0]) * np.ones(len(weights))
        )


@cache
def _gauss_legendre() -> tuple[Array, Array]:
    nodes, weights = np.polynomial.legendre.leggauss(_PANEL)
    return nodes, weights


def stated_truth(settings: Settings, data: Dataset, sigma: float) -> Truth:
    """The truth that `truth` and `noise` describe, on a dataset's columns."""
    stated, positions = settings.truth, data.positions
    expression = parse(stated) if isinstance(stated, str) else None
    if expression is None and stated is not None and len(data.names) > 1:
        raise LsqlabError(
            "truth is a list of coefficients of x, but there are several x. Give an expression."
        )

    def function(inputs: Array) -> Array:
        return expression(inputs, positions) if expression else np.polyval(np.array(stated)[::-1], inputs[0])

    return Truth(function, sigma, NOISES[settings.noise].build(settings), data.domain)


def simulate(settings: Settings) -> Dataset:
    """The main stream draws x, if it is random, and then the noise."""
    n, (low, high) = settings.n, settings.domain
    rng = np.random.default_rng(settings.seed)
    if settings.design == "uniform":
        x = np.sort(rng.uniform(low, high, n))
    elif settings.design == "grid":
        x = np.linspace(low, high, n)
    else:
        x = (low + high) / 2 + (high - low) / 2 * np.sin(np.pi * (2 * np.arange(n) + 1 - n) / (2 * n))
    data = Dataset(x[None], x, np.arange(1, n + 1), settings.domain)
    truth = stated_truth(settings, data, settings.sigma or 0.0)
    y = truth.function(data.inputs) + truth.spread(x) * truth.noise.draw(rng, (n,), 0)
    return replace(data, y=y, random_state=rng.bit_generator.state)


def known_truth(settings: Settings, data: Dataset) -> Truth | None:
    """The truth behind simulated data. A user's own data have none."""
    return None if settings.data else stated_truth(settings, data, settings.sigma or 0.0)
