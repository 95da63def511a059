"""Splitting lines of text into cells."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

SPACES, NO_SEPARATOR = " ", "\x1f"
_MOST_BROKEN_CELLS = 500  # cells with line breaks in one row
COMMENT = re.compile(r" *(?:%|#(?!N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?|NULL!|##+[,;\t]))")


class Record(NamedTuple):
    """A row that holds anything, or a comment."""

    line: int
    cells: list[str]
    text: str = ""  # its first line as it stands
    is_comment: bool = False
    fault: str = ""  # "open" if the lines ended inside a quote, and "stray" if a quote cannot be right


class Aligned(str):
    """In the place of a separator: the places at which every line is cut."""

    cuts: tuple[int, ...]

    def __new__(cls, cuts: tuple[int, ...]) -> "Aligned":
        separator = super().__new__(cls, "\x1e")
        separator.cuts = cuts
        return separator

    def holds(self, text: str) -> bool:
        """Whether no word lies across a cut."""
        return not any(text[at : at + 1].strip() for at in self.cuts)

    def cells(self, text: str) -> list[str]:
        """A line that is out of step is split at its spaces."""
        if not self.holds(text):
            return text.split()
        return [text[start:end].strip() for start, end in pairwise((0, *self.cuts, None))]


def is_spaced(separator: str) -> bool:
    return separator == SPACES or isinstance(separator, Aligned)


def starts_as_comment(line: str) -> bool:
    return bool(COMMENT.match(line))


def split_lines(text: str) -> list[str]:
    lines = (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")
    return lines if lines[-1] else lines[:-1]


@cache
def _cell_pattern(separator: str) -> re.Pattern[str]:
    inside, mark = r'(?:[^"]++|"")*+', r" \t" if separator == SPACES else re.escape(separator)
    end = r"[ \t]++" if separator == SPACES else rf" *+[{mark}]"
    return re.compile(
        rf' *+(?:"(?P<quoted>{inside})"|(?P<open>"{inside}\Z)|(?P<bare>[^{mark}]*+))(?:(?P<more>{end})| *+\Z)'
    )


def split_cells(text: str, separator: str) -> list[str] | None:
    """None if the text ends inside a quote. A quote within a cell, such as an inch mark, is itself."""
    if isinstance(separator, Aligned):
        return separator.cells(text)
    if '"' not in text:
        return text.split() if separator == SPACES else [cell.strip() for cell in text.split(separator)]
    cells = []
    for match in _cell_pattern(separator).finditer(text.strip() if separator == SPACES else text):
        if match["open"]:
            return None
        if match["bare"] and "\n" in match["bare"]:
            return None
        cells.append(
            (match["bare"] if match["quoted"] is None else match["quoted"].replace('""', '"')).strip()
        )
        if match["more"] is None:
            break
    return cells


def _continued(lines: Sequence[str], start: int, separator: str) -> tuple[list[str] | str, int]:
    """The cells of a row with line breaks inside quotes, or its fault; and its last line."""
    quoting = (end for end in range(start + 1, len(lines)) if '"' in lines[end])
    for attempt, end in enumerate(quoting):
        if attempt > _MOST_BROKEN_CELLS:
            return "stray", start
        cells = (
            split_cells("\n".join(lines[start : end + 1]), separator) if lines[end].count('"') % 2 else None
        )
        if cells is not None:
            # Two stray quotes, such as ditto marks, would make one row of several whole ones.
            ends = (lines[start], lines[end])
            whole = all(line.count('"') == 1 and line.count(separator) == len(cells) - 1 > 0 for line in ends)
            return ("stray", start) if whole and separator != SPACES else (cells, end)
    return "open", start


def records(
    lines: Sequence[str], first: int, separator: str, is_comment: Callable[[str], bool]
) -> Iterator[Record]:
    """The lines are numbered from `first`."""
    end = -1
    for at, text in enumerate(lines):
        if at <= end:
            continue
        comment = ("#" in text or "%" in text) and is_comment(text)
        cells: list[str] | str | None = split_cells(text, separator)
        if cells is None and not comment:
            cells, end = _continued(lines, at, separator)
        if not isinstance(cells, list):
            yield Record(
                first + at, split_cells(text.replace('"', ""), separator) or [""], text, comment, cells or ""
            )
        elif any(cells):
            yield Record(first + at, cells, text, comment)
