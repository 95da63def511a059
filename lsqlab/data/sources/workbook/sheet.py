"""One sheet as a table."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date, time, timedelta
from typing import IO, Any

from lsqlab.config.keys import Settings
from lsqlab.data.cells import Cells
from lsqlab.data.layout.dialect import last_stated_line
from lsqlab.data.layout.marks import FOOT, TOP
from lsqlab.data.layout.records import Record
from lsqlab.data.layout.search import SAMPLE, find_layout
from lsqlab.data.sources.grid import Grid
from lsqlab.data.sources.objects import from_objects
from lsqlab.data.sources.workbook.book import chosen_sheet, rows_of
from lsqlab.data.sources.workbook.stored import Stored
from lsqlab.data.spelling.labels import label_of
from lsqlab.errors import LsqlabError, counted

_FOOTNOTES = 2000  # rows at the end of a sheet, among which they are sought
_SHOWN_DIGITS = 15  # past which a spreadsheet hides a number's rounding, so that 0.1 + 0.2 is 0.3
_LONGEST_TIME = 366  # days; a cell of more is a date


def _is_comment(row: Sequence[Any]) -> bool:
    """`#1` beside numbers is an id. A row is commented out by `# `."""
    first = row[0]
    if not isinstance(first, str) or not first.startswith("#") or first == "#N/A":
        return False
    return first.startswith("# ") or all(isinstance(cell, str) for cell in row)


def _record(line: int, row: Sequence[Any]) -> Record:
    cells = [label_of(cell) for cell in row]
    return Record(line, cells, "\t".join(cells), _is_comment(row))


def _as_shown(cell: Any) -> Any:
    return float(f"{cell:.{_SHOWN_DIGITS}g}") if isinstance(cell, float) and not cell.is_integer() else cell


class Sheet(Grid):
    decimal = None  # a number that was kept as text could be from anywhere

    def __init__(self, label: str, file: IO[bytes], wanted: Collection[str], settings: Settings) -> None:
        sheet = chosen_sheet(file, label, settings.sheet, wanted)
        (rows, self.copies), self.stored = rows_of(sheet), Stored(file, sheet.name)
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
        lines = self._without_merged(lines, indices)
        top = max(len(lines) - _FOOTNOTES, 0)
        foot = self.without_footnotes([_record(line, self.rows[line]) for line in lines[top:]])
        self.lines = lines[: top + len(foot)]
        for row, line in enumerate(self.lines):
            if row < TOP or row >= len(self.lines) - FOOT:
                self.marks.remember(row, _record(line, self.rows[line]).cells)
        self.finish(self.lines[top:], len(self.lines))
        self._require_calculated(indices)
        self._restore_times(indices)
        columns = {j: [self.rows[line][j] for line in self.lines] for j in indices}
        return [
            from_objects(map(_as_shown, cells) if j in as_text else cells) for j, cells in columns.items()
        ]

    def _require_calculated(self, indices: Sequence[int]) -> None:
        lines = set(self.lines)
        for line, column, *_ in self.stored.uncalculated(indices):
            if line in lines:
                raise LsqlabError(
                    f"{self.label}, line {line}, column {self.name(column)!r}: this formula was never worked "
                    "out. Open the workbook in a spreadsheet program, let it calculate, and save it; "
                    "or if the line is not data, leave it out with `lines`."
                )

    def _without_merged(self, lines: list[int], indices: Sequence[int]) -> list[int]:
        """A record that is merged over several lines, as beside a long remark, is one row."""
        kept = [line for line in lines if not all((line, j) in self.copies for j in indices)]
        if repeats := len(lines) - len(kept):
            self.note(f"Skipped {counted(repeats, 'line')} whose used cells are all merged with those above.")
        return kept

    def _restore_times(self, indices: Sequence[int]) -> None:
        """In a format such as h:mm, calamine gives 30 hours as a day of 1900, and −2 minutes as 23:58."""
        timed = {j for j in indices if any(isinstance(self.rows[line][j], time) for line in self.lines)}
        for line, column, value, _ in self.stored.cells(timed):
            if line in self.rows and isinstance(self.rows[line][column], date | time):
                with suppress(ValueError):  # a date may also be stored as text
                    if abs(days := float(value)) < _LONGEST_TIME and not 0 <= days < 1:
                        self.rows[line][column] = timedelta(milliseconds=round(days * 86_400_000))
