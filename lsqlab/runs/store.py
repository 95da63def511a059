"""Saved runs on disk. A path inside one is relative to its file, so a project folder can move."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from lsqlab.config.layers import STANDARD_INPUT, names_a_file
from lsqlab.errors import LsqlabError
from lsqlab.files import Inputs, local_path, read_bytes, write_atomically, writing
from lsqlab.record import Record, abridged
from lsqlab.runs.document import decode, decode_heading, encode, is_run
from lsqlab.tables import row_count

RUNS = Path("runs")
BASELINE = RUNS / "baseline"
MAX_BYTES = 2**31
FILE_KEYS = ("data", "predict", "test")


def map_paths(config: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """The config with every file path changed, those in a grid included."""

    def changed(key: str, value: Any) -> Any:
        if key == "grid" and isinstance(value, dict):
            return {
                name: [changed(name, item) for item in items] if isinstance(items, list) else items
                for name, items in value.items()
            }
        return change(value) if names_a_file(key, value) else value

    return {key: changed(key, value) for key, value in config.items()}


def input_files(config: dict[str, Any]) -> list[str]:
    found: dict[str, str] = {}
    map_paths(config, lambda path: found.setdefault(path, path))
    return list(found)


def reads_standard_input(config: Mapping[str, Any]) -> bool:
    values = [config.get(key) for key in FILE_KEYS]
    if isinstance(grid := config.get("grid"), dict):
        values += [value for key in FILE_KEYS if isinstance(grid.get(key), list) for value in grid[key]]
    return any(isinstance(value, str) and value == STANDARD_INPUT for value in values)


def digests_of(run: Record) -> dict[str, Any]:
    return {key: value for key, value in run.provenance.items() if key.endswith("_sha256")}


def inputs_of(*runs: Record, also: Iterable[str | Path] = ()) -> Inputs:
    """Every file behind these runs. Each is also known by its content, as it may have been piped or moved."""
    paths = [*also, *(path for run in runs for path in (*input_files(run.config), *run.read_from))]
    digests = [str(digest) for run in runs for digest in digests_of(run).values()]
    return Inputs(paths, any(reads_standard_input(run.config) for run in runs), digests)


def require_replaceable(path: Path) -> None:
    """A run replaces only a run, or an empty file."""
    target = local_path(path)
    with writing(path):
        if not target.is_file() or not target.stat().st_size:
            return
        with target.open("rb") as file:
            if not is_run(file):
                raise LsqlabError(
                    f"{path} exists, and is not a saved run. Choose another name, or delete it."
                )


def from_here(path: str | Path) -> str:
    """Relative to the working folder if it lies within it, and otherwise absolute."""
    full = local_path(path)
    return full.relative_to(Path.cwd()).as_posix() if full.is_relative_to(Path.cwd()) else str(full)


def _content(result: Record, folder: Path) -> bytes:
    origins: dict[str, str] = {}

    def relative(path: str) -> str:
        same_drive = Path(path).anchor == folder.anchor
        saved = Path(os.path.relpath(path, folder)).as_posix() if same_drive else path
        origins[saved] = from_here(path)
        return saved

    config = map_paths(result.config, relative)
    provenance = result.provenance | ({"paths": origins} if origins else {})
    return encode(replace(abridged(result), config=config, provenance=provenance))


def save(result: Record, path: str | os.PathLike[str]) -> None:
    target = local_path(path)
    require_replaceable(Path(path))
    inputs = inputs_of(replace(result, read_from=()))  # a loaded run may go back to its own file
    write_atomically(target, _content(result, target.parent), inputs)


def save_new(result: Record) -> Path:
    """Save under `runs/`, with a name that no other run has."""
    content, stem = _content(result, local_path(RUNS)), f"{datetime.now():%Y%m%d-%H%M%S}-{result.experiment}"
    paths = (RUNS / (f"{stem}-{number}.json" if number > 1 else f"{stem}.json") for number in count(1))
    return next(path for path in paths if write_atomically(path, content, replace=False))


def read(path: str | os.PathLike[str]) -> Record:
    """A saved run as it stands, even if it was edited so that its tables are ragged."""
    full = local_path(path)
    result = decode(read_bytes(full, MAX_BYTES), os.fspath(path))
    origins = result.provenance.pop("paths", None)

    def found(saved: str) -> str:
        # A run that was copied elsewhere, without its data, still finds them where they were.
        beside, origin = (
            local_path(saved, full.parent),
            origins.get(saved) if isinstance(origins, dict) else None,
        )
        return str(
            local_path(origin)
            if isinstance(origin, str) and not beside.exists() and Path(origin).exists()
            else beside
        )

    return replace(result, config=map_paths(result.config, found), read_from=(str(full),))


def load(path: str | os.PathLike[str]) -> Record:
    """Open a saved run."""
    result = read(path)
    for name, table in result.tables.items():
        if any(len(column) != row_count(table) for column in table.values()):
            raise LsqlabError(
                f"{path}: the columns of `{name}` differ in length. Restore the file, or run it again."
            )
    return result


def heading(path: Path) -> tuple[str, str]:
    """A run's experiment and time, without building its tables."""
    found = decode_heading(read_bytes(path, MAX_BYTES), str(path))
    return found.experiment, str(found.provenance.get("time", ""))


def run_files(paths: Iterable[Path]) -> list[Path]:
    """The named files, and the JSON files under the named folders."""
    expanded = [Path(os.path.expanduser(path)) for path in paths]  # noqa: PTH111 - it never raises
    return [file for path in expanded for file in (sorted(path.rglob("*.json")) if path.is_dir() else [path])]
