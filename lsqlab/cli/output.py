"""What commands share on the way out: messages, progress, and the files that they write."""

import sys
import textwrap
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from lsqlab.record import Record, abridged
from lsqlab.render import terminal
from lsqlab.render.cells import printable
from lsqlab.render.picture import save_picture
from lsqlab.runs import store
from lsqlab.runs.document import encode

Run = Annotated[Path, typer.Argument(help="A saved run.", show_default=False)]
Json = Annotated[bool, typer.Option("--json", help="Print the saved-run document, and nothing else.")]
Export = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write every table, whole, as DIR/NAME.csv.")
]
Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the picture: .png, .svg or .pdf.")]
Workers = Annotated[
    int | None, typer.Option(metavar="N", help="Cores to use; all by default. Results do not depend on it.")
]
_QUIET_SECONDS = 0.5


def tell(message: str) -> None:
    """To standard error. Only a terminal gets wrapped lines, so that logs can be searched."""
    text = printable(message)
    if sys.stderr.isatty():
        text = textwrap.fill(
            text,
            min(terminal.console(stderr=True).width, 100),
            break_long_words=False,
            break_on_hyphens=False,
        )
    print(text, file=sys.stderr)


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


def present(result: Record, as_json: bool, export: Path | None, plot: Path | None) -> None:
    """Write the files that were asked for, then print, so that a closed pipe loses nothing."""
    written = []
    if export is not None:
        from lsqlab.runs.export import export as write_tables

        written.append(f"Exported {len(write_tables(result, export))} tables to {export}")
    if plot is not None:
        save_picture(result, plot)
        written.append(f"Drew {plot}")
    if as_json:
        sys.stdout.buffer.write(encode(abridged(result)))
    else:
        terminal.print_result(terminal.console(), result)
    sys.stdout.flush()
    for note in result.notes:
        tell(f"Note: {note}")
    for message in written:
        tell(message)


def saved_run(path: Path) -> Record:
    """A run by its path, or by its name in `runs/`."""
    places = [path, store.RUNS / path, store.RUNS / f"{path}.json", store.BASELINE / f"{path}.json"]
    return store.load(next((place for place in places if place.is_file()), path))
