"""A table that grows by whole tables, without ever holding its rows twice."""

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.machine.memory import require_memory
from lsqlab.tables import row_count

ADVICE = "A study keeps every table of every cell. Use fewer cells or points."
_GROWTH = 1.5


class Stack:
    """As `tables.stacked`, a part at a time. Room that is never filled costs no memory."""

    def __init__(self, expected_rows: int) -> None:
        self._room, self._rows = expected_rows, 0
        self._columns: Table = {}

    def add(self, part: Table) -> None:
        end = self._rows + row_count(part)
        if end > self._room:
            self._grow(int(_GROWTH * end))
        for name in self._columns | part:
            values = part[name] if name in part else _blank(self._columns[name], end - self._rows)
            self._fitted(name, values)[self._rows : end] = values
        self._rows = end

    def table(self) -> Table:
        return {name: column[: self._rows] for name, column in self._columns.items()}

    def _grow(self, room: int) -> None:
        row_bytes = sum(column.itemsize for column in self._columns.values())
        require_memory((room - self._rows) * row_bytes / 8, "The rest of this study", ADVICE)
        self._room = room
        for name, column in self._columns.items():
            self._move(name, column[: self._rows], column.dtype)

    def _fitted(self, name: str, values: Array) -> Array:
        """The column, in a type that holds these values too."""
        if name not in self._columns:
            self._columns[name] = _blank(values, self._rows) if self._rows else values[:0]
        held = self._columns[name]
        if not len(values) and len(held) == self._room:
            return held
        kind = np.result_type(held, values)
        if kind != held.dtype or len(held) < self._room:
            self._move(name, held[: self._rows], kind)
        return self._columns[name]

    def _move(self, name: str, filled: Array, kind: np.dtype[np.generic]) -> None:
        self._columns[name] = np.empty(self._room, kind)
        self._columns[name][: self._rows] = filled


def _blank(like: Array, count: int) -> Array:
    return np.full(count, "" if like.dtype.kind == "U" else np.nan)
