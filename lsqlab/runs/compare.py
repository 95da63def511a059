"""Comparing two results number by number, within the tolerances of the glossary."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.config.keys import DEFAULTS
from lsqlab.quantities import quantity
from lsqlab.quantities.entry import FLOOR, RELATIVE_TOLERANCE, SQUARE
from lsqlab.record import Record
from lsqlab.render.command import spelled
from lsqlab.runs.releases import is_older
from lsqlab.tables import one_row

_NAMING = ("estimator", "term", "b", "row", "k")
ABSENT, PRESENT = "missing", "present"
Side = Literal["old", "new"]


class Difference(NamedTuple):
    table: str
    row: str
    column: str
    old: Any
    new: Any
    only_in: Side | None = None  # of a value, column or table that the other run lacks

    def describe(self, old_name: str, new_name: str) -> str:
        row = f"row {self.row}" if self.row else ""
        place = ", ".join(part for part in (self.table, row, self.column) if part)
        return f"{place}: {old_name} {self.old}, {new_name} {self.new}"


def apart_from_additions(
    found: Iterable[Difference], old: Record, new: Record
) -> tuple[list[Difference], list[Difference]]:
    """The true differences, and what only the run of the later release has."""
    later = "new" if is_older(old, new) else "old" if is_older(new, old) else None
    differences, additions = [], []
    for each in found:
        if later is not None and each.only_in == later:
            additions.append(each)
        else:
            differences.append(each)
    return differences, additions


def compare(old: Record, new: Record) -> Iterator[Difference]:
    """Every difference in the data's hashes, the summary and the tables."""
    hashes = [
        {key: value for key, value in run.provenance.items() if key.endswith("_sha256")} for run in (old, new)
    ]
    for key in dict.fromkeys([*hashes[0], *hashes[1]]):
        if (before := hashes[0].get(key, ABSENT)) != (after := hashes[1].get(key, ABSENT)):
            yield Difference(
                f"{key.removesuffix('_sha256')} file changed", "", "sha256", str(before)[:12], str(after)[:12]
            )
    for found in _tables("summary", one_row(old.summary), one_row(new.summary)):
        yield found._replace(row="")
    yield from (Difference(name, "", "", *sides) for name, sides in _unmatched(old.tables, new.tables))
    for name in old.tables:
        if name in new.tables:
            yield from _tables(name, old.tables[name], new.tables[name])


def compare_configs(old: Record, new: Record) -> Iterator[Difference]:
    first, second = ({"experiment": run.experiment} | run.config for run in (old, new))
    for key in dict.fromkeys([*first, *second]):
        if first.get(key) != second.get(key):
            found = Difference("config", "", key, first.get(key, ABSENT), second.get(key, ABSENT))
            yield found._replace(only_in=_lone_default(key, first, second))


def _lone_default(key: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Side | None:
    """Which config alone has the key, if its value there is the default."""
    if key in old and key in new:
        return None
    if spelled(old.get(key, new.get(key))) != spelled(getattr(DEFAULTS, key, None)):
        return None
    return "old" if key in old else "new"


def _unmatched(
    old: Mapping[str, object], new: Mapping[str, object]
) -> Iterator[tuple[str, tuple[str, str, Side]]]:
    yield from ((name, (PRESENT, ABSENT, "old")) for name in old if name not in new)
    yield from ((name, (ABSENT, PRESENT, "new")) for name in new if name not in old)


def _tables(name: str, old: Table, new: Table) -> Iterator[Difference]:
    yield from (Difference(name, "", column, *sides) for column, sides in _unmatched(old, new))
    for column in old:
        if column not in new:
            continue
        before, after = old[column], new[column]
        if len(before) != len(after):
            yield Difference(name, "", column, f"{len(before)} rows", f"{len(after)} rows")
            continue
        for i in np.flatnonzero(~_agree(column, before, after, new)):
            key = ", ".join(
                f"{label} = {new[label][i]}" for label in _NAMING if label in new and len(new[label]) > i
            )
            row = f"{i + 1} ({key})" if key else f"{i + 1}"
            yield Difference(name, row, column, before[i].item(), after[i].item())


def _agree(name: str, old: Array, new: Array, table: Table) -> Array:
    if "U" in (old.dtype.kind, new.dtype.kind):
        return np.asarray(old.astype(str) == new.astype(str))
    if new.dtype.kind in "biu":
        return np.asarray(old == new)
    known = quantity(name)
    largest = np.fmax.reduce(np.abs(new), initial=0.0)
    scale: Array | float = known.scale if not isinstance(known.scale, str) else largest
    if isinstance(known.scale, str) and known.scale in table:
        scale = np.where(table[known.scale] > 0, table[known.scale], largest)
    if known.scale == SQUARE:
        scale = 100 * np.sqrt(largest * np.abs(new)) + FLOOR * largest
    close = np.abs(old - new) <= RELATIVE_TOLERANCE * np.abs(new) + FLOOR * scale + 1e-300
    rounding = (np.abs(old) <= known.bound) & (np.abs(new) <= known.bound)
    return np.asarray(close | rounding | (np.isnan(old * 1.0) & np.isnan(new)))
