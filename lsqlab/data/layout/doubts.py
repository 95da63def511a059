"""Doubts about the ends of a table: names that may be astray, and a first or last row that may be none."""

import re
from collections.abc import Iterable, Sequence

from lsqlab.data.layout.records import Record
from lsqlab.data.layout.search import Layout
from lsqlab.data.layout.shape import Shape, is_value
from lsqlab.data.spelling.numbers import is_missing, plain

_WHOLE = re.compile(r"\d{1,10}")
_NAMING, _ALIKE = re.compile(r"[1-9]\d{2,5}"), 1.5  # such as years, which are within this factor
_FAR, _FEW = 3, 3  # times the range of at least so many rows
_SURELY_FIXED = 100  # rows; a spreadsheet, which drops final zeros, would hardly write so many alike
_TIGHT = {"\t": r"\t+", ",": ",(?! )"}  # names may be lined up with tabs, or be such as `Time, s`


def doubt_on(rows: Sequence[Record], layout: Layout, count: int | None) -> str | None:
    """What the first of the rows has that casts doubt on it. `count` is of all the rows, once it is known."""
    shape, (first, *below) = layout.shape, rows
    filled = list(filter(None, first.cells))
    whole = list(map(int, filled)) if below and all(map(_WHOLE.fullmatch, filled)) else []
    # pandas numbers its columns from 0, in the place of names. A printed table numbers many, from 1.
    start, fewest = (0, 2) if 0 in whole and not layout.header else (1, 3)
    if whole == list(range(start, start + max(len(whole), fewest))) and not _has_neighbour(first, below):
        return "the columns' numbers"
    if first.cells[1:] == ["*"] and first.cells[0].startswith("1.0e"):  # as MATLAB prints a matrix
        return "a scale factor, which no key applies: multiply by it in `formula`"
    if layout.header:
        return "whole numbers far from all below them" if _may_go_on_naming(first, below, shape) else None
    is_flawed = len(first.cells) == shape.width and shape.numeric and not shape.is_row(first)
    if is_flawed and not all(map(is_missing, first.cells)):
        return "both words and numbers"
    if count and below[1:] and count - 1 in whole:
        whole.remove(count - 1)
        has_like = _has_neighbour(first, below) or any(all(map(_WHOLE.fullmatch, row.cells)) for row in below)
        if whole == [shape.width] or (whole in ([], [0], [1]) and not has_like):  # alone, or with a flag
            return "the number of the rows below"
    has_corner = len(whole) == shape.width - 1 > 1 and not first.cells[0]
    return "an empty corner" if has_corner and all(row.cells[0] for row in below) else None


def _may_go_on_naming(first: Record, below: Sequence[Record], shape: Shape) -> bool:
    """As a second line of the header does, with years or wavelengths over columns of measurements.

    The largest of some counts may come first too. So it needs a blank label, or decimals below.
    """
    cells = {j: cell for j, cell in enumerate(first.cells) if j in shape.numeric and cell}
    rows = [row.cells for row in below if shape.is_row(row)]
    if len(cells) < 2 or len(rows) < _FEW or not all(map(_NAMING.fullmatch, cells.values())):
        return False
    names = list(map(int, cells.values()))
    columns = [_values(row[j] for row in rows) for j in cells]
    is_unlike = "" in first.cells or any(value % 1 for values in columns for value in values)
    return is_unlike and max(names) <= _ALIKE * min(names) and all(map(_is_far_above, names, columns))


def _values(cells: Iterable[str]) -> list[float]:
    return [float(text) for cell in cells if (text := plain(cell.replace(",", "."), "point"))]


def _is_far_above(number: int, values: list[float]) -> bool:
    return bool(values) and number - max(values) > _FAR * (max(values) - min(values))


def _has_neighbour(first: Record, below: Sequence[Record]) -> bool:
    """Whether some whole number is within 1 of the first in its column, as among observations."""
    pairs = (pair for row in below for pair in zip(first.cells, row.cells))
    return any(abs(int(a) - int(b)) <= 1 for a, b in pairs if _WHOLE.fullmatch(a) and _WHOLE.fullmatch(b))


def may_be_shifted(layout: Layout) -> bool:
    """Whether a header that is longer than the rows would fit them, if it were split otherwise."""
    header, width, tight = layout.header, layout.shape.width, _TIGHT.get(layout.separator)
    return bool(
        header and tight and any(header.names[width:]) and len(re.split(tight, header.record.text)) == width
    )


def has_lost_decimals(last: Record, shape: Shape) -> bool:
    """Whether a row ends in fewer decimals than the one number that all the others have."""
    ends = [row.cells[-1] for row in shape.rows if row.line != last.line and not is_missing(row.cells[-1])]
    if len(ends) < _SURELY_FIXED or len(usual := set(map(_decimals, ends))) > 1:
        return False
    return not is_missing(last.cells[-1]) and _decimals(last.cells[-1]) < usual.pop()


def _decimals(cell: str) -> int:
    """With those of an exponent, since 1.50e-0 may be what is left of 1.50e-07."""
    return len(re.split("[.,]", cell)[-1]) if re.search("[.,]", cell) and is_value(cell) else 0
