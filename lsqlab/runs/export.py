"""Writing every table, whole, as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.config.keys import Settings
from lsqlab.errors import LsqlabError
from lsqlab.files import local_path, write_atomically, writing
from lsqlab.machine.parallel import slices
from lsqlab.quantities import quantity
from lsqlab.record import Record
from lsqlab.runs.store import inputs_of
from lsqlab.tables import row_count

_CELLS_AT_ONCE = 2**17
_LONGEST_HEADER = 2**24  # bytes
# Names that a user's table may well have too. Any key may lead a study's tables.
_COMMON_NAMES = {"x", "y", "weight", "group", *Settings.__struct_fields__}


def export(result: Record, folder: Path, also: Iterable[str | Path] = ()) -> list[Path]:
    """`also` names inputs that the run itself does not."""
    if odd := [name for name in result.tables if not name.isidentifier()]:
        raise LsqlabError(f"The table {odd[0]!r} cannot name a file. Restore the run, or run it again.")
    paths = [folder / f"{name}.csv" for name in result.tables]
    inputs = inputs_of(result, also=also)
    for path, table in zip(paths, result.tables.values()):  # before the first is written
        inputs.protect(path)
        if not _is_an_export(path, table, strictly=inputs.are_piped()):
            doubt = "may be where the piped data came from" if inputs.are_piped() else "is no earlier export"
            raise LsqlabError(f"{path} exists, and {doubt}. Move it, or export elsewhere.")
    for path, table in zip(paths, result.tables.values()):
        write_atomically(path, _lines(table), inputs)
    return paths


def _is_an_export(path: Path, table: Table, *, strictly: bool) -> bool:
    """Whether any file that is there has this table's header; or unless `strictly`, one of ours.

    That has only names that we use, and one that this table has or that is no plain word. The run may not
    know all its inputs: its data may have been read by pandas.
    """
    with writing(path):
        if not (target := local_path(path)).is_file():
            return True
        with target.open("rb") as file:
            header = file.readline(_LONGEST_HEADER)
    if header in (b"", next(_lines(table))):
        return True
    try:
        names = {*next(csv.reader(header.decode(errors="replace").splitlines()), ())} - _COMMON_NAMES
    except csv.Error:  # a cell far longer than any name
        return False
    are_known = all(quantity(name).meaning or name in table for name in names)
    return not strictly and are_known and any(name in table or "_" in name for name in names)


def _as_text(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    return (
        "'" + text
        if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
        else text
    )


def _cells(column: Array) -> list[object]:
    if column.dtype.kind == "U":
        return [_as_text(text) for text in column.tolist()]
    if column.dtype.kind == "b":
        return list(np.where(column, "true", "false"))
    return [None if value != value else value for value in column.tolist()]


def _quoted(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _lines(table: Table) -> Iterator[bytes]:
    yield _quoted([map(_as_text, table)])
    has_text = any(column.dtype.kind == "U" for column in table.values())
    for rows in slices(row_count(table), max(256, _CELLS_AT_ONCE // max(len(table), 1))):
        if has_text:
            yield _quoted(zip(*(_cells(column[rows]) for column in table.values())))
        else:  # JSON rows of numbers are CSV but for the brackets, and far quicker to write
            text = msgspec.json.encode(list(zip(*(column[rows].tolist() for column in table.values()))))
            yield text[2:-2].replace(b"],[", b"\n").replace(b"null", b"") + b"\n"
