"""One sheet of a workbook as CSV, so that its title, header and cells follow the rules of any other file."""

import csv
import io
from collections.abc import Collection
from typing import Any

from lsqlab.data.layout import folded
from lsqlab.errors import LsqlabError, listing

_HEADER_ROWS = 100


def sheet_as_text(content: bytes, label: str, sheet: str | None, wanted: Collection[str]) -> str:
    """The named sheet, or else the only one that holds the most of the wanted columns."""
    try:
        import python_calamine
    except ImportError:
        raise LsqlabError(
            f"{label}: a workbook needs lsqlab's `xlsx` extra. Install it, or save as CSV."
        ) from None
    try:
        book = python_calamine.load_workbook(io.BytesIO(content))
        every = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
    except python_calamine.CalamineError as error:
        raise LsqlabError(
            f"{label}: not a workbook that can be read ({error}). Save it as xlsx or CSV."
        ) from None
    sheets = {name: found for name, found in every.items() if found.height}
    names = set(map(folded, wanted))
    matches = {
        name: max(
            len(names & set(map(folded, map(_text, row)))) for row in found.to_python(nrows=_HEADER_ROWS)
        )
        for name, found in sheets.items()
        if sheet is None or folded(name) == folded(sheet)
    }
    chosen = [name for name, count in matches.items() if count == max(matches.values())]
    if len(chosen) != 1:
        raise LsqlabError(
            f"{label}: name one sheet with `--sheet`. Those with data: {listing(sheets) or 'none'}."
        )
    text = io.StringIO()
    rows = sheets[chosen[0]].to_python(skip_empty_area=False)
    csv.writer(text, lineterminator="\n").writerows(map(_text, row) for row in rows)
    return text.getvalue()


def _text(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
