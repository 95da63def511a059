"""A column of numbers, and the doubt that a cell such as 1.234 leaves."""

import re
from collections.abc import Sequence

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import LARGEST
from lsqlab.data.columns.markers import missing_codes
from lsqlab.data.columns.reading import Column, Reading
from lsqlab.data.spelling import numbers
from lsqlab.notes import Routine

_ALL_DIGITS, _LONG = 2.0**53, re.compile(r"[-+]?\d{16,}")  # whole numbers past it are rounded
_UNSEEN = 1e-4  # of a column's range: a rounding that hardly shows in a slope


def as_numbers(reading: Reading, advice: str = "") -> Column:
    _require_clear_decimal(reading)
    cells, decimal = reading.cells, reading.decimal
    parsed = [np.nan if text in reading.absent else numbers.value_of(text, decimal) for text in cells.texts]
    codes = list(filter(np.isfinite, missing_codes(reading.markers, decimal)))  # any word is infinite here
    known = np.where(np.isin(parsed, codes), np.nan, parsed)
    values = cells.filled(known).astype(float, copy=False)
    # One pass clears nearly every column: the sum is NaN if there is a gap, and bounds the largest value.
    squares = values @ values
    if not (reading.keep.all() and len(values) / LARGEST**2 <= squares <= LARGEST**2):
        _require_moderate(reading, values, advice)
    commas = decimal == "comma" and any("," in text for text in reading.present)
    note = Routine(f"Column {reading.name!r} has decimal commas.", "decimal commas")
    is_marked = commas or (decimal == "comma" and any("." in text for text in reading.present))
    return Column(values, note=note if commas else "", decimal_comma=is_marked, is_full=not np.isnan(squares))


def _require_moderate(reading: Reading, values: Array, advice: str) -> None:
    """An unreadable cell is infinite by now."""
    used = values if reading.keep.all() else np.where(reading.keep, values, np.nan)
    largest = max(np.fmax.reduce(used, initial=0.0), -np.fmin.reduce(used, initial=0.0))
    if not largest or 1 / LARGEST <= largest <= LARGEST:
        return
    row = int(np.nanargmax(np.abs(used)))
    text = reading.cells.text(row)
    if np.isfinite(largest):
        problem = (
            f"is its largest, outside {1 / LARGEST:g} to {LARGEST:g} in size. Change the column's units."
        )
    elif numbers.plain(text, "point") != numbers.plain(text, "comma"):
        problem = "is not a number with the decimal mark of the column. Correct it, or set `decimal`."
    else:
        problem = f"is not a number. Correct it, or declare it with `missing`.{advice}"
    reading.refuse_row(row, problem)


def require_digits(reading: Reading, values: Array) -> None:
    """Long whole numbers, such as nanoseconds since 1970, are rounded. Their range must hide that."""
    typed = reading.cells.values
    if (typed is None or typed.dtype.kind == "f") and not any(map(_LONG.fullmatch, reading.some_texts)):
        return
    used = values if reading.keep.all() else values[reading.keep]
    low, high = np.fmin.reduce(used, initial=np.inf), np.fmax.reduce(used, initial=-np.inf)
    if abs(high) > _ALL_DIGITS and np.spacing(abs(high)) > _UNSEEN * (high - low):
        reading.refuse_row(
            int((reading.keep & ~np.isnan(values)).argmax()),
            "has more digits than a double holds, and the column varies only in its last ones. "
            "Subtract an origin in the table itself, or store times as time stamps.",
        )


def _require_clear_decimal(reading: Reading) -> None:
    """It is an error if a cell such as 1.234 is left in doubt."""
    if reading.settings.decimal or not (
        either_way := list(filter(numbers.reads_either_way, reading.present))
    ):
        return
    texts, usual = [text for text in reading.cells.texts if text not in reading.absent], reading.usual_decimal
    thousands = [text for text in either_way if numbers.MARKS[reading.decimal] not in text]
    if own := reading.shown_decimal:  # 1.210 among 0,42 and 1,62 is as likely a slip as a thousand
        doubtful = [] if numbers.shows_thousands(texts, own) else thousands
    elif (
        elsewhere := reading.decimal_elsewhere()
    ):  # between commas, a neighbour's "1,2" may as well be a list
        doubtful = thousands if (elsewhere, usual) == ("comma", "point") else []
    elif usual and not _looks_like_counts(texts, either_way):
        doubtful = thousands
    else:
        doubtful = either_way
    if doubtful:
        row = reading.first_row(doubtful)
        small, large = sorted(
            (numbers.value_of(reading.cells.text(row), mark) for mark in numbers.MARKS), key=abs
        )
        advice = "Say which mark is the decimal one, with `--decimal point` or `--decimal comma`."
        reading.refuse_row(row, f"could be {large:g} or {small:g}. {advice}")


def _looks_like_counts(texts: Sequence[str], doubtful: Sequence[str]) -> bool:
    """As in 850, 990, 1.210: whole numbers far above what the others would be as decimals."""
    smallest = min(abs(float(text.replace(",", ".").replace("−", "-"))) for text in doubtful)
    return any(text.isdecimal() and 10 * smallest < float(text) < 1000 for text in texts)
