"""The one shape that every experiment's answer takes."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import Struct

from lsqlab.arrays import Table
from lsqlab.errors import LsqlabError, suggestion
from lsqlab.tables import representative_rows, row_count, taken

SAVED_ROWS = 10_000
MATRIX_ROWS = 200  # the largest matrix that a saved run holds


class View(Struct, frozen=True, omit_defaults=True):
    """One table as it is shown, with the sentences under it."""

    title: str
    table: str | None  # None shows entries of the summary
    columns: list[str]
    caption: str = ""
    rows: list[int] | None = None
    marks: dict[str, int] = {}
    keys: int = 1  # leading columns that name a row


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """A run: `summary[name]` is a single value, and `tables[table][column]` is an array."""

    summary: dict[str, Any]
    tables: dict[str, Table]
    views: list[View]
    notes: list[str] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)
    experiment: str = ""
    provenance: dict[str, Any] = field(default_factory=dict)
    make_curve: Callable[[], Any] | None = None

    @property
    def curve(self) -> Any:
        """A fitted smoothing spline as a `scipy.interpolate.PPoly`."""
        if self.make_curve is None:
            raise LsqlabError(
                "This result has no curve. `lsqlab.spline(result.config)` gives one for a spline."
            )
        return self.make_curve()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the run as JSON."""
        from lsqlab.runs.store import save

        save(self, path)

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Draw the run's picture as PNG, SVG or PDF."""
        from lsqlab.render.picture import save_picture

        save_picture(self, path)

    def to_frame(self, table: str | None = None) -> Any:
        """A table, by default the first, as a pandas data frame."""
        import pandas

        name = table or next(iter(self.tables))
        if name not in self.tables:
            raise LsqlabError(f"There is no table {name!r}. {suggestion(name, self.tables)}")
        return pandas.DataFrame(self.tables[name])

    def __repr__(self) -> str:
        from lsqlab.render.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from lsqlab.render.html import fragment

        return fragment(self)


def abridged(result: Result) -> Result:
    """The result as it is saved: long per-point tables thinned, and a large matrix left out."""
    tables, notes = {}, list(result.notes)
    for name, table in result.tables.items():
        count = row_count(table)
        if name == "matrix" and count > MATRIX_ROWS and len(table) > MATRIX_ROWS:
            notes.append(
                f"The saved run leaves out `matrix`, which has {count:,} rows. --export and Python give it."
            )
        elif "row" in table and count > SAVED_ROWS:
            tables[name] = taken(table, representative_rows(table, SAVED_ROWS))
            which = (
                "the most influential, and an even spread of the rest"
                if "cooks_distance" in table
                else "evenly spread"
            )
            notes.append(
                f"The saved run keeps {SAVED_ROWS:,} of the {count:,} rows of `{name}`: {which}. --export "
                "and Python give all."
            )
        else:
            tables[name] = table
    return replace(result, tables=tables, notes=notes)
