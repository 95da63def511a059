"""What text files and sheets share: rows under a header, with other things above, between and below."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from lsqlab.config.keys import Settings
from lsqlab.data.layout.doubts import doubt_on, may_be_shifted
from lsqlab.data.layout.records import SPACES, Record
from lsqlab.data.layout.search import Layout
from lsqlab.data.layout.shape import GLANCE, is_rule, is_value
from lsqlab.data.sources.source import Mark, Source
from lsqlab.data.spelling.numbers import is_missing
from lsqlab.errors import LsqlabError, counted, quoted
from lsqlab.notes import Routine

_TOP, _FOOT = 2000, 24  # rows that are remembered whole, for the search for summary rows
_STARTS_AS_ROW = re.compile(r"[-+−.]*\d++(?![).]? \D{8})")  # unlike `1) provisional` or `6 rows selected`
_KEYS = (
    "`header` gives the header's line, `lines` the lines of data, and column1, column2, ... are the columns."
)


def _short(cell: str) -> str:
    text = repr(cell)[1:-1]
    return text if len(text) <= 14 else text[:13] + "…"


def _pattern(cell: str) -> str:
    """Cells such as run1 and run2, or A and B, have one pattern."""
    return "0" if is_value(cell) else re.sub(r"\d+|\b[A-Za-z]\b", "_", cell)


def _required(layout: Layout | None, label: str, settings: Settings) -> Layout:
    header, lines = settings.header, settings.lines
    if lines and not (header or 0) < lines[0] <= lines[-1]:
        raise LsqlabError(f"lines is {lines}. Give a first line below the header, and then a last.")
    if layout is None:
        advice = "`header` and `lines`" if header or lines else "that the file was saved whole"
        raise LsqlabError(f"{label}: found no rows of data. Check {advice}.")
    if header and not layout.header:
        raise LsqlabError(f"{label}, line {header}: the header is empty. Correct `header`.")
    return layout


class Grid(Source):
    laid_out = True

    def __init__(self, label: str, layout: Layout | None, settings: Settings) -> None:
        layout = _required(layout, label, settings)
        super().__init__(label, layout.names)
        self.layout, self.settings = layout, settings
        self.last = settings.lines[1] if settings.lines and len(settings.lines) == 2 else None
        self.shown: list[Record] = []  # the first rows
        self.remembered: dict[int, list[str]] = {}  # whole rows near the top and the bottom
        self._note_layout(layout)

    def show(self, rows: Iterable[Record]) -> None:
        self.shown = list(islice((row for row in rows if not row.is_comment), GLANCE))
        self._require_first_row(None)
        if self.settings.header is None and may_be_shifted(self.layout):
            raise LsqlabError(
                f"{self.label}, line {self.layout.first}: the rows are shorter than the header, whose names "
                "may not stand over their columns. Correct it, or give columns by position, with "
                f"`--header 0 --lines {self.layout.first}`.{self.preview()}"
            )

    def _require_first_row(self, count: int | None) -> None:
        is_stated = self.settings.header == 0 or self.settings.lines
        if not is_stated and self.shown and (reason := doubt_on(self.shown, self.layout, count)):
            line = self.shown[0].line
            keys = f"`--lines {line}`" if self.layout.header else f"`--header {line}` or `--header 0`"
            raise LsqlabError(
                f"{self.label}, line {line}: this has {reason}, so it may be a header or a row. "
                f"Read it with {keys}, or skip it with `--lines {line + 1}`.{self.preview()}"
            )

    def note(self, text: str, brief: str | None = None) -> None:
        """A note that has a brief form is routine."""
        self.notes.append(
            f"{self.label}: {text}" if brief is None else Routine(f"{self.label}: {text}", brief)
        )

    def _note_layout(self, layout: Layout) -> None:
        if layout.header is None:
            start = f"the data start on line {layout.first}, as column1, column2, ..."
            self.note(f"There is no header: {start}", "no header")
        elif (line := layout.header.record.line) > 1:
            self.note(
                f"The header is on line {line}; the lines above it were skipped.", f"header on line {line}"
            )
        if layout.header and layout.header.row_names:
            self.note("The header is one name short, so the first column was taken as row names.")
        if any(self.names[layout.shape.width :]):
            self.note("The rows are shorter than the header, so its last names have no cells.")
        self._note_skipped(layout.strays, "of numbers above the table")
        self._note_skipped(layout.units, "of text under the header")

    def _note_skipped(self, records: Sequence[Record], what: str) -> None:
        if records:
            first = quoted(" ".join(filter(None, records[0].cells)))
            self.note(
                f"Skipped {counted(len(records), 'line')} {what}, from line {records[0].line}: {first}."
            )

    def preview(self) -> str:
        """The first rows as they were understood."""
        header = self.layout.header
        rows = [(f"line {header.record.line} (header)" if header else "no header", self.names)]
        rows += [(f"line {record.line}", record.cells) for record in self.shown[:3]]
        lines = [
            f"  {name}: {' | '.join(map(_short, cells[:8]))}{' | …' if cells[8:] else ''}"
            for name, cells in rows
        ]
        return "\n".join(["", "The table was read as:", *lines, _KEYS])

    def no_column(self, name: str) -> str:
        message = super().no_column(name)
        is_typo = self.layout.header is not None and message.endswith("?")
        return message if is_typo else message + self.preview()

    def _is_footnote(self, record: Record) -> bool:
        """Text with no value where the values belong. A whole row with a flaw in it is no footnote."""
        shape, filled = self.layout.shape, [cell for cell in record.cells if not is_missing(cell)]
        if is_rule(record):
            return True
        if not filled or record.fault or _STARTS_AS_ROW.match(" ".join(filled)):
            return False
        if self.layout.separator == SPACES:  # a sentence has cells enough, and may have a year among them
            allowed = 1 if len(filled) != shape.width and 0 in shape.numeric else 0
            return shape.width > 1 and shape.values_in(record) <= allowed
        padded = len(filled) < len(shape.numeric) and record.cells.index(filled[0]) == min(shape.numeric)
        return not shape.values_in(record) and (len(record.cells) < shape.width or padded)

    def without_footnotes(self, rows: list[Record]) -> list[Record]:
        """The last rows of the file, less the text that follows the data."""
        end = len(rows)
        while self.last is None and end and self._is_footnote(rows[end - 1]):
            end -= 1
        self._note_skipped(rows[end:], "of text after the data")
        return rows[:end]

    def finish(self, lines: Sequence[int], count: int) -> None:
        """`lines` are those of the last rows, of `count` in all."""
        self._require_first_row(count)
        # Results or settings are often set below the data, in rows that look like them.
        breaks = [at for at in range(1, len(lines)) if lines[at] > lines[at - 1] + 1]
        if self.last is not None or len(breaks) != 1 or (apart := len(lines) - breaks[0]) > _FOOT:
            return
        if 2 * apart < count and self.mark(count - apart, range(count - apart - 3, count - apart)):
            last, start = lines[-apart - 1], lines[-apart]
            self.note(
                f"The rows from line {start} on stand apart from the others, and "
                f"were read as data. To leave them out, give `--lines {self.layout.first},{last}`."
            )

    def mark(self, row: int, around: Iterable[int]) -> Mark:
        others = [self.remembered[at] for at in around if at in self.remembered]
        if row not in self.remembered or not others:
            return None
        found: Mark = None
        for j, cell in enumerate(self.remembered[row]):
            patterns = (_pattern(other[j]) if j < len(other) else "" for other in others)
            if is_value(cell) or _pattern(cell) in patterns:
                continue
            if not is_missing(cell):
                return "label"
            if not cell:  # `NA` or `***` was written for a reading that is lacking, and marks nothing
                found = "gap"
        return found

    def remember(self, rows: Sequence[Record], before: int) -> None:
        """`before` rows have come already."""
        ends = {*range(min(len(rows), _TOP - before)), *range(max(len(rows) - _FOOT, 0), len(rows))}
        self.remembered |= {before + at: rows[at].cells for at in ends}
