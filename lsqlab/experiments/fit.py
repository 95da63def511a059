"""What are the coefficients, how sure are they, and what does the model predict? For any estimator."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Array
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.deferred import Deferred, Tables
from lsqlab.design.design import Design
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.fit import Fit
from lsqlab.estimators.predictor import predictor_of
from lsqlab.experiments import points, smooths
from lsqlab.experiments.choice import among_the_kept, narrowed, with_choice
from lsqlab.experiments.fit_checks import allowance_of, checked
from lsqlab.experiments.fit_coefficients import coefficients, method_notes
from lsqlab.experiments.fit_tests import Tested, estimated_by
from lsqlab.experiments.parts import Part, joined
from lsqlab.experiments.predictions import predictions
from lsqlab.experiments.spline_series import require_plain_x
from lsqlab.inference.goodness import goodness, is_centred, overall_test
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.record import Record, View


def run(settings: Settings, data: Dataset, estimators: Mapping[str, Estimator]) -> Record:
    (estimator,) = estimators.values()
    if estimator.takes == "x":
        require_plain_x(settings)
    design, estimator, selection = narrowed(settings, data, estimator)
    fit = estimator.fit(design, data)  # type: ignore[arg-type]
    predictor = predictor_of(estimator, fit.model, data, settings.level)
    own, later = _own_points(fit, design)
    alarms, checks = checked(estimator, fit, design, own.tables["points"], settings)
    wald = allowance_of(estimator, fit).unequal or not isinstance(fit.smoother, LeastSquares)
    tested = Tested(fit, design, settings, wald)
    with among_the_kept(selection):
        asked = joined(tested.against(), tested.hypotheses())
    curves = smooths.views(fit.tables, settings.level) if "smooths" in fit.tables else []
    notes = method_notes(estimator, fit, settings, own.tables["points"].get("leverage"))
    whole = joined(
        Part({}, alarms, [*fit.notes, *notes]),
        coefficients(estimator, fit, design, settings.level),
        Part(dict(fit.tables), curves, []),
        predictions(predictor, data, settings, design=design),
        asked,
        tested.anova(),
        _summary(estimator, fit, own.tables["points"]["residual"]),
        checks,
        own,
        tested.covariance(),
    )
    config = {} if design is None else {"b": design.size}
    record = Record(dict(whole.summary), whole.tables, whole.views, whole.notes, config, model=predictor)
    record = with_choice(record, selection)
    return dataclasses.replace(record, tables=Tables(record.tables, points=later)) if later else record


def _own_points(fit: Fit, design: Design | None) -> tuple[Part, Deferred | None]:
    """The table of influence is printed only when a row has great influence."""
    smoother, terms = fit.smoother, () if design is None else design.terms
    placed, naming = points.placing(smoother.data, design)
    if isinstance(smoother, LeastSquares) and points.is_bulky(smoother.data.n, terms):
        found, later = points.deferred_points(smoother, terms, placed)
    else:
        found, later = points.points(smoother, terms, placed), None
    if "influential" not in found.tables:
        return found._replace(summary=naming), None
    top = found.tables["influential"]
    great = top["leverage"][0] >= 1 or top["cooks_distance"][0] > 1
    tables = found.tables | {"quantiles": points.quantiles(found.tables["points"]["studentized"])}
    return Part(tables, [replace(view, extra=not great) for view in found.views], found.notes, naming), later


def _summary(estimator: Estimator, fit: Fit, residual: Array) -> Part:
    smoother, data, estimated = fit.smoother, fit.smoother.data, estimated_by(fit)
    summary: dict[str, Any] = {"n": data.n}
    if isinstance(smoother, LeastSquares):
        summary["rank"] = smoother.df
    summary |= {"df": smoother.df, "residual_df": smoother.residual_df} | goodness(smoother, residual)
    if isinstance(smoother, LeastSquares) and estimated is not None:
        summary |= overall_test(smoother, estimated)
    summary |= fit.summary
    hidden = ["df"] if "rank" in summary else []
    caption = _share(fit, summary["r_squared"])
    if summary.get("rank") == 1 and is_centred(smoother) and np.isfinite(summary["r_squared"]):
        hidden += ["f", "f_p", "r_squared", "adjusted_r_squared"]
        caption = f"The model is only the mean of {data.y_name}."
    if np.isnan(smoother.df):
        del summary["residual_df"]
        hidden = ["df", "residual_sd", "adjusted_r_squared"]
    shown = [name for name in summary if name not in hidden]
    title = "Fit" if isinstance(smoother, LeastSquares) else estimator.title
    return Part({}, [View(title, None, shown, caption)], [], summary)


def _share(fit: Fit, r_squared: float) -> str:
    name = fit.smoother.data.y_name
    if not np.isfinite(r_squared):
        return f"{name} does not vary."
    if r_squared < 0:
        return f"The model fits {name} worse than its mean does."
    about = "its mean" if is_centred(fit.smoother) else "zero, as the model has no constant"
    whitened = ", after whitening" if isinstance(fit.smoother, LeastSquares) and "rho" in fit.summary else ""
    share = "over 99.9%" if 0.999 < r_squared < 1 else f"{r_squared:.1%}"
    return f"The model accounts for {share} of the variation of {name} about {about}{whitened}."
