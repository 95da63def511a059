"""From the user's terms to a design, in whichever working columns suit them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Array
from lsqlab.config.keys import LARGEST, MAX_BASIS
from lsqlab.data.dataset import Dataset
from lsqlab.data.expressions import require_finite
from lsqlab.design.design import Design
from lsqlab.design.elimination import Piece, eliminate, size_of
from lsqlab.design.functions import Levels, Newton, Waves
from lsqlab.design.newton import Leja, leja
from lsqlab.design.polynomial import polynomial
from lsqlab.design.recipes import Argument, Product, Source, evaluate
from lsqlab.design.splines import Splines
from lsqlab.design.term import Function, Sources, Term, plain_recipe, values_of
from lsqlab.machine.memory import require_memory

SAVED_DIGITS = 4e-15  # the relative error of a number that was saved with 15 digits
MAX_DEGREE = 100  # beside other terms; the elimination's time grows as the fourth power of the degree
_MOST_PIECES = 1024  # in one term's expansion
_SPLINE_ROUNDING = 1e-14  # for each function in the basis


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
    working, writer = eliminate(terms, order, bases), _Writer(data, terms, bases)
    sums = [
        tuple(map(writer.product, column, column.values())) or (Product((), 0.0),)
        for column in working.columns
    ]
    if ones:  # it stands in for the constant, so a new row in which it is not 1 is refused
        guards = [Source(each, Levels(terms[order[0]].name, np.ones(1), ("1",))) for each in ones]
        sums[0] = (writer.sources.product([(guard, 0) for guard in guards], 1.0),)
    rounding = np.array([writer.rounding(column) for column in working.columns])
    names, recipe = tuple(term.name for term in terms), writer.sources.recipe(data, sums)
    return Design(names, recipe, working.to_user, working.from_user, rounding, constant)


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
                values = evaluate(argument, data.inputs, data.schema)
                ranges[argument] = float(values.min()), float(values.max())
            bound *= np.abs(ranges[argument]).max() ** power
        if not bound <= LARGEST:
            require_finite(values_of(term, data), data.inputs, f"The term {term.name!r}", data.rows)
    return ranges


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


class _Writer:
    """Turns pieces into a recipe's products, and bounds their rounding."""

    def __init__(self, data: Dataset, terms: Sequence[Term], bases: Mapping[Argument, Leja]) -> None:
        self.bases, self.sources = bases, Sources()
        self.newton = {argument: _source(argument, basis.functions) for argument, basis in bases.items()}
        others = dict.fromkeys(source for term in terms for source, _ in term.functions)
        self.errors = {source: _rounding(source, data) for source in others}
        self.places = {source: place for place, source in enumerate([*self.newton.values(), *others])}

    def product(self, piece: Piece, times: float) -> Product:
        functions: list[Function] = [(self.newton[argument], k - 1) for argument, k in piece.degrees]
        # A set's order changes from run to run, and would take a product's last bit with it.
        ordered = sorted([*functions, *piece.functions], key=lambda pick: (self.places[pick[0]], pick[1]))
        return self.sources.product(ordered, times)

    def rounding(self, column: Mapping[Piece, float]) -> float:
        """That of arguments saved to 15 digits, of the other functions, and of adding up the pieces."""
        total = 0.0
        for piece, times in column.items():
            errors = [self.errors[source] for source, _ in piece.functions]
            for basis in (self.bases[argument] for argument, _ in piece.degrees):
                spread = basis.sizes[1] / basis.functions.scales[0]
                errors.append(SAVED_DIGITS * abs(basis.functions.nodes[0]) / spread if spread else 0.0)
            if len(column) > 1:
                errors.append(SAVED_DIGITS)
            total += abs(times) * size_of(piece, self.bases) * math.fsum(errors)
        return total


def _source(argument: Argument, newton: Newton) -> Source:
    untouched = newton.count == 1 and newton.nodes[0] == 0
    return Source(argument, None if untouched else newton)


def _rounding(source: Source, data: Dataset) -> float:
    """The absolute error of a source's functions, which are of size about 1."""
    functions = source.functions
    if isinstance(functions, Waves):
        x: Array = evaluate(source.argument, data.inputs, data.schema)
        return float(SAVED_DIGITS * math.pi * functions.count * (1 + np.abs(x).max() / functions.period))
    return _SPLINE_ROUNDING * functions.count if isinstance(functions, Splines) else 0.0
