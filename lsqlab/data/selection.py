"""Taking the wanted columns and rows from a source, and accounting for every row left out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import LARGEST, MAX_N, Settings
from lsqlab.data.columns import Column, Numbers, as_floats
from lsqlab.data.sources import Source
from lsqlab.errors import LsqlabError, counted, listing, quoted


class Selection(NamedTuple):
    columns: list[Numbers]
    rows: Array
    dropped: int  # for a missing value
    notes: list[str]


def select(
    source: Source, indices: Sequence[int], settings: Settings, *, weights_last: bool, filtered: bool
) -> Selection:
    """The complete rows of these columns; with `filtered`, only those that `where` keeps."""
    conditions = (settings.where or {}) if filtered else {}
    read = source.read([*indices, *map(source.require, conditions)])
    notes = [f"{source.label}: {note}" for note in source.notes]
    keep = None
    for (name, value), column in zip(conditions.items(), read[len(indices) :]):
        matched = column.matches([value] if isinstance(value, str) else value)
        if not matched.any():
            raise LsqlabError(
                f"{source.label}: no row has {name} = {value}. It has: {listing(column.examples())}."
            )
        keep = matched if keep is None else keep & matched
    if keep is not None:
        notes.append(f"`where` kept {np.count_nonzero(keep):,} of {counted(len(keep), 'row')}.")
    columns = [_numbers(source, j, column, settings, keep) for j, column in zip(indices, read)]
    notes += [f"Column {source.names[j]!r} {found.note}." for j, found in zip(indices, columns) if found.note]
    if len(lengths := {len(found.values) for found in columns}) > 1:
        raise LsqlabError(f"{source.label}: the columns have different lengths ({listing(sorted(lengths))}).")
    keep = np.ones(lengths.pop(), bool) if keep is None else keep
    if weights_last:
        weights = columns[-1].values
        if (negative := (weights < 0) & keep).any():
            row = int(negative.argmax())
            raise LsqlabError(
                f"{_place(source, indices[-1], row)}: the weight {weights[row]:g} is negative. Use 0 or more."
            )
        if absent := np.count_nonzero((weights == 0) & keep):
            notes.append(f"Left out {counted(absent, 'row')} of weight zero.")
            keep = keep & (weights != 0)
    before, gaps = np.count_nonzero(keep), []
    for j, found in zip(indices, columns):
        if (missing := np.isnan(found.values)).any() and (missing & keep).any():
            gaps.append(source.names[j])
            keep = keep & ~missing
    rows = np.flatnonzero(keep)
    if not 0 < len(rows) <= MAX_N:
        why = f" ({listing(gaps)} has missing values)" if gaps else ""
        raise LsqlabError(
            f"{source.label}: {len(rows):,} rows can be used{why}. A fit takes from 1 to {MAX_N:,}."
        )
    if gaps:
        notes.append(
            f"Dropped {counted(int(before) - len(rows), 'row')} with a missing value in {listing(gaps)}."
        )
    if len(rows) < len(keep):
        columns = [found._replace(values=found.values[rows]) for found in columns]
    return Selection(columns, rows + 1, int(before) - len(rows), notes)


def _place(source: Source, index: int, row: int) -> str:
    return f"{source.label}, {source.place(row)}, column {source.names[index]!r}"


def _numbers(source: Source, index: int, column: Column, settings: Settings, keep: Array | None) -> Numbers:
    found = column.numbers(settings, keep, lambda row: _place(source, index, row))
    values = found.values
    if keep is not None and len(keep) != len(values):
        raise LsqlabError(f"{source.label}: the columns have different lengths ({len(keep)}, {len(values)}).")
    if codes := as_floats(settings.missing or []):
        values = np.where(np.isin(values, codes), np.nan, values)
    used = values if keep is None else np.where(keep, values, np.nan)
    largest = max(np.fmax.reduce(used, initial=0.0), -np.fmin.reduce(used, initial=0.0))
    if largest > LARGEST or 0 < largest < 1 / LARGEST:
        row = int(np.nanargmax(np.abs(used)))
        problem = f"is not a {found.kind}. {found.advice}"
        if np.isfinite(largest):
            problem = (
                f"is its largest, outside {1 / LARGEST:g} to {LARGEST:g} in size. Change the column's units."
            )
        raise LsqlabError(f"{_place(source, index, row)}: {quoted(column.cell(row))} {problem}")
    return found._replace(values=values)
