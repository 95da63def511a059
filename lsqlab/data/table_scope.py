"""A table as the scope of the expressions in `where`, `test`, `y` and `weights`."""

import re
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import LARGEST
from lsqlab.data.cells import Cells
from lsqlab.data.columns.reading import Reading
from lsqlab.data.columns.units import in_one_unit
from lsqlab.data.expressions.scope import Literal, indicator, stated_moment
from lsqlab.data.spelling import labels
from lsqlab.data.table import Table, column_named
from lsqlab.errors import LsqlabError, listing

_AS_NUMBERS = {"false": "0", "true": "1"}


class TableScope(NamedTuple):
    table: Table

    def has(self, name: str) -> bool:
        return name in self.table.aliases or column_named(self.table.source, name) is not None

    def numbers(self, name: str) -> Array:
        return self.table.measured(self.table.index(name))

    def compare(self, name: str, test: np.ufunc, literal: Literal) -> Array:
        table, index = self.table, self.table.index(name)
        kind = table.kind(index)
        if kind in ("date", "time"):
            moment = stated_moment(name, kind, literal, table.settings.date_format)
            return indicator(test, *in_one_unit(table.column(index, kind).values, moment))
        if test in (np.equal, np.not_equal):
            equal = self.equal(index, literal)
            if not (equal == 1).any():
                table.note(f"No row has {name} = {literal.text}.")
            return equal if test is np.equal else 1 - equal
        if not literal.is_number:
            raise LsqlabError(f"{name} can be compared with the text {literal.text!r} only by == or !=.")
        return self._ordered(index, test, literal.text)

    def _ordered(self, index: int, test: np.ufunc, number: str) -> Array:
        """Typed values are compared as they are: float32's 0.1 is not that of doubles, nor is 2⁶⁰ + 1 2⁶⁰."""
        cells = self.table.cells[index]
        typed = np.empty(0) if cells.values is None else cells.values
        precision = np.float32 if typed.dtype.char == "f" else float
        found = indicator(test, self.table.measured(index), precision(number))
        if typed.dtype.kind in "iu" and re.fullmatch(r"-?\d{1,19}", number):
            return np.where(cells.is_typed, test(typed, int(number)), found)
        return found

    def equal(self, index: int, literal: Literal) -> Array:
        """1 in the rows that hold this label, 0 in the others, and NaN where the cell is missing."""
        reading = self.table.reading(index)
        found = reading.cells.holding(self._matching(reading, literal)) | _typed_as(reading.cells, literal)
        return np.where(found, 1.0, np.where(_gaps(reading), np.nan, 0.0))

    def _matching(self, reading: Reading, literal: Literal) -> list[str]:
        """The column's texts that the literal means."""
        if not literal.text.strip():
            return [""]
        texts = [text for text in reading.cells.texts if text]
        found = labels.matching(literal.text, texts, reading.decimal)
        alike = labels.spellings(literal.text, texts, reading.decimal)
        if literal.is_number and alike and not labels.are_one(alike):
            raise LsqlabError(
                f"{self.table.source.label}: column {reading.name!r} spells {literal.text} in several ways "
                f'({listing(alike)}). To compare it as a label, put it in quotes: "{literal.text}".'
            )
        outline = labels.outline(literal.text)
        similar = [*alike, *(text for text in texts if labels.outline(text) == outline and text not in alike)]
        if found and (others := [text for text in similar if text not in found]):
            self.table.note(
                f"{reading.name} = {literal.text} was compared as a label, so not with {listing(others)}."
            )
        return (alike or found) if literal.is_number else found  # 1 also finds `true`


def _typed_as(cells: Cells, literal: Literal) -> Array | bool:
    """Which rows hold the literal as a typed number. Whole numbers are compared with all their digits."""
    values, number = cells.values, labels.exact_number(_AS_NUMBERS.get(literal.text, literal.text))
    if values is None or values.dtype.kind not in "fiu" or number is None or abs(number) >= LARGEST:
        return False
    is_whole = values.dtype.kind != "f" and number == int(number)
    found: Array = (values == (int(number) if is_whole else float(number))) & cells.is_typed
    return found


def _gaps(reading: Reading) -> Array:
    cells = reading.cells
    found = cells.holding(text for text in cells.texts if not reading.is_label(text))
    if cells.values is not None and cells.values.dtype.kind == "f":
        found |= np.isnan(cells.values) & cells.is_typed
    return found
