"""One table or sentence as lines of styled text."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from lsqlab.render.cells import Column, Shown
from lsqlab.render.columns import GAP, Part, parts

PROSE_WIDTH = 100  # longer lines of prose are hard to read


def wrapped(out: Console, text: str, style: str = "", width: int | None = None) -> list[Text]:
    lines = list(Text(text, style=style).wrap(out, width or min(out.width, PROSE_WIDTH), overflow="fold"))
    for line in lines:
        line.rstrip()
    return lines


def view_lines(out: Console, view: Shown) -> list[Text]:
    """Its title, table and caption, and a blank line. Nothing, if it has nothing to say."""
    if not view.columns and not view.caption:
        return []
    lines = wrapped(out, view.title, "bold") if view.title else []
    for number, part in enumerate(parts(view, out.width) if view.columns else []):
        if number:
            lines.append(Text())
        lines += _part_lines(out, part)
    if view.caption:
        lines += wrapped(out, view.caption, "italic" if view.columns else "")
    return [*lines, Text()]


def _part_lines(out: Console, part: Part) -> Iterator[Text]:
    if any(column.label for column in part.columns):
        labels = [Text(column.label, style="bold") for column in part.columns]
        yield from _row(out, part, labels, at_foot=True)
        yield Text("─" * (sum(part.widths) + GAP * (len(part.widths) - 1)))
    for cells in zip(*map(_styled, part.columns)):
        yield from _row(out, part, cells)


def _styled(column: Column) -> Iterator[Text]:
    for row, cell in enumerate(column.cells):
        yield Text("*" + cell, style="bold cyan") if row == column.marked else Text(cell)


def _row(out: Console, part: Part, cells: Sequence[Text], *, at_foot: bool = False) -> Iterator[Text]:
    """A row takes as many lines as its most folded cell. The other cells stand at its head or its foot."""
    folded = [
        [cell] if cell_len(cell.plain) <= width else wrapped(out, cell.plain, str(cell.style), width)
        for cell, width in zip(cells, part.widths)
    ]
    height = max(map(len, folded))
    for lines in folded:
        at = 0 if at_foot else len(lines)
        lines[at:at] = [Text()] * (height - len(lines))
    for pieces in zip(*folded):
        line = Text()
        for piece, column, width in zip(pieces, part.columns, part.widths):
            room = " " * (width - cell_len(piece.plain))
            line.append("" if column.is_text else room).append(piece).append(room if column.is_text else "")
            line.append(" " * GAP)
        line.rstrip()
        yield line
