"""Turning the kept rows of a table into points: inputs, a response and weights."""

from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import LARGEST
from lsqlab.data.columns.reading import Column
from lsqlab.data.dataset import Dataset, Schema
from lsqlab.data.expressions.finite import said
from lsqlab.data.roles import Measure
from lsqlab.data.table import Table
from lsqlab.data.table_scope import TableScope
from lsqlab.data.variables import as_input
from lsqlab.errors import LsqlabError, counted, listing
from lsqlab.machine.parallel import on_threads
from lsqlab.machine.passes import LONG


def evaluated(table: Table, measure: Measure) -> tuple[Array, Array]:
    """The response or the weights, and in which rows a cell that it needs is missing."""
    if measure.expression is None:
        values = table.measured(table.index(measure.text))
        column = table.columns.get((table.index(measure.text), "number"))
        return values, np.isnan(values) if column is None else column.gaps
    table.aliases |= measure.columns
    values = np.array(np.broadcast_to(measure.expression.on(TableScope(table)), table.keep.shape), float)
    missing = np.zeros(len(values), bool)
    for index in measure.columns.values():
        read = [column for (j, _), column in table.columns.items() if j == index]
        missing |= np.isnan((read[0] if read else table.column(index, "factor")).values)
    return np.where(missing, np.nan, values), missing


def _require_finite(table: Table, measure: Measure, values: Array, missing: Array) -> None:
    if measure.expression is None:  # a column was checked as it was read
        return
    if (wrong := ~(np.abs(values) <= LARGEST) & ~missing & table.keep).any():
        row = int(wrong.argmax())
        cells = listing(f"{name} is {table.cells[j].text(row)}" for name, j in measure.columns.items())
        raise LsqlabError(
            f"{table.place(row)}: {measure.text} is {said(values[row])} in row {row + 1}, where "
            f"{cells or 'it is used'}. Change the expression, or leave such rows out with `where`."
        )


def require_not_negative(table: Table, measure: Measure, weights: Array) -> None:
    if (negative := (weights < 0) & table.keep).any():
        row = int(negative.argmax())
        what = measure.text if measure.expression else f"column {measure.text!r}"
        raise LsqlabError(
            f"{table.place(row)}, {what}: the weight {weights[row]:g} is negative. Use 0 or more."
        )


class Points(NamedTuple):
    """Every row of a table, of which those in `table.keep` are complete."""

    table: Table
    inputs: list[Column]
    y: Array
    weights: Array | None

    def dataset(self, schema: Schema, chosen: Array) -> Dataset:
        rows = slice(None) if chosen.all() else np.flatnonzero(chosen)
        numbers = np.arange(1, len(chosen) + 1, dtype=np.int32)[rows]
        inputs = self._inputs(schema, rows) if self.inputs else numbers[None].astype(float)
        domain = (float(inputs[0].min()), float(inputs[0].max()))
        weights = None if self.weights is None else self._taken(self.weights, rows)
        return Dataset(inputs, self._taken(self.y, rows), numbers, domain, schema, weights)

    def _inputs(self, schema: Schema, rows: Array | slice) -> Array:
        def found(at: int) -> Array:
            return as_input(self.table, self.inputs[at], schema.variables[at], rows)

        if len(self.inputs) == 1:
            return self._taken(found(0), slice(None))[None]
        inputs = np.empty((len(self.inputs), len(self.y) if isinstance(rows, slice) else len(rows)))
        long = inputs.shape[1] > LONG
        for _ in on_threads(lambda at: np.copyto(inputs[at], found(at)), range(len(inputs)), worthwhile=long):
            pass
        return inputs

    def _taken(self, values: Array, rows: Array | slice) -> Array:
        """Never the user's own array, which a result would otherwise share."""
        return values.copy() if isinstance(rows, slice) and not self.table.source.laid_out else values[rows]


def complete_points(
    table: Table, inputs: dict[int, Column], response: Measure, weights: Measure | None
) -> Points:
    """Leave out the rows that weigh nothing, and those that lack a value."""
    measures = [(each, *evaluated(table, each)) for each in (response, weights) if each]
    if weights and not measures[1][1].min(initial=1.0) > 0:
        require_not_negative(table, weights, values := measures[1][1])
        if absent := np.count_nonzero((values == 0) & table.keep):
            table.note(f"Left out {counted(absent, 'row')} of weight zero.")
            table.keep = table.keep & (values != 0)
    for index, column in inputs.items():
        table.drop(table.source.name(index), column.gaps)
    for measure, _, missing in measures:
        table.drop(measure.text, missing)
    for measure, values, missing in measures:
        _require_finite(table, measure, values, missing)
    return Points(table, list(inputs.values()), measures[0][1], measures[1][1] if weights else None)
