"""Reading local files, and writing them so that none is ever left half done, and no input is lost."""

import hashlib
import os
import re
import stat
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from lsqlab.errors import LsqlabError


def local_path(name: str | os.PathLike[str], folder: Path = Path()) -> Path:
    """The absolute path of a file named relative to `folder`. Addresses are refused."""
    text = os.fspath(name)
    if re.match(r"[A-Za-z][\w+.-]+://", text) or "\0" in text:
        raise LsqlabError(f"{text!r} is not a local file. Download it, and give its path.")
    return Path(os.path.abspath(folder / os.path.expanduser(text)))  # noqa: PTH100, PTH111


def read_bytes(path: Path, limit: int) -> bytes:
    """A file's content, refused when it is longer than `limit` bytes."""
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            # Pipes and devices report no size, so they are read only as far as the limit.
            content = b"" if size > limit else file.read(size or limit + 1)
    except OSError as error:
        raise LsqlabError(f"{path}: cannot read it ({error.strerror}). Check the path.") from None
    if max(size, len(content)) > limit:
        raise LsqlabError(f"{path}: larger than the limit of {limit:,} bytes. Give a smaller file.")
    return content


class Inputs(NamedTuple):
    """The files that some work reads, which nothing that it writes may replace."""

    paths: Collection[str | Path] = ()
    standard_input: bool = False
    digests: Collection[str] = ()  # their SHA-256, for those that no path leads to, such as a pipe's source

    def include(self, path: Path) -> bool:
        """Files are compared, not names, so that no link or spelling hides one."""
        if not path.is_file():
            return False
        target = path.stat()
        for each in self.paths:
            with suppress(OSError):
                if os.path.samestat(target, local_path(each).stat()):
                    return True
        with suppress(OSError, ValueError, AttributeError):  # standard input may be closed, or no file
            if self.standard_input and os.path.samestat(target, os.fstat(sys.stdin.fileno())):
                return True
        if not self.digests:
            return False
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() in self.digests

    def are_piped(self) -> bool:
        """Whether some came through a program, which may have altered them past recognition."""
        with suppress(OSError, ValueError, AttributeError):
            if self.standard_input and not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode):
                return True
        return any(local_path(each).is_fifo() for each in self.paths)

    def protect(self, path: Path) -> None:
        with writing(path):
            if self.include(local_path(path)):
                raise LsqlabError(f"{path} is also an input, which this would replace. Choose another name.")


NO_INPUTS = Inputs()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusals to touch a path into one message."""
    try:
        yield
    except OSError as error:
        raise LsqlabError(f"{path}: cannot write it ({error.strerror}). Choose another path.") from None


def write_atomically(
    path: Path, content: bytes | Iterable[bytes], inputs: Inputs = NO_INPUTS, *, replace: bool = True
) -> bool:
    """Write the whole file or nothing. Returns False if it exists and may not be replaced."""

    def write(target: Path) -> None:
        with target.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)

    inputs.protect(path)
    path = local_path(path)
    with writing(path):
        if path.exists() and not path.is_file():  # a device such as /dev/null must not be replaced
            write(path)
            return True
        path = Path(os.path.realpath(path))
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{os.urandom(8).hex()}.part")
        try:
            write(draft)
            if not replace:
                try:
                    path.touch(exist_ok=False)  # claims the name, even against another process
                except FileExistsError:
                    return False
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return True
