"""A text file's separator, and which of its lines are comments."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from lsqlab.config.keys import Settings
from lsqlab.data.layout.alignment import Alignment, alignment_of
from lsqlab.data.layout.headers import matches
from lsqlab.data.layout.records import NO_SEPARATOR, SPACES, Record, records, starts_as_comment
from lsqlab.data.layout.search import SAMPLE, Layout, find_layout
from lsqlab.data.layout.shape import is_value
from lsqlab.data.spelling.numbers import is_number

_RARE_IN_CELLS = ("\t", ";", "|")
_SEPARATORS = (*_RARE_IN_CELLS, ",", NO_SEPARATOR, SPACES)  # a tie goes to the earlier
_REGULAR = 0.7  # the share of rows that have one width
_MARKED = re.compile(r"#\w")
_IDENTIFIER = re.compile(r" *(#(\d|[0-9A-Fa-f]{6}\b)|%)")  # #12, #ff0000 or % change


class _Merit(NamedTuple):
    """Of a separator, in order of importance."""

    named: int  # of the wanted columns
    fits: bool  # whether that header has a name for each cell
    regular: bool  # whether the rows have one width
    rare: bool  # and the separator is rare in cells
    has_header: bool
    digits: int  # in cells that are numbers


def _merit(layout: Layout, wanted: Collection[str]) -> _Merit:
    shape, header = layout.shape, layout.header
    named = matches(header.names, wanted) if header else 0
    regular = shape.width > 1 and shape.regularity > _REGULAR
    cells = [cell for row in shape.first_rows for cell in row.cells]
    digits = sum(len(cell) for cell in cells if is_number(cell) or (is_value(cell) and ":" in cell))
    rare = layout.separator in _RARE_IN_CELLS
    fits = bool(named and header and header.fits)
    return _Merit(named, fits, regular, regular and rare, bool(header), digits)


def _sample(
    lines: Sequence[str], separator: str, is_comment: Callable[[str], bool], after: int
) -> list[Record]:
    found, rows = [], 0
    for record in records(lines, 1, separator, is_comment):
        found.append(record)
        if record.line > after and not record.is_comment:
            rows += 1
        if rows >= SAMPLE:
            break
    return found


def last_stated_line(settings: Settings) -> int:
    return max(settings.header or 0, settings.lines[0] if settings.lines else 0)


def _all_rows_are_marked(lines: Sequence[str]) -> bool:
    """Then the marks are part of the ids: #1, #2, ..."""
    filled = [line for line in lines if line.strip()]
    last_plain = next((line for line in reversed(filled) if not starts_as_comment(line)), "")
    has_number = re.search(r"(^|[,;|\s])[-+.]?\d", last_plain)
    return not has_number and all(_MARKED.match(line) for line in filled[len(filled) // 2 :])


def find_dialect(
    lines: Sequence[str], wanted: Collection[str], settings: Settings
) -> tuple[Layout | None, Callable[[str], bool]]:
    """The layout under the separator that makes most sense of the lines, and the test for a comment."""
    marked = _all_rows_are_marked(lines)

    def is_comment(line: str) -> bool:
        return starts_as_comment(line) and not (marked and _MARKED.match(line))

    present = [mark for mark in _SEPARATORS if mark == NO_SEPARATOR or any(mark in line for line in lines)]
    present += [SPACES] if "\t" in present and SPACES not in present else []
    after = last_stated_line(settings)

    def layout_with(separator: str) -> Layout | None:
        return find_layout(_sample(lines, separator, is_comment, after), separator, wanted, settings)

    best = max(filter(None, map(layout_with, present)), key=lambda each: _merit(each, wanted), default=None)
    if best and SPACES in present and (best.separator == SPACES or not _merit(best, wanted).named):
        found = alignment_of(_sample(lines, SPACES, is_comment, after), settings.lines or ())
        if found and (aligned := layout_with(found.separator)) and _is_better(aligned, best, found, wanted):
            best = aligned
    return best, is_comment


def _is_better(aligned: Layout, plain: Layout, found: Alignment, wanted: Collection[str]) -> bool:
    """Only if splitting at spaces gives other cells, or leaves the header to a guess."""
    own, rival = _merit(aligned, wanted), _merit(plain, wanted)
    if plain.separator not in (SPACES, NO_SEPARATOR):
        return own.named > rival.named
    is_guess = not plain.header or plain.header.row_names
    is_needed = found.changes_cells or (is_guess and own.has_header)
    return is_needed and (own.named, own.fits, own.regular) >= (rival.named, rival.fits, rival.regular)


def may_be_labelled_row(record: Record, layout: Layout) -> bool:
    """Whether a comment may as well be a row whose label starts with # or %."""
    return (
        0 not in layout.shape.numeric and bool(_IDENTIFIER.match(record.text)) and layout.shape.is_row(record)
    )
