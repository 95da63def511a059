"""Tables in the terminal. One that is too wide is split, so that no number is ever cut or wrapped."""

import io
from collections.abc import Iterator

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lsqlab.record import Record
from lsqlab.render.cells import Column, Shown, printable, shown

_GAP = 2
_TEXT_WIDTH = 28  # longer names fold


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def _width(column: Column, roomy: bool) -> int:
    """The least width, with the heading on one line if `roomy` and otherwise wrapped at its spaces."""
    cells = max(map(cell_len, column.cells), default=0) + (column.marked is not None)
    heading = max(map(cell_len, [column.label] if roomy else column.label.split() or [""]))
    return max(min(cells, _TEXT_WIDTH) if column.is_text else cells, heading)


def _panels(view: Shown, width: int) -> Iterator[list[Column]]:
    """Runs of columns that fit, each led by the columns that name the rows."""
    if view.keys > 1 and sum(_width(key, False) + _GAP for key in view.columns[: view.keys]) > 0.6 * width:
        numbers = Column("#", [str(row + 1) for row in range(len(view.columns[0].cells))])
        view = view._replace(columns=[numbers, *view.columns], keys=1)  # too wide to repeat
    keys, panel = view.columns[: view.keys], view.columns[: view.keys + 1]
    for column in view.columns[view.keys + 1 :]:
        if sum(_width(each, False) + _GAP for each in (*panel, column)) - _GAP > width:
            yield panel
            panel = list(keys)
        panel.append(column)
    yield panel


def print_table(out: Console, view: Shown) -> None:
    out.print(Text(view.title, style="bold"))
    for number, panel in enumerate(_panels(view, out.width)):
        roomy = sum(_width(column, True) + _GAP for column in panel) - _GAP <= out.width
        widths = [_width(column, roomy) for column in panel]
        headed = any(column.label for column in panel)
        table = Table(
            box=box.SIMPLE_HEAD, show_header=headed, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False
        )
        table.width = sum(widths) + _GAP * (len(panel) - 1)
        for column, width in zip(panel, widths):
            table.add_column(
                Text(column.label),
                justify="left" if column.is_text else "right",
                width=width,
                overflow="fold",
            )
        for row in zip(*map(_cells, panel)):
            table.add_row(*row)
        if number:
            out.print()
        out.print(table, crop=False, width=max(out.width, table.width))
    if view.caption:
        out.print(Text(view.caption.strip(), style="italic"), width=min(out.width, 100))
    out.print()


def _cells(column: Column) -> Iterator[Text]:
    for row, cell in enumerate(column.cells):
        yield Text("*" + cell, style="bold cyan") if row == column.marked else Text(cell)


def print_result(out: Console, result: Record) -> None:
    for view in result.views:
        print_table(out, shown(result, view))


def as_text(result: Record) -> str:
    text = io.StringIO()
    print_result(Console(file=text, width=80, force_jupyter=False, color_system=None), result)
    return (text.getvalue() + "".join(f"Note: {printable(note)}\n" for note in result.notes)).rstrip()
