"""The cells of a study: planning them all, and running them in order."""

import math
import os
import time
from collections.abc import Generator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from lsqlab.arrays import Table
from lsqlab.config import keys, tables
from lsqlab.config.layers import overlay
from lsqlab.config.tables import Held, is_table
from lsqlab.data.dataset import Dataset
from lsqlab.errors import LsqlabError
from lsqlab.estimators.labels import as_recorded, by_label
from lsqlab.machine.cluster import on_processes
from lsqlab.machine.parallel import Resources, computing, resources, slices
from lsqlab.record import Record
from lsqlab.render.command import spelled
from lsqlab.runs.execute import dataset_of, execute
from lsqlab.runs.plan import Job, job_for
from lsqlab.runs.store import FILE_KEYS, input_files, reads_standard_input

_READING = (
    *FILE_KEYS,
    *keys.COLUMNS,
    *keys.FILE_FORMAT,
    "time",
    "cluster",
    "formula",
    "against",
    "terms",
    "truth",
)
_WORKERS_REPAY_SECONDS = 1.5  # they take about half of this to start, and with two cores halve the rest
_SMALL_CELL = 10**6  # points times repetitions: a cell that is quick to try
_BATCH_SECONDS, _LARGEST_BATCH = 0.1, 16  # quick cells travel together, yet a crash loses little


class Cell(NamedTuple):
    values: dict[str, Any]  # of the grid's keys, as they are shown
    job: Job
    source: int | None  # which of the study's datasets it uses, unless it simulates its own
    n: int


class Outcome(NamedTuple):
    """What a study keeps of a cell's Record."""

    summary: dict[str, Any]
    tables: dict[str, Table]
    notes: list[str]
    routine: dict[str, str]


def label(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in values.items())


def labelled(key: str, value: Any) -> Any:
    """A grid's value as plain data, with estimators by their labels."""
    if key not in keys.ESTIMATOR_KEYS or value is None:
        return value
    labels = list(by_label(value))
    return labels if key == "estimators" else ",".join(labels)


def in_config(key: str, value: Any) -> Any:
    """A grid's value as the study's config records it."""
    texts = as_recorded(by_label(value)) if key in keys.ESTIMATOR_KEYS and value is not None else None
    return texts or labelled(key, value)


def _shown(key: str, values: list[Any]) -> list[Any]:
    """A grid's values as they stand in a table. Files are named from the folder that holds them all."""
    plain = [labelled(key, value) for value in values]
    if paths := input_files({"grid": {key: plain}}):
        folder = os.path.commonpath([Path(path).parent for path in paths])
        plain = [Path(value).relative_to(folder).as_posix() if value in paths else value for value in plain]
    return [_as_entry(value) for value in plain]


def _as_entry(value: Any) -> Any:
    if isinstance(value, int | float):
        return value
    return "" if value is None else spelled(value)


def _check_grid(grid: Mapping[str, list[Any]]) -> None:
    if (count := math.prod(map(len, grid.values()))) > keys.MAX_CELLS:
        raise LsqlabError(
            f"The grid has {count:,} cells, and the limit is {keys.MAX_CELLS:,}. Give fewer values."
        )
    if len(rivals := [key for key in keys.SMOOTHING if key in grid]) > 1:
        raise LsqlabError(f"In grid, {' and '.join(rivals)} each set λ. Give only one.")
    if any(value is None or is_table(value) for value in grid.get("data", [])):
        raise LsqlabError("In grid, data takes file paths.")
    for key in grid.keys() & FILE_KEYS:
        if any(isinstance(value, Held) for value in grid[key]):
            raise LsqlabError(f"In grid, {key} cannot be a table in memory. Give file paths.")
    for key in grid.keys() & keys.ESTIMATOR_KEYS:
        if len(set(_shown(key, grid[key]))) < len(grid[key]):
            raise LsqlabError(f"In grid, two values of {key} have the same label. Give each its own.")


