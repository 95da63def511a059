"""One column of the user's design, before it has a place in one."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import MAX_TERMS
from lsqlab.data.columns.units import described
from lsqlab.data.dataset import Dataset, Schema
from lsqlab.data.expressions.scope import Literal, ModelInputs
from lsqlab.design.algebra import factored
from lsqlab.design.calls import spelled_as
from lsqlab.design.design import Monomial
from lsqlab.design.recipes import Argument, LongProduct, Product, Products, Source, parsed
from lsqlab.errors import LsqlabError, quoted

Function = tuple[Source, int]  # one of a source's functions

_YEAR = r"(19|20)\d\d(\d{4})?"  # or a whole date, as 20240131


class Term(NamedTuple):
    """times · Π argument^power · Π functions."""

    name: str
    times: float
    powers: Counter[Argument]
    functions: tuple[Function, ...] = ()

    @property
    def degree(self) -> int:
        return self.powers.total()

    @property
    def is_constant(self) -> bool:
        return not self.powers and not self.functions

    @property
    def monomial(self) -> Monomial | None:
        inputs = [(argument, power) for argument, power in self.powers.items() if isinstance(argument, int)]
        pure = len(inputs) == len(self.powers) and not self.functions
        return Monomial(self.times, tuple(sorted(inputs))) if pure else None


ONE = Term("1", 1.0, Counter())


def require_room(count: int, cause: str) -> None:
    if count > MAX_TERMS:
        raise LsqlabError(
            f"With {cause} the model has {count:,} columns, and the limit is {MAX_TERMS:,}. "
            "Leave out a term, or pool the rare levels of a factor."
        )


def function_terms(source: Source, names: Sequence[str]) -> list[Term]:
    return [Term(name, 1.0, Counter(), ((source, j),)) for j, name in enumerate(names)]


def crossed(terms: Sequence[Term]) -> Term:
    """Their product, named a:b."""
    return Term(
        ":".join(term.name for term in terms),
        math.prod(term.times for term in terms),
        sum((term.powers for term in terms), Counter()),
        tuple(function for term in terms for function in term.functions),
    )


class _Stated(ModelInputs):
    """The inputs as a new model's terms see them. A saved model has already said what it means."""

    def compare(self, name: str, test: np.ufunc, literal: Literal) -> Array:
        variable = self._variable(name)
        if variable.kind == "date" and literal.is_number and re.fullmatch(_YEAR, literal.text):
            unit, origin = described(variable)
            raise LsqlabError(
                f"{quoted(self.expression)}: {name} holds dates, so {literal.text} may be a year, or {unit} "
                f'since {origin}. Write "{literal.text[:4]}-01-01", or for {unit} {literal.text}.0.'
            )
        return super().compare(name, test, literal)


def inputs_of(expression: str, data: Dataset, spelled: str) -> list[int]:
    """The positions of the inputs that an expression reads. It can do no arithmetic on labels."""
    with spelled_as(spelled, expression):
        parsed(expression).require_known(data.positions)
        parsed(expression).on(_Stated(data.inputs[:, :1], data.positions, data.schema.variables, expression))
    return Source(expression).inputs(data.schema)


def expression_term(name: str, expression: str, data: Dataset) -> Term:
    return Term(name, *factored(expression, data.positions))


class Sources:
    """Numbers each source as a recipe first uses it."""

    def __init__(self) -> None:
        self.numbers: dict[Source, int] = {}

    def product(self, functions: Sequence[Function], times: float) -> Product:
        picks = [(self.numbers.setdefault(source, len(self.numbers)), j) for source, j in functions]
        return Product(tuple(picks), times)

    def recipe(
        self,
        data: Dataset,
        sums: Sequence[tuple[Product, ...]],
        long_sums: Sequence[tuple[LongProduct, ...]] = (),
    ) -> Products:
        named = any(isinstance(source.argument, str) for source in self.numbers)
        schema = data.schema if named else Schema((), {})
        return Products(schema, tuple(self.numbers), tuple(sums), tuple(long_sums))


def plain_recipe(data: Dataset, terms: Sequence[Term]) -> Products:
    """The terms just as the user wrote them."""
    sources = Sources()
    plain = {argument: Source(argument) for term in terms for argument in term.powers}
    sums = []
    for term in terms:
        factors = [(plain[argument], 0) for argument in term.powers.elements()]
        sums.append((sources.product([*factors, *term.functions], term.times),))
    return sources.recipe(data, sums)


def terms_in(plain: Products, names: Sequence[str]) -> list[Term]:
    """The terms that a plain recipe was made from."""
    terms = []
    for name, (product,) in zip(names, plain.sums):
        picks = [(plain.sources[at], j) for at, j in product.picks]
        powers = Counter(source.argument for source, _ in picks if source.functions is None)
        terms.append(Term(name, product.times, powers, tuple(pick for pick in picks if pick[0].functions)))
    return terms


def values_of(term: Term, data: Dataset) -> Array:
    out = np.empty((1, data.n))
    plain_recipe(data, [term]).fill(data.inputs, out)
    values: Array = out[0]
    return values
