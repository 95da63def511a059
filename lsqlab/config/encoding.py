"""Bytes to text, for configs and data files alike. No encoding is guessed from what the text looks like."""

import codecs

_STRAY_BYTES = "lsqlab-windows-1252"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _as_windows_1252)


def codec_of(start: bytes) -> str:
    """What a byte-order mark declares."""
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"


def decode(content: bytes, codec: str = "utf-8") -> str:
    """A byte that is not valid in the codec stands for itself in Windows-1252, and spoils no other cell."""
    return content.decode(codec, _STRAY_BYTES)
