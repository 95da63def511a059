"""A column as its source holds it: typed values, text, or some of each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.encoding import decode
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


def label_of(value: Any) -> str:
    """A typed value as a label. A whole number has no decimal point, and a missing value is empty."""
    if isinstance(value, str | bytes):  # as SAS and HDF5 files are read
        return (value if isinstance(value, str) else decode(value)).strip()
    if _is_missing(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    if isinstance(value, np.timedelta64):
        return _clock_label(int(value.astype("m8[us]").astype(np.int64)))
    return str(value).removesuffix(".0") if isinstance(value, Real) else str(value).strip()


def _clock_label(microseconds: int) -> str:
    minutes, rest = divmod(abs(microseconds), 60 * 10**6)
    sign = "-" if microseconds < 0 else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{rest / 1e6:09.6f}".removesuffix(".000000")


def _is_missing(value: Any) -> bool:
    if value is None or value is np.ma.masked or type(value).__name__ in ("NAType", "NaTType"):  # of pandas
        return True
    return isinstance(value, float | np.generic) and bool(value != value)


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


def _typed(value: Any) -> tuple[str, Any]:
    """What kind of thing a Python object is, and the object as NumPy takes it."""
    if type(value) is float:
        return "number", value
    if isinstance(value, str | bool | np.bool_) or _is_missing(value):
        return "text", value
    if isinstance(value, datetime | timedelta) and (exact := getattr(value, "to_numpy", None)):
        value = exact()  # pandas has nanoseconds
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, time):
        value = datetime.combine(date.min, value.replace(tzinfo=None)) - datetime.min
    if isinstance(value, date | np.datetime64):
        return "date", np.datetime64(value)
    if isinstance(value, timedelta | np.timedelta64):
        return "time", np.timedelta64(value)
    if isinstance(value, Integral):
        return ("number", value) if abs(int(value)) < 2**53 else ("text", value)  # doubles would round it
    return ("number", float(value)) if isinstance(value, Real | Decimal) else ("text", value)


def from_objects(objects: Iterable[Any]) -> Cells:
    """A list, or a column of a workbook. Its commonest type stays typed, and the rest becomes text."""
    objects = list(objects)
    if set(map(type, objects)) == {str}:
        cells = from_texts(objects)
        return Cells(None, cells.codes, [text.strip() for text in cells.texts])
    if len({value.tzinfo is None for value in objects if isinstance(value, datetime) and value == value}) > 1:
        return from_texts(map(label_of, objects))  # as text, zones on only some rows are refused
    found = [_typed(value) for value in objects]
    counts = Counter(kind for kind, _ in found if kind != "text")
    if not counts:
        return from_texts(label_of(value) for _, value in found)
    usual = counts.most_common(1)[0][0]
    is_typed = np.array([kind == usual for kind, _ in found])
    typed = np.array([value for kind, value in found if kind == usual])
    if is_typed.all():
        return Cells(typed)
    others = from_texts(label_of(value) for kind, value in found if kind != usual)
    values, codes = np.full(len(found), typed[0]), np.full(len(found), TYPED, np.int32)
    values[is_typed] = typed
    np.place(codes, ~is_typed, np.asarray(others.codes))
    return Cells(values, codes, others.texts)


class Gathered:
    """A column that arrives in pieces. Each is copied at once, so that its memory is reused."""

    def __init__(self, expected: int) -> None:
        self.expected, self.count = expected, 0
        self.values: Array | None = None
        self.codes: list[tuple[slice, Array]] = []
        self.positions: dict[str, int] = {}

    def add(self, piece: Cells) -> None:
        rows = slice(self.count, self.count + len(piece))
        if piece.values is not None:
            self._room(rows.stop, piece.values.dtype)[rows] = piece.values
        if piece.codes is not None:
            moved = [self.positions.setdefault(text, len(self.positions)) for text in piece.texts]
            self.codes.append((rows, np.array([*moved, TYPED], np.int32)[piece.codes]))
        self.count = rows.stop

    def _room(self, count: int, dtype: np.dtype[Any]) -> Array:
        if self.values is None:
            self.values = np.zeros(max(count, self.expected), dtype)  # costs no memory until it is written
        # Whole numbers may give way to decimals.
        self.values = self.values.astype(np.result_type(self.values, dtype), copy=False)
        if len(self.values) < count:
            self.values.resize(count + count // 4, refcheck=False)
        return self.values

    def cells(self) -> Cells:
        if self.values is not None:
            self.values.resize(self.count, refcheck=False)
        codes = np.full(self.count, TYPED, np.int16 if len(self.positions) < 2**15 else np.int32)
        for rows, piece in self.codes:
            codes[rows] = piece
        return Cells(self.values, codes, list(self.positions))
