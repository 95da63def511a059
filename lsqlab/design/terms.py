"""A design whose columns the user gives: expressions, or a constant and several columns."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from lsqlab.data.dataset import Dataset
from lsqlab.data.expressions import require_finite
from lsqlab.design.design import Design, Effect
from lsqlab.design.polynomial import polynomial, powers
from lsqlab.design.recipes import Argument, Product, Products, Source, evaluate
from lsqlab.machine.parallel import on_threads

_SAVED_DIGITS = 4e-15  # the relative error of a number that was saved with 15 digits


def from_terms(data: Dataset, terms: Sequence[str], nested: bool) -> Design:
    spelled = [term.replace(" ", "").replace("^", "**") for term in terms]
    if any(spelled == powers(name, len(terms)) for name, at in data.positions.items() if at == 0):
        return replace(polynomial(data, len(terms)), terms=tuple(terms))
    return _centred(data, terms, terms, nested)


def from_columns(data: Dataset, size: int) -> Design:
    return _centred(data, ("1", *data.names)[:size], ["1", *range(size - 1)], False)


def _centred(data: Dataset, terms: Sequence[str], arguments: Sequence[Argument], nested: bool) -> Design:
    """Put the constant first, unless the order matters, and centre the other columns on it."""

    def survey(j: int) -> tuple[float, bool]:
        values = evaluate(arguments[j], data.inputs, dict(data.positions))
        if values.base is not data.inputs:  # the inputs themselves were checked as they were read
            require_finite(values, data.inputs, f"The term {terms[j]!r}", data.rows)
        level = bool(values[0] == values[-1] and values.min() == values.max())
        return (float(values[0]) if level else data.mean(values)), level

    size = len(terms)
    surveyed = list(on_threads(survey, range(size), worthwhile=data.n > 10**5))
    means = np.array([mean for mean, _ in surveyed])
    constant = next(
        (j for j, (mean, level) in enumerate(surveyed[: 1 if nested else size]) if level and mean), None
    )
    order = sorted(range(size), key=lambda j: j != constant)
    centres = means[order] * (constant is not None)
    to_user, from_user = np.zeros((size, size)), np.zeros((size, size))
    to_user[order, range(size)] = from_user[range(size), order] = 1.0
    if constant is not None:
        from_user[0] = means
        to_user[constant] = -centres / means[constant]
        to_user[constant, 0] = 1 / means[constant]

    sums = [(Product(((j, 0),)), Product((), -float(centre))) for j, centre in zip(order, centres)]
    recipe = Products(
        dict(data.positions),
        tuple(map(Source, arguments)),
        tuple((Product(),) if j == constant else column for j, column in zip(order, sums)),
    )
    rounding = _SAVED_DIGITS * np.abs(centres) * (np.arange(size) > 0)
    effects = tuple(
        Effect(term, (j,), frozenset([term]), ()) for j, term in enumerate(terms) if j != constant
    )
    return Design(tuple(terms), recipe, to_user, from_user, rounding, constant, effects=effects)
