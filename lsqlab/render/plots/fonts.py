"""Fonts for the characters that Matplotlib's own lacks, such as Chinese and Japanese."""

from collections.abc import Iterator
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from lsqlab.errors import listing

USUAL = "DejaVu Sans"  # Matplotlib brings it
_LIKELY = ("Noto Sans CJK", "Source Han Sans", "PingFang", "Hiragino Sans", "Microsoft YaHei", "Yu Gothic")
_PLACEHOLDER = "Last Resort"  # has a box for every character


@cache
def _characters(family: str) -> frozenset[str]:
    try:
        path = font_manager.findfont(font_manager.FontProperties(family=[family]), fallback_to_default=False)
        font = FT2Font(path)
    except (OSError, RuntimeError, ValueError):  # removed since Matplotlib listed it, or broken
        return frozenset()
    return frozenset(map(chr, font.get_charmap())) if font.scalable else frozenset()


def _installed() -> Iterator[str]:
    names = sorted({font.name for font in font_manager.fontManager.ttflist})
    yield from (name for name in names if name.startswith(_LIKELY))
    yield from (name for name in names if not name.startswith((*_LIKELY, _PLACEHOLDER, "cm")))


def families_for(text: str) -> tuple[list[str], list[str]]:
    """Font families that between them have the text's characters, and a note on any that none has."""
    families, lacking = [USUAL], set(text) - _characters(USUAL) - {"\n"}
    for family in _installed() if lacking else ():
        if found := lacking & _characters(family):
            families.append(family)
            if not (lacking := lacking - found):
                break
    note = (
        f"No font that Matplotlib knows has {listing(sorted(lacking), 6)}, so the picture shows boxes. "
        "Install one, such as Noto Sans CJK, and delete Matplotlib's font cache."
    )
    return families, [note] if lacking else []
