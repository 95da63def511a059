"""What the cells of one column mean. Nothing is guessed: a cell is a value, missing, or an error."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, NoReturn

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import LARGEST, Settings
from lsqlab.data import labels
from lsqlab.data.cells import Cells, label_of
from lsqlab.data.values import clocks, dates, numbers
from lsqlab.errors import LsqlabError, quoted
from lsqlab.notes import Routine

Kind = Literal["number", "date", "time", "factor"]
_SAMPLE = 400  # distinct cells, from which a column's kind is judged
_TOP = 2**16  # rows, from which typed cells are sampled
_MOST_COMPARED = 10_000  # levels; more are ids, and comparing them would slow a large file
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
    place: Callable[[int], str]
    usual_decimal: str | None  # for this kind of source
    decimal_elsewhere: Callable[[], str | None]  # as the other used columns show it

    def first_row(self, texts: Sequence[str]) -> int:
        """The first kept row that holds one of the texts."""
        return int((self.cells.holding(texts) & self.keep).argmax())

    def refuse(self, texts: Sequence[str], problem: str) -> NoReturn:
        self.refuse_row(self.first_row(texts), problem)

    def refuse_row(self, row: int, problem: str) -> NoReturn:
        raise LsqlabError(
            f"{self.place(row)}, column {self.name!r}: {quoted(self.cells.text(row))} {problem}"
        )

    @cached_property
    def markers(self) -> set[str]:
        return {marker.strip().lower() for marker in self.settings.missing or ()}

    @cached_property
    def absent(self) -> set[str]:
        """The texts that mark a missing value."""
        return {text for text in self.cells.texts if numbers.is_missing(text) or text.lower() in self.markers}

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
        if found := self.settings.decimal or self.shown_decimal:
            return found
        matters = any(map(numbers.reads_either_way, self.present))
        return (matters and self.decimal_elsewhere()) or self.usual_decimal or "point"

    @property
    def some_texts(self) -> list[str]:
        return self.present[:: len(self.present) // _SAMPLE + 1]

    def sample(self) -> list[str]:
        """Distinct cells that show what the column holds."""
        typed = np.unique(self.cells.typed(np.flatnonzero(self.keep[:_TOP]))[:_SAMPLE])
        return [*self.some_texts, *filter(None, map(label_of, typed))]


def _kind_of(reading: Reading) -> Kind:
    cells, date_format = reading.cells, reading.settings.date_format
    if cells.categorical:
        return "factor"
    if cells.values is not None and cells.values.dtype.kind in "Mm":
        return "date" if cells.values.dtype.kind == "M" else "time"
    if not date_format and all(map(numbers.is_number, reading.some_texts)):
        return "number"
    sample = reading.sample()

    def mostly(test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(text)) for text in sample) >= len(sample) > 0

    if date_format and mostly(lambda text: has_format(text, date_format)):
        return "date" if dates.names_a_day(date_format) else "time"
    if mostly(numbers.is_number):
        return "number"
    if mostly(lambda text: clocks.clock(text) is not None):
        return "time"
    if mostly(dates.is_meant_as_date):
        return "date"
    return "number" if len(numbers.quantities(sample)) >= _NUMBER_SHARE * len(sample) else "factor"


def has_format(text: str, date_format: str) -> bool:
    """A number, such as 20240131, is a date only if it has every digit that the format would write."""
    found = dates.by_format(text, date_format)
    return found is not None and (not numbers.is_number(text) or found.strftime(date_format) == text)


def as_numbers(reading: Reading, advice: str = "") -> Column:
    _require_clear_decimal(reading)
    cells, decimal = reading.cells, reading.decimal
    parsed = [np.nan if text in reading.absent else numbers.value_of(text, decimal) for text in cells.texts]
    known = np.where(np.isin(parsed, missing_codes(reading.markers, decimal)), np.nan, parsed)
    values = cells.filled(cells.values, known).astype(float, copy=False)
    largest = np.maximum(values.max(initial=0.0), -values.min(initial=0.0))  # NaN if there is a gap
    if not (reading.keep.all() and 1 / LARGEST <= largest <= LARGEST):
        _require_moderate(reading, values, advice)
    commas = decimal == "comma" and any("," in text for text in reading.present)
    note = Routine(f"Column {reading.name!r} has decimal commas.", "decimal commas")
    is_marked = commas or (decimal == "comma" and any("." in text for text in reading.present))
    return Column(values, note=note if commas else "", decimal_comma=is_marked, is_full=not np.isnan(largest))


def missing_codes(markers: Iterable[str], decimal: str) -> list[float]:
    """The markers that are numbers, such as -999, which also stands for -999.00."""
    codes = (numbers.value_of(marker.upper(), numbers.mark_shown([marker]) or decimal) for marker in markers)
    return [code for code in codes if np.isfinite(code)]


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


def as_factor(reading: Reading) -> Column:
    cells = reading.cells.as_text()
    tidied = [labels.tidy(text) for text in cells.texts]

    def is_level(text: str) -> bool:
        if not text or text.lower() in reading.markers:
            return False
        return cells.categorical or text.lower() == "none" or not numbers.is_missing(text)  # a control group

    found = dict.fromkeys(filter(is_level, tidied))
    if labels.are_booleans(truths := [text for text in found if text.lower() != "none"]):
        spelled = {labels.truth_of(text): text for text in truths}
        levels = [spelled.get(False, "false"), spelled.get(True, "true")]
        positions = {text: int(bool(labels.truth_of(text))) for text in truths}
    else:
        levels = list(found) if cells.categorical else labels.in_order(found)
        positions = {level: at for at, level in enumerate(levels)}
    values = cells.filled(None, np.array([positions.get(text, np.nan) for text in tidied], float))
    return Column(values, "factor", tuple(levels), _note_on_lookalikes(reading, levels))


def _note_on_lookalikes(reading: Reading, levels: Sequence[str]) -> str:
    kept = levels if reading.keep.all() else list(map(labels.tidy, reading.present))
    seen: dict[str, str] = {}
    for level in kept[:_MOST_COMPARED]:
        if (first := seen.setdefault(labels.outline(level), level)) != level and {first, level} <= {*levels}:
            return f"Column {reading.name!r} has both {first!r} and {level!r}, as two levels."
    return ""


def numbers_keep_labels(reading: Reading) -> bool:
    """Whether numbers would tell a column's labels apart, and name them, as well as their text does."""
    texts = {text for text in reading.cells.as_text().texts if text and text not in reading.absent}
    if not all(numbers.plain(text, "point") == text and not re.match(r"-?0\d", text) for text in texts):
        return False
    values = set(map(float, texts))
    return len(values) == len(texts) and all(abs(value) < 2**53 for value in values)
