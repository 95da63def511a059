"""A design with factors, taken apart. A stratum is the rows that have the same level of each factor.

Within one, every working column is a number times one of a few pieces. In `y ~ a * h + b + g` they are
1, a and b, however many levels h and g have.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.design.design import Design
from lsqlab.design.functions import Levels
from lsqlab.design.recipes import Argument, Product, Products, evaluate


class Split(NamedTuple):
    """Working column j is multiples[j] times pieces[piece_of[j]]."""

    factors: dict[Argument, Levels]
    pieces: Products  # the first is the constant
    multiples: Products  # each is the same throughout a stratum
    piece_of: Array

    @property
    def size(self) -> int:
        """The number of strata, with rows or not."""
        return math.prod(map(_codes, self.factors.values()))

    def strata(self, inputs: Array) -> Array:
        """The stratum of each row, from 0, among the rows that the design was built from."""
        found = np.zeros(inputs.shape[1], np.min_scalar_type(self.size))
        for argument, levels in self.factors.items():
            x = evaluate(argument, inputs, self.pieces.schema)
            found *= _codes(levels)
            found += (x if levels.known else np.searchsorted(np.sort(levels.values), x)).astype(found.dtype)
        return found


def _codes(levels: Levels) -> int:
    return len(levels.known) or levels.count


def split(design: Design, most_strata: int) -> Split | None:
    """By as many factors as that limit allows, the largest first. None if no factor can be taken out."""
    recipe = design.recipe
    if not isinstance(recipe, Products) or recipe.long_sums or any(len(each) > 1 for each in recipe.sums):
        return None
    levels = {
        at: each.functions for at, each in enumerate(recipe.sources) if isinstance(each.functions, Levels)
    }
    factors: dict[Argument, Levels] = {}
    taken_out = set()
    for at in sorted(levels, key=lambda at: -levels[at].count):
        more = {recipe.sources[at].argument: levels[at]} | factors
        if math.prod(map(_codes, more.values())) <= most_strata:
            factors = more
            taken_out.add(at)
    if not factors:
        return None
    pieces, piece_of, multiples = {Product(): 0}, [], []
    for (product,) in recipe.sums:
        piece = Product(tuple(pick for pick in product.picks if pick[0] not in taken_out))
        piece_of.append(pieces.setdefault(piece, len(pieces)))
        multiples.append(
            Product(tuple(pick for pick in product.picks if pick[0] in taken_out), product.times)
        )
    return Split(factors, _recipe(recipe, list(pieces)), _recipe(recipe, multiples), np.array(piece_of))


def _recipe(whole: Products, columns: Sequence[Product]) -> Products:
    """With only the sources that these columns use."""
    used = sorted({source for column in columns for source, _ in column.picks})
    sums = tuple(
        (Product(tuple((used.index(source), function) for source, function in column.picks), column.times),)
        for column in columns
    )
    return Products(whole.schema, tuple(whole.sources[at] for at in used), sums)
