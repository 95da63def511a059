"""A fit's table of coefficients, and the notes on how their standard errors were found."""

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.errors import counted, listing
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.fit import Fit
from lsqlab.estimators.model import LinearModel, or_nan
from lsqlab.experiments.fit_tests import parametric
from lsqlab.experiments.parts import Part, digits_for
from lsqlab.experiments.points import dependence
from lsqlab.groups import numbered
from lsqlab.inference.goodness import variance_inflation
from lsqlab.inference.intervals import coefficient_tests
from lsqlab.inference.sandwich import LONGEST_WINDOW
from lsqlab.inference.shortfalls import cells_are_too_small, effective_clusters, too_many_to_test
from lsqlab.linalg.ar1 import LARGEST_RHO
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.linalg.series import order_source, series_of
from lsqlab.linalg.span import Span
from lsqlab.notes import Routine
from lsqlab.record import View
from lsqlab.tables import CONSTANT, spoken

HIGH_INFLATION = 10.0
_FEW_CLUSTERS = 20  # with fewer, cluster-robust intervals are known to fall short: Cameron and Miller (2015)
_FEW_THAT_COUNT = 8  # clusters behind one term; with fewer, its 95% interval covers under about 90%


def coefficients(estimator: Estimator, fit: Fit, design: Design | None, level: float) -> Part:
    model, smoother, found = fit.model, fit.smoother, fit.model.coefficients()
    if design is None or found is None or not len(own := parametric(design)):
        return Part({}, [], [])
    table = {"term": np.array(design.terms)[own]}
    table |= coefficient_tests(found.estimate[own], found.se[own], or_nan(model.interval_df), level)
    if isinstance(smoother, LeastSquares):
        table["vif"] = variance_inflation(smoother)
    notes = _dependence(model.span) if isinstance(model, LinearModel) and model.loadings is None else []
    digits = {"estimate": digits_for(design, smoother.data, np.nan_to_num(found.estimate))}
    if model.interval_df is None:
        caption = "This estimator gives no standard errors."
        view = View("Coefficients", "coefficients", ["term", "estimate"], caption, digits=digits)
    else:
        title, caption = _title(estimator, fit), _reading(table, level)
        view = View(title, "coefficients", list(table), caption, digits=digits, spare=["vif", "t"])
    return Part({"coefficients": table}, [view], notes)


def _dependence(span: Span) -> list[str]:
    """A smooth's own columns are never printed, so it is named as a whole."""
    design = span.design
    if not design.smooths or span.estimable.all():
        return dependence(span)
    plain = [spoken(design.terms[at]) for at in parametric(design) if not span.estimable[at]]
    tied = [each for each in design.smooths if not span.estimable[list(each.terms)].all()]
    smooths = [f"the straight part of {each.name}" for each in tied]
    return [f"These are linearly dependent, and have no standard error: {listing(plain + smooths)}."]


def _title(estimator: Estimator, fit: Fit) -> str:
    covariance, summary = getattr(estimator, "covariance", "classical"), fit.summary
    with_ = ["AR(1) errors"] if "rho" in summary else []
    if covariance != "classical":
        kind = {"cluster": "clustered", "bootstrap": "bootstrap"}.get(covariance, covariance.upper())
        over = f" over {counted(summary['lags'], 'lag')}" if "lags" in summary else ""
        with_.append(f"{kind} standard errors{over}")
    return f"Coefficients, with {' and '.join(with_)}" if with_ else "Coefficients"


def in_a_sentence(term: str) -> str:
    return f"the {spoken(term)}" if term == CONSTANT else term


def _reading(table: Table, level: float) -> str:
    terms, tested = np.array([in_a_sentence(term) for term in table["term"]]), np.isfinite(table["p"])
    if not tested.any():
        return "No term can be tested: the fit is exact, or the data do not determine its standard errors."
    clear = terms[table["p"] < 1 - level]
    named = (
        "no term" if not len(clear) else "every term" if len(clear) == len(terms) > 1 else listing(clear, 6)
    )
    sentence = f"At level {level:g}, the interval excludes zero for {named}."
    if "vif" in table and len(inflated := terms[table["vif"] > HIGH_INFLATION]):
        sentence += (
            f" Nearly dependent (variance inflation above {HIGH_INFLATION:g}), and so hard to tell apart: "
            f"{listing(inflated, 4)}."
        )
    return sentence


