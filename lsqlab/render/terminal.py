"""A run in the terminal: by default one screenful, which ends by saying what else there is."""

import io
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from lsqlab.errors import listing
from lsqlab.record import SAVED_ROWS, Record, View
from lsqlab.render import contents
from lsqlab.render.cells import Shown, printable, shown
from lsqlab.render.columns import doubled, narrowed
from lsqlab.render.contents import USUAL, Request
from lsqlab.render.lines import view_lines, wrapped

MOST_LINES = 45
_FEWEST_ROWS = 6  # a table cut shorter says too little; later tables are left out instead
_PREVIEW_ROWS = 10  # of a table with no view, under --all
_FLAGS = "More with --all, or --table NAME: "
_PYTHON = "All is in `summary` and `tables`: "


class Page(NamedTuple):
    lines: list[Text]
    more: list[str]  # the names of the tables that were cut or left out
    notes: list[str]


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def whole_views(result: Record, request: Request, width: int) -> list[Shown]:
    """The views with all their rows and columns. Everything ends with a glimpse of each other table."""
    views = [shown(result, view, SAVED_ROWS) for view in contents.chosen_views(result, request)]
    for name in contents.without_view(result) if request.everything else []:
        view = shown(result, contents.whole_table(result, name), _PREVIEW_ROWS)
        spare = tuple(column.name for column in view.columns[: view.keys : -1])
        glimpse = narrowed(view._replace(spare=spare), width)
        if glimpse.is_cut:
            glimpse = glimpse._replace(caption=f"--table {printable(name)} prints the rest.")
        views.append(glimpse)
    return views


def _lines(out: Console, views: Sequence[Shown]) -> list[Text]:
    return [line for view in views for line in view_lines(out, view)]


def _cut(
    out: Console, result: Record, views: Sequence[View], rows: int, *, tight: bool = True
) -> list[Shown]:
    cut = [narrowed(shown(result, view, rows), out.width) for view in views]
    return [doubled(view, out.width) for view in cut] if tight else cut


def _shorter(result: Record, view: View) -> list[list[View]]:
    """What may stand for a view, the longest first. A table's caption cannot, without its rows."""
    if view.table is not None or not (columns := shown(result, view).columns):
        return [[]]
    values = ", ".join(f"{label} {value}" for label, value in zip(columns[0].cells, columns[1].cells))
    return [[View("", None, [], text)] for text in (f"{view.title}: {values}. {view.caption}", view.caption)]


def _screenful(out: Console, result: Record, room: int) -> tuple[list[View], list[Shown]]:
    """The views that fit in so many lines, and how they are shown. A sentence is never left out."""

    def fits(rows: int, tight: bool = True) -> bool:
        return len(_lines(out, _cut(out, result, views, rows, tight=tight))) <= room

    views = contents.chosen_views(result, USUAL)
    if fits(MOST_LINES, tight=False):
        return views, _cut(out, result, views, MOST_LINES, tight=False)
    tables = [view for view in views if not contents.is_sentence(view)]
    for view in [] if contents.configured(result) else tables[:0:-1]:
        before, after = views[: views.index(view)], views[views.index(view) + 1 :]
        for stand_in in _shorter(result, view):
            if not fits(_FEWEST_ROWS):
                views = [*before, *stand_in, *after]
    counts = range(MOST_LINES, _FEWEST_ROWS, -1)
    rows = MOST_LINES - bisect_left(counts, True, key=fits)
    return views, _cut(out, result, views, rows)


def closing_line(names: Sequence[str], width: int = 80, lead: str = _FLAGS) -> str:
    """As many of the names as one line holds."""
    lines = [printable(lead + listing(names, most)) for most in range(len(names), 0, -1)]
    return next((line for line in lines if len(line) <= width), lines[-1]) if lines else ""


def _height(out: Console, messages: Sequence[str]) -> int:
    return sum(len(wrapped(out, message)) for message in messages)


def told_notes(result: Record, request: Request, printed: Sequence[View] | None = None) -> list[str]:
    return [f"Note: {note}" for note in contents.chosen_notes(result, request, printed)]


def page(out: Console, result: Record, request: Request = USUAL, after: Sequence[str] = ()) -> Page:
    """`after` are the messages that will follow the notes, and share the screen."""
    if request.is_usual:
        room = MOST_LINES - 1 - _height(out, [*told_notes(result, request), *after])  # 1 for the closing line
        views, tables = _screenful(out, result, room)
    else:
        views, tables = contents.chosen_views(result, request), whole_views(result, request, out.width)
    shortened = [view for view, table in zip(views, tables) if table.is_cut and request.is_usual]
    rest = [*map(contents.name_of, shortened), *contents.left_out(result, views)]
    more = [] if request.everything else list(dict.fromkeys(rest))
    return Page(_lines(out, tables), more, told_notes(result, request, views))


def print_page(out: Console, found: Page) -> None:
    closing = [Text(closing_line(found.more, out.width), style="dim")] if found.more else []
    print_lines(out, found.lines + closing)


def print_lines(out: Console, lines: Sequence[Text]) -> None:
    if lines:
        out.print(Text("\n").join(lines), soft_wrap=True)


def print_plainly(out: Console, result: Record) -> None:
    """Every view, with the terms as they are stored, and no word of other tables."""
    print_lines(out, _lines(out, [shown(result, view, as_stored=True) for view in result.views]))


def as_text(result: Record) -> str:
    out = Console(file=io.StringIO(), width=80, force_jupyter=False, color_system=None)
    found = page(out, result)
    closing = [closing_line(list(result.tables), out.width, _PYTHON)] if found.more else []
    return "\n".join([*(line.plain for line in found.lines), *closing, *map(printable, found.notes)]).rstrip()
