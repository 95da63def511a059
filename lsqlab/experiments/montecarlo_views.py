"""How the tables of `montecarlo` are shown, and what they say."""

from typing import Any

import numpy as np

from lsqlab.arrays import Table
from lsqlab.config.keys import Settings
from lsqlab.errors import listing
from lsqlab.record import View
from lsqlab.tables import taken

_CLEAR = 3.0  # Monte Carlo standard errors


def views(
    tables: dict[str, Table], summary: dict[str, Any], settings: Settings, x: str, verdict: str
) -> list[View]:
    first, several = settings.estimators[0], len(settings.estimators) > 1
    keys = ["estimator", "term"] if several else ["term"]
    estimates, measures = (taken(tables[name], slice(summary["b"])) for name in ("estimates", "performance"))

    def view(title: str, table: str, columns: list[str], caption: str, keys: list[str] = keys) -> View:
        present = [
            name for name in columns if name in tables[table] and np.isfinite(tables[table][name]).any()
        ]
        return View(title, table, keys + present, caption, keys=len(keys))

    def beside(*names: str) -> list[str]:
        return [form.format(name) for name in names for form in ("{}", "{}_mcse", "theory_{}")]

    medians = ["median"] * settings.resample_x
    noise = [name for name in beside("noise_variance", "noise_variance_naive") if name in summary]
    shown = [
        view(
            f"Estimates over {settings.reps:,} repetitions, {x}",
            "estimates",
            ["truth", "mean", "sd", *medians],
            _centre(measures, summary, first * several),
        ),
        view(
            "Spread",
            "estimates",
            ["sd", "theory_sd", "sign_flip_rate", "sign_flip_rate_mcse"],
            _spread(estimates),
        ),
        View("Noise variance", None, noise, _noise(summary)),
        view("Bias and mean squared error", "performance", beside("bias", "mse"), verdict),
        view("Standard errors", "performance", beside("empirical_se", "model_se"), _errors(measures, first)),
        view(
            "Intervals and tests",
            "performance",
            beside("coverage", "power"),
            _coverage(tables["performance"], settings.level),
        ),
        view(
            "Prediction",
            "prediction",
            [
                *beside("prediction_mse"),
                *["median_prediction_mse"] * settings.resample_x,
                *beside("prediction_coverage"),
            ],
            _prediction(tables["prediction"], estimates),
            ["estimator"],
        ),
    ]
    if several:
        columns = beside("bias_difference", "mse_difference")
        shown.append(
            view(f"Paired differences from {first}", "differences", columns, _differences(tables, first))
        )
    return shown


def _centre(measures: Table, summary: dict[str, Any], whose: str) -> str:
    largest = f"The largest absolute bias{whose and ' of ' + whose} is {summary['max_abs_bias']:.1e}."
    if not np.isfinite(summary["max_abs_bias"]):
        return "The estimates are undefined here."
    if not summary["sigma"]:
        return largest
    biased = measures["term"][np.abs(measures["bias"]) > _CLEAR * measures["bias_mcse"]]
    if len(biased):
        return f"{largest} The bias is past {_CLEAR:g} Monte Carlo standard errors for {listing(biased, 6)}."
    return f"{largest} Every mean is within {_CLEAR:g} Monte Carlo standard errors of the truth."


def _spread(estimates: Table) -> str:
    if np.isnan(estimates["sd"]).any():
        return "The spread is undefined here."
    widest, flips = int(np.argmax(estimates["sd"])), np.nan_to_num(estimates["sign_flip_rate"])
    sentence = f"The widest spread is that of {estimates['term'][widest]}: {estimates['sd'][widest]:.4g}"
    sentence += f", about a true value of {estimates['truth'][widest]:.4g}."
    if flips.max() > 0:
        return (
            f"{sentence} The sign of {estimates['term'][flips.argmax()]} is wrong in {flips.max():.1%} of "
            "the repetitions."
        )
    return f"{sentence} No estimate of a non-zero coefficient had the wrong sign."


def _noise(summary: dict[str, Any]) -> str:
    if np.isnan(summary["noise_variance"]):
        return "The fit leaves no residuals from which to estimate the noise."
    return (
        f"The true noise variance is {summary['sigma'] ** 2:.4g}, and RSS/(n − b) averages "
        f"{summary['noise_variance']:.4g}. RSS/n averages {summary['noise_variance_naive']:.4g}: "
        "it ignores the noise that the fit absorbs."
    )


def _errors(measures: Table, name: str) -> str:
    ratio = measures["model_se"] / measures["empirical_se"]
    if not len(ratio := ratio[np.isfinite(ratio)]):
        return "No standard error is defined here."
    return (
        f"The standard errors that {name} reports are {ratio.min():.2f} to {ratio.max():.2f} times the real "
        "spread."
    )


def _coverage(measures: Table, level: float) -> str:
    coverage = measures["coverage"]
    if np.isnan(coverage).all():
        return "No interval is defined here."
    worst = int(np.nanargmin(coverage))
    short = level - coverage[worst] > _CLEAR * measures["coverage_mcse"][worst]
    return (
        f"Intervals of level {level:g} held the truth in {coverage[worst]:.1%} to {np.nanmax(coverage):.1%} "
        "of the repetitions."
        + f" They fall short, worst for {measures['term'][worst]} under {measures['estimator'][worst]}."
        * bool(short)
    )


def _prediction(prediction: Table, estimates: Table) -> str:
    return (
        f"The curve of {prediction['estimator'][0]} misses the truth by "
        f"{prediction['prediction_mse'][0] ** 0.5:.3g} (root mean square), while its coefficients swing by "
        f"up to {estimates['sd'].max():.3g}."
    )


def _differences(tables: dict[str, Table], first: str) -> str:
    by_term, overall, sentences = tables["differences"], tables["prediction_differences"], []
    for name, gap, mcse in zip(*overall.values()):
        if np.isnan(gap):
            continue
        own = by_term["mse_difference"][by_term["estimator"] == name]
        sentences.append(
            f"{name} has a lower MSE than {first} for {np.count_nonzero(own < 0)} of {len(own)} terms, "
            f"and its prediction MSE differs by {gap:+.3g}" + f" ± {mcse:.2g}" * bool(np.isfinite(mcse)) + "."
        )
    return " ".join(sentences)