def method_notes(estimator: Estimator, fit: Fit, settings: Settings, leverage: Array | None) -> list[str]:
    """What a robust covariance or AR(1) errors chose, and where they fall short."""
    data, summary, model, notes = fit.smoother.data, fit.summary, fit.model, []
    if "rho" in summary:
        notes.append(_steps_note(data, settings))
        if abs(summary["rho"]) >= LARGEST_RHO * (1 - 1e-9):
            notes.append(
                "ρ is at its limit: the noise drifts like a random walk, so the level of the fit and its "
                "residual sd are not determined. Consider fitting the changes between rows."
            )
    if "lags" in summary and getattr(estimator, "lags", None) is None:
        text = f"HAC uses {counted(summary['lags'], 'lag')}, along {ordered_by(data, settings)}"
        notes.append(
            Routine(f"{text}, by Andrews' rule for these residuals. `lags` sets another number.", text)
        )
    if summary.get("lags", 0) > LONGEST_WINDOW * data.n:
        notes.append("With lags over a quarter of the rows, HAC's intervals are too narrow. Give fewer.")
    if "clusters" in summary:
        notes += _cluster_notes(fit, leverage)
    covariance = getattr(estimator, "covariance", "classical")
    rank = fit.smoother.df if isinstance(fit.smoother, LeastSquares) and fit.smoother.residual_df else 0
    if leverage is not None and cells_are_too_small(covariance, leverage, rank):
        notes.append(
            f"With so few rows a term, the p of an F test of many terms is too small under {covariance}."
        )
    if settings.cluster and "clusters" not in summary:
        flags = "--covariance cluster" if hasattr(estimator, "cluster") else "ols with --covariance cluster"
        notes.append(f"The standard errors ignore {settings.cluster}. To allow for it, use {flags}.")
    if (lost := getattr(estimator, "resamples", 0) - summary.get("resamples", np.inf)) > 0:
        notes.append(f"{counted(lost, 'bootstrap sample')} did not determine every term, and did not count.")
    if isinstance(model, LinearModel) and model.covariance.blind is not None:
        unit = "cluster" if "clusters" in summary else "row (of leverage 1)"
        notes.append(
            f"Part of the fit rests on a single {unit}, whose noise no residual shows. Whatever depends on "
            "that part has no robust standard error."
        )
    return notes


def _cluster_notes(fit: Fit, leverage: Array | None) -> list[str]:
    smoother, count, notes = fit.smoother, fit.summary["clusters"], []
    if count < _FEW_CLUSTERS:
        notes.append(f"With only {count} clusters, the intervals are likely to be too narrow.")
    elif leverage is not None and (terms := _on_few_clusters(fit, leverage)):
        notes.append(
            f"Fewer than {_FEW_THAT_COUNT} of the {count:,} clusters carry most of the evidence on "
            f"{listing(terms, 4)}, so those intervals are likely to be too narrow."
        )
    if terms_at_once := too_many_to_test(count, round(smoother.df) - 1):
        notes.append(
            f"With {count:,} clusters, the p of an F test of {terms_at_once} or more terms is too small."
        )
    return notes


def _on_few_clusters(fit: Fit, leverage: Array) -> list[str]:
    smoother, found = fit.smoother, fit.model.coefficients()
    if not isinstance(smoother, LeastSquares) or smoother.data.cluster is None or found is None:
        return []
    cluster = numbered(smoother.data.cluster)[1]
    if np.bincount(cluster, leverage).max() * _FEW_THAT_COUNT <= 1:  # no share of a term can be greater
        return []
    few = (effective_clusters(smoother, cluster) < _FEW_THAT_COUNT) & np.isfinite(found.se)
    return [in_a_sentence(smoother.span.design.terms[at]) for at in np.flatnonzero(few)]


def ordered_by(data: Dataset, settings: Settings) -> str:
    if (source := order_source(data)) == "time":
        return str(settings.time)
    return data.names[0] if source == "x" and data.schema.columns else "the rows"


def _steps_note(data: Dataset, settings: Settings) -> str:
    series, along = series_of(data), ordered_by(data, settings)
    if series.step is not None:
        unit = data.summary.get(f"{series.source}_unit", "")
        apart = f"{series.step:.4g} {unit.removesuffix('s') if series.step == 1 else unit}".strip()
        text = f"ρ is the correlation of rows {apart} apart{'' if along == 'the rows' else f' in {along}'}"
        return Routine(f"{text}; over a longer gap, it is raised to the gap's power.", text)
    text = f"ρ is the correlation of neighbours along {along}"
    return Routine(f"{text}, however far apart they are. Name a column as `time` to allow for gaps.", text)
