"""The tables and sentences that several experiments share."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.config.keys import USUAL_MAX_B, Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design import listed_terms
from lsqlab.design.design import Design
from lsqlab.errors import LsqlabError, listing
from lsqlab.inference.influence import influence
from lsqlab.linalg.smoother import Smoother
from lsqlab.linalg.span import Span
from lsqlab.record import View
from lsqlab.simulation.truth import known_truth
from lsqlab.tables import digits_to_reproduce, most_influential, taken

CURVE_POINTS = 201
_SAMPLED_ROWS = 200  # enough to find the size of each term, to a digit
_SHOWN_POINTS = 5


class Part(NamedTuple):
    tables: dict[str, Table]
    views: list[View]
    notes: list[str]
    summary: Mapping[str, Any] = {}


def joined(*parts: Part) -> Part:
    return Part(
        {name: table for part in parts for name, table in part.tables.items()},
        [view for part in parts for view in part.views],
        [note for part in parts for note in part.notes],
        {name: value for part in parts for name, value in part.summary.items()},
    )


def observations(data: Dataset) -> Table:
    return {"row": data.rows, "x": data.x, "y": data.y} | (
        {} if data.weights is None else {"weight": data.weights}
    )


def points(fit: Smoother, terms: Sequence[str] = ()) -> Part:
    """Every point's influence, and the few with the most."""
    table = observations(fit.data) | influence(fit, terms)
    columns = ["row", "x", "residual", "leverage", "studentized", "cooks_distance", "dffits"]
    top = taken({name: table[name] for name in columns}, most_influential(table, _SHOWN_POINTS))
    row, leverage, cook = top["row"][0], top["leverage"][0], top["cooks_distance"][0]
    if leverage >= 1:
        caption = (
            f"Row {row} has leverage 1: the fit passes through it whatever its y, and cannot be judged there."
        )
    elif np.isnan(cook):
        caption = f"The fit is exact, so no point moves it. Row {row} has the most leverage, {leverage:.3g}."
    else:
        caption = (
            f"Row {row} moves the fit most: Cook's distance {cook:.3g}, {'above' if cook > 1 else 'below'} "
            f"the usual alarm level of 1. Its leverage is {leverage:.3g}, against an average of "
            f"{fit.df / fit.data.n:.3g}."
        )
    return Part(
        {"points": table, "influential": top},
        [View("Most influential points", "influential", columns, caption)],
        [],
    )


def digits_for(design: Design, data: Dataset, estimates: Array) -> int:
    """How many digits to print of the coefficients, for them to give the fit again. Some rows tell that."""
    rows = np.linspace(0, data.n - 1, min(data.n, _SAMPLED_ROWS)).astype(np.intp)
    matrix = design.matrix(data.inputs[:, rows])
    return digits_to_reproduce(estimates, np.abs(matrix).max(axis=1), float(np.ptp(estimates @ matrix)))


def is_one_number(data: Dataset) -> bool:
    """Whether there is one input, and a curve can be drawn against it."""
    return len(data.names) == 1 and data.schema.variables[0].kind != "factor"


def curve_inputs(data: Dataset, count: int = CURVE_POINTS) -> Array | None:
    """An even grid on the domain, if there is one input to draw a curve against."""
    return np.linspace(*data.domain, count)[None] if is_one_number(data) else None


def true_curve(settings: Settings, data: Dataset, inputs: Array) -> Table:
    """Undefined, not an error, at a point such as the 0 of log(x), which only the picture would visit."""
    truth = known_truth(settings, data)
    return {} if truth is None else {"truth": truth.unchecked(inputs)}


def dependence(span: Span) -> list[str]:
    """A note on a design of short rank."""
    if span.rank == span.design.size:
        return []
    tied = listing(term for term, free in zip(span.design.terms, span.estimable) if not free)
    return [
        f"The {span.design.size} terms have rank {span.rank}. These are linearly dependent: {tied}. "
        "Their coefficients are the minimum-norm solution, and have no standard error."
    ]


def largest_size(settings: Settings, data: Dataset) -> int:
    """`max_b`, whose default shrinks to what the data allow."""
    if settings.max_b is not None:
        if settings.max_b > data.n:
            raise LsqlabError(
                f"max_b is {settings.max_b}, but there are only {data.n} points. Give {data.n} or fewer."
            )
        return settings.max_b
    if listed := listed_terms(settings, data):
        return min(listed, data.n)
    wanted = max(USUAL_MAX_B, *(settings.sizes or [0]))
    return (
        wanted if len(set(data.x[: 4 * wanted].tolist())) >= wanted else min(wanted, len(np.unique(data.x)))
    )


def reported(settings: Settings, sizes: Array) -> tuple[Array, list[str]]:
    """Which of the sizes `sizes` shows, and a note on any that it asks for in vain."""
    wanted, largest = set(settings.sizes or sizes.tolist()), int(sizes.max())
    beyond = sorted(size for size in wanted if size > largest)
    if len(beyond) == len(wanted):
        raise LsqlabError(
            f"sizes is {listing(beyond)}, but max_b is {largest}. Give sizes from 1 to {largest}."
        )
    notes = [f"sizes {listing(beyond)} lie past max_b = {largest}, and were left out."] if beyond else []
    return np.array([size in wanted for size in sizes.tolist()]), notes
