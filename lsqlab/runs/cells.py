"""The cells of a study: planning them all, running some, and keeping the finished ones."""

import hashlib
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from lsqlab.config import keys
from lsqlab.config.layers import STANDARD_INPUT, is_table, overlay
from lsqlab.data.dataset import Dataset
from lsqlab.errors import LsqlabError
from lsqlab.files import write_atomically
from lsqlab.record import Record
from lsqlab.render.command import spelled
from lsqlab.runs.document import decode, encode
from lsqlab.runs.execute import dataset_of, execute
from lsqlab.runs.plan import Job, job_for
from lsqlab.runs.store import input_files

_READING = ("data", *keys.COLUMNS, *keys.FILE_FORMAT, "terms", "predict", "truth")


class Cell(NamedTuple):
    values: dict[str, Any]  # of the grid's keys, as they are shown
    job: Job
    source: int | None  # which of the study's datasets it uses, unless it simulates its own


def label(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in values.items())


def _shown(key: str, values: list[Any]) -> list[Any]:
    """A grid's values as they stand in a table. Files are named from the folder that holds them all."""
    if paths := [path for value in values for path in input_files({key: value})]:
        folder = os.path.commonpath([Path(path).parent for path in paths])
        values = [Path(value).relative_to(folder).as_posix() if value in paths else value for value in values]
    return [
        value if isinstance(value, int | float) else "" if value is None else spelled(value)
        for value in values
    ]


def plan_cells(
    experiment: str, given: Mapping[str, Any], grid: Mapping[str, list[Any]]
) -> tuple[list[Cell], list[Dataset]]:
    """Check every cell's settings and read every file, once each, before any work starts."""
    if (count := math.prod(map(len, grid.values()))) > keys.MAX_CELLS:
        raise LsqlabError(
            f"The grid has {count:,} cells, and the limit is {keys.MAX_CELLS:,}. Give fewer values."
        )
    if len(rivals := [key for key in keys.SMOOTHING if key in grid]) > 1:
        raise LsqlabError(f"In grid, {' and '.join(rivals)} each set λ. Give only one.")
    if any(value is None or is_table(value) for value in grid.get("data", [])):
        raise LsqlabError("In grid, data takes file paths.")
    cells: list[Cell] = []
    datasets: list[Dataset] = []
    sources: dict[str, int] = {}
    for combination in product(*(zip(each, _shown(key, each)) for key, each in grid.items())):
        values, shown = (dict(zip(grid, side)) for side in zip(*combination))
        try:
            job = job_for(
                experiment, {key: value for key, value in overlay(given, values).items() if value is not None}
            )
            reading = _reading(job)
            if reading is not None and reading not in sources:
                if datasets and STANDARD_INPUT in (job.settings.data, job.settings.predict):
                    raise LsqlabError("Standard input can be read only once. Put the data in a file.")
                sources[reading] = len(datasets)
                datasets.append(dataset_of(job))
        except LsqlabError as error:
            raise LsqlabError(f"In the cell {label(shown)}: {error}") from None
        cells.append(Cell(shown, job._replace(table=None), None if reading is None else sources[reading]))
    return cells, datasets


def _reading(job: Job) -> str | None:
    """What decides the job's dataset, if it comes from a file, which the workers may not have."""
    if job.settings.data:
        return repr([getattr(job.settings, key) for key in _READING])
    return repr(job.config) if isinstance(job.settings.predict, str) else None


def run_cells(datasets: Sequence[Dataset], cells: Sequence[Cell]) -> list[bytes | str]:
    """Each cell's encoded result, or why it failed."""
    results: list[bytes | str] = []
    for cell in cells:
        try:
            result = execute(cell.job, None if cell.source is None else datasets[cell.source])
            results.append(encode(replace(result, model=None)))
        except Exception as error:  # whatever stops one cell, the others must finish
            results.append(str(error) if isinstance(error, LsqlabError) else repr(error))
    return results


@cache
def _code_version() -> bytes:
    """A digest of lsqlab's source and its numerical libraries' versions, as each can move a number."""
    import scipy

    digest = hashlib.sha256(f"{np.__version__} {scipy.__version__}".encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()


def fingerprint(data: Dataset) -> bytes:
    digest = hashlib.sha256(repr((data.names, data.notes, data.summary, data.provenance)).encode())
    for values in (data.inputs, data.y, data.rows, data.weights, *(data.new or ())):
        digest.update(b"" if values is None else np.ascontiguousarray(values).data)
    return digest.digest()


class Shelf(NamedTuple):
    """Finished cells, each filed under a digest of its settings, its data and the code."""

    folder: Path | None
    fingerprints: list[bytes]

    def _path(self, folder: Path, cell: Cell) -> Path:
        settings = msgspec.json.encode([cell.job.experiment, cell.job.config, cell.job.unused])
        data = b"" if cell.source is None else self.fingerprints[cell.source]
        return folder / f"{hashlib.sha256(_code_version() + data + settings).hexdigest()[:32]}.cell"

    def get(self, cell: Cell) -> Record | None:
        try:
            return None if self.folder is None else decode(self._path(self.folder, cell).read_bytes(), "cell")
        except (OSError, LsqlabError):  # not there, or damaged: either way it is run again
            return None

    def put(self, cell: Cell, content: bytes) -> None:
        if self.folder is not None:
            write_atomically(self._path(self.folder, cell), content)
