"""Reading a regular block of a large text file with Arrow, numbers as numbers.

The rules of reading are those of layout/ and values/. A block comes this way only if it has nothing
that needs them: once it is tidied, each line is one whole row, and each number is spelled as in rows
that the rules have seen.
"""

import re
from typing import Any, NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.encoding import decode
from lsqlab.data.cells import Cells
from lsqlab.data.layout.records import COMMENT, SPACES, split_cells
from lsqlab.data.sources.arrow import from_arrow, raw
from lsqlab.data.sources.text.gathering import Gathered
from lsqlab.data.sources.text.plan import Plan, with_decimals
from lsqlab.data.sources.text.tidying import tidied

_COMMENT = re.compile(rb"[\r\n]" + COMMENT.pattern.encode())
_QUOTE_IN_NUMBER = re.compile(rb'"(?<=[\d."]")[\d.eE]')  # Arrow would read "7"1 as 71
_HEXADECIMAL = re.compile(rb"0[xX]")  # which Arrow would read as a whole number
_TAIL = 2**12  # bytes at a block's end, whose rows show a decimal mark that the first rows did not


class Parsed(NamedTuple):
    """A block. Its lines are counted from 0."""

    columns: list[Cells]
    lines: int
    rows: Array | None = None  # the line of each, unless every line is a row
    unusual: tuple[tuple[int, str], ...] = ()  # the lines that the rules must see


def _parsed(content: bytes, plan: Plan, types: dict[int, str]) -> Any:
    import pyarrow as pa
    from pyarrow import csv

    arrow = {
        "float": pa.float64(),
        "whole": pa.int64(),
        "date": pa.timestamp("us"),
        "zoned": pa.timestamp("us", "UTC"),
    }
    used = {str(j): arrow.get(kind, pa.binary()) for j, kind in types.items()}
    try:
        return csv.read_csv(
            pa.py_buffer(content),
            csv.ReadOptions(
                use_threads=False,
                block_size=len(content) + 1,
                column_names=[str(j) for j in range(plan.width)],
            ),
            csv.ParseOptions(
                delimiter=plan.separator,
                quote_char='"' if b'"' in content else False,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(
                column_types=used,
                include_columns=list(used),
                null_values=plan.missing,
                decimal_point=plan.mark,
            ),
        )
    except pa.ArrowInvalid:
        return None


def _texts(column: Any) -> Cells:
    coded = column.combine_chunks().dictionary_encode()
    texts = [decode(text).strip() for text in coded.dictionary.to_pylist()]
    return Cells(None, texts, raw(coded.indices, np.int32))


def _is_empty(cells: Cells) -> Any:
    gaps = cells.holding([""])
    return gaps if cells.values is None else gaps | np.isnan(cells.values)


def _quotes_are_plain(content: bytes, rows: int, columns: list[Cells], separator: str) -> bool:
    """No line break lies within quotes, and no quote was left in a cell for want of being understood."""
    last = decode(content[content.rfind(b"\n", 0, -1) + 1 :]).rstrip("\r\n")
    within = _QUOTE_IN_NUMBER.search(content) or any('"' in text for each in columns for text in each.texts)
    return rows == content.count(b"\n") and split_cells(last, separator) is not None and not within


def _has_empty_row(content: bytes, columns: list[Cells], separator: str) -> bool:
    """Which Arrow would count as a row. The text is searched only if every column has a gap."""
    if not all(_is_empty(cells).any() for cells in columns):
        return False
    blank = rb"[\r\n][ \t\"" + re.escape(separator.encode()) + rb"]*+(?:(?<!\r)\n|\r)"
    return bool(re.search(blank, b"\n" + content))


def read_quickly(content: bytes, plan: Plan) -> list[Cells] | None:
    """The used columns, with one row for each line; None unless the block is regular."""
    if (b"#" in content or b"%" in content) and _COMMENT.search(b"\n" + content):
        return None
    if plan.separator == SPACES:
        if b'"' in content:
            return None
        content = b"".join(b" ".join(line.split()) + b"\n" for line in content.splitlines())
    types = plan.types
    if "whole" in types.values() and (b"x" in content or b"X" in content) and _HEXADECIMAL.search(content):
        types = dict.fromkeys(types, "text")
    if (table := _parsed(content, plan, types)) is None:
        if "whole" in types.values() and (decimals := _with_decimals(content, plan)):
            return decimals
        table = _parsed(content, plan, types := dict.fromkeys(types, "text"))
    if table is None:
        return None
    found = [
        _texts(column) if kind == "text" else from_arrow(column)
        for column, kind in zip(table.columns, types.values())
    ]
    columns = [cells for cells in found if cells is not None]
    if b'"' in content and not _quotes_are_plain(content, table.num_rows, columns, plan.separator):
        return None
    return None if _has_empty_row(content, columns, plan.separator) else columns


def _with_decimals(content: bytes, plan: Plan) -> list[Cells] | None:
    """If whole numbers have given way to them. The last rows stay text, as the evidence of their mark."""
    cut = content.rfind(b"\n", 0, -_TAIL) + 1
    as_text = plan._replace(types=dict.fromkeys(plan.types, "text"))
    tail = read_quickly(content[cut:], as_text) if cut else None
    if not tail or not (later := with_decimals(plan, dict(zip(plan.types, tail)))):
        return None
    if not (body := read_quickly(content[:cut], later)):
        return None
    columns = [Gathered(0) for _ in body]
    for column, first, last in zip(columns, body, tail):
        column.add(first)
        column.add(last)
    return [column.cells() for column in columns]


def read_block(content: bytes, plan: Plan) -> Parsed | None:
    """None unless it is regular, but for blank lines, comments, and empty cells at the ends of rows."""
    if columns := read_quickly(content, plan):
        return Parsed(columns, len(columns[0]))
    tidy = tidied(content, plan.separator, plan.width)
    columns = read_quickly(tidy.content, plan) if tidy else None
    return Parsed(columns, tidy.lines, tidy.rows, tidy.unusual) if tidy and columns else None
