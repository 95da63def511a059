"""The one shape that every experiment's answer takes, as plain data."""

from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import Struct

from lsqlab.arrays import Table
from lsqlab.deferred import Deferred, as_held
from lsqlab.tables import representative_rows, row_count, taken

SAVED_ROWS = 10_000
MATRIX_ROWS = 200  # the largest matrix that a saved run holds
_FOR_ONE_PICTURE = ("intervals", "fits", "noise_histogram")  # a study draws none of these


class View(Struct, frozen=True, omit_defaults=True):
    """One table as it is shown, with the sentences under it. With no columns, it is only the sentences."""

    title: str
    table: str | None  # None shows entries of the summary
    columns: list[str]
    caption: str = ""
    rows: list[int] | None = None
    marks: dict[str, int] = {}
    keys: int = 1  # leading columns that name a row
    extra: bool = False  # whether it is printed only on request
    name: str = ""  # for `--table`, where several views share a table
    digits: dict[str, int] = {}  # significant digits, for a column that needs more than its usual format
    spare: list[str] = []  # columns to leave out, in this order, before a wide table is split
    named: list[int] = []  # rows that the caption speaks of, which stay when the table is cut
    dates: dict[str, tuple[str, str]] = {}  # the unit and origin of each column that holds dates or times


@dataclass(frozen=True, repr=False, eq=False)
class Record:
    """A run: `summary[name]` is a single value, and `tables[table][column]` is an array."""

    summary: dict[str, Any]
    tables: dict[str, Table]
    views: list[View]
    notes: list[str] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)
    experiment: str = ""
    provenance: dict[str, Any] = field(default_factory=dict)
    routine: dict[str, str] = field(default_factory=dict)  # the brief form of each routine note
    model: Any = None  # what predicting needs: a Predictor, or in a loaded run its JSON, still unparsed
    read_from: tuple[str, ...] = ()  # the config or run behind it, which no output may replace; not saved


def _is_left_out(result: Record, name: str, table: Table) -> bool:
    if result.experiment == "study" and name in _FOR_ONE_PICTURE:
        return all(view.table != name for view in result.views)
    return name == "replicates" or (name == "matrix" and min(row_count(table), len(table)) > MATRIX_ROWS)


def abridged(result: Record) -> Record:
    """The result as it is saved: long per-point tables thinned, and bulky raw ones left out."""
    tables, notes = {}, list(result.notes)
    for name, held in as_held(result.tables).items():
        table = held.known if isinstance(held, Deferred) else held
        count = row_count(table)
        if _is_left_out(result, name, table):
            notes.append(
                f"The saved run leaves out `{name}`, which has {count:,} rows. --export and Python give it."
            )
        elif "row" in table and count > SAVED_ROWS:
            rows = representative_rows(table, SAVED_ROWS)
            tables[name] = held.at(rows) if isinstance(held, Deferred) else taken(table, rows)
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
            tables[name] = result.tables[name]
    routine = result.routine | dict.fromkeys(notes[len(result.notes) :], "the saved run is abridged")
    return replace(result, tables=tables, notes=notes, routine=routine)
