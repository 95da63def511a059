"""Finished cells on disk, each filed under a digest of its settings, its data and the code."""

import hashlib
import pickle
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from lsqlab.data.dataset import Dataset
from lsqlab.files import write_atomically
from lsqlab.runs.cells import Cell, Outcome

_NUMERICAL_LIBRARIES = ("numpy", "scipy", "scikit-learn")


class _Column(NamedTuple):
    dtype: str
    content: memoryview


class _Stored(NamedTuple):
    summary: dict[str, Any]
    tables: dict[str, dict[str, _Column]]
    notes: list[str]
    routine: dict[str, str]


@cache
def _code_version() -> bytes:
    """A digest of lsqlab's source and its numerical libraries' versions, as each can move a number."""
    digest = hashlib.sha256()
    for name in _NUMERICAL_LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            digest.update(f"{name} {metadata.version(name)}".encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()


def _fingerprint(data: Dataset) -> bytes:
    """Pickling reaches every part. The pickle is only hashed, and never loaded."""
    return hashlib.sha256(pickle.dumps([getattr(data, each.name) for each in fields(data)])).digest()


class Shelf:
    """With no folder it keeps nothing. Nor does it keep a cell of a user's object, whose code may change."""

    def __init__(self, folder: Path | None, datasets: Sequence[Dataset]) -> None:
        self._folder = folder
        self._fingerprints = [] if folder is None else [_fingerprint(data) for data in datasets]

    def _path(self, cell: Cell) -> Path | None:
        if self._folder is None or cell.job.own:
            return None
        settings = msgspec.json.encode([cell.job.experiment, cell.job.config, cell.job.unused])
        data = b"" if cell.source is None else self._fingerprints[cell.source]
        return self._folder / f"{hashlib.sha256(_code_version() + data + settings).hexdigest()[:32]}.cell"

    def has(self, cell: Cell) -> bool:
        return (path := self._path(cell)) is not None and path.is_file()

    def get(self, cell: Cell) -> Outcome | None:
        """None if it is absent or damaged."""
        if (path := self._path(cell)) is None:
            return None
        try:
            stored = msgspec.msgpack.decode(path.read_bytes(), type=_Stored)
            tables = {
                name: {key: np.frombuffer(each.content, each.dtype) for key, each in table.items()}
                for name, table in stored.tables.items()
            }
        except (OSError, msgspec.DecodeError, ValueError, TypeError):
            return None
        return Outcome(stored.summary, tables, stored.notes, stored.routine)

    def put(self, cell: Cell, outcome: Outcome) -> None:
        if (path := self._path(cell)) is None:
            return
        tables = {
            name: {key: _Column(each.dtype.str, memoryview(each.tobytes())) for key, each in table.items()}
            for name, table in outcome.tables.items()
        }
        stored = _Stored(outcome.summary, tables, outcome.notes, outcome.routine)
        write_atomically(path, msgspec.msgpack.encode(stored))
