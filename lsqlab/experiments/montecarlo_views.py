"""How the tables of `montecarlo` are shown. No view has a row or a column that is undefined throughout."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from lsqlab.arrays import Table
from lsqlab.config.keys import Settings
from lsqlab.experiments import montecarlo_sentences as say
from lsqlab.record import View
from lsqlab.simulation.agreement import Verdict
from lsqlab.tables import row_count, taken

_RARE = 0.005  # a size that is chosen less often than this gets no printed row
_FINE, _SMALL = 0.005, 0.1  # with a spread and a mean below these, four decimals would hide a bias
_FINE_DIGITS = 6  # as many as `truth` has
_SAME = 1e-9  # of a spread: two solvers of one estimator differ by less


class Setting(NamedTuple):
    settings: Settings
    changes: str  # from one repetition to the next
    judged: str  # where the curves are
    contradicted: bool  # whether a user's data belie what is simulated
    with_medians: bool


def views(
    tables: dict[str, Table], summary: dict[str, Any], setting: Setting, verdict: Verdict
) -> list[View]:
    of_terms = [*_selection(tables), *_intervals(tables, setting)]
    of_curves = _prediction(tables, summary, setting)
    # A full screen drops the last tables first, and an estimator without coefficients is in only one.
    with_terms = set(tables["estimates"]["estimator"][np.isfinite(tables["estimates"]["mean"])])
    all_have_terms = len(with_terms) == row_count(tables["prediction"])
    found = [
        *_estimates(tables, summary, setting),
        *(of_terms + of_curves if all_have_terms else of_curves + of_terms),
        *_details(tables, summary, setting),
    ]
    if verdict.disagreeing:
        return [View("", None, [], verdict.sentence), *found]
    beside_the_point = setting.contradicted or not verdict.compared
    return [*found, View("", None, [], verdict.sentence, extra=beside_the_point, name="agreement")]


def _view(
    tables: dict[str, Table],
    table: str,
    title: str,
    columns: list[str],
    sentence: Callable[[Table], str],
    names: Callable[[Table], list[int]] = lambda _: [],
    **how: Any,
) -> list[View]:
    """The rows in which the first column is defined, if there are any.

    The sentence is of those rows, and `names` says which of them it singles out.
    """
    whole = tables.get(table, {})
    if columns[0] not in whole or not len(rows := np.flatnonzero(np.isfinite(whole[columns[0]]))):
        return []
    shown = taken(whole, rows)
    how["named"] = rows[names(shown)].tolist()
    if "term" in whole:  # a term's estimators together, so that a table that is cut still compares them
        places = {term: at for at, term in enumerate(dict.fromkeys(shown["term"].tolist()))}
        rows = rows[np.argsort([places[term] for term in shown["term"].tolist()], kind="stable")]
    several = row_count(tables["prediction"]) > 1
    keys = [key for key in ("term", "estimator") if key in whole]
    keys = keys if several else keys[:1]
    present = [name for name in columns if name in shown and np.isfinite(shown[name]).any()]
    some = None if np.array_equal(rows, np.arange(row_count(whole))) else rows.tolist()
    return [View(title, table, keys + present, sentence(shown), some, keys=len(keys), **how)]


def _beside(*names: str) -> list[str]:
    return [form.format(name) for name in names for form in ("{}", "{}_mcse", "theory_{}")]


def _estimates(tables: dict[str, Table], summary: dict[str, Any], setting: Setting) -> list[View]:
    """An estimator that only repeats an earlier one's estimates, with other standard errors, has no rows."""
    table, repeats = tables["estimates"], _repeats(tables["estimates"])
    shown = np.isfinite(table["mean"]) & ~np.isin(table["estimator"], list(repeats))
    if not shown.any():
        return []
    keys = ["estimator", "term"] if row_count(tables["prediction"]) > 1 else ["term"]
    columns = ["truth", "mean", "sd", "median"] if setting.with_medians else ["truth", "mean", "sd"]
    if "kept_rate" in table:
        columns.append("kept_rate")
    title = f"Estimates over {summary['reps']:,} repetitions, {setting.changes} (target: {summary['target']})"
    sentence = say.centre(taken(tables["performance"], shown), noisy=bool(summary["sigma"]))
    rows = None if shown.all() else np.flatnonzero(shown).tolist()
    caption = " ".join([sentence, *say.repeated(repeats)])
    most_biased = np.where(shown, np.abs(tables["performance"]["bias"]), -1.0).argmax()
    is_fine = ((table["sd"] > 0) & (table["sd"] < _FINE) & (np.abs(table["mean"]) < _SMALL))[shown].any()
    digits = dict.fromkeys(["mean", "median"], _FINE_DIGITS) if is_fine else {}
    view = View(title, "estimates", keys + columns, caption, rows, keys=len(keys), name="estimates")
    return [structs.replace(view, named=[int(most_biased)], digits=digits)]


