"""One column's cells with what is known around them, and which kind of column they make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Literal, NamedTuple, NoReturn

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import Settings
from lsqlab.data.cells import Cells
from lsqlab.data.columns.markers import markers_of
from lsqlab.data.spelling import clocks, dates, formats, labels, numbers
from lsqlab.errors import LsqlabError, quoted

Kind = Literal["number", "date", "time", "factor"]
_SAMPLE = 400  # distinct cells, from which a column's kind is judged
_TOP = 2**16  # rows, from which typed cells are sampled
_WORDS = ("Na", "Nan", "Nat")  # no program marks a gap so
_NUMBER_SHARE = 1 / 3  # of the sample; with so many numbers, the rest are typos or remarks and not levels


class Column(NamedTuple):
    """Floats, datetime64 or timedelta64. NaN or NaT is missing. A factor holds positions in `levels`."""

    values: Array
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    note: str = ""
    decimal_comma: bool = False
    is_full: bool = False  # whether it is known to have no gap, which spares a long column the search

    @property
    def gaps(self) -> Array:
        """Which values are missing, or a single False."""
        return np.asarray(not self.is_full and np.isnan(self.values))


@dataclass(frozen=True)
class Reading:
    """One column's cells, and what is known around them. Only the rows in `keep` must make sense."""

    cells: Cells
    keep: Array
    settings: Settings
    name: str
    place: Callable[[int], str]  # of a row
    written: Callable[[int], str]  # a row's cell, for a message
    usual_decimal: str | None  # for this kind of source
    decimal_elsewhere: Callable[[], str | None]  # as the other used columns show it

    def first_row(self, texts: Sequence[str]) -> int:
        """The first kept row that holds one of the texts."""
        return int((self.cells.holding(texts) & self.keep).argmax())

    def refuse(self, texts: Sequence[str], problem: str) -> NoReturn:
        self.refuse_row(self.first_row(texts), problem)

    def refuse_row(self, row: int, problem: str) -> NoReturn:
        raise LsqlabError(f"{self.place(row)}, column {self.name!r}: {quoted(self.written(row))} {problem}")

    @cached_property
    def markers(self) -> set[str]:
        return set(map(str.lower, markers_of(self.settings)))

    @cached_property
    def absent(self) -> set[str]:
        """The texts that mark a missing value."""
        return {text for text in self.cells.texts if numbers.is_missing(text) or text.lower() in self.markers}

    def is_label(self, text: str) -> bool:
        """Among labels, whether a text is one, and not a gap."""
        if not text or text.lower() in self.markers:
            return False
        if self.marked_numbers and labels.exact_number(text, self.decimal) in self.marked_numbers:
            return False
        is_word = text in _WORDS or text.lower() == "none"  # which may be a control group
        return is_word or self.cells.categorical or not numbers.is_missing(text)

    @cached_property
    def marked_numbers(self) -> set[Decimal | None]:
        return {labels.exact_number(marker) for marker in self.markers} - {None}

    @cached_property
    def present(self) -> list[str]:
        """The other texts, in kept rows."""
        return [text for text in self.cells.texts_in(self.keep) if text not in self.absent]

    @cached_property
    def kind(self) -> Kind:
        return _kind_of(self)

    @cached_property
    def shown_decimal(self) -> str | None:
        return numbers.mark_shown(text for text in self.cells.texts if text not in self.absent)

    @cached_property
    def decimal(self) -> str:
        """The likeliest decimal mark. Other columns are asked only if it matters."""
        if found := self.settings.decimal or self.cells.decimal or self.shown_decimal:
            return found
        matters = any(map(numbers.reads_either_way, self.present))
        return (matters and self.decimal_elsewhere()) or self.usual_decimal or "point"

    @property
    def some_texts(self) -> list[str]:
        return self.present[:: len(self.present) // _SAMPLE + 1]

    def sample(self) -> list[str]:
        """Distinct cells that show what the column holds."""
        typed = np.unique(self.cells.typed(np.flatnonzero(self.keep[:_TOP]))[:_SAMPLE])
        return [*self.some_texts, *filter(None, map(labels.label_of, typed))]


def _kind_of(reading: Reading) -> Kind:
    cells, date_format = reading.cells, reading.settings.date_format
    if cells.categorical:
        return "factor"
    if cells.values is not None and cells.values.dtype.kind in "Mm":
        return "date" if cells.values.dtype.kind == "M" else "time"
    if not date_format and all(map(numbers.is_number, reading.some_texts)):
        return "date" if cells.values is None and dates.are_months(reading.present) else "number"
    sample = reading.sample()

    def mostly(test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(text)) for text in sample) >= len(sample) > 0

    if date_format and mostly(lambda text: formats.has_format(text, date_format)):
        return "date" if formats.names_a_day(date_format) else "time"
    if mostly(numbers.is_number):
        return "number"
    if mostly(lambda text: clocks.clock(text) is not None):
        return "time"
    if mostly(dates.is_meant_as_date):
        return "date"
    return "number" if len(numbers.quantities(sample)) >= _NUMBER_SHARE * len(sample) else "factor"
