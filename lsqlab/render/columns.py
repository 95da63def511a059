"""Fitting a table's columns to a width, so that no number is ever cut or wrapped."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from lsqlab.render.cells import EXACT, MCSE, Column, Shown

GAP = 2
_NAME_WIDTHS = (44, 28, 20)  # longer names fold: at the first of these that lets the table fit
_SPLIT_NAME_WIDTH = 30  # and here, where the table is split anyway
_KEY_SHARE = 0.6  # of the width; wider keys are not repeated in each part of a split table


class Part(NamedTuple):
    """Columns that fit side by side."""

    columns: list[Column]
    widths: list[int]


def _width(column: Column, names: int, *, roomy: bool = False) -> int:
    """The least width, with the heading on one line if `roomy` and otherwise wrapped at its spaces."""
    cells = max(map(cell_len, column.cells), default=0) + (column.marked is not None)
    heading = max(map(cell_len, [column.label] if roomy else column.label.split(" ")))
    return max(min(cells, names) if column.is_text else cells, min(heading, names))


def _total(columns: Sequence[Column], names: int, *, roomy: bool = False) -> int:
    return sum(_width(column, names, roomy=roomy) + GAP for column in columns) - GAP


def _part(columns: list[Column], names: int, width: int) -> Part:
    roomy = _total(columns, names, roomy=True) <= width
    return Part(columns, [_width(column, names, roomy=roomy) for column in columns])


def narrowed(view: Shown, width: int) -> Shown:
    """Without as many of its spare columns as it takes to fit."""
    columns = view.columns
    for name in view.spare:
        if _total(columns, _NAME_WIDTHS[0]) <= width:
            break
        columns = [column for column in columns if column.name != name]
    return view._replace(columns=columns, is_cut=view.is_cut or len(columns) < len(view.columns))


def parts(view: Shown, width: int) -> list[Part]:
    """The table in one part if it can be, and else in several, each led by the columns that name the rows."""
    for names in _NAME_WIDTHS:
        if _total(view.columns, names) <= width:
            return [_part(view.columns, names, width)]
    return [_part(columns, _SPLIT_NAME_WIDTH, width) for columns in _split(view, width)]


def _split(view: Shown, width: int) -> Iterator[list[Column]]:
    if view.keys > 1 and _total(view.columns[: view.keys], _SPLIT_NAME_WIDTH) > _KEY_SHARE * width:
        numbers = Column("#", [str(row + 1) for row in range(len(view.columns[0].cells))])
        view = view._replace(columns=[numbers, *view.columns], keys=1)
    keys = view.columns[: view.keys]
    part = list(keys)
    for group in _quantities(view.columns[view.keys :], keys, width):
        if len(part) > len(keys) and _total([*part, *group], _SPLIT_NAME_WIDTH) > width:
            yield part
            part = list(keys)
        part += group
    yield part


def _quantities(columns: list[Column], keys: list[Column], width: int) -> list[list[Column]]:
    """Each column with those whose short headings refer to it, as far as they fit side by side."""
    groups: list[list[Column]] = []
    for column in columns:
        refers = bool(groups) and column.label in (MCSE, EXACT)
        if refers and _total([*keys, *groups[-1], column], _SPLIT_NAME_WIDTH) <= width:
            groups[-1].append(column)
        else:
            groups.append([column])
    return groups


def doubled(view: Shown, width: int) -> Shown:
    """A list of labelled values in two halves side by side, if they fit. Any other table is left as it is."""
    if len(view.columns) != 2 or any(column.label for column in view.columns):
        return view
    labels, values = view.columns
    half = -(-len(labels.cells) // 2)
    blank = [""] * (2 * half - len(labels.cells))
    columns = [
        labels._replace(cells=labels.cells[:half]),
        values._replace(cells=values.cells[:half]),
        labels._replace(cells=["    " + label for label in labels.cells[half:]] + blank),
        values._replace(cells=values.cells[half:] + blank),
    ]
    return view._replace(columns=columns) if _total(columns, _NAME_WIDTHS[0]) <= width else view
