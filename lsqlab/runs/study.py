"""One experiment over a grid of settings."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from lsqlab.arrays import Table
from lsqlab.config.layers import IN_MEMORY, is_table, overlay
from lsqlab.data.dataset import Dataset
from lsqlab.errors import LsqlabError, counted, listing
from lsqlab.experiments import EXPERIMENTS
from lsqlab.machine.cluster import on_processes
from lsqlab.machine.parallel import ALONE, computing, resources, slices
from lsqlab.record import Record, View
from lsqlab.runs.cells import Cell, Shelf, fingerprint, label, plan_cells, run_cells
from lsqlab.runs.document import decode
from lsqlab.runs.execute import provenance, unused_note
from lsqlab.tables import one_row, row_count, stacked

_BATCH = 16
_NOTES = 10


def run_study(keys: Mapping[str, Any], cache: Path | None) -> Record:
    """Call within `computing`. Finished cells are kept in `cache`, and taken from it."""
    given = dict(keys)
    name, grid = given.pop("experiment", None), given.pop("grid", None)
    if name is None or not grid:
        raise LsqlabError(
            f"A study needs `experiment` (one of {listing(EXPERIMENTS)}) and `grid`, "
            "as in `grid: {n: [20, 40]}`."
        )
    cells, datasets = plan_cells(name, given, grid)
    used = {key for cell in cells for key in cell.job.used}
    if idle := [key for key in grid if key not in used]:
        raise LsqlabError(
            f"In grid, {name} does not use {idle[0]} with these settings. Remove it from the grid."
        )
    shelf = Shelf(cache, [fingerprint(data) for data in datasets])
    results: list[Record | str | None] = [shelf.get(cell) for cell in cells]
    todo = [i for i, found in enumerate(results) if found is None]
    reused = len(cells) - len(todo)
    for done, (outcome, i) in enumerate(zip(_outcomes([cells[i] for i in todo], datasets), todo), reused + 1):
        if isinstance(outcome, bytes):
            shelf.put(cells[i], outcome)
        results[i] = decode(outcome, "cell") if isinstance(outcome, bytes) else outcome
        resources.get().progress(done, len(cells))
    if not any(isinstance(found, Record) for found in results):
        raise LsqlabError(f"Every cell failed. The first, {label(cells[0].values)}: {results[0]}")
    settings = {key: value for key, value in overlay(given, grid).items() if key in used and key not in grid}
    settings = (
        _shared_defaults(cells, grid)
        | settings
        | ({"data": IN_MEMORY} if is_table(given.get("data")) else {})
    )
    tables, view, notes = _combined(cells, results)
    summary = {"cells": len(cells), "failed": sum(isinstance(found, str) for found in results)}
    hashes = "".join(str(value) for data in datasets for value in data.provenance.values())
    return Record(
        summary,
        tables,
        [view],
        [*unused_note(tuple(key for key in given if key not in used), name), *notes],
        msgspec.json.decode(
            msgspec.json.encode({"experiment": name, "grid": grid} | settings)
        ),  # lists, not tuples
        "study",
        provenance()
        | {"cells_reused": reused}
        | ({"data_sha256": hashlib.sha256(hashes.encode()).hexdigest()} if hashes else {}),
    )


def _shared_defaults(cells: list[Cell], grid: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that every cell has alike, so that the saved study does not lean on today's defaults."""
    configs = [cell.job.config for cell in cells]
    return {
        key: value
        for key, value in configs[0].items()
        if key not in grid and all(other.get(key) == value for other in configs)
    }


def _outcomes(cells: list[Cell], datasets: list[Dataset]) -> Iterator[bytes | str]:
    available, done = resources.get(), 0
    # Starting workers takes a moment, which a study of a few small cells would never win back.
    deadline = time.monotonic() + 0.1
    while (
        not available.scheduler
        and done < len(cells)
        and time.monotonic() < deadline
        and _is_small(cells[done], datasets)
    ):
        with computing(ALONE):
            found = run_cells(datasets, cells[done : done + 1])
        yield from found
        done += 1
    size = int(np.clip(done, 1, _BATCH))  # quick cells travel in batches
    for batch in on_processes(run_cells, datasets, [cells[part] for part in slices(len(cells), size, done)]):
        yield from batch


def _is_small(cell: Cell, datasets: list[Dataset]) -> bool:
    settings = cell.job.settings
    n = settings.n if cell.source is None else datasets[cell.source].n
    return n * settings.reps <= 10**6


def _led(values: Mapping[str, Any], table: Table) -> Table:
    """The table behind its cell's keys. A column of the same name as a key becomes `result_NAME`."""
    count = row_count(table)
    lead = {key: np.full(count, value) for key, value in values.items()}
    return lead | {f"result_{name}" if name in values else name: column for name, column in table.items()}


def _combined(cells: list[Cell], results: list[Any]) -> tuple[dict[str, Table], View, list[str]]:
    finished: list[tuple[Cell, Record]] = [
        pair for pair in zip(cells, results) if isinstance(pair[1], Record)
    ]
    failures = [
        f"The cell {label(cell.values)} failed: {why}"
        for cell, why in zip(cells, results)
        if isinstance(why, str)
    ]
    rows = [
        found.summary | ({"error": ""} if failures else {}) if isinstance(found, Record) else {"error": found}
        for found in results
    ]
    tables = {"summary": stacked([_led(cell.values, one_row(row)) for cell, row in zip(cells, rows)])}
    for name in dict.fromkeys(name for _, found in finished for name in found.tables):
        tables[name] = stacked(
            [_led(cell.values, found.tables[name]) for cell, found in finished if name in found.tables]
        )
    grid, summary = list(cells[0].values), tables["summary"]
    for table in tables.values():
        for key in grid:
            own = table.get(f"result_{key}")
            if own is not None and np.all((own == table[key]) | (own != own)):
                del table[f"result_{key}"]
    headline = [
        key for key in EXPERIMENTS[cells[0].job.experiment].headline if key in summary and key not in grid
    ]
    caption = (
        f"{counted(len(cells), 'cell')} of {cells[0].job.experiment}, of which {len(failures):,} failed. "
        f"--export writes their tables: {listing(list(tables)[1:])}."
    )
    common = Counter(note for _, found in finished for note in found.notes if not note.startswith("Not used"))
    notes = [f"In {counted(count, 'cell')}: {note}" for note, count in common.most_common(_NOTES)]
    shapes = {(*found.summary, *chain.from_iterable(found.tables.values())) for _, found in finished}
    ragged = failures or len(shapes) > 1
    gaps = ["A value is undefined where its cell failed, or has no such quantity."] * bool(ragged)
    more = [f"{len(failures) - _NOTES:,} more cells failed; see `error` in the summary table."] * (
        len(failures) > _NOTES
    )
    return (
        tables,
        View("Study", "summary", grid + headline, caption, keys=len(grid)),
        failures[:_NOTES] + more + notes + gaps,
    )
