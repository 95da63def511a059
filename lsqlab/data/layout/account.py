"""Telling the user how a table's layout was understood."""

from collections.abc import Iterator, Sequence

from lsqlab.data.layout.records import Record
from lsqlab.data.layout.search import Layout
from lsqlab.errors import counted, quoted
from lsqlab.notes import Routine

_ROWS, _COLUMNS, _LETTERS = 3, 8, 14  # of a preview
_KEYS = (
    "`header` gives the header's line, `lines` the lines of data, and column1, column2, ... are the columns."
)


def notes_on(layout: Layout) -> Iterator[str]:
    if layout.header is None:
        start = f"the data start on line {layout.first}, as column1, column2, ..."
        yield Routine(f"There is no header: {start}", "no header")
    elif (line := layout.header.record.line) > 1:
        above = f"The header is on line {line}; the lines above it were skipped."
        yield Routine(above, f"header on line {line}")
    if layout.header and layout.header.row_names:
        yield "The header is one name short, so the first column was taken as row names."
    if any(layout.names[layout.shape.width :]):
        yield "The rows are shorter than the header, so its last names have no cells."
    if layout.strays:
        yield skipped(layout.strays, "of numbers above the table")
    if layout.units:
        yield skipped(layout.units, "of text under the header")


def skipped(records: Sequence[Record], what: str) -> str:
    first = quoted(" ".join(filter(None, records[0].cells)))
    return f"Skipped {counted(len(records), 'line')} {what}, from line {records[0].line}: {first}."


def preview(layout: Layout, names: list[str], first_rows: Sequence[Record]) -> str:
    """For the end of a refusal."""
    header = f"line {layout.header.record.line} (header)" if layout.header else "no header"
    rows = [_shown(f"line {row.line}", row.cells) for row in first_rows[:_ROWS]]
    return "\n".join(["", "The table was read as:", _shown(header, names), *rows, _KEYS])


def _shown(place: str, cells: list[str]) -> str:
    texts = (repr(cell)[1:-1] for cell in cells[:_COLUMNS])
    short = [text if len(text) <= _LETTERS else text[: _LETTERS - 1] + "…" for text in texts]
    return f"  {place}: {' | '.join(short)}{' | …' if cells[_COLUMNS:] else ''}"
