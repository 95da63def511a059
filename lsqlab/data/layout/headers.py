"""The names that a line would give to the columns, if it were the header."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from lsqlab.data.layout.records import SPACES, Aligned, Record, split_cells
from lsqlab.data.layout.shape import Shape, is_value
from lsqlab.data.spelling.labels import folded

_MARKER = re.compile(r"^\s*[#%]+ ?")
_OVERHANG = 1.2  # times the length of the rows, and a few letters, which an aligned header may have


class Header(NamedTuple):
    record: Record
    names: list[str]
    fits: bool  # whether the rows have one cell for each name
    row_names: bool = False


def matches(names: Sequence[str], wanted: Collection[str]) -> int:
    return len(set(map(folded, wanted)) & set(map(folded, names)))


def _spellings(record: Record, separator: str) -> Iterator[list[str]]:
    """The ways to read a line as names, the likeliest first."""
    text, cells = record.text, record.cells
    if record.is_comment:  # NumPy writes its header as a comment; but `#` and `%fat` are names too
        text = _MARKER.sub(lambda mark: " " * len(mark[0]) if isinstance(separator, Aligned) else "", text)
        bare = split_cells(text, separator) or []
        if separator == SPACES and "," in text:  # `# x, y` over rows that have only spaces
            yield split_cells(text, ",") or []
        yield from (cells, bare) if re.match(r"%\w", record.text) else (bare, cells)
        cells = bare
    else:
        yield cells
    if separator == SPACES and cells:
        if cells[0].endswith(":"):  # Data: y x
            yield cells[1:]
        yield re.split(r"\s{2,}|\t", text.strip())  # aligned names with spaces in them
        yield re.split(r"\s+(?![(\[])", text.strip())  # each with its unit


def _spans(text: str) -> list[tuple[int, int]]:
    return [match.span() for match in re.finditer(r"\S+", text)]


def _aligned_columns(shape: Shape) -> list[tuple[int, int]]:
    """Where each column starts and ends, if the columns stand under one another."""
    lines = [_spans(row.text) for row in shape.first_rows if '"' not in row.text and "\t" not in row.text]
    columns = [(min(starts), max(ends)) for starts, ends in (zip(*column) for column in zip(*lines))]
    return columns if all(left[1] < right[0] for left, right in pairwise(columns)) else []


def _out_of_line(record: Record, names: list[str], shape: Shape) -> bool:
    """In aligned columns, whether a name stands over a later column than its own.

    The last line of a header of two can have as many words as there are columns, and yet not name them.
    """
    spaced_out = "  " in record.text and "\t" not in record.text and not any(" " in name for name in names)
    columns = _aligned_columns(shape) if spaced_out else []
    # A header that runs far past the rows was spaced with no regard to them.
    if not columns or len(record.text.rstrip()) > _OVERHANG * columns[-1][1] + 4:
        return False

    def misplaced(text: str) -> bool:
        words = _spans(text)[-len(names) :]
        return any(
            own[1] <= first and any(start < last and first < end for start, end in columns)
            for (first, last), own in zip(words, columns)
        )

    return misplaced(record.text) and misplaced(_MARKER.sub("", record.text))


def _is_astray(record: Record, names: list[str], shape: Shape) -> bool:
    """Words between spaces may be as many as the columns by chance: `# x y`, or `x (nm) y`."""
    first = [row.cells[0] for row in shape.first_rows[:2]]
    is_count = all(map(str.isdecimal, first)) and int(first[-1][-9:]) - int(first[0][-9:]) == 1
    is_mark = names[0] in ("#", "%", "!", "//") and 0 in shape.numeric and not is_count
    has_unit = any(
        name[:1] in ("(", "[") and re.search(r"\w " + re.escape(name), record.text) for name in names
    )
    is_title = record.is_comment and not {"vs", "vs.", "versus", "against"}.isdisjoint(names)
    return is_mark or has_unit or is_title or _out_of_line(record, names, shape)


def _has_row_names(record: Record, separator: str, shape: Shape) -> bool:
    """R names every column but the first, and puts names in quotes unless it is told not to."""
    first = [row.cells[0] for row in shape.rows]
    if record.is_comment or len(set(first)) < len(first) or not all(first):
        return False
    if all(row.text.lstrip().startswith('"') for row in (record, *shape.rows)):
        return True
    if any(map(is_value, first)) and not _counts_rows(shape):  # years, say, beside an unnamed last column
        return False
    return separator != "," or not _may_have_decimal_commas(shape)


def _counts_rows(shape: Shape) -> bool:
    """Whether the first column is 1, 2, 3, ... or 0, 1, 2, ..., as far as the typical rows show."""
    first = [row.cells[0] for row in shape.rows]
    if not all(text.isdecimal() and len(text) < 10 for text in first):
        return False
    return int(first[0]) <= shape.rows[0].line and all(int(a) + 1 == int(b) for a, b in pairwise(first))


def _may_have_decimal_commas(shape: Shape) -> bool:
    """Which would also give each row a cell too many."""
    whole = [all(row.cells[j].lstrip("-").isdecimal() for row in shape.rows) for j in range(1, shape.width)]
    return any(left and right for left, right in pairwise(whole))


def header_at(
    record: Record, separator: str, shape: Shape, wanted: Collection[str] = (), *, stated: bool = False
) -> Header:
    """`stated` means that the user gave this line. A wanted name, such as `% yield`, keeps its mark."""
    if isinstance(separator, Aligned) and not separator.holds(record.text):
        return Header(record, record.cells, stated and len(record.cells) == shape.width)
    spellings = sorted(_spellings(record, separator), key=lambda names: -matches(names, wanted))
    for names in spellings:
        if len(names) == shape.width:
            return Header(
                record, names, stated or separator != SPACES or not _is_astray(record, names, shape)
            )
    names = spellings[0]
    if separator != SPACES and not any(cell for row in shape.rows for cell in row.cells[len(names) :]):
        return Header(record, names, True)  # the rows end early, or in a spare separator
    if len(names) == shape.width - 1 and _has_row_names(record, separator, shape):
        return Header(record, ["", *names], True, row_names=True)
    return Header(record, names, False)
