"""What `montecarlo` assumes of a user's data, and whether the data bear it out."""

from collections.abc import Mapping
from typing import NamedTuple

from lsqlab.arrays import Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.errors import LsqlabError
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.ols import Ols
from lsqlab.record import View
from lsqlab.simulation.truth import Truth, stated_truth


class Assumed(NamedTuple):
    truth: Truth
    warnings: list[View]
    notes: list[str]
    tables: dict[str, Table]


def assumed(
    settings: Settings, data: Dataset, design: Design, estimators: Mapping[str, Estimator]
) -> Assumed:
    """With a user's data, a fit and its residual standard deviation stand in for what is not given.

    That fit is least squares, unless an estimator needs more than the terms: then it is the first such one's.
    """
    truth = stated_truth(settings, data, settings.sigma or 0.0)
    if not settings.data:
        return Assumed(truth, [], [], {})
    flexible = [(name, each) for name, each in estimators.items() if each.takes != "terms"]
    name, estimator = flexible[0] if flexible else ("model", Ols())
    fit = estimator.fit(design, data)
    model = fit.model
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
    return Assumed(truth, [], [note], {})