def _repeats(estimates: Table) -> dict[str, str]:
    """For each estimator whose means and spreads are, but for rounding, those of an earlier one, that one."""
    groups, repeats = say.by_estimator(estimates), {}
    for name, own in groups.items():
        first = next((other for other, theirs in groups.items() if _are_same(own, theirs)), name)
        if first != name:
            repeats[name] = first
    return repeats


def _are_same(one: Table, other: Table) -> bool:
    if row_count(one) != row_count(other):
        return False
    return all((np.abs(one[name] - other[name]) < _SAME * one["sd"]).all() for name in ("mean", "sd"))


def _selection(tables: dict[str, Table]) -> list[View]:
    if "selection" not in tables:
        return []
    table = tables["selection"]
    rows = np.flatnonzero(table["rate"] >= min(_RARE, table["rate"].max()))
    title = "How often each size is chosen"
    if table["rate"][rows].sum() < table["rate"].sum() - 1e-9:
        title += f", if at least {_RARE:.1%} of the time"
    sentence = say.selection(table, tables["estimates"])
    owners, rates = table["estimator"], table["rate"]
    modes = [int(row) for row in rows if rates[row] == rates[owners == owners[row]].max()]
    view = View(title, "selection", list(table), sentence, rows.tolist(), keys=2, named=modes)
    return [view] if len(rows) else []


def _intervals(tables: dict[str, Table], setting: Setting) -> list[View]:
    level = setting.settings.level
    caveat = " That is in the simulation, which these data contradict." if setting.contradicted else ""
    return _view(
        tables,
        "performance",
        "Intervals and tests",
        _beside("coverage", "power"),
        lambda shown: say.coverage(shown, level) + caveat,
        lambda shown: say.worst_coverage(shown, level),
        name="coverage",
        spare=["theory_power", "power_mcse", "power"],
    )


def _prediction(tables: dict[str, Table], summary: dict[str, Any], setting: Setting) -> list[View]:
    table, columns = tables["prediction"], _beside("prediction_mse")
    chooses = (table["mean_df_mcse"] > 0).any()
    if setting.with_medians or chooses:
        columns.append("median_prediction_mse")
    if chooses:
        columns += _beside("mean_df")
    title = f"Prediction {setting.judged}"
    if "target" not in summary:  # it is the first view
        title += f": {summary['reps']:,} repetitions, {setting.changes}"
    return _view(
        tables,
        "prediction",
        title,
        columns + _beside("prediction_coverage"),
        lambda shown: say.prediction(shown, tables),
        name="prediction",
        spare=[
            "mean_df_mcse",
            "theory_prediction_coverage",
            "prediction_coverage_mcse",
            "prediction_coverage",
        ],
    )


def _details(tables: dict[str, Table], summary: dict[str, Any], setting: Setting) -> list[View]:
    first = setting.settings.estimators[0]
    noise = [name for name in _beside("noise_variance", "noise_variance_naive") if name in summary]
    described: dict[str, tuple[str, str, list[str], Callable[[Table], str]]] = {
        "spread": ("estimates", "Spread", ["sd", "theory_sd", *_beside("sign_flip_rate")], say.spread),
        "bias": ("performance", "Bias and mean squared error", _beside("bias", "mse"), say.squared_bias),
        "standard_errors": (
            "performance",
            "Standard errors",
            _beside("model_se", "empirical_se"),
            say.standard_errors,
        ),
        "total_error": (
            "prediction",
            "Squared error, summed over the coefficients",
            _beside("coefficient_mse"),
            say.total_error,
        ),
        "differences": (
            "differences",
            f"Paired differences from {first}",
            _beside("bias_difference", "mse_difference"),
            lambda shown: say.differences(shown, first),
        ),
    }
    found = [view for name, each in described.items() for view in _view(tables, *each, name=name, extra=True)]
    if noise and np.isfinite(summary["noise_variance"]):
        found.append(View("Noise variance", None, noise, say.noise(summary), name="noise", extra=True))
    return found
