"""Finding the table among the first rows of a file or a sheet: its header, and where its data start.

The header is the line that holds the columns asked for. No row that could be an observation is passed over.
"""

import re
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

from lsqlab.config.keys import Settings
from lsqlab.data.headers import Header, header_at
from lsqlab.data.numbers import is_missing
from lsqlab.data.records import SPACES, Record
from lsqlab.data.shape import Shape, is_rule, is_value, shape_of
from lsqlab.data.source import folded

SAMPLE = 600  # rows
_HEADER_LINES = 4  # names, units and rules
_UNIT = re.compile(r"[\[(].*[\])]|")


class Layout(NamedTuple):
    separator: str
    shape: Shape
    header: Header | None
    matches: int  # how many of the wanted names it has
    first: int  # the first line of data
    skipped: list[Record]  # between the header and the data

    @property
    def names(self) -> list[str]:
        return self.header.names if self.header else [f"column{j + 1}" for j in range(self.shape.width)]


def _named(
    above: Sequence[Record], wanted: set[str], separator: str, shape: Shape
) -> tuple[Header | None, int]:
    """The line with most of the wanted names. Of equals, the first that has data right below it."""
    best: tuple[tuple[int, bool, bool], Header | None] = ((0, False, False), None)
    for at, record in enumerate(above):
        if not wanted or (shape.is_row(record) and at and shape.is_row(above[at - 1])):
            continue
        header = header_at(record, separator, shape)
        matches = len(wanted & set(map(folded, header.names)))
        if (
            not matches
            or all(map(is_value, filter(None, header.names)))
            or (shape.is_row(record) and matches < 2)
        ):
            continue
        below = next((each for each in islice(above, at + 1, None) if not each.is_comment), record)
        leads = shape.may_be_row(below)
        if (record.is_comment and not (leads and header.fits)) or (separator == SPACES and not header.fits):
            continue
        if (header.fits or leads) and (merit := (matches, header.fits, leads)) > best[0]:
            best = merit, header
    return best[1], best[0][0]


def _unnamed(rows: Sequence[Record], start: int, separator: str, shape: Shape) -> Header | None:
    """The line of names just above the data, if there is one."""
    for record in reversed(rows[max(start - _HEADER_LINES, 0) : start]):
        if not is_rule(record) and not all(map(_UNIT.fullmatch, record.cells)):
            header = header_at(record, separator, shape)
            is_title = shape.width > 1 and sum(map(bool, header.names)) < 2
            return header if header.fits and not is_title else None
    return None


def _start(rows: Sequence[Record], shape: Shape) -> int:
    """Where the first run of observations starts, with any flawed rows that lead into it."""
    plain = [shape.is_row(row) for row in rows]
    at = next(
        (
            at
            for at, found in enumerate(plain)
            if found
            and (all(plain[at + 1 : at + 2]) or (at > 0 and len(rows[at - 1].cells) == shape.width) or at == 0)
        ),
        None,
    )
    if at is None:  # nothing but labels
        return next(
            (
                at + 1
                for at, row in enumerate(rows[:-1])
                if len(row.cells) == shape.width and not any(map(is_value, row.cells))
            ),
            0,
        )
    while at and shape.may_be_row(rows[at - 1]):
        at -= 1
    return at


def _units(below: Sequence[Record], shape: Shape) -> list[Record]:
    """The lines under a header that hold no value at all: units, or a rule."""
    found = []
    for record in below[: _HEADER_LINES - 1]:
        cells = [record.cells[j] for j in shape.numeric if j < len(record.cells)]
        words = [
            cell
            for cell in cells
            if not is_missing(cell) and (_UNIT.fullmatch(cell) or not re.search(r"\d", cell[:2]))
        ]
        if not is_rule(record) and (
            shape.values_in(record) or (len(words) < 2 and not any(map(_UNIT.fullmatch, words)))
        ):
            break
        found.append(record)
    return found


def find_layout(
    records: Sequence[Record], separator: str, wanted: Collection[str], settings: Settings
) -> Layout | None:
    """None if there are no rows of data."""
    first, last = [*(settings.lines or [(settings.header or 0) + 1]), float("inf")][:2]
    rows = [record for record in records if not record.is_comment and record.line <= last]
    body = [row for row in rows if row.line >= first][:SAMPLE]
    if not body or (len(rows) == 1 and not settings.header and not any(map(is_value, rows[0].cells))):
        return None
    shape, header, matches = shape_of(body), None, 0
    wanted = set(map(folded, wanted))
    if settings.header:
        stated = next((record for record in records if record.line == settings.header), None)
        header = stated and header_at(stated, separator, shape, stated=True)
        matches = len(wanted & set(map(folded, header.names))) if header else 0
    elif settings.header is None:
        above = [record for record in records if record.line <= body[0 if settings.lines else -1].line]
        header, matches = _named(above[: 4 * SAMPLE], wanted, separator, shape)
        if header and settings.lines and header.record.line >= first:
            header, matches = None, 0
    if header is None:
        start = _start(rows[:SAMPLE], shape)
        if settings.lines:
            start = rows.index(body[0])
            while start and shape.may_be_row(rows[start - 1]):
                start -= 1
        header = _unnamed(rows, start, separator, shape) if settings.header is None else None
    if settings.lines:
        return Layout(separator, shape, header, matches, int(first), [])
    below = rows[start:] if header is None else [row for row in rows if row.line > header.record.line]
    skipped = _units(below, shape) if header else []
    below = below[len(skipped) :]
    return Layout(separator, shape, header, matches, below[0].line, skipped) if below else None
