"""Telling text that follows a table from its last rows."""

import re
from collections.abc import Sequence

from lsqlab.data.layout.records import Record, is_spaced
from lsqlab.data.layout.search import Layout
from lsqlab.data.layout.shape import is_rule
from lsqlab.data.spelling.numbers import is_missing

_STARTS_AS_ROW = re.compile(r"[-+−.]*\d++(?![).]? \D{8})")  # unlike `1) provisional` or `6 rows selected`
_PROSE = re.compile(r"(?:[^\W\d]{2,}[:,]? ){2}[^\W\d]{2}")  # three words, where a number belongs


def rows_before_footnotes(records: Sequence[Record], layout: Layout) -> int:
    end = len(records)
    while end and _is_footnote(records[end - 1], layout):
        end -= 1
    return end


def _is_footnote(record: Record, layout: Layout) -> bool:
    """Text with no value where the values belong. A whole row with a flaw in it is no footnote."""
    shape, filled = layout.shape, [cell for cell in record.cells if not is_missing(cell)]
    if is_rule(record):
        return True
    if not filled or record.fault or _STARTS_AS_ROW.match(" ".join(filled)):
        return False
    opening = record.text if is_spaced(layout.separator) else record.cells[0]  # an indented line has a gap
    if 0 in shape.numeric and _PROSE.match(opening):
        return True
    if is_spaced(layout.separator):  # a sentence has cells enough, and may have a year among them
        allowed = 1 if len(filled) != shape.width and 0 in shape.numeric else 0
        return shape.width > 1 and shape.values_in(record) <= allowed
    padded = len(filled) < len(shape.numeric) and record.cells.index(filled[0]) == min(shape.numeric)
    return not shape.values_in(record) and (len(record.cells) < shape.width or padded)
