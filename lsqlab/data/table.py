"""The used columns of a source, and an account of every row that is left out."""

from collections.abc import Collection, Iterable
from functools import partial

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import MAX_N, Settings
from lsqlab.data.columns import days, factors, measures, times
from lsqlab.data.columns.markers import unmarked
from lsqlab.data.columns.reading import Column, Kind, Reading
from lsqlab.data.dataset import Variable
from lsqlab.data.expressions.expression import CONSTANTS
from lsqlab.data.sources.source import Source
from lsqlab.data.spelling import formats, labels, numbers
from lsqlab.errors import LsqlabError, counted, listing

_LINES = " If the line is not data, leave it out with `lines`."
_AS_LABELS = " If the column holds labels, write it as factor({}) in a `formula`."


def column_named(source: Source, name: str) -> int | None:
    """The column that a name in an expression means. Only its exact name replaces a constant."""
    return None if name in CONSTANTS and name not in source.names else source.find(name)


class Table:
    """A column is interpreted when it is first needed, on the rows that are still kept by then."""

    def __init__(
        self, source: Source, used: Iterable[int], as_text: Collection[int], settings: Settings
    ) -> None:
        if settings.date_format:
            formats.require_usable(settings.date_format)
        indices = list(dict.fromkeys(used))
        self.source, self.settings, self.as_text = source, settings, as_text
        read = source.read(indices, as_text)
        self.cells = {j: unmarked(cells, settings) for j, cells in zip(indices, read)}
        if len(lengths := {len(cells) for cells in self.cells.values()}) > 1:
            raise LsqlabError(
                f"{source.label}: the columns have different lengths ({listing(sorted(lengths))})."
            )
        self.keep = np.ones(lengths.pop(), bool)
        self.notes = list(source.notes)
        self.aliases: dict[str, int] = {}  # `x` for the one x
        self.dropped = 0
        self.gaps: list[str] = []  # the columns whose missing values dropped rows
        self.columns: dict[tuple[int, Kind], Column] = {}
        self._readings: dict[int, Reading] = {}

    def release(self) -> None:
        """Free the columns now. The readings refer back to the table, so it would wait for the collector."""
        self._readings.clear()

    def place(self, row: int) -> str:
        return f"{self.source.label}, {self.source.place(row)}"

    def reading(self, index: int) -> Reading:
        if index not in self._readings or self._readings[index].keep is not self.keep:
            elsewhere = partial(self._decimal_outside, index)
            name, usual = self.source.name(index), self.source.decimal
            cells = self.cells[index]
            self._readings[index] = Reading(
                cells, self.keep, self.settings, name, self.place, cells.text, usual, elsewhere
            )
        return self._readings[index]

    def _decimal_outside(self, index: int) -> str | None:
        """The mark that the other used columns of numbers agree on."""
        others = [self.reading(j) for j in self.cells if j != index and j not in self.as_text]
        return numbers.mark_agreed(
            list(filter(numbers.is_number, other.cells.texts))
            for other in others
            if other.kind == "number" and all(map(numbers.is_number, other.present))
        )

    def kind(self, index: int) -> Kind:
        return self.reading(index).kind

    @property
    def has_moments(self) -> bool:
        """Whether any used column holds dates or times."""
        return bool({*map(self.kind, self.cells), *(kind for _, kind in self.columns)} & {"date", "time"})

    def column(
        self, index: int, kind: Kind, *, is_input: bool = False, known: Variable | None = None
    ) -> Column:
        if (index, kind) not in self.columns:
            reading = self.reading(index)
            if kind == "number":
                found = measures.as_numbers(reading, self._advice(index, is_input))
            elif kind == "date":
                found = days.as_dates(reading, known, self._advice(index, False))
            elif kind == "time":
                found = times.as_times(reading, known)
            else:
                found = factors.as_factor(reading)
            self.columns[index, kind] = found
            self.note(found.note)
        return self.columns[index, kind]

    def _advice(self, index: int, is_input: bool) -> str:
        """More ways out of a cell that is not a number, or not a date."""
        advice = _LINES if self.source.laid_out and self.source.key == "data" else ""
        return advice + _AS_LABELS.format(self.source.name(index)) if is_input else advice

    def note(self, text: str) -> None:
        if text and text not in self.notes:
            self.notes.append(text)

    def measured(self, index: int) -> Array:
        """A column that must be numbers. False and true count as 0 and 1, and a duration as its seconds."""
        kind, name = self.kind(index), self.source.name(index)
        if kind == "date":
            raise LsqlabError(f"{self.source.label}: column {name!r} holds a date, which can only be an x.")
        if kind == "time":
            self.note(f"{name} is in seconds.")
            seconds: Array = self.column(index, "time").values / np.timedelta64(1, "s")
            return seconds
        if kind == "factor" and labels.are_booleans((factor := self.column(index, "factor")).levels):
            return factor.values
        return self.column(index, "number").values

    def drop(self, name: str, missing: Array) -> None:
        if missing.any() and (count := np.count_nonzero(missing & self.keep)):
            self.keep = self.keep & ~missing
            self.dropped += int(count)
            self.gaps.append(name)

    def require_rows(self) -> None:
        if not 0 < (count := np.count_nonzero(self.keep)) <= MAX_N:
            why = f" ({listing(self.gaps)} has missing values)" if self.gaps else ""
            raise LsqlabError(
                f"{self.source.label}: {count:,} rows can be used{why}. A fit takes from 1 to {MAX_N:,}."
            )

    def note_dropped(self) -> None:
        if self.dropped:
            self.note(f"Dropped {counted(self.dropped, 'row')} with a missing value in {listing(self.gaps)}.")

    def index(self, name: str) -> int:
        return self.aliases[name] if name in self.aliases else self.source.require(name)
