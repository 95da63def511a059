"""Comparing two results number by number, within the tolerances of the glossary."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from lsqlab.arrays import Table
from lsqlab.config.keys import SHOWING
from lsqlab.errors import LsqlabError
from lsqlab.record import Record
from lsqlab.runs.plan import job_for, read_keys
from lsqlab.runs.releases import is_older
from lsqlab.runs.tolerance import Tolerance
from lsqlab.tables import one_row

_NAMING = ("estimator", "term", "b", "row", "k")
_ONLY_SHOWING = (*SHOWING, "measure")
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
    tolerance = Tolerance(new)
    for found in compare_tables("summary", one_row(old.summary), one_row(new.summary), tolerance):
        yield found._replace(row="")
    yield from (Difference(name, "", "", *sides) for name, sides in _unmatched(old.tables, new.tables))
    for name in old.tables:
        if name in new.tables:
            yield from compare_tables(name, old.tables[name], new.tables[name], tolerance)


def compare_configs(old: Record, new: Record) -> Iterator[Difference]:
    """A key that one run lacks counts as only in the other if it would have had that value anyway."""
    first, second = ({"experiment": run.experiment} | run.config for run in (old, new))
    implied_first, implied_second = _resolved(first), _resolved(second)
    for key in dict.fromkeys([*first, *second]):
        before, after = first.get(key, ABSENT), second.get(key, ABSENT)
        if key in _ONLY_SHOWING or _as_meant(key, before) == _as_meant(key, after):
            continue
        only_in: Side | None = None
        if key not in first and implied_first.get(key) == after:
            only_in = "new"
        elif key not in second and implied_second.get(key) == before:
            only_in = "old"
        yield Difference("config", "", key, before, after, only_in)


def _as_meant(key: str, value: Any) -> Any:
    """New rows keep their text, as it may be labels. If it is, the predictions show any difference."""
    if key == "predict" and isinstance(value, dict):
        return {name: _as_meant(key, column) for name, column in value.items()}
    if key == "predict" and isinstance(value, list):
        return [_number_or_text(item) for item in value]
    return value


def _number_or_text(item: Any) -> str:
    try:
        return repr(float(item))
    except (TypeError, ValueError):
        return str(item)


def _resolved(config: Mapping[str, Any]) -> dict[str, Any]:
    """With every default that this release would fill in."""
    try:
        given = read_keys(config, {})
        return job_for(given["experiment"], given).config
    except (LsqlabError, KeyError):  # not a run that this release could repeat
        return {}


def _unmatched(
    old: Mapping[str, object], new: Mapping[str, object]
) -> Iterator[tuple[str, tuple[str, str, Side]]]:
    yield from ((name, (PRESENT, ABSENT, "old")) for name in old if name not in new)
    yield from ((name, (ABSENT, PRESENT, "new")) for name in new if name not in old)


def compare_tables(name: str, old: Table, new: Table, tolerance: Tolerance) -> Iterator[Difference]:
    yield from (Difference(name, "", column, *sides) for column, sides in _unmatched(old, new))
    for column in old:
        if column not in new:
            continue
        before, after = old[column], new[column]
        if len(before) != len(after):
            yield Difference(name, "", column, f"{len(before)} rows", f"{len(after)} rows")
            continue
        for i in np.flatnonzero(~tolerance.agree(before, new, column)):
            key = ", ".join(
                f"{label} = {new[label][i]}" for label in _NAMING if label in new and len(new[label]) > i
            )
            row = f"{i + 1} ({key})" if key else f"{i + 1}"
            yield Difference(name, row, column, before[i].item(), after[i].item())
