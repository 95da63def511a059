"""How inputs, of shape (columns, m), become a design's working columns, of shape (b, m)."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache, reduce
from typing import TypeAlias

import numpy as np
from msgspec import Struct

from lsqlab.arrays import Array, without_rounding
from lsqlab.data.dataset import Schema
from lsqlab.data.expressions.parsing import parse
from lsqlab.design.functions import Bumps, Levels, Newton, Waves
from lsqlab.design.long import LONG_ROUNDING, Long, exactly
from lsqlab.design.splines import Splines

AnyFunctions: TypeAlias = Newton | Waves | Bumps | Splines | Levels
Argument: TypeAlias = int | str  # an input's position, or an expression
Pick: TypeAlias = tuple[int, int]  # a source, and one of its functions

LONG_SUMS = -1  # in a pick, the source whose functions are the recipe's long sums

parsed = lru_cache(maxsize=8192)(parse)


def evaluate(argument: Argument, inputs: Array, schema: Schema) -> Array:
    if isinstance(argument, str):
        return parsed(argument)(inputs, schema.positions, schema.variables)
    values: Array = inputs[argument]
    return values


class Basis(Struct, frozen=True, eq=False, tag_field="kind", tag="basis"):
    """The constant, then functions of the first input."""

    functions: AnyFunctions

    @property
    def size(self) -> int:
        return self.functions.count + 1

    def fill(self, inputs: Array, out: Array) -> None:
        out[0] = 1.0
        if len(out) > 1:
            self.functions.write(inputs[0], out[1:])


class Columns(Struct, frozen=True, eq=False, tag_field="kind", tag="columns"):
    """The constant, then the leading inputs less their centres."""

    centres: Array

    @property
    def size(self) -> int:
        return self.centres.size + 1

    def fill(self, inputs: Array, out: Array) -> None:
        out[0] = 1.0
        np.subtract(inputs[: len(self.centres)], self.centres[:, None], out=out[1:])


class Source(Struct, frozen=True, eq=False, omit_defaults=True):
    """Functions of an argument; or with none, the argument itself."""

    argument: Argument
    functions: AnyFunctions | None = None

    def __call__(self, inputs: Array, schema: Schema) -> Array:
        x = evaluate(self.argument, inputs, schema)
        return x[None] if self.functions is None else self.functions(x)

    def inputs(self, schema: Schema) -> list[int]:
        """The positions of those that the argument reads."""
        if isinstance(self.argument, int):
            return [self.argument]
        names = parsed(self.argument).variables.values()
        return list(dict.fromkeys(schema.positions[name] for name in names if name in schema.positions))


class Product(Struct, frozen=True, array_like=True):
    """A number times some functions. With none of them, it is a constant."""

    picks: tuple[Pick, ...] = ()
    times: float = 1.0

    def write(self, values: list[Array], out: Array) -> None:
        factors = [values[source][function] for source, function in self.picks]
        if self.times != 1.0 or not factors:
            factors.append(self.times)
        if len(factors) == 1:
            out[:] = factors[0]
            return
        np.multiply(factors[0], factors[1], out=out)
        for factor in factors[2:]:
            out *= factor


class LongProduct(Struct, frozen=True, array_like=True):
    """(high + low) times some functions, in a sum that cancels too far for doubles."""

    picks: tuple[Pick, ...]
    high: float
    low: float


class Products(Struct, frozen=True, eq=False, tag_field="kind", tag="products", dict=True):
    """Each working column is a sum of products of the sources' functions, and most often just one."""

    schema: Schema  # what the names in expressions mean
    sources: tuple[Source, ...]
    sums: tuple[tuple[Product, ...], ...]
    long_sums: tuple[tuple[LongProduct, ...], ...] = ()

    def __post_init__(self) -> None:
        counts = {at: each.functions.count if each.functions else 1 for at, each in enumerate(self.sources)}
        fits = _picks_fit(self.long_sums, counts)
        if not (fits and _picks_fit(self.sums, counts | {LONG_SUMS: len(self.long_sums)})):
            raise ValueError("the design's columns do not fit its sources")

    @property
    def size(self) -> int:
        return len(self.sums)

    @cached_property
    def _in_place(self) -> dict[int, slice]:
        """The sources whose functions are, as they stand, a run of columns. That spares copying them."""
        runs = {}
        for start, (first, *_) in enumerate(self.sums):
            if len(first.picks) == 1 and first.picks[0][1] == 0 and first.picks[0][0] != LONG_SUMS:
                source = first.picks[0][0]
                functions = self.sources[source].functions
                run = tuple((Product(((source, j),)),) for j in range(functions.count if functions else 0))
                if run and self.sums[start : start + len(run)] == run:
                    runs[source] = slice(start, start + len(run))
        return runs

    def fill(self, inputs: Array, out: Array) -> None:
        values, left = [], np.ones(len(out), bool)
        for at, source in enumerate(self.sources):
            if source.functions and (rows := self._in_place.get(at)):
                source.functions.write(evaluate(source.argument, inputs, self.schema), out[rows])
                values.append(out[rows])
                left[rows] = False
            else:
                values.append(source(inputs, self.schema))
        if self.long_sums:
            values.append(self._long_values(values, inputs))
        spare = np.empty(inputs.shape[1])
        for row in np.flatnonzero(left).tolist():
            first, *others = self.sums[row]
            first.write(values, out[row])
            for product in others:
                product.write(values, spare)
                out[row] += spare

    @cached_property
    def _long_shares(self) -> dict[tuple[Pick, ...], tuple[Array, Long]]:
        """For each product of functions, the long sums that hold it, as a column; and its share in each."""
        found = defaultdict(list)
        for k, products in enumerate(self.long_sums):
            for product in products:
                found[product.picks].append((k, product.high, product.low))
        tables = {picks: np.array(entries).T[..., None] for picks, entries in found.items()}
        return {picks: (sums.astype(np.intp), Long(high, low)) for picks, (sums, high, low) in tables.items()}

    def _long_values(self, values: list[Array], inputs: Array) -> Array:
        """The long sums, (sums, m), given each source's functions in doubles."""
        polynomials = {
            at: source.functions.long(evaluate(source.argument, inputs, self.schema))
            for at, source in enumerate(self.sources)
            if isinstance(source.functions, Newton)
        }
        size = np.zeros((len(self.long_sums), inputs.shape[1]))
        total = exactly(size.copy())
        for picks, (sums, shares) in self._long_shares.items():
            inside = reduce(
                np.logical_and, (values[at][j] for at, j in picks), np.ones(inputs.shape[1], bool)
            )
            rows = np.flatnonzero(inside)  # few, where a factor's level is among the picks
            factors = [
                polynomials[at][j].at(rows) if at in polynomials else exactly(values[at][j][rows])
                for at, j in picks
                if values[at].dtype != bool
            ]
            part, places = shares.times(reduce(Long.times, factors)) if factors else shares, (sums, rows)
            total.high[places], total.low[places] = total.at(places).plus(part)
            size[places] += np.abs(part.high)
        return without_rounding(total.high, size, LONG_ROUNDING)


def _picks_fit(sums: Sequence[Sequence[Product | LongProduct]], counts: Mapping[int, int]) -> bool:
    picks = (pick for products in sums for product in products for pick in product.picks)
    return all(sums) and all(0 <= j < counts.get(at, 0) for at, j in picks)
