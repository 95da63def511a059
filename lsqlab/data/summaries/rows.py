"""A table's rows as the search for summaries sees them.

A row is marked if its label is unlike those of the rows before it. The label's words are never looked at.
"""

from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.layout.marks import Mark
from lsqlab.data.summaries.arithmetic import NEARBY, Cell, Finding, Parts, as_summary, half_step
from lsqlab.data.table import Table

NEIGHBOURS = 6  # rows, with whose labels a row's is compared


class Rows(NamedTuple):
    """Rows of a table in the order of the search, and their numbers. A place is a position in that order."""

    table: Table
    rows: Array | range
    columns: dict[int, Array]

    def taken(self, places: slice | Array) -> "Rows":
        rows = self.rows[places] if isinstance(places, slice) else np.asarray(self.rows)[places]
        return Rows(self.table, rows, {j: values[places] for j, values in self.columns.items()})

    def mark(self, place: int) -> Mark:
        return self.table.source.marks.of(self.rows[place], self.rows[max(place - NEIGHBOURS, 0) : place])

    def lone_mark(self, place: int) -> Mark:
        """A label that the next row shares starts a group. Where all rows have names, a name marks none."""
        around = [*self.rows[max(place - NEIGHBOURS, 0) : place], *self.rows[place + 1 : place + 2]]
        if all(map(self.mark, range(max(place - 2, 1), place))):
            return None
        return self.table.source.marks.of(self.rows[place], around)

    def half_step(self, column: int, place: int) -> float:
        return half_step(self.table.cells[column].text(self.rows[place]))

    def parts(self, end: int) -> dict[int, Parts]:
        spelling = range(max(end - NEARBY // 4, 0), end)
        return {
            j: Parts(values[:end], min(self.half_step(j, place) for place in spelling))
            for j, values in self.columns.items()
        }

    def finding(self, place: int, parts: dict[int, Parts], mark: Mark) -> Finding | None:
        filled = {j: own for j, values in self.columns.items() if np.isfinite(own := values[place])}
        if not self.table.keep[self.rows[place]] or not filled:
            return None
        if mark is None and len(filled) < max(len(parts), 2):
            return None
        return as_summary([Cell(own, self.half_step(j, place), parts[j]) for j, own in filled.items()], mark)
