"""What a term's estimates aim at: its own coefficient in the true function, or the truth's projection."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, without_rounding
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.data.expressions.parsing import parse
from lsqlab.design import expand, summands
from lsqlab.design.algebra import Factored, Polynomial
from lsqlab.design.design import Design
from lsqlab.errors import LsqlabError, quoted
from lsqlab.linalg.least_squares import LeastSquares, least_squares
from lsqlab.simulation import resolution
from lsqlab.simulation.truth import Truth, lists_columns

_POPULATION_POINTS = 2**16  # they place a projection far inside the Monte Carlo error of any mean
_POPULATION_NUMBERS = 2**23  # fewer points for a wide design
_FEWEST_POINTS = 64  # any number is exact for a linear truth and terms


class Target(NamedTuple):
    values: Array  # for each term
    name: str  # as the key `target` spells it
    doubt: Array = np.zeros(0)  # how far from 0 a value may be that was taken for rounding


def true_coefficients(settings: Settings, noiseless: LeastSquares, truth: Truth | None = None) -> Target:
    """`noiseless` is the fit to the truth at the design points. Redrawn x needs the `truth` itself."""
    design, data = noiseless.span.design, noiseless.data
    pieces = _polynomial(settings, data)
    if pieces is not None and _has_distinct_monomials(design):
        name = settings.target or ("coefficient" if _is_of_one_kind(pieces, design) else "projection")
        # A truth that the model holds is its own projection, and its coefficients are known exactly.
        if name == "coefficient" or (not _lacking(pieces, design) and noiseless.span.estimable.all()):
            own = [pieces.get(term.powers, 0.0) / term.times for term in design.monomials if term]
            return Target(np.array(own), name)
    if settings.target == "coefficient":
        return _own_coefficients(settings, noiseless)
    if truth is not None and settings.resample_x and not settings.data:
        noiseless = least_squares(design, _population(truth, data, design))
    return _fitted(noiseless, "projection")


def _polynomial(settings: Settings, data: Dataset) -> Polynomial | None:
    stated = settings.truth
    if not isinstance(stated, tuple):
        return None if stated is None else expand(stated, data.positions)
    of_columns = lists_columns(settings, data)
    pieces: Polynomial = {(): stated[0]}
    for j, times in enumerate(stated[1:], 1):
        pieces[((j - 1, 1),) if of_columns else ((0, j),)] = times
    return pieces


def _has_distinct_monomials(design: Design) -> bool:
    """x beside 2*x would leave open which of the two has the coefficient."""
    return len({term.powers for term in design.monomials if term and term.times}) == design.size


def _lacking(pieces: Polynomial, design: Design) -> set[tuple[tuple[int, int], ...]]:
    """The powers that the truth has and the model has not."""
    terms = {term.powers for term in design.monomials if term}
    return {powers for powers, times in pieces.items() if times} - terms


def _is_of_one_kind(pieces: Polynomial, design: Design) -> bool:
    """Whether all are powers of one input, or all that the model lacks of the truth is plain predictors."""
    lacking, terms = _lacking(pieces, design), {term.powers for term in design.monomials if term}
    inputs = {position for powers in lacking | terms for position, _ in powers}
    return len(inputs) <= 1 or all(sum(power for _, power in powers) <= 1 for powers in lacking)


def _own_coefficients(settings: Settings, noiseless: LeastSquares) -> Target:
    """Where the truth is a combination of the terms, or a sum of which the terms are some pieces."""
    if not noiseless.span.estimable.all():
        raise _no_coefficients("the terms are linearly dependent")
    if settings.truth is None or (noiseless.residual_df and not noiseless.rss):
        return _fitted(noiseless, "coefficient")
    positions, stated = noiseless.data.positions, settings.truth
    if isinstance(stated, tuple):
        stated = _written_out(stated, settings, noiseless.data)
    pieces = summands(stated, positions)
    terms = [_as_piece(noiseless.span.design, at, positions) for at in range(noiseless.span.design.size)]
    own = [sum(each.times for each in pieces if each.powers == term.powers) / term.times for term in terms]
    return Target(np.array(own), "coefficient")


def _written_out(coefficients: tuple[float, ...], settings: Settings, data: Dataset) -> str:
    names = [f"`{name}`" for name in data.names]
    if not lists_columns(settings, data):
        names = [f"{names[0]}**{power}" for power in range(1, len(coefficients))]
    return " + ".join(f"{times!r}*{name}" for times, name in zip(coefficients, ["1", *names]))


def _as_piece(design: Design, at: int, positions: Mapping[str, int]) -> Factored:
    if (monomial := design.monomials[at]) is not None:
        return Factored(monomial.times, Counter(dict(monomial.powers)))
    name = design.terms[at]
    with suppress(LsqlabError):  # a basis function or a factor's level is no expression
        parse(name).require_known(positions)
        piece, *others = summands(name, positions)
        if not others:
            return piece
    raise _no_coefficients(f"the truth has no piece of the kind of {quoted(name)}")


def _no_coefficients(why: str) -> LsqlabError:
    return LsqlabError(
        f"target is coefficient, but {why}, so not every term has one. Give target: projection."
    )


def _population(truth: Truth, data: Dataset, design: Design) -> Dataset:
    """The truth at weighted points that stand for every x that may be drawn."""
    if truth.terms.linear:
        inputs, weights = truth.test_points(data, _FEWEST_POINTS)[:2]
    else:
        most = min(_POPULATION_POINTS, _POPULATION_NUMBERS // design.size)
        # Even a factor, whose curve is judged at the first rows, is fitted to x from anywhere.
        anywhere = truth._replace(terms=truth.terms._replace(only_levels=False))
        inputs, weights = anywhere.placement(data).many_points(most, 4 * design.size)
    rows = np.arange(1, len(weights) + 1)
    return replace(data, inputs=inputs, y=truth.function(inputs), rows=rows, weights=weights)


def _fitted(noiseless: LeastSquares, name: str) -> Target:
    rounding = resolution.of_coefficients(noiseless)
    values = without_rounding(noiseless.coefficients, rounding, 1.0)
    return Target(values, name, np.where(values == 0, rounding, 0.0))
