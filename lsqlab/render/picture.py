"""Drawing a result's picture from its tables alone. Matplotlib's global settings are never touched."""

import io
import os
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lsqlab.errors import LsqlabError
from lsqlab.files import NO_INPUTS, Inputs, local_path, write_atomically
from lsqlab.record import Record, abridged

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")
DPI = 130
_ONE_AT_A_TIME = threading.RLock()  # Matplotlib is not safe on several threads


class Drawn(NamedTuple):
    figure: "Figure"
    notes: list[str]


def picture_format(path: str | os.PathLike[str]) -> str:
    if (kind := local_path(path).suffix.lower().removeprefix(".")) not in FORMATS:
        raise LsqlabError(f"{path}: a picture's name ends in .png, .svg or .pdf.")
    return kind


def _import_matplotlib() -> None:
    """Its import fails if MPLBACKEND names a backend that is not installed, though pictures need none."""
    if "matplotlib" in sys.modules or not (backend := os.environ.get("MPLBACKEND")):
        return
    del os.environ["MPLBACKEND"]
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = backend
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = backend  # as the import itself would have


@contextmanager
def own_matplotlib() -> Iterator[None]:
    """For the command line, whose process is its own: SVG keeps text as text, and notes replace warnings."""
    _import_matplotlib()
    import matplotlib

    with matplotlib.rc_context({"svg.fonttype": "none", "text.usetex": False}), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def draw(result: Record, panels: Sequence[str] = ()) -> Drawn:
    """Only what a saved run keeps is drawn, so a picture is as quick at 10⁶ points as at 10⁴."""
    with _ONE_AT_A_TIME, np.errstate(all="ignore"):
        _import_matplotlib()
        from lsqlab.render.plots import chosen_panels
        from lsqlab.render.plots.sheet import Sheet

        result, sheet = abridged(result), Sheet()
        try:
            for panel in chosen_panels(result, panels, sheet.notes):
                panel.draw(sheet, result)
        except KeyError as error:
            raise LsqlabError(f"The run lacks {error}, which its picture needs. Run it again.") from None
        return Drawn(sheet.finished(), sheet.notes)


def encoded(figure: "Figure", kind: str) -> bytes:
    content = io.BytesIO()
    with _ONE_AT_A_TIME, np.errstate(all="ignore"):
        figure.savefig(content, format=kind, dpi=DPI)
    return content.getvalue()


def save_picture(
    result: Record, path: str | os.PathLike[str], inputs: Inputs = NO_INPUTS, panels: Sequence[str] = ()
) -> list[str]:
    """Returns the notes on the picture."""
    kind = picture_format(path)
    figure, notes = draw(result, panels)
    write_atomically(Path(path), encoded(figure, kind), inputs)
    return notes


def plot(
    result: Record, path: str | os.PathLike[str] | None, panels: str | Sequence[str] | None, inputs: Inputs
) -> "Figure | None":
    """For Python: write the picture or, with no path, give the figure. A note on it becomes a warning."""
    names = [panels] if isinstance(panels, str) else list(panels or ())
    figure, notes = draw(result, names) if path is None else (None, save_picture(result, path, inputs, names))
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return figure
