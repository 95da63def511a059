"""One column of a source, read as numbers. Nothing is guessed: a cell is a value, missing, or an error."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import Settings
from lsqlab.data import formats
from lsqlab.data.database import connect
from lsqlab.data.formats import literal
from lsqlab.errors import LsqlabError, quoted

_TIDY = r"regexp_replace(coalesce(raw, ''), '^[\s\x{a0}\x{feff}]+|[\s\x{a0}]+$', '', 'g')"
_SAMPLE = 200
_TRUTH_VALUES = {"true": ("true", "t"), "false": ("false", "f")}


class Numbers(NamedTuple):
    """NaN is missing and infinity is unreadable. Dates and times are in microseconds."""

    values: Array
    kind: str = "number"
    advice: str = "Correct it, or declare it a missing value with `missing`."
    note: str = ""


class Column(Protocol):
    def numbers(self, settings: Settings, keep: Array | None, place: Callable[[int], str]) -> Numbers: ...
    def matches(self, wanted: Sequence[str]) -> Array: ...
    def cell(self, row: int) -> str: ...
    def examples(self) -> list[str]: ...


def as_floats(texts: Sequence[str]) -> list[float]:
    """Those of the texts that are numbers."""
    return [
        float(text)
        for text in texts
        if formats.is_number(text) and text.isascii() and not set(text) & set(", '")
    ]


@dataclass(frozen=True)
class ArrayColumn:
    """A column that already has a numeric type."""

    values: Array
    kind: str = "number"

    def numbers(self, settings: Settings, keep: Array | None, place: Callable[[int], str]) -> Numbers:
        return Numbers(self.values, self.kind)

    def matches(self, wanted: Sequence[str]) -> Array:
        flags = [float(text.lower() == "true") for text in wanted if text.lower() in _TRUTH_VALUES]
        return np.isin(self.values, as_floats(wanted) + flags)

    def cell(self, row: int) -> str:
        return str(self.values[row])

    def examples(self) -> list[str]:
        return [f"{value:g}" for value in np.unique(self.values[:10_000])[:13]]


@dataclass(frozen=True)
class TextColumn:
    """A column of text in the DuckDB table `cells`. `decimal` is the mark that the rest of its file uses."""

    database: Any
    name: str
    decimal: str | None = None
    separator: str = ","

    def _query(self, what: str, rest: str = "") -> Any:
        cells = f"SELECT {self.name} AS raw, rowid AS position FROM cells"
        return self.database.execute(f"SELECT {what} FROM (SELECT *, {_TIDY} AS cell FROM ({cells})) {rest}")

    def _floats(self, sql: str, otherwise: str) -> Array:
        """Placed by position, since DuckDB may turn an expression into a join that reorders the rows."""
        found = self._query(f"position, coalesce(({sql})::DOUBLE, {otherwise}) AS value").fetchnumpy()
        values = np.empty(len(found["value"]))
        values[found["position"]] = found["value"]
        return values

    def cell(self, row: int) -> str:
        return str(self._query("cell", f"WHERE position = {int(row)}").fetchone()[0])

    def examples(self) -> list[str]:
        return [cell for (cell,) in self._query("DISTINCT cell", "ORDER BY cell LIMIT 13").fetchall()]

    def matches(self, wanted: Sequence[str]) -> Array:
        texts = [unicodedata.normalize("NFC", text.strip()) for text in wanted]
        tests = [f"nfc_normalize(cell) IN ({', '.join(map(literal, texts))})"]
        tests += [
            f"lower(cell) IN {_TRUTH_VALUES[text.lower()]}" for text in texts if text.lower() in _TRUTH_VALUES
        ]
        number = formats.number_sql(self.decimal or "point")
        tests += [f"{number} = '{value!r}'::DOUBLE" for value in as_floats(texts) if abs(value) < 2**53]
        return self._floats(" OR ".join(tests), "0") > 0

    def numbers(self, settings: Settings, keep: Array | None, place: Callable[[int], str]) -> Numbers:
        markers = ", ".join(
            literal(text.strip().lower()) for text in (*formats.MISSING, *(settings.missing or ()))
        )
        missing = rf"(list_contains([{markers}], lower(cell)) OR regexp_full_match(cell, '\*+'))"
        sample = [cell for (cell,) in self._query("cell", f"WHERE NOT {missing} LIMIT {_SAMPLE}").fetchall()]

        def read(sql: str) -> Array:
            return self._floats(f"CASE WHEN {missing} THEN 'nan'::DOUBLE ELSE {sql} END", "'inf'::DOUBLE")

        typical = sample[len(sample) // 2] if sample else "0"
        if not formats.is_number(typical) or self._is_numeric_date(typical, settings.date_format):
            kind, readings = formats.date_readings(typical, settings.date_format)
            if readings:
                return self._dates(kind, {name: read(sql) for name, sql in readings.items()}, keep, place)
        decimal = settings.decimal or formats.decimal_evidence(sample) or self.decimal
        assumed = decimal or ("comma" if self.separator == ";" else "point")
        values = self._floats(formats.plain_number_sql(assumed), "'inf'::DOUBLE")
        if settings.missing or not np.isfinite(values).all():
            values = read(formats.number_sql(assumed))
            decimal = decimal or self._settle(assumed, values, read, keep, place)
            values = values if decimal == assumed else read(formats.number_sql(decimal))
        advice = (
            "Correct it, declare it a missing value with `missing`, or set the decimal mark with `decimal`."
        )
        return Numbers(values, advice=advice, note="has decimal commas" * (decimal == "comma"))

    @staticmethod
    def _is_numeric_date(cell: str, date_format: str | None) -> bool:
        """Such as 20240131, which is a date only when `date_format` says so."""
        from datetime import datetime

        try:
            return datetime.strptime(cell, date_format or "").strftime(date_format or "") == cell
        except ValueError:
            return False

    def _settle(
        self,
        assumed: str,
        values: Array,
        read: Callable[[str], Array],
        keep: Array | None,
        place: Callable[[int], str],
    ) -> str:
        """The decimal mark when the first rows left it open: 1,234 may be a thousand or about one."""
        other = "point" if assumed == "comma" else "comma"
        rival, used = read(formats.number_sql(other)), True if keep is None else keep
        fails, rival_fails = (np.count_nonzero(np.isinf(found) & used) for found in (values, rival))
        if fails != rival_fails:
            return assumed if fails < rival_fails else other
        grouped = (np.abs(values) > np.abs(rival)) & used
        if grouped.any():
            row = int(grouped.argmax())
            raise LsqlabError(
                f"{place(row)}: {quoted(self.cell(row))} could be {values[row]:g} or {rival[row]:g}. "
                "Say which mark is the decimal one, with `--decimal point` or `--decimal comma`."
            )
        return assumed

    def _dates(
        self, kind: str, readings: dict[str, Array], keep: Array | None, place: Callable[[int], str]
    ) -> Numbers:
        used = True if keep is None else keep
        failures = {name: np.count_nonzero(np.isinf(values)) for name, values in readings.items()}
        best, *rivals = (name for name, count in failures.items() if count == min(failures.values()))
        for rival in rivals:
            if (differs := (np.abs(readings[best] - readings[rival]) > 0) & used).any():
                row = int(differs.argmax())
                raise LsqlabError(
                    f"{place(row)}: the date {quoted(self.cell(row))} can be read in more than one way. "
                    f"Say which, with `--date-format {best}` or `--date-format {rival}`."
                )
        advice = f"The column was read as {best}. Correct the cell, or give the format with `--date-format`."
        return Numbers(readings[best], kind, advice, f"was read as {best}" * (len(readings) > 1))


def column_of(values: Any, name: str) -> Column:
    """A column from a list, an array or a series."""
    array = np.asarray(values) if not isinstance(values, np.ndarray) else values
    if array.ndim != 1 or array.dtype.kind == "c":
        raise LsqlabError(
            f"Column {name!r} has shape {array.shape} and type {array.dtype}. Give one real value a row."
        )
    if array.dtype.kind in "fiub":
        return ArrayColumn(
            np.ma.filled(array.astype(float), np.nan)
            if type(array) is not np.ndarray
            else array.astype(float)
        )
    if array.dtype.kind in "Mm":
        ticks = array.astype(f"{array.dtype.kind}8[us]")
        return ArrayColumn(
            np.where(np.isnat(ticks), np.nan, ticks.view(np.int64)),
            "date" if array.dtype.kind == "M" else "time",
        )
    database = connect()
    joined = "\x1f".join(str(item).replace("\x1f", " ") for item in array.tolist())
    database.execute("CREATE TEMP TABLE cells AS SELECT unnest(string_split(?, chr(31))) AS c", [joined])
    return TextColumn(database, "c")
