"""What are the coefficients, how sure are they, and what does the model predict?"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lsqlab.arrays import Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import build_design
from lsqlab.errors import listing
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.predictor import predictor_of
from lsqlab.experiments import parts
from lsqlab.experiments.predictions import predictions
from lsqlab.inference import goodness as inference
from lsqlab.inference.intervals import coefficient_tests
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.record import Record, View

HIGH_INFLATION = 10.0
_QUANTILES = 200


def run(settings: Settings, data: Dataset, estimators: Mapping[str, Estimator]) -> Record:
    design = build_design(settings, data)
    (estimator,) = estimators.values()
    answer = estimator.fit(design, data)
    fit, predictor = answer.smoother, predictor_of(estimator, answer.model, data, settings.level)
    assert isinstance(fit, LeastSquares)
    covariance = inference.hc3_covariance(fit) if settings.covariance == "hc3" else None
    coefficients = {"term": np.array(design.terms)}
    found = answer.model.coefficients()
    assert found is not None
    coefficients |= coefficient_tests(*found, fit.residual_df, settings.level)
    coefficients["vif"] = inference.variance_inflation(fit)
    summary: dict[str, Any] = {"n": data.n, "rank": fit.df, "residual_df": fit.residual_df}
    summary |= inference.goodness(fit, covariance)
    rest = parts.joined(parts.points(fit, design.terms), predictions(predictor, data, settings))
    tables = {"coefficients": coefficients, **rest.tables, "quantiles": _quantiles(rest.tables["points"])}
    about = "its mean" if design.constant is not None else "zero, as the model has no constant"
    share = (
        f"The model accounts for {summary['r_squared']:.1%} of the variation of {data.y_name} about {about}."
    )
    title = "Coefficients" + ", with HC3 standard errors" * (covariance is not None)
    views = [
        View(title, "coefficients", list(coefficients), _reading(coefficients, settings.level)),
        View(
            "Fit",
            None,
            list(summary),
            share if np.isfinite(summary["r_squared"]) else f"{data.y_name} does not vary.",
        ),
        *rest.views,
    ]
    notes = parts.dependence(fit.span) + rest.notes
    return Record(summary | dict(rest.summary), tables, views, notes, {"b": design.size}, model=predictor)


def _quantiles(points: Table) -> Table:
    """The studentized residuals against normal quantiles, thinned evenly along the normal axis."""
    from scipy.special import ndtr, ndtri

    ordered = np.sort(points["studentized"])
    count = np.count_nonzero(np.isfinite(ordered))
    ranks = np.arange(count)
    if count > _QUANTILES:
        ranks = np.unique((ndtr(np.linspace(1, -1, _QUANTILES) * ndtri(0.5 / count)) * count).astype(int))
    return {"normal_quantile": ndtri((ranks + 0.5) / count), "studentized": ordered[ranks]}


def _reading(table: Table, level: float) -> str:
    terms, tested = table["term"], np.isfinite(table["p"])
    if not tested.any():
        return "No term can be tested: the fit is exact, or the data do not determine its standard errors."
    clear = terms[table["p"] < 1 - level]
    sentence = (
        f"At level {level:g}, the interval excludes zero for "
        f"{listing(clear, 8) if len(clear) else 'no term'}."
    )
    if len(inflated := terms[table["vif"] > HIGH_INFLATION]):
        sentence += (
            f" Nearly dependent (variance inflation above {HIGH_INFLATION:g}): {listing(inflated, 8)}; "
            "their separate coefficients are poorly determined."
        )
    return sentence
