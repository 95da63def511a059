"""Drawing a result's picture from its tables alone."""

import io
import os
import warnings
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from lsqlab.errors import LsqlabError
from lsqlab.files import local_path, write_atomically
from lsqlab.record import Record, abridged

FORMATS = ("png", "svg", "pdf")


def picture_format(path: str | os.PathLike[str]) -> str:
    if (kind := local_path(path).suffix.lower().removeprefix(".")) not in FORMATS:
        raise LsqlabError(f"{path}: a picture's name ends in .png, .svg or .pdf.")
    return kind


def picture(result: Record, kind: str) -> bytes:
    """Only what a saved run keeps is drawn, so a picture is as quick at 10⁶ points as at 10⁴."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    from lsqlab.render.plots.style import STYLE

    module = f"lsqlab.render.plots.{result.experiment}"
    if not result.experiment.isalpha() or result.experiment == "style" or find_spec(module) is None:
        raise LsqlabError(f"There is no picture for the experiment {result.experiment!r}.")
    content, style = io.BytesIO(), dict[Any, Any](STYLE)
    with mpl.rc_context(style), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # missing glyphs and empty axes still give a picture
        figure = Figure(layout="constrained")
        try:
            import_module(module).draw(figure, abridged(result))
        except KeyError as error:
            raise LsqlabError(f"The run lacks {error}, which its picture needs. Run it again.") from None
        figure.savefig(content, format=kind)
    return content.getvalue()


def save_picture(result: Record, path: str | os.PathLike[str]) -> None:
    write_atomically(local_path(path), picture(result, picture_format(path)))
