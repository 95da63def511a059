"""Opening a workbook, and choosing its sheet."""

from collections.abc import Collection
from contextlib import suppress
from typing import IO, Any

from lsqlab.data.layout.headers import matches
from lsqlab.data.spelling.labels import folded, label_of
from lsqlab.errors import LsqlabError, listing

_HEADER_ROWS = 100  # of each sheet, in which the wanted columns are sought


def _sheets(file: IO[bytes], label: str) -> dict[str, Any]:
    try:
        import python_calamine
    except ImportError:
        raise LsqlabError(
            f"{label}: a workbook needs lsqlab's `xlsx` extra. Install it, or save as CSV."
        ) from None

    def loaded(name: str) -> Any:
        try:
            return book.get_sheet_by_name(name, load_merged_cells=True)
        except python_calamine.MergedCellsNotSupported:
            return book.get_sheet_by_name(name, load_merged_cells=False)

    try:
        book = python_calamine.load_workbook(file)
        return {name: sheet for name in book.sheet_names if (sheet := loaded(name)).height}
    except python_calamine.CalamineError as error:
        raise LsqlabError(
            f"{label}: not a workbook that can be read ({error}). Save it as xlsx or CSV."
        ) from None


def chosen_sheet(file: IO[bytes], label: str, stated: str | None, wanted: Collection[str]) -> Any:
    """The named sheet, or else the only one that holds the most of the wanted columns."""
    sheets = _sheets(file, label)
    counts = {
        name: max(matches(list(map(label_of, row)), wanted) for row in sheet.to_python(nrows=_HEADER_ROWS))
        for name, sheet in sheets.items()
        if stated is None or folded(name) == folded(stated)
    }
    chosen = [name for name, count in counts.items() if count == max(counts.values())]
    if len(chosen) != 1:
        raise LsqlabError(
            f"{label}: name one sheet with `--sheet`. Those with data: {listing(sheets) or 'none'}."
        )
    return sheets[chosen[0]]


def rows_of(sheet: Any) -> tuple[list[list[Any]], set[tuple[int, int]]]:
    """An error cell is a missing value, and a merged cell is in each of its rows.

    Also the line and the column of each cell that is such a copy.
    """
    from python_calamine import CellError, MergedCellsNotLoaded, MergedCellsNotSupported

    found = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [["#N/A" if isinstance(cell, CellError) else cell for cell in row] for row in found]
    copies = set()
    with suppress(MergedCellsNotLoaded, MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            for line, row in enumerate(rows[top + 1 : bottom + 1], top + 2):
                row[left : left + 1] = rows[top][left : left + 1]
                copies.add((line, left))
    return rows, copies
