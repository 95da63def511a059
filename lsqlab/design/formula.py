"""The columns of a formula, coded and ordered as R's `model.matrix` does with treatment contrasts.

Chambers and Hastie, Statistical Models in S (1992), section 2.4.
"""

import itertools
import math
from collections.abc import Mapping

from msgspec.structs import replace

from lsqlab.data.dataset import Dataset
from lsqlab.data.sources.source import may_name
from lsqlab.design.blocks import Block, block
from lsqlab.design.calls import read_call
from lsqlab.design.design import Design
from lsqlab.design.layout import Layout
from lsqlab.design.notation import Crossing, Formula, read_formula, response, sides
from lsqlab.design.term import ONE, crossed, require_room
from lsqlab.errors import LsqlabError, quoted
from lsqlab.machine.parallel import on_threads

_MANY = 10**5  # rows, from which placing a spline's knots repays a thread


def formula_design(text: str, data: Dataset, within: str | None = None) -> Design:
    """Any formula's design. Its left side may be absent, and a dot stands for the terms of `within`."""
    return formula_layout(text, data, {}, within).design(data)


def regrown(design: Design, data: Dataset, knots: Mapping[str, int]) -> Design:
    """A formula's design with other k, given by the names of the smooths' effects. The rest keep theirs."""
    assert design.formula is not None
    present = {design.effects[smooth.effect].name: smooth.k for smooth in design.smooths}
    layout = formula_layout(design.formula, data, {**present, **knots})
    grown = layout.design(data, layout.sizes[len(design.stops) - 1], design.ordered)
    return replace(grown, ordered=design.ordered)


def formula_layout(text: str, data: Dataset, knots: Mapping[str, int], within: str | None = None) -> Layout:
    _require_response(text, data, within)
    explained = _response_names(within or text, data)
    others = [name for name in data.names if name not in explained]
    formula = read_formula(text, others if within is None else read_formula(within, others))
    used = sorted(frozenset().union(*formula.terms))
    if any(formula.variables[at].text == data.y_name for at in used):
        raise LsqlabError(
            f"The formula {quoted(text)} has its response {data.y_name} on the right too. Take it out."
        )
    made = on_threads(lambda at: block(formula.variables[at], data, knots), used, worthwhile=data.n > _MANY)
    blocks = dict(zip(used, made))
    _require_sense(text, formula, blocks)
    layout = Layout(text if within is None else None)
    if formula.constant:
        layout.add([], [ONE])
    codings = _every_level(formula, blocks)
    for term in sorted(formula.terms, key=lambda term: any(blocks[at].smooths for at in term)):
        parts = [blocks[at] for at in sorted(term)]
        columns = [blocks[at].columns(at in codings[term]) for at in sorted(term)]
        require_room(len(layout.terms) + math.prod(map(len, columns)), ":".join(part.name for part in parts))
        # Reversed twice, so that the first variable runs fastest.
        products = [crossed(each[::-1]) for each in itertools.product(*columns[::-1])]
        layout.add(parts, products, singly=len(term) == 1 and formula.variables[min(term)].function == "poly")
    return layout


def _every_level(formula: Formula, blocks: Mapping[int, Block]) -> dict[Crossing, set[int]]:
    """The factors of each term that keep their baseline, since no earlier term holds the rest of it."""
    codings: dict[Crossing, set[int]] = {}
    lacks_constant = not formula.constant
    for term in formula.terms:
        factors = [at for at in sorted(term) if blocks[at].factor is not None]
        margins = {at: term - {at} for at in factors if len(term) > 1}
        full = {
            at for at, rest in margins.items() if rest not in codings and not any(map(rest.issubset, codings))
        }
        if lacks_constant and factors:
            full, lacks_constant = full | {factors[0]}, False
        codings[term] = full
    return codings


def _response_names(text: str, data: Dataset) -> list[str]:
    left = sides(text)[0]
    return [data.y_name] if not left or left == data.y_name else read_call(left).names


def _require_response(text: str, data: Dataset, within: str | None) -> None:
    left = sides(text)[0]
    fitted = [sides(within)[0]] if within else []
    if not left or data.y_name in (left, response(left)) or left in fitted:
        return
    if data.random_state is None and not within and may_name(response(left) or left, data.y_name):
        return
    if read_call(left).key not in [read_call(each).key for each in fitted or [data.y_name] if each]:
        raise LsqlabError(
            f"The formula {quoted(text)} has the response {left}, but the data's is {data.y_name}. "
            f"Write {data.y_name} ~ before its terms."
        )


def _require_sense(text: str, formula: Formula, blocks: Mapping[int, Block]) -> None:
    """Refuse what R would quietly read as some other model."""
    start = f"The formula {quoted(text)}"
    if not formula.terms and not formula.constant:
        raise LsqlabError(f"{start} has no terms. For the mean alone, write y ~ 1.")
    for at in formula.squared & blocks.keys():
        if blocks[at].factor is None:
            name = blocks[at].name
            raise LsqlabError(
                f"{start} crosses {name} with itself, which is just {name}. "
                f"For its square write I({name}^2), or poly({name}, 2) for both powers."
            )
    if any(len(term) > 1 and blocks[at].smooths for term in formula.terms for at in term):
        raise LsqlabError(
            f"{start} has s() in an interaction. For a curve in each group, write g + s(x, by=g)."
        )
    curves = [each.name for each in blocks.values() if each.smooths]
    if len(set(curves)) < len(curves):
        raise LsqlabError(f"{start} has {max(curves, key=curves.count)} twice. Keep one.")
