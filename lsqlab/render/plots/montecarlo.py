"""How each estimator did, term by term, with the Monte Carlo error of each figure."""

from itertools import combinations

import numpy as np
from matplotlib.axes import Axes

from lsqlab.arrays import Table
from lsqlab.record import Record
from lsqlab.render.plots import Panel, histograms, intervals, style
from lsqlab.render.plots.sheet import Sheet
from lsqlab.tables import taken

MOST_TERMS = 24
_SAME = 1e-9  # two solvers of one estimator differ by less


def _terms_axes(sheet: Sheet, result: Record, title: str, ylabel: str) -> tuple[Axes, list[str], Table]:
    """Axes with the terms along x, those terms, and their rows of `performance`."""
    table = result.tables["performance"]
    terms = list(dict.fromkeys(table["term"].tolist()))
    if len(terms) > MOST_TERMS:
        title, terms = f"{title} (the first {MOST_TERMS} of {len(terms):,} terms)", terms[:MOST_TERMS]
    axes = sheet.axes(title, "", f"{ylabel} ({style.BARS_NOTE})")
    style.categories(axes, [style.term_label(term) for term in terms])
    return axes, terms, taken(table, np.isin(table["term"], terms))


def _by_term(
    axes: Axes, terms: list[str], table: Table, name: str, suffix: str = "", hollow: bool = False
) -> None:
    estimators = style.groups(table, "estimator")
    for number, (estimator, rows) in enumerate(estimators.items()):
        if np.isnan(rows[name]).all():
            continue
        x = np.array([terms.index(term) for term in rows["term"]]) + style.beside(number, len(estimators))
        look = {"color": style.series(number)["color"], "marker": style.marker(number), "ls": "", "ms": 7}
        if hollow:
            look |= {"mfc": "none", "ms": 11}
        label = style.named(estimator) + suffix
        style.with_bars(axes, x, rows[name], rows.get(f"{name}_mcse"), label=label, **look)


def _from_zero(axes: Axes, *values: np.ndarray) -> None:
    if not style.log_axis(axes, "y", *values):
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])


def _bias(sheet: Sheet, result: Record) -> None:
    axes, terms, table = _terms_axes(sheet, result, "Bias", "mean − truth")
    _by_term(axes, terms, table, "bias")
    axes.axhline(0, color=style.GREY, lw=1)


def _spread(sheet: Sheet, result: Record) -> None:
    axes, terms, table = _terms_axes(sheet, result, "The spread of one estimate", "standard deviation")
    _by_term(axes, terms, table, "empirical_se")
    estimates = result.tables["estimates"]
    sizes = np.abs([estimates["truth"][estimates["term"] == term][0] for term in terms])
    at = np.flatnonzero(sizes > 0)
    axes.plot(at, sizes[at], "_", color="black", ms=18, mew=2, label="|true value|, if not 0")
    _from_zero(axes, table["empirical_se"], sizes)


def _mse(sheet: Sheet, result: Record) -> None:
    axes, terms, table = _terms_axes(sheet, result, "Each estimate's error", "MSE")
    _by_term(axes, terms, table, "mse")
    _from_zero(axes, table["mse"])


def _standard_errors(sheet: Sheet, result: Record) -> None:
    axes, terms, table = _terms_axes(sheet, result, "Reported and real spread", "standard error")
    _by_term(axes, terms, table, "empirical_se", ": real")
    _by_term(axes, terms, table, "model_se", ": reported", hollow=True)
    _from_zero(axes, table["empirical_se"], table["model_se"])


def _coverage(sheet: Sheet, result: Record) -> None:
    axes, terms, table = _terms_axes(sheet, result, "Intervals that hold the truth", "coverage")
    _by_term(axes, terms, table, "coverage")
    axes.axhline(
        result.config["level"], color="black", ls="--", lw=1.2, label=f"{style.level_of(result)}, as promised"
    )


def _selection(sheet: Sheet, result: Record) -> None:
    axes = sheet.axes("How often each size is chosen", "terms b", f"share ({style.BARS_NOTE})")
    everyone = list(dict.fromkeys(result.tables["prediction"]["estimator"].tolist()))
    for estimator, rows in style.groups(result.tables["selection"], "estimator").items():
        number = everyone.index(estimator)
        look = style.series(number) | {"marker": style.marker(number), "label": style.named(estimator)}
        style.with_bars(axes, rows["b"], rows["rate"], rows["rate_mcse"], **look)
    axes.set_ylim(bottom=0)
    style.whole_numbers(axes)


def _prediction(sheet: Sheet, result: Record) -> None:
    table = result.tables["prediction"]
    axes = sheet.axes("The curve's error", "", f"curve MSE ({style.BARS_NOTE})")
    style.categories(axes, [style.named(name) for name in table["estimator"]])
    x, values = np.arange(len(table["estimator"])), table["prediction_mse"]
    style.with_bars(
        axes, x, values, table.get("prediction_mse_mcse"), color=style.BLUE, ls="", ms=7, label="mean"
    )
    if "median_prediction_mse" in table:
        look = {"color": style.ORANGE, "ls": "", "marker": "_", "ms": 18, "mew": 2.5}
        style.line(axes, x, table["median_prediction_mse"], label="median", **look)
    _from_zero(axes, values)


def _some_have_no_terms(result: Record) -> bool:
    """Such an estimator is in no other panel."""
    with_terms = set(result.tables.get("histogram", {}).get("estimator", ()))
    return not with_terms.issuperset(result.tables["prediction"]["estimator"])


def _some_differ_only_in_intervals(result: Record) -> bool:
    """Their histograms lie on one another."""
    table = result.tables["performance"]
    own = style.groups(taken(table, np.isfinite(table["coverage"])), "estimator").values()
    return any(
        np.array_equal(one["term"], other["term"])
        and np.allclose(one["empirical_se"], other["empirical_se"], rtol=_SAME, atol=0)
        for one, other in combinations(own, 2)
    )


PANELS: dict[str, Panel] = {
    "estimates": Panel(histograms.estimates, ("histogram", "estimates")),
    "selection": Panel(_selection, ("selection", "prediction")),
    "bias": Panel(_bias, ("performance.bias",), usual=False),
    "spread": Panel(_spread, ("performance.empirical_se", "estimates"), usual=False),
    "mse": Panel(_mse, ("performance.mse",), usual=False),
    "standard_errors": Panel(_standard_errors, ("performance.model_se",), usual=False),
    "coverage": Panel(
        _coverage, ("performance.coverage", "performance.empirical_se"), _some_differ_only_in_intervals
    ),
    "intervals": Panel(intervals.hits_and_misses, ("intervals", "performance.coverage"), usual=False),
    "pair": Panel(intervals.pair, ("intervals", "estimates"), usual=False),
    "noise": Panel(histograms.noise, ("noise_histogram",), usual=False),
    "prediction": Panel(_prediction, ("prediction.prediction_mse",), _some_have_no_terms),
}
