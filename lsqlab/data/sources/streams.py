"""A file's bytes, read once from start to end, in blocks of whole lines."""

import hashlib
import io
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple, cast

from lsqlab.config.encoding import STRAY_BYTES, codec_of
from lsqlab.errors import LsqlabError

MAX_LINE_BYTES = 2**26
FIRST_BLOCK, BLOCK, LAST_BLOCK = 2**15, 2**22, 2**13  # bytes; titles and footnotes fall in the small ones


class Hashed(io.RawIOBase):
    """A stream that keeps the SHA-256 of what has passed through it."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.digest = stream, hashlib.sha256()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self.stream.readinto(buffer)  # type: ignore[attr-defined]
        self.digest.update(memoryview(buffer)[:count])
        return count

    def finish(self) -> str:
        while self.read(BLOCK):
            pass
        return self.digest.hexdigest()


class Block(NamedTuple):
    content: bytes
    is_last: bool


def in_utf_8(stream: Any, encoding: str | None) -> Callable[[int], bytes]:
    """A function that reads on. UTF-8 is passed through, since Arrow parses its bytes as they are."""
    if (codec := codec_of(stream.peek(4), encoding)) == "utf-8":
        return cast("IO[bytes]", stream).read
    try:
        text = io.TextIOWrapper(stream, codec, STRAY_BYTES, newline="")
    except (LookupError, ValueError):
        raise LsqlabError(f"encoding is {encoding!r}. Give a codec's name, such as gbk or cp1251.") from None
    return lambda size: text.read(size).encode(errors="replace")


def blocks(read: Callable[[int], bytes], label: str) -> Iterator[Block]:
    rest, size = b"", FIRST_BLOCK
    while chunk := read(size):
        end = max(len(chunk) - LAST_BLOCK, 0)
        if cut := chunk.rfind(b"\n", 0, end) + 1 or chunk.rfind(b"\r", 0, max(end - 1, 0)) + 1:
            yield Block(rest + memoryview(chunk)[:cut], False)
            rest = chunk[cut:]
        elif len(rest := rest + chunk) > MAX_LINE_BYTES:
            raise LsqlabError(
                f"{label}: a line is longer than {MAX_LINE_BYTES:,} bytes. Give one row a line."
            )
        size = BLOCK
    yield Block(rest.rstrip(b"\0\x1a"), True)  # padding, and the end-of-file mark of DOS
