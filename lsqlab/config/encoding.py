"""Bytes to text, for configs and data files alike. No encoding is guessed from what the text looks like."""

import codecs

# A byte that is not valid in the codec stands for itself in Windows-1252, and spoils no other cell.
STRAY_BYTES = "lsqlab-windows-1252"
_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(STRAY_BYTES, _as_windows_1252)


def codec_of(start: bytes, stated: str | None = None) -> str:
    """The codec that a byte-order mark declares, or else the stated one."""
    return next((codec for mark, codec in _MARKS if start.startswith(mark)), stated or "utf-8")


def decode(content: bytes, codec: str = "utf-8") -> str:
    """Files that were joined, or saved twice, have further byte-order marks."""
    return content.decode(codec, STRAY_BYTES).replace("\N{ZERO WIDTH NO-BREAK SPACE}", "")
