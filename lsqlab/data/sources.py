"""Opening a user's table: text, gzip, Parquet, a workbook, standard input, or columns in memory."""

import hashlib
import io
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from lsqlab.config.layers import STANDARD_INPUT
from lsqlab.data.columns import Column, TextColumn, column_of
from lsqlab.data.database import connect, on_disk
from lsqlab.data.delimited import text_columns
from lsqlab.data.layout import find_layout, folded
from lsqlab.data.workbook import sheet_as_text
from lsqlab.errors import LsqlabError, suggestion
from lsqlab.files import decode, read_bytes
from lsqlab.machine.memory import require_memory

MAX_BYTES = 2**31
_COMPARISONS: tuple[Callable[[str], str], ...] = (str.strip, folded)


@dataclass(frozen=True)
class Source:
    label: str
    names: list[str]
    read: Callable[[Sequence[int]], list[Column]]
    place: Callable[[int], str] = field(default=lambda row: f"row {row + 1}")
    notes: Sequence[str] = ()
    sha256: str | None = None

    @cached_property
    def _by_name(self) -> dict[tuple[Callable[[str], str], str], list[int]]:
        index = defaultdict(list)
        for j, name in enumerate(self.names):
            for same in _COMPARISONS:
                index[same, same(name)].append(j)
        return index

    def find(self, name: str) -> int | None:
        """A column's index. An exact name beats one that differs in case or spacing."""
        for same in _COMPARISONS:
            found = self._by_name.get((same, same(name)), [])
            if len(found) > 1:
                raise LsqlabError(
                    f"{self.label}: {len(found)} columns are named {name!r}. Rename all but one."
                )
            if found:
                return found[0]
        return self.names.index(f"column{name}") if name.isdigit() and f"column{name}" in self.names else None

    def require(self, name: str) -> int:
        if (found := self.find(name)) is None:
            raise LsqlabError(
                f"{self.label}: no column {name!r}. {suggestion(name, filter(None, self.names), 30)}"
            )
        return found


def from_memory(table: Any, label: str) -> Source:
    keys = list(table.columns if hasattr(table, "columns") else table)

    def read(indices: Sequence[int]) -> list[Column]:
        return [column_of(table[keys[j]], str(keys[j])) for j in indices]

    return Source(label, [str(key) for key in keys], read)


def from_file(name: str, wanted: Collection[str], sheet: str | None) -> Source:
    """The kind of file is told from its first bytes. The `wanted` names help to find the header."""
    label = "standard input" if name == STANDARD_INPUT else Path(name).name
    content = (
        sys.stdin.buffer.read(MAX_BYTES + 1) if name == STANDARD_INPUT else read_bytes(Path(name), MAX_BYTES)
    )
    with ThreadPoolExecutor(1) as pool:  # hashing a large file takes as long as decoding it
        digest = pool.submit(hashlib.sha256, content)
        return replace(_opened(content, label, wanted, sheet), sha256=digest.result().hexdigest())


def _opened(content: bytes, label: str, wanted: Collection[str], sheet: str | None) -> Source:
    if content.startswith(b"\x1f\x8b"):
        content = _unzipped(content, label)
    if len(content) > MAX_BYTES:
        raise LsqlabError(f"{label}: holds more than the limit of {MAX_BYTES:,} bytes. Give a smaller file.")
    require_memory(len(content) * 0.75, f"Reading {label}", "Keep only the columns and rows that you need.")
    if content.startswith(b"PAR1"):
        return _parquet(content, label)
    is_workbook = content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
    text = sheet_as_text(content, label, sheet, wanted) if is_workbook else decode(content, label)
    layout = find_layout(text.replace("\0", ""), wanted, label)
    return Source(
        label,
        layout.names,
        lambda indices: text_columns(layout, indices, label),
        lambda row: f"line {layout.line_of(row)}",
        layout.notes,
    )


def _unzipped(content: bytes, label: str) -> bytes:
    import gzip
    import zlib

    try:
        return gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise LsqlabError(f"{label}: a damaged gzip file ({error}). Compress or download it again.") from None


def _parquet(content: bytes, label: str) -> Source:
    import duckdb

    database = connect()

    def query(sql: str) -> Any:
        with on_disk([content]) as path:
            try:
                return database.execute(sql.replace("SOURCE", f"read_parquet({path})")).fetchall()
            except duckdb.Error:
                raise LsqlabError(f"{label}: a damaged Parquet file. Write or download it again.") from None

    described = query("DESCRIBE FROM SOURCE")
    numeric = [
        bool(re.fullmatch(r"U?\w*INT(EGER)?|FLOAT|DOUBLE|BOOLEAN|DECIMAL\(.*\)", row[1])) for row in described
    ]

    def read(indices: Sequence[int]) -> list[Column]:
        casts = {
            f"coalesce(#{j + 1}::DOUBLE, 'nan'::DOUBLE) AS c{j}"
            if numeric[j]
            else f"#{j + 1}::VARCHAR AS c{j}"
            for j in indices
        }
        query(f"CREATE TEMP TABLE cells AS SELECT {', '.join(casts)} FROM SOURCE")
        return [
            column_of(database.execute(f"SELECT c{j} FROM cells").fetchnumpy()[f"c{j}"], described[j][0])
            if numeric[j]
            else TextColumn(database, f"c{j}")
            for j in indices
        ]

    return Source(label, [row[0] for row in described], read)
