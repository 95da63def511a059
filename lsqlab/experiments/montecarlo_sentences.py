"""What the tables of `montecarlo` say. Each sentence is given the rows above it, and holds for them all."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.errors import counted, listing
from lsqlab.tables import CONSTANT, spoken, taken

_CLEAR = 3.0  # Monte Carlo standard errors
_LISTED = 6  # terms in a sentence


def by_estimator(table: Table) -> dict[str, Table]:
    names = dict.fromkeys(table["estimator"].tolist())
    return {name: taken(table, table["estimator"] == name) for name in names}


def _term(term: str) -> str:
    return f"the {spoken(term)}" if term == CONSTANT else spoken(term)


def _row(table: Table, row: int | np.intp) -> str:
    """A term, with its estimator if there are several."""
    term = _term(table["term"][row])
    return f"{term} under {table['estimator'][row]}" if len(set(table["estimator"])) > 1 else term


def _percent(rate: float) -> str:
    """Rounded as the tables round it, which a product with 100 would not always be."""
    return f"{round(float(rate), 3):.1%}"


def _between(values: Array, written: Callable[[float], str]) -> str:
    return " to ".join(dict.fromkeys([written(values.min()), written(values.max())]))


def centre(measures: Table, noisy: bool) -> str:
    sizes, groups = np.abs(measures["bias"]), by_estimator(measures)
    whose = f", under {measures['estimator'][sizes.argmax()]}" if len(groups) > 1 else ""
    largest = f"The largest absolute bias is {sizes.max():.1e}{whose}."
    if not noisy or np.isnan(measures["bias_mcse"]).any():
        return largest
    biased = by_estimator(taken(measures, sizes > _CLEAR * measures["bias_mcse"]))
    if not biased:
        return f"{largest} Every mean is within {_CLEAR:g} Monte Carlo standard errors of the truth."
    if len(groups) == 1:
        (own,) = biased.values()
        where = f"for {listing(map(_term, own['term']), _LISTED)}"
    else:
        where = "for " + listing(
            f"{len(own['term'])} of the {len(groups[name]['term'])} terms of {name}"
            for name, own in biased.items()
        )
    return f"{largest} The bias is past {_CLEAR:g} Monte Carlo standard errors {where}."


def repeated(repeats: dict[str, str]) -> list[str]:
    return [
        f"The estimates of {listing(key for key in repeats if repeats[key] == first)} are those of {first}."
        for first in dict.fromkeys(repeats.values())
    ]


def spread(estimates: Table) -> str:
    widest, flips = estimates["sd"].argmax(), estimates["sign_flip_rate"]
    sentence = (
        f"The widest spread is that of {_row(estimates, widest)}: {estimates['sd'][widest]:.4g}, "
        f"about a true value of {estimates['truth'][widest]:.4g}."
    )
    if np.isnan(flips).all():
        return sentence
    if not flips[worst := np.nanargmax(flips)]:
        return f"{sentence} No estimate of a non-zero coefficient had the wrong sign."
    share = _percent(flips[worst])
    return f"{sentence} The sign of {_row(estimates, worst)} is wrong in {share} of the repetitions."


def squared_bias(measures: Table) -> str:
    shares = measures["bias"] ** 2 / measures["mse"]
    if np.isnan(shares).all():
        return ""
    most = np.nanargmax(shares)
    return f"Bias² makes up at most {shares[most]:.1%} of an MSE: that of {_row(measures, most)}."


def noise(summary: dict[str, Any]) -> str:
    return (
        f"The true noise variance is {summary['sigma'] ** 2:.4g}, and RSS/(n − b) of least squares averages "
        f"{summary['noise_variance']:.4g}. RSS/n averages {summary['noise_variance_naive']:.4g}: "
        "it ignores the noise that the fit absorbs."
    )


def standard_errors(measures: Table) -> str:
    ratios = {name: own["model_se"] / own["empirical_se"] for name, own in by_estimator(measures).items()}
    return " ".join(
        f"Those that {name} reports are {_between(ratio[np.isfinite(ratio)], '{:.2f}'.format)} times the "
        "real spread."
        for name, ratio in ratios.items()
        if np.isfinite(ratio).any()
    )


def _falls_short(measures: Table, level: float) -> Array:
    short: Array = level - measures["coverage"] > _CLEAR * measures["coverage_mcse"]
    return short


def worst_coverage(measures: Table, level: float) -> list[int]:
    """The row that falls shortest, if any falls short."""
    short = np.flatnonzero(_falls_short(measures, level))
    return [int(short[measures["coverage"][short].argmin()])] if len(short) else []


def coverage(measures: Table, level: float) -> str:
    rates = measures["coverage"]
    sentence = (
        f"Intervals of level {level:g} held the truth in {_between(rates, _percent)} of the repetitions."
    )
    short = _falls_short(measures, level)
    if not short.any():
        return sentence
    (worst,) = worst_coverage(measures, level)
    if short.all():
        return f"{sentence} They fall short, worst for {_row(measures, worst)}."
    verb = "clearly falls" if short.sum() == 1 else "clearly fall"
    return f"{sentence} {short.sum()} of the {len(rates)} {verb} short, worst for {_row(measures, worst)}."


def selection(table: Table, estimates: Table) -> str:
    choices = []
    for name, own in by_estimator(table).items():
        if (most := own["rate"].max()) > 0:
            sizes = " or ".join(map(str, own["b"][own["rate"] == most]))
            choices.append(f"{name} most often keeps {sizes} ({_percent(most)})")
    own = by_estimator(estimates)[table["estimator"][0]]
    count = np.count_nonzero(own["truth"])
    sentence = (
        f"The truth is not 0 for {counted(count, 'term')}" if count else "The truth is 0 for every term"
    )
    if (own["truth"][own["term"] == CONSTANT] == 0).any():
        sentence += f"; the constant always stays, which makes {count + 1}"
    return f"{sentence}. {'; '.join(choices)}."


def prediction(shown: Table, tables: dict[str, Table]) -> str:
    if len(shown["estimator"]) > 1:
        return _paired_errors(tables["prediction_differences"], tables["prediction"]["estimator"][0])
    name, error = shown["estimator"][0], shown["prediction_mse"][0]
    sentence = f"The curve of {name} misses the truth by {error**0.5:.3g} (root mean square)"
    estimates = tables.get("estimates")
    spreads = np.empty(0) if estimates is None else estimates["sd"][estimates["estimator"] == name]
    if not np.isfinite(spreads).any():
        return f"{sentence}."
    return f"{sentence}, and its coefficients have standard deviations of up to {np.nanmax(spreads):.3g}."


def _paired_errors(table: Table, first: str) -> str:
    clauses, alike = [], []
    for name, gap, mcse in zip(*table.values()):
        if gap == 0 or abs(gap) <= _CLEAR * mcse:
            alike.append(name)
        elif np.isfinite(gap):
            error = f" ± {mcse:.2g}" if mcse > 0 else ""
            clauses.append(f"{'lower' if gap < 0 else 'higher'} by {abs(gap):.3g}{error} for {name}")
    if alike:
        clauses.append(f"not clearly different for {listing(alike)}")
    return f"Against {first} on the same noise, the curve MSE is {'; '.join(clauses)}." if clauses else ""


def total_error(shown: Table) -> str:
    errors, names = shown["coefficient_mse"], shown["estimator"]
    if len(errors) == 1 or not 0 < errors.min() < errors.max():
        return ""
    if (ratio := f"{errors.max() / errors.min():.3g}") == "1":
        return "It is much the same for every estimator."
    return (
        f"It is least for {names[errors.argmin()]}, and {ratio} times as much for {names[errors.argmax()]}."
    )


def differences(by_term: Table, first: str) -> str:
    return " ".join(
        f"{name} has a lower MSE than {first} for {np.count_nonzero(own['mse_difference'] < 0)} of "
        f"{counted(len(own['term']), 'term')}."
        for name, own in by_estimator(by_term).items()
    )
