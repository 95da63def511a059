"""A column as its source holds it: typed values, text, or some of each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.spelling.labels import label_of
from lsqlab.groups import numbered

TYPED = -1  # the code of a cell that is not text


@dataclass(frozen=True)
class Cells:
    """Row i holds `texts[codes[i]]`, or `values[i]` if its code is TYPED.

    A text is kept once, however often it occurs, so it is parsed once. A missing cell is the empty
    text, NaN or NaT. With no text there are no codes, and with nothing else there are no values.
    """

    values: Array | None = None
    codes: Array | None = None
    texts: Sequence[str] = ()
    categorical: bool = False  # whether the texts are levels, in their order
    shifted: bool = False  # whether the values were moved to UTC from another zone

    def __len__(self) -> int:
        held = self.values if self.codes is None else self.codes
        return 0 if held is None else len(held)

    def text(self, row: int) -> str:
        if self.codes is not None and self.codes[row] != TYPED:
            return self.texts[int(self.codes[row])]
        return "" if self.values is None else label_of(self.values[row])

    def typed(self, rows: Array | slice = slice(None)) -> Array:
        """The typed values among these rows."""
        if self.values is None:
            return np.empty(0)
        return self.values[rows] if self.codes is None else self.values[rows][self.codes[rows] == TYPED]

    def texts_in(self, rows: Array) -> list[str]:
        """The texts in the rows of this mask."""
        if self.codes is None:
            return []
        if rows.all():
            return list(self.texts)
        present = np.zeros(len(self.texts) + 1, bool)
        present[self.codes[rows]] = True
        return [text for text, found in zip(self.texts, present.tolist()) if found]

    def holding(self, texts: Iterable[str]) -> Array:
        """Which rows hold one of these texts."""
        wanted = set(texts)
        if self.codes is None or not wanted:
            return np.zeros(len(self), bool)
        found: Array = np.array([*(text in wanted for text in self.texts), False])[self.codes]
        return found

    def filled(self, typed: Array | None, parsed: Array) -> Array:
        """One value for each row, from the typed values and the value of each text.

        The texts' values are written into the unused places of `typed`, which spares a copy of a long column.
        """
        if self.codes is None or not len(parsed):
            return parsed if typed is None else typed
        if typed is None:
            return parsed.take(self.codes)
        found = typed.astype(np.result_type(typed, parsed), copy=False)
        rows = np.flatnonzero(self.codes != TYPED)
        found[rows] = parsed[self.codes[rows]]
        return found

    def as_text(self) -> "Cells":
        if self.values is None:
            return self
        distinct, codes = numbered(self.values)
        codes += len(self.texts)
        if self.codes is not None:
            codes = np.where(self.codes == TYPED, codes, self.codes)
        return Cells(None, codes, [*self.texts, *map(label_of, distinct)])


def with_gaps(values: Array, missing: Array | np.bool_) -> Cells:
    if values.dtype.kind == "b":
        return Cells(None, np.where(missing, np.int8(2), values), ["false", "true", ""])
    if not missing.any():
        return Cells(values)
    if values.dtype.kind in "iu":  # which have no NaN, and whose digits doubles would lose
        return Cells(values, np.where(missing, np.int8(0), np.int8(TYPED)), [""])
    return Cells(
        np.where(missing, np.array("nan" if values.dtype.kind == "f" else "NaT", values.dtype), values)
    )


def from_texts(texts: Iterable[str]) -> Cells:
    positions: dict[str, int] = {}
    codes = [positions.setdefault(text, len(positions)) for text in texts]
    return Cells(None, np.array(codes, np.int32), list(positions))
