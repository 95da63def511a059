"""The design of some of another's terms, with working columns as well conditioned as that one's."""

from collections import defaultdict
from typing import TypeAlias

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Array, without_rounding
from lsqlab.data.dataset import Dataset, Schema
from lsqlab.design.assembly import assemble
from lsqlab.design.design import Design, Effect
from lsqlab.design.recipes import Basis, Columns, Pick, Product, Products, Source
from lsqlab.design.term import terms_in

Sum: TypeAlias = tuple[Product, ...]


def restricted(design: Design, kept: Array, sizes: Array, data: Dataset) -> Design:
    """The terms `kept`, in rising order, given the size of each working column on the data."""
    terms = kept.tolist()
    smaller = (
        reassembled(design, kept, data)
        if design.is_separated
        else _recombined(design, kept, sizes, data.schema)
    )
    return replace(
        smaller,
        effects=_effects(design, terms),
        stops=tuple(at + 1 for at, j in enumerate(terms) if j + 1 in design.stops),
        formula=design.formula,
        monomials=tuple(design.monomials[j] for j in terms) if design.monomials else (),
    )


def reassembled(design: Design, kept: Array, data: Dataset) -> Design:
    """From the terms themselves, for a design of products whose conversions cancel too far for doubles."""
    assert isinstance(design.plain, Products)
    terms = terms_in(design.plain, design.terms)
    return assemble(data, [terms[j] for j in kept], nested=False)


def _recombined(design: Design, kept: Array, sizes: Array, schema: Schema) -> Design:
    terms = kept.tolist()
    constant = terms.index(design.constant) if design.constant in terms else None
    order = sorted(range(len(terms)), key=lambda j: j != constant)
    columns, shares = _eliminated(design.from_user[:, kept[order]], sizes)
    from_user, to_user = np.empty_like(shares), np.empty_like(shares)
    from_user[:, order], to_user[order] = shares, np.linalg.inv(shares)
    recipe = _combined(design.recipe, columns, schema)
    if design.direct is None:
        plain = _combined(design.plain or design.recipe, np.eye(design.size)[:, kept], schema)
    else:
        plain = _combined(design.recipe, design.from_user[:, kept], schema)
    leading = design.known_rank is not None and np.array_equal(columns, np.eye(*columns.shape))
    return Design(
        tuple(design.terms[j] for j in terms),
        recipe,
        to_user,
        from_user,
        design.rounding @ np.abs(columns),
        constant,
        known_rank=min(design.known_rank or 0, len(terms)) if leading else None,
        plain=plain,
    )


def _eliminated(terms: Array, sizes: Array) -> tuple[Array, Array]:
    """terms = columns·shares, by Gaussian elimination with the largest piece of each term as its pivot."""
    columns, shares, magnitude = terms.copy(), np.eye(terms.shape[1]), np.abs(terms)
    for j in range(terms.shape[1]):
        columns[:, j] = without_rounding(columns[:, j], magnitude[:, j])
        pieces = np.abs(columns[:, j]) * sizes
        pivot = (pieces if pieces.any() else np.abs(columns[:, j])).argmax()
        if columns[pivot, j]:
            shares[j, j:] = columns[pivot, j:]
            columns[:, j] /= shares[j, j]
            later = j + 1 + np.flatnonzero(shares[j, j + 1 :])
            taken = np.outer(columns[:, j], shares[j, later])
            columns[:, later] -= taken
            magnitude[:, later] += np.abs(taken)
    return columns, shares


def _combined(recipe: Basis | Columns | Products, weights: Array, schema: Schema) -> Products:
    """The recipe of some combinations of a recipe's columns, one for each column of `weights`."""
    whole = _as_products(recipe, schema)

    def combination(shares: Array) -> Sum:
        total: dict[tuple[Pick, ...], float] = defaultdict(float)
        for j in np.flatnonzero(shares):
            for product in whole.sums[j]:
                total[product.picks] += float(product.times * shares[j])
        return tuple(Product(picks, times) for picks, times in total.items() if times) or (Product((), 0.0),)

    return replace(whole, sums=tuple(map(combination, weights.T)))


def _as_products(recipe: Basis | Columns | Products, schema: Schema) -> Products:
    if isinstance(recipe, Products):
        return recipe
    if isinstance(recipe, Basis):
        functions: list[Sum] = [(Product(((0, j),)),) for j in range(recipe.functions.count)]
        return Products(schema, (Source(0, recipe.functions),), ((Product(),), *functions))
    centred = [(Product(((j, 0),)), Product((), -centre)) for j, centre in enumerate(recipe.centres.tolist())]
    return Products(schema, tuple(map(Source, range(len(centred)))), ((Product(),), *centred))


def _effects(design: Design, terms: list[int]) -> tuple[Effect, ...]:
    places = {term: place for place, term in enumerate(terms)}
    left = [
        replace(each, terms=tuple(places[j] for j in each.terms if j in places)) for each in design.effects
    ]
    return tuple(effect for effect in left if effect.terms)
