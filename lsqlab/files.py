"""Reading local files, and writing them so that none is ever left half done."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from lsqlab.errors import LsqlabError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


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


def decode(content: bytes, where: str) -> str:
    """Text with Unix line ends, from UTF-8, UTF-16 or Windows-1252."""
    from charset_normalizer import from_bytes

    # The first that fits, not the likeliest: by likelihood, a little UTF-8 can pass for Windows-1252.
    fitting = from_bytes(content, cp_isolation=_ENCODINGS, threshold=10.0, preemptive_behaviour=False)
    if not fitting:
        raise LsqlabError(f"{where}: this is not text. Save it as UTF-8.")
    text = str(min(fitting, key=lambda match: _ENCODINGS.index(match.encoding)))
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def write_atomically(path: Path, content: bytes | Iterable[bytes], *, replace: bool = True) -> bool:
    """Write the whole file or nothing. Returns False if it exists and may not be replaced."""

    def write(target: Path) -> None:
        with target.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)

    try:
        if path.exists() and not path.is_file():  # a device such as /dev/null must not be replaced
            write(path)
            return True
        path = path.resolve()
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
    except OSError as error:
        raise LsqlabError(f"{path}: cannot write it ({error.strerror}). Choose another path.") from None
    return True
