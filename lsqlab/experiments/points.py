"""The tables of a fit's own points, and the note on terms that depend on each other."""

from collections.abc import Sequence

import numpy as np

from lsqlab.arrays import Array, Table, spread_rows
from lsqlab.data.dataset import Dataset, Variable
from lsqlab.deferred import Deferred
from lsqlab.design.design import Design
from lsqlab.errors import listing
from lsqlab.experiments.curves import grouping
from lsqlab.experiments.parts import Part
from lsqlab.inference.influence import ESSENTIAL, column_names, influence, influence_at
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.linalg.series import likely_order_source
from lsqlab.linalg.smoother import Smoother
from lsqlab.linalg.span import Span
from lsqlab.machine.memory import require_memory
from lsqlab.machine.parallel import on_threads, resources
from lsqlab.machine.passes import in_parts
from lsqlab.record import SAVED_ROWS, View
from lsqlab.tables import most_influential, spoken, taken

_SHOWN_POINTS = 5
_BULKY = 2**22  # numbers, which take some 10 ms to write
_QUANTILES = 200
_SAMPLE, _TAIL = 2**16, 2**10  # between the tails, the sample's quantiles are right to about 0.01 sd


def observations(data: Dataset) -> Table:
    table = {"row": data.rows, "x": data.x if len(data.inputs) else data.rows * 1.0, "y": data.y}
    return table if data.weights is None else table | {"weight": data.weights}


def placing(data: Dataset, design: Design | None) -> tuple[Table, dict[str, str]]:
    """For pictures: each row's group and time, where it has them; and what x is, if not the first input."""
    table, naming = {}, {}
    if found := grouping(data, design):
        along, groups, labels = found
        table, variable = {"x": data.inputs[along], "group": labels[groups]}, data.schema.variables[along]
        if along:
            naming["curve_name"] = variable.name
        if along and variable.kind != "number":
            from lsqlab.data.columns.units import described

            naming["curve_unit"], naming["curve_origin"] = described(variable)
    if likely_order_source(data) != "rows":
        table["time"] = data.x if data.time is None else data.time
    return table, naming


def as_given(variable: Variable, values: Array) -> Array:
    """An input for a table: a factor by its labels, with an empty one for a missing value."""
    if variable.kind != "factor":
        return values
    labels: Array = np.array([*variable.levels, ""])[np.nan_to_num(values, nan=-1).astype(np.intp)]
    return labels


def points(fit: Smoother, terms: Sequence[str] = (), placed: Table | None = None) -> Part:
    """Every point's influence, and the few with the most. Without leverages, only the residuals."""
    names = column_names(terms if isinstance(fit, LeastSquares) else ())
    table = observations(fit.data) | influence(fit, names) | (placed or {})
    if "leverage" not in table:
        return Part({"points": table}, [], [])
    return _with_the_most_influential(fit, table, taken(table, most_influential(table, _SHOWN_POINTS)))


def is_bulky(n: int, terms: Sequence[str]) -> bool:
    """Whether it repays leaving the table of points for later."""
    return n > SAVED_ROWS and n * len(column_names(terms)) > _BULKY


def deferred_points(fit: LeastSquares, terms: Sequence[str], placed: Table) -> tuple[Part, Deferred]:
    """As `points`, but with only the columns that the checks read; and the whole table, for later."""
    names, given = column_names(terms), observations(fit.data)

    def work_out(rows: Array | None) -> Table:
        if rows is not None:
            return taken(given, rows) | influence_at(fit, names, rows) | taken(placed, rows)
        require_memory(fit.data.n * len(names), "The table `points`", "Use fewer points, or fewer terms.")
        return given | influence(fit, names) | placed

    known = given | influence(fit, ESSENTIAL) | placed
    top = most_influential(known, _SHOWN_POINTS)
    # `argmax` stops at the first NaN. Any other undefined value is in all rows, or in one of leverage 1.
    sample = work_out(np.append(top, known["studentized"].argmax()))
    part = _with_the_most_influential(fit, known, taken(sample, slice(len(top))))
    return part, Deferred(known, sample, work_out, resources.get().cores)


def _with_the_most_influential(fit: Smoother, table: Table, top: Table) -> Part:
    columns = ["row", "x", "residual", "leverage", "studentized", "cooks_distance", "dffits"]
    top = {name: top[name] for name in columns}
    row, leverage, cook = top["row"][0], top["leverage"][0], top["cooks_distance"][0]
    if leverage >= 1:
        caption = (
            f"Row {row} has leverage 1: the fit passes through it whatever its y, and cannot be judged there."
        )
    elif np.isnan(cook):
        caption = f"The fit is exact, so no point moves it. Row {row} has the most leverage, {leverage:.3g}."
    else:
        caption = (
            f"Row {row} moves the fit most, with Cook's distance {cook:.3g}. Its leverage is "
            f"{leverage:.3g}, against an average of {fit.df / fit.data.n:.3g}."
        )
    if "group" not in table and fit.data.schema.variables[0].kind == "factor":
        columns.remove("x")  # it holds only the levels' positions
    view = View("Most influential points", "influential", columns, caption)
    return Part({"points": table, "influential": top}, [view], [])


def quantiles(studentized: Array) -> Table:
    """The studentized residuals against normal quantiles, thinned evenly along the normal axis."""
    from scipy.special import ndtr, ndtri

    finite = np.isfinite(studentized)
    values = studentized if finite.all() else studentized[finite]
    if (count := len(values)) <= _QUANTILES:
        ranks = np.arange(count)
    else:
        ranks = np.unique((ndtr(np.linspace(1, -1, _QUANTILES) * ndtri(0.5 / count)) * count).astype(int))
    return {"normal_quantile": ndtri((ranks + 0.5) / max(count, 1)), "studentized": _ranked(values, ranks)}


def _ranked(values: Array, ranks: Array) -> Array:
    """The values of these ranks. Of very many, only the tails are sorted, and a sample gives the rest."""
    if (count := len(values)) <= 2 * _SAMPLE:
        return np.sort(values)[ranks]
    sample = np.sort(values[spread_rows(count, _SAMPLE)])
    found: Array = sample[ranks * len(sample) // count]
    parts = in_parts(lambda rows: _outside(values[rows], sample[_TAIL], sample[-_TAIL]), count)
    low, high = on_threads(lambda tail: np.sort(np.concatenate(tail)), list(zip(*parts)))
    in_low, in_high = ranks < len(low), ranks >= count - len(high)
    found[in_low], found[in_high] = low[ranks[in_low]], high[ranks[in_high] - count]
    return np.sort(found)


def _outside(values: Array, low: float, high: float) -> tuple[Array, Array]:
    return values.compress(values < low), values.compress(values > high)


def dependence(span: Span) -> list[str]:
    """A note on a design of short rank."""
    if span.rank == span.design.size:
        return []
    tied = listing(spoken(term) for term, free in zip(span.design.terms, span.estimable) if not free)
    return [
        f"The {span.design.size} terms have rank {span.rank}. These are linearly dependent: {tied}. "
        "Their coefficients are the minimum-norm solution, and have no standard error."
    ]
