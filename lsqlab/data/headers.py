"""The names that a line would give to the columns, if it were the header."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lsqlab.data.records import SPACES, Record, split_cells
from lsqlab.data.shape import Shape, is_value


class Header(NamedTuple):
    record: Record
    names: list[str]
    fits: bool  # whether the rows have one cell for each name
    row_names: bool = False


def _spellings(record: Record, separator: str) -> Iterator[list[str]]:
    """NumPy writes its header as a comment, some files label it `Data:`, and aligned names may have spaces."""
    text = re.sub(r"^\s*[#%]+ *", "", record.text) if record.is_comment else record.text
    if record.is_comment and record.text.lstrip().startswith("%") and separator != SPACES:
        yield record.cells  # %fat
    cells = (split_cells(text, separator) or []) if record.is_comment else record.cells
    yield cells
    if record.is_comment:
        yield record.cells
    if separator == SPACES and cells:
        if cells[0].endswith(":"):
            yield cells[1:]
        yield re.split(r"\s{2,}|\t", text.strip())


def _spans(text: str) -> list[tuple[int, int]]:
    return [match.span() for match in re.finditer(r"\S+", text)]


def _out_of_line(record: Record, names: list[str], shape: Shape) -> bool:
    """In aligned columns, whether a name stands over another column and not its own.

    A header of two lines can have as many words as there are columns, and yet not name them in order.
    """
    lines = [_spans(row.text) for row in shape.rows[:20] if '"' not in row.text and "\t" not in row.text]
    if not lines or not re.search(r"\S {2}", record.text) or "\t" in record.text:
        return False
    columns = [(min(starts), max(ends)) for starts, ends in (zip(*column) for column in zip(*lines))]
    if any(one[1] >= following[0] for one, following in zip(columns, columns[1:])):
        return False

    def misplaced(text: str) -> bool:
        words = _spans(text)[-len(names) :]
        over = [
            [j for j, (start, end) in enumerate(columns) if start < last and first < end]
            for first, last in words
        ]
        return any(under and j < min(under) for j, under in enumerate(over))

    if any(" " in name for name in names):
        return False
    return (
        misplaced(record.text)
        and misplaced(re.sub(r"^\s*[#%]+ ?", "", record.text))
        and len(record.text.rstrip()) <= columns[-1][1] + 12
        and _spans(record.text)[-len(names)][0] >= 0
    )


def _has_row_names(record: Record, separator: str, shape: Shape) -> bool:
    """R names every column but the first. A decimal comma also adds a cell, so bare numbers must be clear."""
    first = [row.cells[0] for row in shape.rows]
    if record.is_comment or len(set(first)) < len(first) or not all(first):
        return False
    if all(row.text.lstrip().startswith('"') for row in shape.rows) and (
        separator != ","
        or not _may_be_split(shape)
        or all(re.fullmatch(r'"[^"]*"(,"[^"]*")*', text) for text in [record.text])
    ):
        return True
    if any(map(is_value, first)):
        return separator in (SPACES, "\t") and all(map(str.isdecimal, first))
    return separator != "," or not _may_be_split(shape)


def _may_be_split(shape: Shape) -> bool:
    whole = [all(row.cells[j].lstrip("-").isdecimal() for row in shape.rows) for j in range(1, shape.width)]
    return any(left and right for left, right in zip(whole, whole[1:]))


def header_at(record: Record, separator: str, shape: Shape, *, stated: bool = False) -> Header:
    """`stated` means that the user gave this line."""
    spellings = list(_spellings(record, separator))
    for names in spellings:
        if len(names) == shape.width:
            return Header(
                record, names, stated or separator != SPACES or not _out_of_line(record, names, shape)
            )
    names = spellings[0]
    if separator != SPACES and not any(cell for row in shape.rows for cell in row.cells[len(names) :]):
        return Header(record, names, True)  # the rows end early, or in a spare separator
    if len(names) == shape.width - 1 and _has_row_names(record, separator, shape):
        return Header(record, ["", *names], True, row_names=True)
    return Header(record, names, False)
