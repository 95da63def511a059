"""Factors: a column of labels, or the distinct values of numbers, as one indicator for each level."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.data.spelling.labels import label_of, position_of
from lsqlab.design.functions import Levels
from lsqlab.design.recipes import Argument, Source, evaluate
from lsqlab.design.term import Term, function_terms
from lsqlab.errors import LsqlabError, listing

MAX_LEVELS = 1000  # more are nearly always an identifier, or numbers that were meant as numbers


def is_factor(argument: Argument | None, data: Dataset) -> bool:
    return isinstance(argument, int) and data.schema.variables[argument].kind == "factor"


def factor_source(name: str, argument: Argument, data: Dataset, baseline: str | None = None) -> Source:
    """Its levels are those that some row has, with the baseline first."""
    x = evaluate(argument, data.inputs, data.schema)
    known = data.schema.variables[argument].levels if isinstance(argument, int) else ()
    values = np.flatnonzero(np.bincount(x.astype(np.intp))) if known else np.unique(x + 0.0)  # −0 is 0
    if len(values) > MAX_LEVELS:
        raise LsqlabError(
            f"{name} has {len(values):,} levels, and a factor may have {MAX_LEVELS:,}. "
            "Leave it out if it identifies rows, use it as a number if it is one, or pool its rare levels."
        )
    labels = [known[value] if known else label_of(value) for value in values.tolist()]
    first = 0 if baseline is None else _position(baseline, labels, name)
    order = [first, *range(first), *range(first + 1, len(values))]
    ordered: Array = values[order].astype(float)
    return Source(argument, Levels(name, ordered, tuple(labels[j] for j in order), known))


def _position(baseline: str, labels: list[str], name: str) -> int:
    if (position := position_of(baseline, labels)) is None:
        raise LsqlabError(
            f"{name} has no level {baseline!r} to be its baseline. Choose from: {listing(labels)}."
        )
    return position


def levels_of(source: Source) -> Levels:
    assert isinstance(source.functions, Levels)
    return source.functions


def indicators(source: Source, every: bool) -> list[Term]:
    """One term for each level, or for each but the baseline."""
    levels = levels_of(source)
    if not every and levels.count == 1:
        raise LsqlabError(
            f"The factor {levels.name} has only the level {levels.labels[0]!r} in these rows, "
            "so there is nothing to compare. Leave it out of the model."
        )
    terms = function_terms(source, [f"{levels.name}[{label}]" for label in levels.labels])
    return terms if every else terms[1:]