def plan_cells(
    experiment: str, given: Mapping[str, Any], grid: Mapping[str, list[Any]]
) -> tuple[list[Cell], list[Dataset]]:
    """Check every cell's settings and read every file, once each, before any work starts."""
    _check_grid(grid)
    cells: list[Cell] = []
    files = _Files()
    for combination in product(*(zip(each, _shown(key, each)) for key, each in grid.items())):
        values, shown = (dict(zip(grid, side)) for side in zip(*combination))
        settings = {key: value for key, value in overlay(given, values).items() if value is not None}
        try:
            job = job_for(experiment, settings)
            source = files.source_of(job)
        except LsqlabError as error:
            raise LsqlabError(f"In the cell {label(shown)}: {error}") from None
        n = job.settings.n if source is None else files.datasets[source].n
        cells.append(Cell(shown, _without_tables(job), source, n))
    return cells, files.datasets


def _without_tables(job: Job) -> Job:
    """Once read, a user's frames need not travel with the cell, and some kinds cannot."""
    held = {key: value for key in FILE_KEYS if isinstance(value := getattr(job.settings, key), Held)}
    plain = {key: tables.recorded(value) for key, value in held.items()}
    return job._replace(table=None, settings=msgspec.structs.replace(job.settings, **plain))


class _Files:
    """The datasets that come from files or from memory. They are read here, as workers may not have them."""

    def __init__(self) -> None:
        self.datasets: list[Dataset] = []
        self._sources: dict[str, int] = {}
        self._has_read_input = False

    def source_of(self, job: Job) -> int | None:
        settings = job.settings
        if settings.data:
            reading = repr([getattr(settings, key) for key in _READING])
        elif isinstance(settings.predict, str | Held):
            reading = repr(settings)
        else:
            return None
        if reading not in self._sources:
            if reads_standard_input(job.config):
                if self._has_read_input:
                    raise LsqlabError("Standard input can be read only once. Put the data in a file.")
                self._has_read_input = True
            self._sources[reading] = len(self.datasets)
            self.datasets.append(dataset_of(job))
        return self._sources[reading]


def run_cell(datasets: Sequence[Dataset], cell: Cell) -> Outcome | str:
    """The cell's result, or why it failed."""
    try:
        with computing(Resources(resources.get().cores)):  # with no progress or cluster of its own
            found = execute(cell.job, None if cell.source is None else datasets[cell.source])
    except Exception as error:  # whatever stops one cell, the others must finish
        return str(error) if isinstance(error, LsqlabError) else repr(error)
    return Outcome(found.summary, dict(found.tables), [*_alarms(found), *found.notes], found.routine)


def _alarms(found: Record) -> list[str]:
    """What the cell would open with if it ran alone, as a study shows none of its views."""
    checks = found.tables.get("checks", {}).get("check", ())
    alarms = [
        f"The check for {view.name.replace('_', ' ')} failed. Run such a cell alone for its size and remedy."
        for view in found.views
        if view.table is None and view.name in list(checks)
    ]
    if found.summary.get("disagreements"):
        alarms.append("Simulation and theory DISAGREE by more than chance: see `disagreements`.")
    return alarms


def _run_batch(datasets: Sequence[Dataset], cells: Sequence[Cell]) -> list[Outcome | str]:
    return [run_cell(datasets, cell) for cell in cells]


def run_cells(datasets: Sequence[Dataset], cells: Sequence[Cell]) -> Generator[Outcome | str, None, None]:
    """In this process, until the cells so far show that the rest would repay starting others."""
    done, pace = 0, math.inf
    while done < len(cells) and not resources.get().scheduler and _is_small(cells[done]):
        started = time.monotonic()
        found = run_cell(datasets, cells[done])
        pace = time.monotonic() - started
        done += 1
        yield found
        if done > 1 and pace * (len(cells) - done) > _WORKERS_REPAY_SECONDS:  # the first pays for imports
            break
    size = max(1, int(_BATCH_SECONDS / max(pace, _BATCH_SECONDS / _LARGEST_BATCH)))
    for batch in on_processes(_run_batch, datasets, [cells[part] for part in slices(len(cells), size, done)]):
        yield from batch


def _is_small(cell: Cell) -> bool:
    return bool(cell.n * cell.job.config.get("reps", 1) <= _SMALL_CELL)
