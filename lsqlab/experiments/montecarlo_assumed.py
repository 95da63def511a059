"""What `montecarlo` assumes of a user's data, and whether the data bear it out."""

from collections.abc import Mapping
from typing import NamedTuple

from lsqlab.arrays import Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import build_design
from lsqlab.errors import LsqlabError, listing
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.ols import Ols
from lsqlab.experiments.fit_checks import finding
from lsqlab.inference.checks import by_likely_cause, checks, checks_table
from lsqlab.inference.checks.evidence import Allowance, Check, Evidence
from lsqlab.inference.influence import influence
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
    fit = (flexible or Ols()).fit(design, data)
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
    note = (
        f"Assumed: the data's x; the truth is {function}; {settings.noise} noise with sigma "
        f"{truth.sigma:.6g}, {size}."
    )
    found = checks(Evidence(fit.smoother, influence(fit.smoother), design, Allowance()))
    return Assumed(truth, _warnings(found, fit.smoother, settings, truth), note, checks_table(found))


def _warnings(found: list[Check], fit: Smoother, settings: Settings, truth: Truth) -> list[View]:
    """On what the data show and the simulation lacks. With `truth` and `sigma` both given, y is not used."""
    simulated = {
        "unequal_noise": truth.noise.profile is not None,
        "autocorrelation": bool(truth.noise.correlation),
        "outlier": truth.noise.excess_kurtosis > 0,
    }
    failed = [check for check in by_likely_cause(found) if not simulated.get(check.name)]
    if not failed or (settings.truth is not None and settings.sigma is not None):
        return []
    first, *others = failed
    also = f" Also failed: {listing(check.name.replace('_', ' ') for check in others)}." if others else ""
    sentence = (
        f"Check failed. {finding(first, fit, settings)}{also} The simulation has none of that, so its "
        f"spreads and coverage do not hold for these data. Try {_REMEDIES[first.name]}."
    )
    return [View("", None, [], sentence, name=first.name)]
