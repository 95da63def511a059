"""What commands share on the way out: messages, progress, and the files that they write."""

import os
import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from lsqlab.errors import LsqlabError, counted
from lsqlab.files import local_path
from lsqlab.record import Record, abridged
from lsqlab.render import terminal
from lsqlab.render.cells import printable
from lsqlab.render.contents import USUAL, Request, chosen_views
from lsqlab.render.picture import own_matplotlib, save_picture
from lsqlab.runs import store
from lsqlab.runs.document import encode


class Format(Enum):
    TEXT = "text"
    MARKDOWN = "markdown"
    LATEX = "latex"


Run = Annotated[Path, typer.Argument(help="A saved run.", show_default=False)]
Json = Annotated[bool, typer.Option("--json", help="Print the saved-run document, and nothing else.")]
Export = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write every table, whole, as DIR/NAME.csv.")
]
Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the picture: .png, .svg or .pdf.")]
All = Annotated[bool, typer.Option("--all", help="Print every table, and every note in full.")]
Tables = Annotated[
    list[str] | None, typer.Option("--table", "--tables", metavar="NAME", help="Print this table, whole.")
]
Panels = Annotated[
    list[str] | None, typer.Option("--panel", "--panels", metavar="NAME", help="Draw only this panel.")
]
Formats = Annotated[Format, typer.Option(help="How to write the tables.")]
Workers = Annotated[
    int | None, typer.Option(metavar="N", help="Cores to use; all by default. Results do not depend on it.")
]
_QUIET_SECONDS = 0.5


def tell(message: str) -> None:
    """To standard error. Only a terminal gets wrapped lines, so that logs can be searched.

    An error's further lines, such as a preview of a file, keep their layout.
    """
    text, *details = map(printable, message.split("\n") if message.startswith("Error: ") else [message])
    if sys.stderr.isatty():
        text = textwrap.fill(
            text,
            min(terminal.console(stderr=True).width, 100),
            break_long_words=False,
            break_on_hyphens=False,
        )
    print(text, *details, sep="\n", file=sys.stderr)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, which appears only if the work is slow."""
    started, bars = time.monotonic(), list[Any]()
    with ExitStack() as stack:

        def advance(done: int, total: int) -> None:
            if not bars and sys.stderr.isatty() and time.monotonic() - started > _QUIET_SECONDS:
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=terminal.console(stderr=True), transient=True))
                bars.extend([bar, bar.add_task(label)])
            if bars:
                bars[0].update(bars[1], completed=done, total=total)

        yield advance


class Showing(NamedTuple):
    """What the flags say to print and draw. They choose for this once, so a saved run does not keep them."""

    request: Request = USUAL
    format: Format = Format.TEXT
    panels: Sequence[str] = ()


def showing(
    everything: bool, tables: list[str] | None, format: Format, panels: list[str] | None, as_json: bool
) -> Showing:
    if everything and tables:
        raise LsqlabError("--all and --table contradict each other. Give one of them.")
    if as_json and format is not Format.TEXT:
        raise LsqlabError("--json and --format contradict each other. Give one of them.")
    return Showing(Request(_names(tables), everything), format, _names(panels))


def _names(flags: list[str] | None) -> list[str]:
    return [name.strip() for text in flags or () for name in text.split(",")]


def present(
    result: Record,
    as_json: bool,
    export: Path | None,
    plot: Path | None,
    how: Showing = Showing(),  # noqa: B008 - it is frozen
    messages: Sequence[str] = (),
) -> None:
    """Write the files that were asked for, then print, so that a closed pipe loses nothing.

    `messages` say what was done before, so they are told whatever goes wrong here.
    """
    told = list(messages)
    try:
        chosen_views(result, how.request)  # refuses an unknown table before any file is written
        told = _write_files(result, export, plot, how.panels) + told
        told = _print(result, how, as_json, told) + told
        sys.stdout.flush()
    finally:
        for message in told:
            tell(message)


def _write_files(result: Record, export: Path | None, plot: Path | None, panels: Sequence[str]) -> list[str]:
    messages = []
    if plot is not None:
        with own_matplotlib():
            notes = save_picture(result, plot, store.inputs_of(result), panels)
        messages += [*(f"Note: {note}" for note in notes), f"Drew {plot}"]
    elif panels:
        messages.append("Note: --panel chooses a part of the picture. Add --plot FILE to draw it.")
    if export is not None:
        from lsqlab.runs.export import export as write_tables

        messages.append(f"Exported {counted(len(write_tables(result, export)), 'table')} to {export}")
    return messages


def _print(result: Record, how: Showing, as_json: bool, after: Sequence[str]) -> list[str]:
    """Returns the notes, which do not belong on standard output."""
    if as_json:
        sys.stdout.buffer.write(encode(abridged(result)))
        return terminal.told_notes(result, how.request)
    if how.format is Format.TEXT:
        out = terminal.console()
        page = terminal.page(out, result, how.request, after)
        terminal.print_page(out, page)
        return page.notes
    from lsqlab.render.paper import for_paper

    text, messages = for_paper(result, how.request, how.format.value)
    sys.stdout.write(text)
    return terminal.told_notes(result, how.request) + messages


def saved_run(path: Path) -> Record:
    """A run by its path, or by its name in `runs/`."""
    places = [path, store.RUNS / path, store.RUNS / f"{path}.json", store.BASELINE / f"{path}.json"]
    return store.load(next((place for place in places if os.path.isfile(local_path(place))), path))  # noqa: PTH113
