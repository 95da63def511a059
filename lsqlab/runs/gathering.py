"""Putting a study's cells together, as they finish, into one set of tables and notes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lsqlab.arrays import Table
from lsqlab.errors import counted
from lsqlab.machine.memory import require_memory
from lsqlab.notes import Routine
from lsqlab.runs.cells import Cell, Outcome, label
from lsqlab.runs.stack import ADVICE, Stack
from lsqlab.tables import one_row, row_count, stacked

_MOST_NOTES = 10  # of each kind


class Gathering:
    """Takes the cells' outcomes in the cells' order."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        self._cells = cells
        self._keys = stacked([one_row(cell.values) for cell in cells])
        self._summaries: list[dict[str, Any]] = []
        self._stacks: dict[str, Stack] = {}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)  # of each table's rows, by cell
        self._shapes: set[tuple[str, ...]] = set()
        self._notes: Counter[str] = Counter()
        self._routine: dict[str, str] = {}
        self.failures: list[tuple[Cell, str]] = []

    def add(self, outcome: Outcome | str) -> None:
        index = len(self._summaries)
        if isinstance(outcome, str):
            self._summaries.append({"error": outcome})
            self.failures.append((self._cells[index], outcome))
            return
        self._summaries.append(outcome.summary)
        self._make_room(
            index, {name: each for name, each in outcome.tables.items() if name not in self._stacks}
        )
        for name, table in outcome.tables.items():
            self._stacks[name].add(table)
            self._counts[name][index] = row_count(table)
        self._shapes.add((*outcome.summary, *(name for table in outcome.tables.values() for name in table)))
        self._notes.update(note for note in outcome.notes if not note.startswith("Not used"))
        self._routine |= outcome.routine

    def _make_room(self, index: int, tables: Mapping[str, Table]) -> None:
        """Judge from a table's first cell what it will take in all, and refuse now if that cannot fit."""
        if not tables:
            return
        ratios = np.array([cell.n for cell in self._cells[index:]]) / self._cells[index].n
        needed = 0
        for name, table in tables.items():
            # Other tables may grow with n or not, so they are counted at the least that they could take.
            copies = ratios.sum() if name == "points" else np.minimum(ratios, 1).sum()
            rows = int(np.ceil(row_count(table) * copies))
            needed += rows * sum(column.itemsize for column in (*self._keys.values(), *table.values()))
            self._stacks[name] = Stack(rows)
        require_memory(needed / 8, f"A study of {counted(len(self._cells), 'cell')}", ADVICE)

    def tables(self) -> dict[str, Table]:
        summary = stacked([one_row(row) for row in self._summaries])
        tables = {"summary": _led(self._keys, summary)}
        for name, stack in self._stacks.items():
            cells, counts = list(self._counts[name]), list(self._counts[name].values())
            keys = {key: np.repeat(values[cells], counts) for key, values in self._keys.items()}
            tables[name] = _led(keys, stack.table())
        return tables

    def notes(self) -> list[str]:
        failures = [f"The cell {label(cell.values)} failed: {why}" for cell, why in self.failures]
        notes = _first_of(failures, "more cells failed; see `error` in the summary table.")
        warnings, routine = [], []
        for note, count in self._notes.most_common():
            text = f"In {counted(count, 'cell')}: {note}"
            if note not in self._routine:
                warnings.append(text)
            else:  # only what is true of every cell may be said in brief
                routine.append(Routine(text, self._routine[note] if count == len(self._cells) else ""))
        notes += _first_of(warnings, "more notes are left out. A cell that is run alone gives its own.")
        notes += routine[:_MOST_NOTES]
        if self.failures or len(self._shapes) > 1:
            notes.append(Routine("A value is undefined where its cell failed, or has no such quantity."))
        return notes


def _first_of(notes: list[str], of_the_rest: str) -> list[str]:
    if len(notes) <= _MOST_NOTES:
        return notes
    return [*notes[:_MOST_NOTES], f"{len(notes) - _MOST_NOTES:,} {of_the_rest}"]


def _led(keys: Table, table: Table) -> Table:
    """The table behind the grid's keys. A column with a key's name and other values becomes `result_NAME`."""
    led = dict(keys)
    for name, column in table.items():
        if name not in keys:
            led[name] = column
        elif not np.all((column == keys[name]) | (column != column)):
            led[f"result_{name}"] = column
    return led
