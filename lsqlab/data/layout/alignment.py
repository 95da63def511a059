"""Columns that line up, as R prints them. A label may then have spaces, or a cell be blank."""

import math
import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from lsqlab.data.layout.records import Aligned, Record
from lsqlab.data.layout.shape import is_value

_FEWEST_ROWS = 3
_NEARLY_ALL = 0.7  # of the cells; a column of numbers may have blanks
_LINES_ABOVE = 3  # names and units, which may be wider than their columns' cells


class Alignment(NamedTuple):
    separator: Aligned
    changes_cells: bool  # from those that splitting at spaces gives


def alignment_of(records: Sequence[Record], lines: Sequence[int]) -> Alignment | None:
    """None unless the records, as split at their spaces, are padded to line up. `lines` is that key."""
    first, last = [*(lines or [1]), math.inf][:2]
    rows = _longest_run([each for each in records if not each.is_comment and first <= each.line <= last])
    texts = [row.text for row in rows]
    is_padded = any("  " in text.rstrip() for text in texts)
    if len(rows) < _FEWEST_ROWS or not is_padded or any('"' in text or "\t" in text for text in texts):
        return None
    above = [record.text for record in records if record.line < rows[0].line][-_LINES_ABOVE:]
    gaps = [gap for gap in _gaps(texts) if not _is_within_labels(gap, texts, above)]
    aligned = Aligned(tuple(_cut_within(gap, above) for gap in gaps))
    cells = list(map(aligned.cells, texts))
    if not aligned.cuts or any(map(_holds_two_columns, zip(*cells))):
        return None
    return Alignment(aligned, cells != [row.cells for row in rows])


def _longest_run(records: Sequence[Record]) -> list[Record]:
    """Of lines that have values."""
    runs = groupby(records, lambda record: any(map(is_value, record.cells)))
    return max((list(run) for has_values, run in runs if has_values), key=len, default=[])


def _gaps(texts: Sequence[str]) -> list[range]:
    """The places between columns, where every line has a space."""
    width = max(map(len, texts))
    places = zip(*(text.ljust(width) for text in texts))
    filled = "".join(" " if set(place) == {" "} else "x" for place in places)
    return [range(*gap.span()) for gap in re.finditer("(?<=x) +(?=x)", filled)]


def _is_within_labels(gap: range, texts: Sequence[str], above: Sequence[str]) -> bool:
    """A lone space after words, under the middle of a name."""
    if len(gap) > 1 or not above or not above[-1][gap.start : gap.stop].strip():
        return False
    return not all(is_value(text[: gap.start].rpartition(" ")[2]) for text in texts)


def _cut_within(gap: range, above: Sequence[str]) -> int:
    """Where the lines above have a space too, the nearest line first; and at best two, as inside no name."""

    def merit(at: int) -> list[tuple[bool, bool]]:
        return [(not text[at : at + 1].strip(), not text[at : at + 2].strip()) for text in reversed(above)]

    return max(gap, key=merit)


def _holds_two_columns(cells: Sequence[str]) -> bool:
    """As when one line that is out of step closes a gap. Labels may have numbers too, but not nearly all."""
    split = [words for cell in cells if len(words := cell.split()) > 1]
    with_values = max(sum(is_value(words[end]) for words in split) for end in (0, -1))
    return any(all(map(is_value, words)) for words in split) or with_values > _NEARLY_ALL * len(cells)
