"""Tables in Markdown, as GitHub, Pandoc and Quarto read it."""

import re
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from lsqlab.render.cells import Column, Shown

_MARKUP = re.compile(r"[\\`*_|~^$@#&{}>]|<(?! )|(?<=\w):(?=//)|:(?=\w+:)|(?<=www)\.")
# The ] of a link. It becomes an entity, as some readers take \[ and \] for mathematics.
_LINK = re.compile(r"\](?=[(\[:])")
_LIST_MARKER = re.compile(r"^(\d*)([-+.):=])")


def escaped(text: str) -> str:
    """Text that no reader takes for emphasis, a link, HTML, mathematics or an emoji."""
    return _LINK.sub("&#93;", _MARKUP.sub(r"\\\g<0>", text))


def _cells(column: Column) -> list[str]:
    return [
        f"**\\*{escaped(cell)}**" if row == column.marked else escaped(cell)
        for row, cell in enumerate(column.cells)
    ]


def _aligned(column: Column, label: str) -> list[str]:
    """The column's heading, rule and cells, padded so that the source reads as a table too."""
    texts = [escaped(column.label or label), *_cells(column)]
    width = max(3, *map(cell_len, texts))
    pads = [" " * (width - cell_len(text)) for text in texts]
    heading, *cells = (text + pad if column.is_text else pad + text for text, pad in zip(texts, pads))
    rule = "-" * (width - 1)
    return [heading, f":{rule}" if column.is_text else f"{rule}:", *cells]


def _table(columns: Sequence[Column]) -> str:
    aligned = [_aligned(column, "quantity" if column.is_text else "value") for column in columns]
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*aligned))


def markdown(views: Iterable[Shown]) -> str:
    blocks = []
    for view in views:
        if view.title and (view.columns or view.caption):
            blocks.append(f"### {escaped(view.title)}")
        if view.columns:
            blocks.append(_table(view.columns))
        if view.caption:
            blocks.append(_LIST_MARKER.sub(r"\1\\\2", escaped(view.caption)))
    return "\n\n".join(blocks) + "\n"
