"""Finding the table among the first rows of a file or a sheet: its header, and where its data start.

The header is the line that holds the columns asked for. No row that could be an observation is passed over.
"""

import math
import re
from collections.abc import Collection, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from lsqlab.config.keys import Settings
from lsqlab.data.layout.headers import Header, header_at, matches
from lsqlab.data.layout.records import Record, is_spaced
from lsqlab.data.layout.shape import Shape, is_rule, is_value, shape_of
from lsqlab.data.spelling.numbers import is_missing, is_number

SAMPLE = 400  # rows
_HEADER_LINES = 4  # names, units and rules
_BRACKETED = re.compile(r"[\[(].*[\])]")
_AMOUNT = re.compile(r"\W{0,2}(?!1/|10\^|1[\])])\d")  # `<5`, `$5` or `(5)`; but 1/s, 10^3 m and [1] are units


class Layout(NamedTuple):
    separator: str
    shape: Shape
    header: Header | None
    first: int  # the first line of data
    units: Sequence[Record] = ()  # between the header and the data
    strays: Sequence[Record] = ()  # lines above the table that look like the rows of another

    @property
    def names(self) -> list[str]:
        return self.header.names if self.header else [f"column{j + 1}" for j in range(self.shape.width)]


def _by_names(
    above: Sequence[Record], wanted: Collection[str], separator: str, shape: Shape, *, nearest: bool
) -> Header | None:
    """The line with most of the wanted names. Of equals, the first; or the `nearest` to the data."""
    best, best_merit = None, (0, False, False)
    is_row = [shape.is_row(record) for record in above]
    for at, record in enumerate(above):
        if is_row[at] and at and is_row[at - 1]:
            continue
        header = header_at(record, separator, shape, wanted)
        # A header such as `id,2023,2024` looks like a row, so one name is not enough to make it the header.
        if (found := matches(header.names, wanted)) < (2 if is_row[at] else 1):
            continue
        below = next((each for each in islice(above, at + 1, None) if not each.is_comment), None)
        leads = below is None or shape.may_be_row(below)
        if record.is_comment:
            plausible = header.fits and leads
        else:  # any sentence splits at its spaces, so with those the count must be right
            plausible = header.fits or (leads and not is_spaced(separator))
        has_words = not all(map(is_value, filter(None, header.names)))
        is_named = has_words or (record is above[0] and _named_by_numbers(header, wanted))
        merit = (found, header.fits, leads)
        if plausible and is_named and (merit > best_merit or (nearest and merit == best_merit)):
            best, best_merit = header, merit
    return best


def _named_by_numbers(header: Header, wanted: Collection[str]) -> bool:
    """As in `1990,2000`, with both asked for. A small number may as well mean a column's position."""
    positions = {str(j + 1) for j in range(len(header.names))}
    has_corner = len(header.names) > 2 and not header.names[0]  # over the row names of R or pandas
    return header.fits and matches(header.names, wanted if has_corner else set(wanted) - positions) > 1


def _by_place(above: Sequence[Record], separator: str, shape: Shape) -> Header | None:
    """The line of names just above the data, if there is one."""
    for record in reversed(above[-_HEADER_LINES:]):
        if not is_rule(record) and not all(map(_BRACKETED.fullmatch, filter(None, record.cells))):
            header = header_at(record, separator, shape)
            is_title = shape.width > 1 and sum(map(bool, header.names)) < 2
            return header if header.fits and not is_title else None
    return None


def _first_plain_row(rows: Sequence[Record], shape: Shape) -> int:
    """A lone line of a preamble may look like a row. A table has two together, or a line of names above."""
    for at, row in enumerate(rows):
        if not shape.is_row(row):
            continue
        if not at or len(rows[at - 1].cells) == shape.width or all(map(shape.is_row, rows[at + 1 : at + 2])):
            return at
    # A table of labels alone starts under its first whole line.
    whole = (at for at, row in enumerate(rows[:-1]) if len(row.cells) == shape.width)
    return next((at + 1 for at in whole if not any(map(is_value, rows[at].cells))), 0)


def _start(rows: Sequence[Record], at: int, shape: Shape) -> int:
    """Where the run of rows that includes this one starts, however flawed its first rows are."""
    while at and shape.may_be_row(rows[at - 1]):
        at -= 1
    return at


def _holds_units(record: Record, shape: Shape) -> bool:
    """A word in the only column of numbers may be a flawed observation, unless it is in brackets."""
    cells = [cell for j, cell in enumerate(record.cells) if j in shape.numeric and not is_missing(cell)]
    if is_rule(record):
        return True
    if not cells or shape.values_in(record) or any(map(_AMOUNT.match, cells)):
        return False
    return len(shape.numeric) > 1 or bool(_BRACKETED.fullmatch(cells[0]))


def _rows_above(body: Sequence[Record], line: int) -> list[Record]:
    """Those that start or end with two numbers, as a preamble's lines seldom do."""
    above = (record for record in body if record.line < line and len(record.cells) > 1)
    return [row for row in above if all(map(is_value, row.cells[:2])) or all(map(is_number, row.cells[-2:]))]


def _header(
    records: Sequence[Record],
    body: Sequence[Record],
    wanted: Collection[str],
    found: Layout,
    settings: Settings,
) -> Header | None:
    separator, shape = found.separator, found.shape
    if settings.header is not None:
        stated = next((record for record in records if record.line == settings.header), None)
        return stated and header_at(stated, separator, shape, wanted, stated=True)
    end = body[0].line if settings.lines else body[-1].line
    above = [record for record in records if record.line < end]
    rows = [record for record in above if not record.is_comment]
    start = _start(rows, len(rows), shape) if settings.lines else sum(row.line < found.first for row in rows)
    named = _by_names(above, wanted, separator, shape, nearest=bool(settings.lines))
    return named or _by_place(rows[:start], separator, shape)


def find_layout(
    records: Sequence[Record], separator: str, wanted: Collection[str], settings: Settings
) -> Layout | None:
    """None if there are no rows of data."""
    first, last = [*(settings.lines or [(settings.header or 0) + 1]), math.inf][:2]
    body = [record for record in records if first <= record.line <= last and not record.is_comment][:SAMPLE]
    if not body or (first == len(body) == 1 and not any(map(is_value, body[0].cells))):
        return None
    shape = shape_of(body)
    start = body[_start(body, _first_plain_row(body, shape), shape)].line
    header = _header(records, body, wanted, Layout(separator, shape, None, start), settings)
    if settings.lines:
        return Layout(separator, shape, header, settings.lines[0])
    if header is None:
        above = reversed([record for record in records if record.line < start])
        marked = list(takewhile(lambda record: record.is_comment and shape.is_row(record), above))
        start = marked[-1].line if marked else start
        return Layout(separator, shape, None, start, strays=_rows_above(body, start))
    below = [record for record in records if record.line > header.record.line]
    rows = [record for record in below if not record.is_comment]
    units = list(takewhile(lambda record: _holds_units(record, shape), rows[: _HEADER_LINES - 1]))
    if len(units) == len(rows):
        return None
    after = below.index(units[-1]) + 1 if units else 0
    return Layout(separator, shape, header, below[after].line, units, _rows_above(body, header.record.line))
