"""What text files and sheets share: rows under a header, with other things above, between and below."""

from collections.abc import Iterable, Sequence
from itertools import islice

from lsqlab.config.keys import Settings
from lsqlab.data.layout import account
from lsqlab.data.layout.doubts import doubt_on, may_be_shifted
from lsqlab.data.layout.footnotes import rows_before_footnotes
from lsqlab.data.layout.marks import FOOT
from lsqlab.data.layout.records import Record
from lsqlab.data.layout.search import Layout
from lsqlab.data.layout.shape import GLANCE
from lsqlab.data.sources.source import Source
from lsqlab.errors import LsqlabError
from lsqlab.notes import Routine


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
        for note in account.notes_on(layout):
            self.note(note)

    def start(self, rows: Iterable[Record]) -> None:
        """With the lines below the header. It is an error if the first may be no row."""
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

    def note(self, text: str) -> None:
        named = f"{self.label}: {text}"
        self.notes.append(Routine(named, text.brief) if isinstance(text, Routine) else named)

    def preview(self) -> str:
        return account.preview(self.layout, self.names, self.shown)

    def no_column(self, name: str) -> str:
        message = super().no_column(name)
        is_typo = self.layout.header is not None and message.endswith("?")
        return message if is_typo else message + self.preview()

    def without_footnotes(self, rows: list[Record]) -> list[Record]:
        """The last rows of the file, less the text that follows the data."""
        end = rows_before_footnotes(rows, self.layout) if self.last is None else len(rows)
        if end < len(rows):
            self.note(account.skipped(rows[end:], "of text after the data"))
        return rows[:end]

    def finish(self, lines: Sequence[int], count: int) -> None:
        """`lines` are those of the last rows, of `count` in all."""
        self._require_first_row(count)
        # Results or settings are often set below the data, in rows that look like them.
        breaks = [at for at in range(1, len(lines)) if lines[at] > lines[at - 1] + 1]
        if self.last is not None or len(breaks) != 1 or (apart := len(lines) - breaks[0]) > FOOT:
            return
        if 2 * apart < count and self.marks.of(count - apart, range(count - apart - 3, count - apart)):
            last, start = lines[-apart - 1], lines[-apart]
            self.note(
                f"The rows from line {start} on stand apart from the others, and "
                f"were read as data. To leave them out, give `--lines {self.layout.first},{last}`."
            )
