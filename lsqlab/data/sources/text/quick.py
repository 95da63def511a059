"""Reading a regular block of a large text file with Arrow, numbers as numbers.

A block comes this way only if no line needs the rules: once it is tidied, each is one whole row.
"""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lsqlab.config.encoding import decode
from lsqlab.data.cells import Cells
from lsqlab.data.layout.records import COMMENT, SPACES, Aligned, split_cells
from lsqlab.data.sources.arrow import from_arrow, from_bytes, single
from lsqlab.data.sources.text.plan import Plan, Type
from lsqlab.data.sources.text.tidying import Lines, tidied
from lsqlab.data.spelling.numbers import MARKS

_COMMENT = re.compile(rb"[\r\n]" + COMMENT.pattern.encode())
_QUOTE_IN_NUMBER = re.compile(rb'"(?<=[\d."]")[\d.eE]')  # Arrow would read "7"1 as 71
_HEXADECIMAL = re.compile(rb"0[xX]")  # which Arrow would read as a whole number
_NUMBERS = ("float", "whole")


class Parsed(NamedTuple):
    columns: list[Cells]
    lines: Lines


def read_block(content: bytes, plan: Plan) -> Parsed | None:
    """None unless it is regular, but for blank lines, comments, and empty cells at the ends of rows."""
    if isinstance(plan.separator, Aligned):
        return None
    if columns := read_quickly(content, plan):
        return Parsed(columns, Lines(len(columns[0])))
    if (tidy := tidied(content, plan.separator, plan.width)) and (columns := read_quickly(tidy[0], plan)):
        return Parsed(columns, tidy[1])
    return None


def read_quickly(content: bytes, plan: Plan) -> list[Cells] | None:
    """The used columns, with one row for each line; None unless the block is regular."""
    has_quotes = b'"' in content
    has_comment = (b"#" in content or b"%" in content) and _COMMENT.search(b"\n" + content)
    if has_comment or (has_quotes and plan.separator == SPACES):
        return None
    if plan.separator == SPACES:
        content = b"".join(b" ".join(line.split()) + b"\n" for line in content.splitlines())
    columns = _columns(content, plan, has_quotes)
    if columns is None or (has_quotes and not _quotes_are_plain(content, columns, plan.separator)):
        return None
    return None if _has_empty_row(content, columns, plan.separator) else columns


def from_split(columns: list[list[str]], plan: Plan) -> list[Cells]:
    """The used columns of a block that only the rules could split."""
    import pyarrow as pa

    return _cells({j: pa.array(texts, pa.binary()) for j, texts in zip(plan.types, columns)}, plan)


def _columns(content: bytes, plan: Plan, has_quotes: bool) -> list[Cells] | None:
    """In the planned types; or failing that, with the numbers as bytes; or else with all so."""
    planned = plan.types
    attempts: list[dict[int, Type]] = [
        planned,
        {j: "text" if kind in _NUMBERS else kind for j, kind in planned.items()},
        dict.fromkeys(planned, "text"),
    ]
    if "whole" in planned.values() and (b"x" in content or b"X" in content) and _HEXADECIMAL.search(content):
        del attempts[0]
    for at, types in enumerate(attempts):
        if types not in attempts[:at] and (arrays := _parsed(content, plan, types, has_quotes)):
            return _cells(arrays, plan)
    return None


def _parsed(content: bytes, plan: Plan, types: dict[int, Type], has_quotes: bool) -> dict[int, Any] | None:
    import pyarrow as pa
    from pyarrow import csv

    dated = {"date": pa.timestamp("us"), "zoned": pa.timestamp("us", "UTC")}
    arrow = {"float": pa.float64(), "whole": pa.int64(), "text": pa.binary(), **dated}
    used = {str(j): arrow[kind] for j, kind in types.items()}
    try:
        table = csv.read_csv(
            pa.py_buffer(content),
            csv.ReadOptions(
                use_threads=False, block_size=len(content) + 1, column_names=list(map(str, range(plan.width)))
            ),
            csv.ParseOptions(
                delimiter=plan.separator, quote_char='"' if has_quotes else False, ignore_empty_lines=False
            ),
            csv.ConvertOptions(
                column_types=used,
                include_columns=list(used),
                null_values=plan.missing,
                decimal_point=MARKS[plan.decimal or "point"],
            ),
        )
    except pa.ArrowInvalid:
        return None
    return {j: single(column) for j, column in zip(types, table.columns)}


def _cells(arrays: dict[int, Any], plan: Plan) -> list[Cells]:
    found = {j: from_arrow(array) for j, array in arrays.items()}
    for j, cells in found.items():
        found[j] = replace(cells, decimal=plan.decimal) if cells and plan.types[j] == "float" else cells
    if unparsed := {j: arrays[j] for j in arrays if found[j] is None and plan.types[j] in _NUMBERS}:
        from lsqlab.data.sources.text.conversion import as_numbers

        found |= as_numbers(unparsed, plan)
    return [from_bytes(arrays[j]) if cells is None else cells for j, cells in found.items()]


def _quotes_are_plain(content: bytes, columns: list[Cells], separator: str) -> bool:
    """No line break lies within quotes, and no quote was left in a cell for want of being understood."""
    last = decode(content[content.rfind(b"\n", 0, -1) + 1 :]).rstrip("\r\n")
    within = _QUOTE_IN_NUMBER.search(content) or any('"' in text for each in columns for text in each.texts)
    return len(columns[0]) == content.count(b"\n") and split_cells(last, separator) is not None and not within


def _has_gap(cells: Cells) -> bool:
    return "" in cells.texts or (cells.values is not None and bool(np.isnan(cells.values).any()))


def _has_empty_row(content: bytes, columns: list[Cells], separator: str) -> bool:
    """Which Arrow would count as a row. The text is searched only if every column has a gap."""
    if not all(map(_has_gap, columns)):
        return False
    blank = rb"[\r\n][ \t\"" + re.escape(separator.encode()) + rb"]*+(?:(?<!\r)\n|\r)"
    return bool(re.search(blank, b"\n" + content))
