"""Finding the table in a text file: its separator, its header, and the lines that are not data.

A general sniffer takes ragged leading rows for a title and drops them. Here the header is the line
that holds the columns asked for, so no row below it is ever passed over.
"""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from lsqlab.errors import LsqlabError, counted

SPACES, NO_SEPARATOR = " ", "\x1f"
_SEPARATORS = ("\t", ";", "|", ",", NO_SEPARATOR, SPACES)  # a tie goes to the earlier
_HEAD_CHARACTERS = 2**19
_HEAD_RECORDS = 500
_COMMENT = r"^[ ]*#(?!N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?|NULL!|##+[,;\t]).*"
_NUMERIC = re.compile(r"[-+−]?[.,]?\d[\d\s.,;|:/TZ+eE-]*")
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|mean|average):?", re.IGNORECASE)


class Record(NamedTuple):
    line: int
    end: int
    cells: list[str]


class Layout(NamedTuple):
    names: list[str]
    separator: str
    body: str  # the lines below the header, with comments blanked
    lines_above: int
    sample: list[list[str]]
    notes: list[str]
    aligned: bool  # whether spaces separated the cells, so that none can be empty

    def line_of(self, row: int) -> int:
        record = next(islice(records(_lines(self.body), self.separator), row, None), None)
        return self.lines_above + (record.line if record else row + 1)


def folded(name: str) -> str:
    """A column name as it is compared: whatever its case, outer spaces or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r".*\n?", text))


def records(lines: Iterable[str], separator: str) -> Iterator[Record]:
    """The rows that hold anything, with their lines."""
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield Record(line, reader.line_num, cells)
            line = reader.line_num + 1
    except csv.Error:  # a cell of more than 128 kB: this separator has met a stray quote
        return


def _numeric(cells: list[str]) -> list[bool]:
    return [bool(_NUMERIC.fullmatch(cell)) for cell in cells if cell]


class _Guess(NamedTuple):
    score: tuple[int, bool, float]
    separator: str
    width: int
    header: Record | None
    rows: list[Record]


def _guess(lines: list[str], comments: dict[int, str], separator: str, wanted: set[str]) -> _Guess:
    rows = list(islice(records(lines, separator), _HEAD_RECORDS))
    widths = Counter(len(row.cells) for row in rows[len(rows) // 2 :] if row)
    width, usual = widths.most_common(1)[0] if rows else (0, 0)
    regular = usual / widths.total() if width > 1 else 0.5 * (separator == NO_SEPARATOR)
    candidates = [row for row in rows if not all(_numeric(row.cells))]
    first = next((row for row in rows if len(row.cells) == width or all(_numeric(row.cells))), None)
    if first and first.line - 1 in comments:  # NumPy writes its header as a comment
        text = comments[first.line - 1]
        for form in (re.sub(r"^\s*#+\s*", "", text), text):
            candidates += [
                Record(first.line - 1, first.line - 1, row.cells) for row in records([form], separator)
            ]

    def merit(row: Record) -> tuple[int, bool]:
        return len(wanted & set(map(folded, row.cells))), len(row.cells) == width

    header = max(candidates, key=merit, default=None)
    if header is None or not merit(header)[0]:
        header = first if first and not any(_numeric(first.cells)) else None
        above = header.line if header else first.line - 1 if first else 0
        return _Guess((0, True, regular), separator, width, header, [row for row in rows if row.line > above])
    below = [row for row in rows if row.line > header.line]
    fits = len(header.cells) in (width, width - 1)
    return _Guess((merit(header)[0], fits, regular), separator, width, header, below)


def find_layout(text: str, wanted: Collection[str], where: str) -> Layout:
    head = text[:_HEAD_CHARACTERS].split("\n")[: -1 if len(text) > _HEAD_CHARACTERS else None]
    identifiers = head[len(head) // 2 :] and all(re.match(r"#\w|$", line) for line in head[len(head) // 2 :])
    comment = re.compile(r"^#(?!\w).*" if identifiers else _COMMENT, re.MULTILINE)
    comments = {number: line for number, line in enumerate(head, 1) if comment.match(line)}
    lines = ["\n" if number in comments else line + "\n" for number, line in enumerate(head, 1)]
    present = [mark for mark in _SEPARATORS if mark == NO_SEPARATOR or any(mark in line for line in lines)]
    names_wanted = set(map(folded, wanted))
    guess = max(
        (_guess(lines, comments, mark, names_wanted) for mark in present), key=lambda found: found.score
    )
    _, separator, width, header, rows = guess
    if not rows:
        raise LsqlabError(f"{where}: found no rows of data. Check that the file was saved whole.")
    above = header.end if header else rows[0].line - 1
    body, notes = text[sum(len(line) + 1 for line in head[:above]) :], []
    if header is None:
        names = [f"column{j + 1}" for j in range(max(width, len(rows[0].cells)))]
        notes.append(f"There is no header: the data start on line {above + 1}, as column1, column2, ...")
    else:
        names = header.cells
        if header.line > 1:
            notes.append(f"The header is on line {header.line}; the lines above it were skipped.")
        labelled = all(len(row.cells) == width and row.cells[-1] for row in rows[:5])
        if len(names) == width - 1 and labelled and separator in (SPACES, "\t"):  # as R writes row names
            names = ["", *names]
            notes.append("The header is one name short, so the first column was taken as row names.")
    if "#" in body:
        body, skipped = comment.subn("", body)
        notes += [f"Skipped {counted(skipped, 'comment line')} among the data."] * bool(skipped)
    aligned = separator == SPACES
    if aligned:
        body, separator = _with_tabs(body), "\t"
    layout = Layout(names, separator, body, above, [row.cells for row in rows], notes, aligned)
    _refuse_totals(layout, where)
    return layout


def _with_tabs(body: str) -> str:
    if '"' not in body:
        return "\n".join("\t".join(line.split()) for line in body.split("\n"))
    return "\n".join("\t".join(re.findall(r'"[^"]*"|\S+', line)) for line in body.split("\n"))


def _refuse_totals(layout: Layout, where: str) -> None:
    """A spreadsheet's totals are numbers in the right columns, and would pass for one more point."""
    tail = layout.body[-4096:].split("\n")[len(layout.body) > 4096 :]
    for row in list(records(tail, layout.separator))[-3:]:
        for label in filter(_TOTAL.fullmatch, row.cells):
            if layout.body.count(label) == 1 and sum(map(bool, row.cells)) > 1:
                line = layout.lines_above + layout.body.count("\n", 0, layout.body.index(label)) + 1
                raise LsqlabError(
                    f"{where}, line {line}: {label!r} marks a summary row, which is not an observation. "
                    "Delete the row, or start it with #."
                )
