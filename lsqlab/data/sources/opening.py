"""Opening a user's table. The kind of a file is told from its first bytes, not from its name."""

import io
import os
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from gzip import BadGzipFile, GzipFile
from pathlib import Path
from typing import IO, Any

from lsqlab.config.keys import Settings
from lsqlab.config.layers import STANDARD_INPUT
from lsqlab.config.tables import IN_MEMORY, Held
from lsqlab.data.sources.frames import from_memory
from lsqlab.data.sources.parquet import Parquet
from lsqlab.data.sources.source import Source
from lsqlab.data.sources.streams import Hashed, blocks, in_utf_8
from lsqlab.data.sources.text.file import TextFile
from lsqlab.data.sources.workbook.sheet import Sheet
from lsqlab.errors import LsqlabError

MAX_PIPED_BYTES = 2**31  # of a workbook or Parquet file that is piped or zipped, and so must be held whole
_GZIP, _PARQUET, _WORKBOOKS = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@contextmanager
def opened(key: str, given: Any, wanted: Collection[str], settings: Settings) -> Iterator[Source]:
    """The table that a key gives. `wanted` names help to find its header. Its hash is set on leaving."""
    if not isinstance(given, str):
        yield from_memory(given.table if isinstance(given, Held) else given, key)
        return
    if given == IN_MEMORY:
        rows = key if key == "data" else f"{key} rows"
        raise LsqlabError(f"This run's {rows} were in memory. Pass them again as `{key}`.")
    label = "standard input" if given == STANDARD_INPUT else Path(given).name
    with ExitStack() as stack:
        stack.enter_context(_explained(given, label))
        if given == STANDARD_INPUT and sys.stdin is None:
            raise LsqlabError(f"{key} is -, but standard input is closed. Give a file.")
        file = sys.stdin.buffer if given == STANDARD_INPUT else stack.enter_context(Path(given).open("rb"))
        hashed = Hashed(file)
        stream = io.BufferedReader(hashed)
        source = _source(label, stream, hashed, given != STANDARD_INPUT and file.seekable(), wanted, settings)
        source.key = key
        yield source
        source.sha256 = source.sha256 or hashed.finish()


@contextmanager
def _explained(path: str, label: str) -> Iterator[None]:
    try:
        yield
    except (BadGzipFile, EOFError, zlib.error) as error:
        raise LsqlabError(f"{label}: a damaged gzip file ({error}). Compress or download it again.") from None
    except OSError as error:
        raise LsqlabError(f"{path}: cannot read it ({error.strerror}). Check the path.") from None
    except UnicodeError as error:
        raise LsqlabError(f"{label}: cannot be decoded ({error}). Check `encoding`.") from None


def _source(
    label: str, stream: Any, hashed: Hashed, seekable: bool, wanted: Collection[str], settings: Settings
) -> Source:
    if stream.peek(2).startswith(_GZIP):
        stream, seekable = GzipFile(fileobj=stream), False
    start = stream.peek(4)
    if not start.startswith((_PARQUET, *_WORKBOOKS)) or start[:5] in (b"PAR1,", b"PAR1;", b"PAR1\t"):
        size = os.fstat(hashed.stream.fileno()).st_size if seekable else 0
        return TextFile(label, blocks(in_utf_8(stream, settings.encoding), label), size, wanted, settings)
    file = hashed.stream if seekable else _held_whole(stream, label)
    sha256 = hashed.finish()
    file.seek(0)
    source = Parquet(label, file) if start.startswith(_PARQUET) else Sheet(label, file, wanted, settings)
    source.sha256 = sha256
    return source


def _held_whole(stream: IO[bytes], label: str) -> IO[bytes]:
    file = io.BytesIO()
    while chunk := stream.read(2**24):
        if file.write(chunk) and file.tell() > MAX_PIPED_BYTES:
            raise LsqlabError(f"{label}: holds more than {MAX_PIPED_BYTES:,} bytes. Give it as a plain file.")
    return file
