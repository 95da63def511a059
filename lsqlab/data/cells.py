"""A column as its source holds it: typed values, text, or some of each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.spelling.labels import label_of
from lsqlab.groups import numbered


def _no_rows() -> Array:
    return np.empty(0, np.intp)


@dataclass(frozen=True)
class Cells:
    """A text is kept once, however often it occurs, so it is parsed once.

    A missing cell is the empty text, NaN or NaT.
    """

    values: Array | None = None  # one for each row, unless all hold text; void in a row that does
    texts: Sequence[str] = ()
    codes: Array = field(default_factory=_no_rows)  # for each row that holds text, its place in `texts`
    among_values: Array = field(default_factory=_no_rows)  # those rows, rising, if there are values too
    categorical: bool = False  # whether the texts are levels, in their order
    decimal: str | None = None  # the mark with which the values were parsed, if they were text
    shifted: bool = False  # whether the values were moved to UTC from another zone

    def __len__(self) -> int:
        return len(self.codes if self.values is None else self.values)

    @property
    def text_rows(self) -> Array | slice:
        return slice(None) if self.values is None else self.among_values

    @property
    def is_typed(self) -> Array:
        """For each row."""
        found = np.ones(len(self), bool)
        found[self.text_rows] = False
        return found

    def text(self, row: int) -> str:
        if self.values is None:
            return self.texts[int(self.codes[row])]
        at = np.searchsorted(self.among_values, row)
        holds_text = at < len(self.among_values) and self.among_values[at] == row
        return self.texts[int(self.codes[at])] if holds_text else label_of(self.values[row])

    def typed(self, rows: Array | slice = slice(None)) -> Array:
        """The typed values among these rows."""
        return np.empty(0) if self.values is None else self.values[rows][self.is_typed[rows]]

    def texts_in(self, rows: Array) -> list[str]:
        """The texts in the rows of this mask."""
        if (chosen := rows[self.text_rows]).all():
            return list(self.texts)
        present = np.zeros(len(self.texts), bool)
        present[self.codes[chosen]] = True
        return [text for text, found in zip(self.texts, present.tolist()) if found]

    def holding(self, texts: Iterable[str]) -> Array:
        """Which rows hold one of these texts."""
        found = np.zeros(len(self), bool)
        if wanted := set(texts):
            found[self.text_rows] = np.array([text in wanted for text in self.texts], bool)[self.codes]
        return found

    def filled(self, parsed: Array) -> Array:
        """One value for each row, given the value of each text.

        Those are written into the void places of `values`, which spares a copy of a long column.
        """
        if self.values is None:
            return parsed.take(self.codes)
        if not len(self.codes):  # then the values may be the user's own, and read-only
            return self.values
        found = self.values.astype(np.result_type(self.values, parsed), copy=False)
        found[self.among_values] = parsed[self.codes]
        return found

    def as_text(self) -> "Cells":
        if self.values is None:
            return self
        distinct, codes = numbered(self.values)
        codes += len(self.texts)
        codes[self.among_values] = self.codes
        return Cells(None, [*self.texts, *map(label_of, distinct)], codes)

    def emptied(self, gaps: Array) -> "Cells":
        """With the empty text in place of the typed values that this mask marks."""
        assert self.values is not None
        rows = np.flatnonzero(gaps | ~self.is_typed)
        codes = np.full(len(rows), len(self.texts))
        codes[np.searchsorted(rows, self.among_values)] = self.codes
        return replace(
            self, values=self.values.copy(), texts=[*self.texts, ""], codes=codes, among_values=rows
        )


def with_gaps(values: Array, missing: Array | np.bool_) -> Cells:
    if values.dtype.kind == "b":
        return Cells(None, ["false", "true", ""], np.where(missing, np.int8(2), values))
    if not missing.any():
        return Cells(values)
    if values.dtype.kind in "iu":  # which have no NaN, and whose digits doubles would lose
        return Cells(values).emptied(np.asarray(missing))
    gap = np.array("nan" if values.dtype.kind == "f" else "NaT", values.dtype)
    return Cells(np.where(missing, gap, values))


def from_texts(texts: Iterable[str]) -> Cells:
    positions: dict[str, int] = {}
    codes = [positions.setdefault(text, len(positions)) for text in texts]
    return Cells(None, list(positions), np.array(codes, np.int32))


def mixed(is_typed: Array, typed: Array, others: Cells) -> Cells:
    """From the typed values, and the text of the other rows."""
    values = np.full(len(is_typed), typed[0])
    values[is_typed] = typed
    return Cells(values, others.texts, others.codes, np.flatnonzero(~is_typed))
