"""From the user's terms to a design, in whichever working columns suit them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from lsqlab.config.keys import LARGEST, MAX_BASIS
from lsqlab.data.dataset import Dataset
from lsqlab.data.expressions.finite import require_finite
from lsqlab.design.design import Design
from lsqlab.design.elimination import eliminate, long_decimals
from lsqlab.design.functions import Levels, Newton
from lsqlab.design.newton import Leja, leja
from lsqlab.design.polynomial import polynomial
from lsqlab.design.recipes import Argument, Product, Products, Source, evaluate
from lsqlab.design.separation import separate
from lsqlab.design.term import Term, plain_recipe, values_of
from lsqlab.design.writer import Writer
from lsqlab.machine.memory import require_memory

MAX_DEGREE = 100  # beside other terms; the elimination's time grows as the fourth power of the degree
_MOST_PIECES = 1024  # in one term's expansion; each is a product to compute at every row


def assemble(data: Dataset, terms: Sequence[Term], nested: bool, last: int = 0) -> Design:
    """With `nested`, each leading part of the terms keeps its span. The `last` terms keep their places."""
    require_memory(2 * len(terms) ** 2, f"A design of {len(terms)} terms", "Use fewer terms.")
    design = _polynomial(data, terms, nested) or _products(data, terms, nested, last)
    return replace(design, monomials=tuple(term.monomial for term in terms), plain=plain_recipe(data, terms))


def _polynomial(data: Dataset, terms: Sequence[Term], nested: bool) -> Design | None:
    """If the terms are all the powers of the first input up to some degree, their rank is known."""
    degrees = [term.degree for term in terms]
    if (
        not 1 < len(terms) <= MAX_BASIS
        or any(term.functions or term.powers.keys() - {0} for term in terms)
        or (degrees if nested else sorted(degrees)) != list(range(len(terms)))
    ):
        return None
    design, times = polynomial(data, len(terms)), np.array([term.times for term in terms])
    return replace(
        design,
        terms=tuple(term.name for term in terms),
        to_user=design.to_user[degrees] / times[:, None],
        from_user=design.from_user[:, degrees] * times,
        constant=degrees.index(0),
    )


def _products(data: Dataset, given: Sequence[Term], nested: bool, last: int) -> Design:
    terms = [_within_limits(term, data) for term in given]
    ranges = _ranges(terms, data)
    constant = _constant(terms[:1] if nested else terms, ranges)
    ones = [] if constant is None else list(terms[constant].powers)
    if constant is not None:
        terms[constant] = terms[constant]._replace(powers=Counter())
    order, moved = list(range(len(terms))), 0 if nested else len(terms) - last
    order[:moved] = sorted(order[:moved], key=lambda j: (j != constant, terms[j].degree))
    bases = _bases(terms, ranges, data)
    writer = Writer(data, terms, bases)
    with long_decimals(terms):
        working = eliminate(terms, order, bases)
        cancelling = separate(working, writer, len(terms) - last) if _has_products(terms) else {}
        recipe = writer.recipe(working.columns, cancelling.keys())
    if ones:  # it stands in for the constant, so a new row in which it is not 1 is refused
        guards = [Source(each, Levels(terms[order[0]].name, np.ones(1), ("1",))) for each in ones]
        recipe = _guarded(recipe, guards, data)
    rounding = [
        cancelling[k] if k in cancelling else writer.rounding(column)
        for k, column in enumerate(working.columns)
    ]
    names = tuple(term.name for term in terms)
    return Design(names, recipe, *working.conversions(), np.array(rounding), constant)


def _has_products(terms: Sequence[Term]) -> bool:
    return any(term.powers and term.degree + len(term.functions) > 1 for term in terms)


def _guarded(recipe: Products, guards: Sequence[Source], data: Dataset) -> Products:
    """With the product of the guards as its first column."""
    picks = tuple((len(recipe.sources) + at, 0) for at in range(len(guards)))
    sums = ((Product(picks),), *recipe.sums[1:])
    return replace(recipe, schema=data.schema, sources=(*recipe.sources, *guards), sums=sums)


def _within_limits(term: Term, data: Dataset) -> Term:
    """A term too large to expand becomes one argument."""
    if term.degree <= MAX_DEGREE and math.prod(power + 1 for power in term.powers.values()) <= _MOST_PIECES:
        return term
    names = {position: f"`{name}`" for name, position in data.positions.items()}
    text = "*".join(
        f"({names[argument] if isinstance(argument, int) else argument})**{power}"
        for argument, power in term.powers.items()
    )
    return term._replace(powers=Counter([text]))


def _ranges(terms: Sequence[Term], data: Dataset) -> dict[Argument, tuple[float, float]]:
    """The least and greatest value of each argument. A term that is undefined or huge at a row is refused."""
    ranges = {}
    for term in terms:
        bound = np.float64(abs(term.times))
        for argument, power in term.powers.items():
            if argument not in ranges:
                ranges[argument] = _range(argument, data)
            bound *= np.abs(ranges[argument]).max() ** power
        if not bound <= LARGEST:
            require_finite(values_of(term, data), data.inputs, f"The term {term.name!r}", data)
    return ranges


def _range(argument: Argument, data: Dataset) -> tuple[float, float]:
    values = (
        data.ranges[argument] if isinstance(argument, int) else evaluate(argument, data.inputs, data.schema)
    )
    return float(values.min()), float(values.max())


def _constant(terms: Sequence[Term], ranges: Mapping[Argument, tuple[float, float]]) -> int | None:
    """The first term that is a number; or else the first column of ones."""
    level = [
        j
        for j, term in enumerate(terms)
        if not term.functions and all(ranges[each] == (1, 1) for each in term.powers)
    ]
    return min(level, key=lambda j: not terms[j].is_constant, default=None)


def _bases(
    terms: Sequence[Term], ranges: Mapping[Argument, tuple[float, float]], data: Dataset
) -> dict[Argument, Leja]:
    highest: dict[Argument, int] = {}
    for term in terms:
        for argument, power in term.powers.items():
            highest[argument] = max(highest.get(argument, 0), power)
    return {
        argument: _newton(argument, degree, ranges[argument], data) for argument, degree in highest.items()
    }


def _newton(argument: Argument, degree: int, extent: tuple[float, float], data: Dataset) -> Leja:
    """The first node is the x nearest 0, so that a small x stays small, and exact, in any product."""
    low, high = extent
    if degree == 1:
        node = min(max(0.0, low), high)
        return Leja(Newton(np.array([node]), np.ones(1)), np.array([1.0, max(high - node, node - low)]))
    x = evaluate(argument, data.inputs, data.schema)
    return leja(x, data.root_weights, degree, float(x[np.abs(x).argmin()]), drift=0)
