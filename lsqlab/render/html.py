"""Results as HTML: tables for a notebook, and one self-contained page for a report."""

import base64
from collections.abc import Iterable
from functools import cache
from typing import Any

from lsqlab.record import Record
from lsqlab.render.cells import printable, shown
from lsqlab.render.command import command, spelled
from lsqlab.render.picture import picture


@cache
def _templates() -> Any:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lsqlab.render"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"printable": printable, "spelled": spelled}
    return environment


def _tables(result: Record) -> dict[str, Any]:
    return {"views": [shown(result, view) for view in result.views], "notes": result.notes}


def fragment(result: Record) -> str:
    return str(_templates().get_template("tables.html").render(_tables(result)))


def report(runs: Iterable[tuple[str, Record]]) -> str:
    """A page with each named run's settings, picture, tables and command."""
    sections = [
        {"name": name, "result": result, "command": command(result), **_tables(result)}
        | {"picture": base64.b64encode(picture(result, "png")).decode()}
        for name, result in runs
    ]
    return str(_templates().get_template("report.html").render(sections=sections))
