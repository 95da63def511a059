"""What `montecarlo` assumes of a user's data, and whether the data bear it out."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Table
from lsqlab.config.keys import MAX_BASIS, Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import FAMILIES, build_design
from lsqlab.design.design import Design
from lsqlab.errors import LsqlabError, listing
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.ols import Ols
from lsqlab.experiments.fit_checks import finding
from lsqlab.inference.checks import by_likely_cause, checks, checks_table
from lsqlab.inference.checks.evidence import ALARM, Allowance, Check, Evidence
from lsqlab.inference.influence import influence
from lsqlab.linalg.generalised import generalised
from lsqlab.linalg.least_squares import least_squares
from lsqlab.linalg.series import row_order, series_of
from lsqlab.linalg.smoother import Smoother
from lsqlab.record import View
from lsqlab.simulation.omitted import as_modelled
from lsqlab.simulation.truth import Truth

_REMEDIES = {
    "unequal_noise": "--weights, or --noise heteroscedastic",
    "autocorrelation": "--noise ar1 with a --noise-correlation",
    "outlier": "--noise contaminated, or leave the row out with --where",
    "lack_of_fit": "a more flexible model",
}
_ADJUSTMENTS = {  # if the noise is already of the kind that the check finds
    ("unequal_noise", "heteroscedastic"): "another --noise-ratio, or --weights",
    ("autocorrelation", "ar1"): "another --noise-correlation",
    ("outlier", "contaminated"): "a lower --outlier-rate with a larger --outlier-scale",
}
_SPARE_KNOTS = 3  # fixed knots need a few more df than a smoothing spline does to follow the same curve
_X_PER_KNOT = 4  # so that residuals are left to check


class Assumed(NamedTuple):
    truth: Truth
    warnings: list[View]
    note: str
    checks: Table


def assumed(settings: Settings, data: Dataset, estimators: Mapping[str, Estimator], truth: Truth) -> Assumed:
    """A fit and its residual standard deviation stand in for what is not given.

    That fit is least squares, unless an estimator needs more than the terms: then it is the first such one's.
    """
    flexible = next((each for each in estimators.values() if each.takes != "terms"), None)
    if truth.terms.written:
        data = as_modelled(settings, data, truth.terms.design())
    design = build_design(settings, data)
    estimator = flexible or Ols()
    fit = estimator.fit(design, data)
    model, name = fit.model, "model" if flexible is None else flexible.title.lower()
    if settings.truth is None:
        truth = truth._replace(unchecked=lambda inputs: model.predict(inputs).mean)
    if settings.sigma is None:
        if model.noise_sd is None:
            raise LsqlabError(
                "The model passes through every point, so it cannot estimate the noise. Give sigma."
            )
        truth = truth._replace(sigma=model.noise_sd)
    function = f"the fitted {name}" if settings.truth is None else "the given one"
    size = "the residual standard deviation" if settings.sigma is None else "as given"
    if settings.sigma is not None and model.noise_sd is not None:
        size += f" (the residual standard deviation is {model.noise_sd:.3g})"
    note = (
        f"Assumed: the data's x; the truth is {function}; {settings.noise} noise with sigma "
        f"{truth.sigma:.6g}, {size}."
    )
    if flexible and truth.noise.correlation and "rho" not in fit.summary and settings.sigma is None:
        note += f" The {name} takes the noise as independent, so it may follow some, and understate sigma."
    found = _checked(fit.smoother, design)
    if settings.truth is not None and settings.sigma is not None:  # y is not used
        return Assumed(truth, [], note, checks_table(found))
    failed = by_likely_cause(_under_noise(truth, estimator, design, fit.smoother) or found)
    failed = [check for check in failed if not _is_in_the_tails(check, truth, fit.smoother)]
    return Assumed(truth, _warnings(failed, fit.smoother, settings), note, checks_table(found))


def _checked(fit: Smoother, design: Design, rho: float | None = None) -> list[Check]:
    return checks(Evidence(fit, influence(fit), design, Allowance(rho=rho)))


def _under_noise(truth: Truth, estimator: Estimator, design: Design, fit: Smoother) -> list[Check]:
    """The checks once the simulated noise's changing size or correlation is taken out, if it has either."""
    data, rho = fit.data, truth.noise.correlation
    if truth.noise.profile is not None:
        weights = data.weighted(np.ones(data.n) / truth._replace(sigma=1.0).spread(data.x)) ** 2
        return _checked(estimator.fit(design, replace(data, weights=weights)).smoother, design)
    if not rho or not fit.rss:
        return []
    steps = replace(data, time=np.argsort(row_order(data)[0]).astype(float))  # the noise knows no gaps
    if estimator.takes == "terms":
        return _generalised_checks(design, steps, rho)
    # A smoother follows correlated noise, which hides it. Least squares with as much freedom stands in.
    if estimator.takes == "x":
        size = min(math.ceil(fit.df) + _SPARE_KNOTS, len(np.unique(data.x)) // _X_PER_KNOT, MAX_BASIS)
        design = FAMILIES["natural_spline"].build(data, max(size, 2))
    return [check for check in _generalised_checks(design, steps, rho) if check.name != "lack_of_fit"]


def _generalised_checks(design: Design, data: Dataset, rho: float) -> list[Check]:
    return _checked(generalised(least_squares(design, data), series_of(data), rho), design, rho)


def _is_in_the_tails(check: Check, truth: Truth, fit: Smoother) -> bool:
    """Whether it is an outlier that the simulated noise might well give among so many rows."""
    if check.name != "outlier" or truth.noise.beyond is None:
        return False
    residual = fit.data.weighted(influence(fit)["residual"])[check.facts["at"]]
    return fit.data.n * truth.noise.beyond(abs(residual) / (fit.rss / fit.residual_df) ** 0.5) >= ALARM


def _warnings(failed: list[Check], fit: Smoother, settings: Settings) -> list[View]:
    """On what the data show and the simulation lacks."""
    if not failed:
        return []
    first, *others = failed
    also = f" Also failed: {listing(check.name.replace('_', ' ') for check in others)}." if others else ""
    lacks = "The simulation has none of that"
    if settings.noise != "gaussian":
        lacks = f"That remains after allowing for the simulation's {settings.noise} noise"
    remedy = _ADJUSTMENTS.get((first.name, settings.noise), _REMEDIES[first.name])
    if "in_file" in first.facts:  # the noise would run along x
        remedy += ", and --time with a column that numbers the rows"
    sentence = (
        f"Check failed. {finding(first, fit, settings)}{also} {lacks}, so its spreads and coverage do not "
        f"hold for these data. Try {remedy}."
    )
    return [View("", None, [], sentence, name=first.name)]
