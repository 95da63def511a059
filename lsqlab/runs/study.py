"""One experiment over a grid of settings."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from lsqlab.arrays import Table
from lsqlab.config.keys import SHOWING
from lsqlab.config.layers import overlay
from lsqlab.data.dataset import Dataset
from lsqlab.errors import LsqlabError, counted, listing
from lsqlab.experiments import EXPERIMENTS
from lsqlab.machine.parallel import resources
from lsqlab.notes import Routine
from lsqlab.record import Record, View
from lsqlab.runs.cells import Cell, Outcome, in_config, label, plan_cells, run_cell, run_cells
from lsqlab.runs.execute import provenance, unused_note
from lsqlab.runs.gathering import Gathering
from lsqlab.runs.measures import check_measures, measure_views
from lsqlab.runs.shelf import Shelf

_OF_THE_WHOLE = ("experiment", "grid", "measure", *SHOWING)  # the keys that no cell gets


def run_study(keys: Mapping[str, Any], cache: Path | None) -> Record:
    """Call within `computing`. Finished cells are kept in `cache`, and taken from it."""
    name, grid = keys.get("experiment"), keys.get("grid")
    if name is None or not grid:
        raise LsqlabError(
            f"A study needs `experiment` (one of {listing(EXPERIMENTS)}) and `grid`, "
            "as in `grid: {n: [20, 40]}`."
        )
    check_measures(keys.get("measure", ()))
    given = {key: value for key, value in keys.items() if key not in _OF_THE_WHOLE}
    cells, datasets = plan_cells(name, given, grid)
    used = {key for cell in cells for key in cell.job.used} - set(_OF_THE_WHOLE)
    if idle := [key for key in grid if key not in used]:
        raise LsqlabError(
            f"In grid, {name} does not use {idle[0]} with these settings. Remove it from the grid."
        )
    gathering, reused = _gathered(cells, datasets, Shelf(cache, datasets))
    tables, config = gathering.tables(), _config(keys, cells)
    notes = [*unused_note(tuple(key for key in given if key not in used), name), *gathering.notes()]
    summary = {"cells": len(cells), "failed": len(gathering.failures)}
    return Record(
        summary,
        tables,
        _views(tables, config, summary),
        [str(note) for note in notes],
        config,
        "study",
        provenance() | {"cells_reused": reused} | _origins(cells, datasets),
        {str(note): note.brief for note in notes if isinstance(note, Routine)},
    )


def _gathered(cells: Sequence[Cell], datasets: Sequence[Dataset], shelf: Shelf) -> tuple[Gathering, int]:
    """Every cell's outcome, and how many came from the shelf."""
    gathering, reused = Gathering(cells), 0
    shelved = [shelf.has(cell) for cell in cells]
    with closing(run_cells(datasets, [cell for cell, has in zip(cells, shelved) if not has])) as fresh:
        for done, (cell, is_shelved) in enumerate(zip(cells, shelved), 1):
            if is_shelved and (kept := shelf.get(cell)) is not None:
                gathering.add(kept)
                reused += 1
            else:
                outcome = run_cell(datasets, cell) if is_shelved else next(fresh)
                if isinstance(outcome, Outcome):
                    shelf.put(cell, outcome)
                gathering.add(outcome)
            resources.get().progress(done, len(cells))
    if len(gathering.failures) == len(cells):
        raise LsqlabError(
            f"Every cell failed. The first, {label(cells[0].values)}: {gathering.failures[0][1]}"
        )
    return gathering, reused


def _config(keys: Mapping[str, Any], cells: Sequence[Cell]) -> dict[str, Any]:
    """What was given, and each default that all the cells share, since a later release may change it."""
    grid, configs = keys["grid"], [cell.job.config for cell in cells]
    given = overlay(keys, grid)
    config = {
        "experiment": keys["experiment"],
        "grid": {key: [in_config(key, value) for value in values] for key, values in grid.items()},
    }
    for key in dict.fromkeys(key for each in configs for key in each if key not in grid):
        values = [each[key] for each in configs if key in each]
        if key in given or values.count(values[0]) == len(cells):
            config[key] = values[0]
    config |= {key: keys[key] for key in ("measure", *SHOWING) if key in keys}
    as_saved: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(config))  # with lists for tuples
    return as_saved


def _origins(cells: Sequence[Cell], datasets: Sequence[Dataset]) -> dict[str, Any]:
    origins: dict[str, Any] = {}
    hashes = [value for data in datasets for key, value in data.provenance.items() if key.endswith("_sha256")]
    if hashes:
        origins["data_sha256"] = hashlib.sha256("".join(hashes).encode()).hexdigest()
    if own := dict.fromkeys(name for cell in cells for name in cell.job.own):
        origins["own_estimators"] = list(own)
    return origins


def _views(tables: Mapping[str, Table], config: Mapping[str, Any], summary: Mapping[str, int]) -> list[View]:
    *views, last = measure_views(tables, config)
    failed = f", of which {summary['failed']:,} failed" if summary["failed"] else ""
    caption = (
        f"{counted(summary['cells'], 'cell')} of {config['experiment']}{failed}. --measure picks the columns."
    )
    return [*views, msgspec.structs.replace(last, caption=caption)]
