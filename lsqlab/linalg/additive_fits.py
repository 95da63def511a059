"""The additive fit of one response, with independent or AR(1) errors; and which of the two is likelier."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.errors import FitError
from lsqlab.linalg import ar1
from lsqlab.linalg.additive import AdditiveFit, Posterior, Problem, Responses
from lsqlab.linalg.least_squares import response_offset, rounding_rss
from lsqlab.linalg.series import Series
from lsqlab.linalg.spline.serial import Serial, is_white_above
from lsqlab.linalg.triangle import triangles

_ARCTANH_RHO = np.arange(7) * 0.4  # ρ from 0 to 0.98; few, as each costs a search for every λ
_SAID_TO = 0.01  # a test's ρ is reported to two decimals
_BANDWIDTH = 2 * np.sqrt(2)  # radians a step that a cubic spline passes, for each df per row


def _response(data: Dataset, offset: float, whole: Array) -> Responses:
    """From the triangle of the design and y."""
    target = whole[:, -1]
    return Responses(
        target[None], np.zeros(1), np.array([rounding_rss(data, offset, float(target @ target))])
    )


def _solved(problem: Problem, response: Responses) -> Posterior:
    return problem.posterior(response, problem.best_penalties(response)[0])


def with_independent_errors(design: Design, data: Dataset) -> AdditiveFit:
    offset = response_offset(design, data)
    (whole,) = triangles(design, data, offset)
    problem = Problem(design, data, whole[:, :-1])
    return AdditiveFit(problem, _solved(problem, _response(data, offset, whole)), offset, whole=whole)


class Correlated:
    """The model with AR(1) errors at any ρ, with the λ set anew for each."""

    def __init__(self, design: Design, data: Dataset, series: Series) -> None:
        self.data, self.series, self.offset = data, series, response_offset(design, data)
        self._pairs = ar1.lagged_design(series, design, data, self.offset)
        self._plain = Problem(design, data, self._pairs.triangle(0.0)[:, :-1])

    def _whitened(self, rho: float) -> tuple[Problem, Responses]:
        whole = self._pairs.triangle(rho)
        return self._plain.with_factor(whole[:, :-1]), _response(self.data, self.offset, whole)

    def deviance(self, rho: float) -> float:
        problem, response = self._whitened(rho)
        return float(problem.best_penalties(response)[1][0]) + self._pairs.log_determinant(rho)

    def at(self, rho: float) -> AdditiveFit:
        problem, response = self._whitened(rho)
        whitening = ar1.whitening(self.series, rho)
        return AdditiveFit(problem, _solved(problem, response), self.offset, rho, whitening)

    def best(self) -> AdditiveFit:
        """At the ρ of greatest restricted likelihood. An exact fit has no noise to be correlated."""
        independent = self.at(0.0)
        if independent.rss and self._plain.contrasts < 2:  # one contrast is as likely at any ρ
            raise FitError(ar1.NO_RESIDUALS)
        return self.at(ar1.best_rho(self.deviance, self.series)) if independent.rss else independent

    def against_independence(self, df: float) -> Serial:
        """The evidence for a positive ρ, where the fit with independent errors spends `df` along time."""
        from scipy.optimize import minimize_scalar

        deviances = np.array([self.deviance(rho) for rho in np.tanh(_ARCTANH_RHO)])
        if not (at := int(deviances.argmin())):
            return Serial(0.0, 0.0)
        around = np.tanh(_ARCTANH_RHO[at - 1 : at + 2][[0, -1]])
        best = minimize_scalar(self.deviance, bounds=around, options={"xatol": _SAID_TO})
        rho = float(best.x)
        noise = self.data.weighted(self.at(rho).residuals(slice(None)))[self.series.order]
        if is_white_above(_BANDWIDTH * df / self.data.n, noise, rho):
            return Serial(0.0, 0.0)
        return Serial(rho, float(deviances[0] - best.fun))
