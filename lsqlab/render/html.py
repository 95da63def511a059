"""Results as HTML: a picture and tables for a notebook, and one self-contained page for a report."""

import base64
from collections.abc import Iterable
from functools import cache
from typing import Any

from lsqlab.errors import LsqlabError
from lsqlab.record import Record
from lsqlab.render.cells import printable, shown
from lsqlab.render.command import command, spelled
from lsqlab.render.contents import USUAL, chosen_notes, chosen_views
from lsqlab.render.picture import draw, encoded


@cache
def _templates() -> Any:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lsqlab.render"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"printable": printable, "spelled": spelled}
    return environment


def _picture(result: Record) -> tuple[str, list[str]]:
    """A PNG in base 64, and notes. A run with no picture still shows its tables."""
    try:
        figure, notes = draw(result)
    except LsqlabError as error:
        return "", [str(error)]
    return base64.b64encode(encoded(figure, "png")).decode(), notes


def _run(result: Record) -> dict[str, Any]:
    """The tables that the terminal prints, and the others folded away."""
    usual, (picture, notes) = chosen_views(result, USUAL), _picture(result)
    return {
        "result": result,
        "picture": picture,
        "views": [shown(result, view) for view in usual],
        "notes": chosen_notes(result, USUAL) + notes,
        "more_views": [shown(result, view) for view in result.views if view not in usual],
        "more_notes": list(result.routine),
    }


def fragment(result: Record) -> str:
    return str(_templates().get_template("run.html").render(run=_run(result)))


def report(runs: Iterable[tuple[str, Record]]) -> str:
    """A page with each named run's settings, picture, tables and command."""
    sections = [{"name": name, "command": command(result), **_run(result)} for name, result in runs]
    return str(_templates().get_template("report.html").render(sections=sections))
