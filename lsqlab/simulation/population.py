"""Standard normal predictors with a given correlation: drawing them, and averaging over them.

A draw is elementwise arithmetic on independent normals, so it is the same under every BLAS.
"""

import math
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import Settings
from lsqlab.errors import LsqlabError
from lsqlab.simulation.autoregression import correlated
from lsqlab.simulation.normals import standard_normal
from lsqlab.simulation.quadrature import Rule, normal_rule


class Population(NamedTuple):
    predictors: int
    correlation: float
    form: str

    def draw(self, rng: "np.random.Generator", shape: tuple[int, ...], planned: float = 0) -> Array:
        """Inputs of shape (predictors, *shape). A single predictor is sorted, as x is."""
        rows = self._mixed(standard_normal(rng, (*shape, self.predictors), planned))
        inputs = np.ascontiguousarray(np.moveaxis(rows, -1, 0))
        return np.sort(inputs, axis=-1) if self.predictors == 1 else inputs

    def rule(self, count: int, linear: bool, seed: int = 0) -> Rule:
        """Points that stand for the population: exactly so for the square of a linear function."""
        inputs, weights = normal_rule(self.predictors, count, linear, seed)
        return Rule(np.ascontiguousarray(self._mixed(inputs.T).T), weights)

    def _mixed(self, independent: Array) -> Array:
        """Give the last axis its correlation."""
        rho, count = self.correlation, self.predictors
        if self.form == "ar1" or not rho:
            return correlated(independent, rho)
        # The matrix has the eigenvalue 1 + (p − 1)·ρ along the mean, and 1 − ρ across it.
        along, across = math.sqrt(1 + (count - 1) * rho), math.sqrt(1 - rho)
        mixed: Array = across * independent + (along - across) * independent.mean(axis=-1, keepdims=True)
        return mixed


def population_of(settings: Settings) -> Population | None:
    count, rho = settings.predictors, settings.correlation
    if count is None or settings.data:
        return None
    if settings.correlation_form == "equal" and 1 + (count - 1) * rho <= 0:
        raise LsqlabError(
            f"correlation is {rho:g}, but {count} predictors cannot all have that correlation with each "
            f"other. Give one above −1/{count - 1}, or correlation_form: ar1."
        )
    return Population(count, rho, settings.correlation_form)
