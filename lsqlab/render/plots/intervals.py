"""The first repetitions one by one: intervals that hit and miss, and estimates that move together."""

from itertools import combinations

import numpy as np

from lsqlab.arrays import Table
from lsqlab.record import Record
from lsqlab.render.plots import style
from lsqlab.render.plots.sheet import Sheet
from lsqlab.tables import row_count, taken

_MOST_ESTIMATORS = 6
_MOST_PAIRED = 30  # terms among which the closest pair is sought


def _rows(table: Table, estimator: str, term: str) -> Table:
    return taken(table, (table["estimator"] == estimator) & (table["term"] == term))


def _least_covered(result: Record) -> str:
    """Among the terms whose intervals were kept."""
    measures, kept = result.tables["performance"], result.tables["intervals"]["term"]
    coverage = np.where(np.isin(measures["term"], kept), np.nan_to_num(measures["coverage"], nan=2), 3)
    return str(measures["term"][np.argmin(coverage)])


def hits_and_misses(sheet: Sheet, result: Record) -> None:
    """For the term whose intervals miss most often."""
    table, term = result.tables["intervals"], _least_covered(result)
    for estimator in list(dict.fromkeys(table["estimator"].tolist()))[:_MOST_ESTIMATORS]:
        rows = _rows(table, estimator, term)
        rows = taken(rows, np.isfinite(rows["ci_low"]) & np.isfinite(rows["ci_high"]))
        covered, level = rows["covered"].astype(bool), style.level_of(result)
        overall = 1 - _rows(result.tables["performance"], estimator, term)["coverage"].sum()
        count = f"{np.count_nonzero(~covered)} of these {row_count(rows)} miss, and {overall:.1%} of all"
        title = f"{style.named(estimator)}: {count if row_count(rows) else 'no intervals'}"
        axes = sheet.axes(title, "repetition", f"{level} interval for {style.term_label(term)}")
        for own, colour, label in (
            (covered, style.SKY, "holds the truth"),
            (~covered, style.VERMILION, "misses"),
        ):
            axes.vlines(
                rows["rep"][own], rows["ci_low"][own], rows["ci_high"][own], colour, lw=1.8, label=label
            )
        axes.plot(rows["rep"], rows["estimate"], ".", color=style.GREY, ms=3)
        for truth in _rows(result.tables["estimates"], estimator, term)["truth"][:1]:
            axes.axhline(truth, color="black", ls="--", lw=1.2, label="truth")


def _closest_pair(table: Table, estimator: str) -> tuple[str, str]:
    terms = list(dict.fromkeys(table["term"].tolist()))[:_MOST_PAIRED]
    values = {term: _rows(table, estimator, term)["estimate"] for term in terms}

    def closeness(pair: tuple[str, str]) -> float:
        first, second = (values[term] - values[term].mean() for term in pair)
        return float(np.nan_to_num((first @ second) ** 2 / ((first @ first) * (second @ second))))

    return max(combinations(terms, 2), key=closeness, default=(terms[0], terms[0]))


def pair(sheet: Sheet, result: Record) -> None:
    """The two terms whose estimates are most closely correlated, under the first estimator."""
    table = result.tables["intervals"]
    estimators = list(dict.fromkeys(table["estimator"].tolist()))[:_MOST_ESTIMATORS]
    terms = _closest_pair(table, estimators[0])
    labels = [f"estimate of {style.term_label(term)}" for term in terms]
    axes = sheet.axes("The two most correlated estimates", *labels)
    for number, estimator in enumerate(estimators):
        x, y = (_rows(table, estimator, term)["estimate"] for term in terms)
        style.dots(axes, x, y, style.COLOURS[number], label=f"{style.named(estimator)}, first {len(x)}")
    truth = [_rows(result.tables["estimates"], estimators[0], term)["truth"][:1] for term in terms]
    axes.plot(*truth, "*", color="black", mec="white", ms=16, label="truth")
