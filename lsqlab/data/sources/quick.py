"""Reading a regular block of a large text file with Arrow, numbers as numbers.

The rules of reading are those of layout/ and values/. A block comes this way only if it has nothing
that needs them: each line is one whole row, and each number is spelled as in the first rows of the file.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from lsqlab.config.encoding import decode
from lsqlab.config.keys import Settings
from lsqlab.data.cells import Cells
from lsqlab.data.layout.records import SPACES, split_cells
from lsqlab.data.sources.arrow import from_arrow, raw
from lsqlab.data.values import numbers
from lsqlab.data.values.columns import has_format

_COMMENT = re.compile(rb"[\r\n] *[#%]")
_QUOTE_IN_NUMBER = re.compile(rb'"(?<=[\d."]")[\d.eE]')  # Arrow would read "7"1 as 71
_HEXADECIMAL = re.compile(rb"0[xX]")  # which Arrow would read as a whole number
# The usual spellings. Any other sends its block the way of text, which is slower and reads the same.
_MISSING = ["", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NAN", "null", "NULL", ".", "?", "***"]
_WHOLE = re.compile(r"-?\d{1,15}")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?P<zone>Z|[-+]\d\d:\d\d)?)?")


class Plan(NamedTuple):
    separator: str
    width: int
    types: dict[int, str]  # "float", "whole", "date", "zoned" or "text", for each used column
    mark: str
    missing: list[str]


def _type_of(texts: list[str], decimal: str | None, separator: str, settings: Settings) -> str:
    """A column whose first rows are all empty is tried as numbers."""
    if settings.date_format and (not texts or has_format(texts[0], settings.date_format)):
        return "text"
    if texts and all(moments := [_ISO.fullmatch(text) for text in texts]):
        return "zoned" if moments[0] and moments[0]["zone"] else "date"
    if decimal is None and all(map(_WHOLE.fullmatch, texts)):
        return "whole"  # until the mark is known, a later 1.210 must be looked at as text
    decimal = decimal or ("point" if separator == "," else None)
    return "float" if decimal and all(numbers.plain(text, decimal) for text in texts) else "text"


def plan_for(
    separator: str, width: int, first: Mapping[int, Cells], as_text: Collection[int], settings: Settings
) -> Plan:
    """From the used columns of the first rows."""
    markers = [marker.strip() for marker in settings.missing or ()]
    texts = {
        j: [text for text in cells.texts if not numbers.is_missing(text) and text not in markers]
        for j, cells in first.items()
        if j not in as_text
    }
    decimal = settings.decimal or numbers.mark_agreed(
        each for each in texts.values() if all(map(numbers.is_number, each))
    )
    types = {j: _type_of(texts[j], decimal, separator, settings) if j in texts else "text" for j in first}
    return Plan(separator, width, types, numbers.MARKS[decimal or "point"], _MISSING + markers)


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
    return Cells(None, raw(coded.indices, np.int32), texts)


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
