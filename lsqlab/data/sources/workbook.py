"""One sheet of a workbook as a source. Its layout is found as a text file's is, and its cells stay typed."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import IO, Any

from lsqlab.config.keys import Settings
from lsqlab.data.cells import Cells
from lsqlab.data.layout.dialect import last_stated_line
from lsqlab.data.layout.headers import matches
from lsqlab.data.layout.marks import FOOT, TOP
from lsqlab.data.layout.records import Record
from lsqlab.data.layout.search import SAMPLE, find_layout
from lsqlab.data.sources.grid import Grid
from lsqlab.data.sources.objects import from_objects
from lsqlab.data.spelling.labels import folded, label_of
from lsqlab.errors import LsqlabError, counted, listing

_HEADER_ROWS = 100  # of each sheet, in which the wanted columns are sought
_FOOTNOTES = 2000  # rows at the end of a sheet, among which they are sought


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


def _chosen(sheets: dict[str, Any], label: str, stated: str | None, wanted: Collection[str]) -> Any:
    """The named sheet, or else the only one that holds the most of the wanted columns."""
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


def _rows(sheet: Any) -> list[list[Any]]:
    """An error cell is a missing value, and a merged cell is in each of its rows."""
    from python_calamine import CellError, MergedCellsNotLoaded, MergedCellsNotSupported

    found = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [["#N/A" if isinstance(cell, CellError) else cell for cell in row] for row in found]
    with suppress(MergedCellsNotLoaded, MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _is_comment(row: Sequence[Any]) -> bool:
    """`#1` beside numbers is an id. A row is commented out by `# `."""
    first = row[0]
    if not isinstance(first, str) or not first.startswith("#") or first == "#N/A":
        return False
    return first.startswith("# ") or all(isinstance(cell, str) for cell in row)


def _record(line: int, row: Sequence[Any]) -> Record:
    cells = [label_of(cell) for cell in row]
    return Record(line, cells, "\t".join(cells), _is_comment(row))


class Sheet(Grid):
    decimal = None  # a number that was kept as text could be from anywhere

    def __init__(self, label: str, file: IO[bytes], wanted: Collection[str], settings: Settings) -> None:
        rows = _rows(_chosen(_sheets(file, label), label, settings.sheet, wanted))
        self.rows = {line: row for line, row in enumerate(rows, 1) if any(str(cell).strip() for cell in row)}
        reach = last_stated_line(settings) + 2 * SAMPLE
        head = [_record(line, self.rows[line]) for line in list(self.rows)[:reach]]
        super().__init__(label, find_layout(head, "\t", wanted, settings), settings)
        self.start(record for record in head if record.line >= self.layout.first)
        self.lines: list[int] = []
        if self.layout.header is None:  # the empty columns left of a table are not among its columns
            self.names = [
                name if any(row[j] != "" for row in rows) else "" for j, name in enumerate(self.names)
            ]

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}"

    def read(self, indices: Sequence[int], as_text: Collection[int]) -> list[Cells]:
        within = [line for line in self.rows if self.layout.first <= line <= (self.last or line)]
        lines = [line for line in within if not _is_comment(self.rows[line])]
        if skipped := len(within) - len(lines):
            self.note(f"Skipped {counted(skipped, 'comment line')} among the data.")
        top = max(len(lines) - _FOOTNOTES, 0)
        foot = self.without_footnotes([_record(line, self.rows[line]) for line in lines[top:]])
        self.lines = lines[: top + len(foot)]
        for row, line in enumerate(self.lines):
            if row < TOP or row >= len(self.lines) - FOOT:
                self.marks.remember(row, _record(line, self.rows[line]).cells)
        self.finish(self.lines[top:], len(self.lines))
        return [from_objects(self.rows[line][j] for line in self.lines) for j in indices]
