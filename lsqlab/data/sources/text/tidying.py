"""Making a block of text regular enough for Arrow, which wants a row of one width on every line."""

import re
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.encoding import decode
from lsqlab.data.layout.records import COMMENT, SPACES


class Lines(NamedTuple):
    """Those of a block, counted from 0."""

    total: int
    rows: Array | None = None  # the line of each, unless every line is a row
    unusual: tuple[tuple[int, str], ...] = ()  # the comments, and the first row of each other width and end


def tidied(content: bytes, separator: str, width: int) -> tuple[bytes, Lines] | None:
    """Less blank lines and comments, with empty last cells added or cut. None if that cannot help."""
    mark, lines = separator.encode(), content.splitlines()
    blank = rb"(?P<blank>[ \t%s]*+\Z)" % re.escape(mark)
    apart = re.compile(rb"(?P<comment>%s)|%s|\W*+\Z" % (COMMENT.pattern.encode(), blank)).match
    kept, rows, comments, widths = [], [], [], dict[tuple[int, int], int]()
    for at, line in enumerate(lines):
        if found := apart(line):
            if not found.lastgroup:  # it may be blank in some other script
                return None
            if found.lastgroup == "comment":
                comments.append(at)
            continue
        if (count := line.count(mark) + 1) != width and separator != SPACES and b'"' not in line:
            widths.setdefault((count, len(line) - len(line.rstrip(mark))), at)
            line = (
                line + mark * (width - count) if count < width else line.removesuffix(mark * (count - width))
            )
        kept.append(line)
        rows.append(at)
    if len(rows) == len(lines) and not widths:
        return None
    unusual = tuple((at, decode(lines[at])) for at in sorted([*comments, *widths.values()]))
    return b"\n".join([*kept, b""]), Lines(len(lines), np.array(rows, np.intp), unusual)
