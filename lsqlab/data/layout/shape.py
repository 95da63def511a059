"""What the rows of a table look like, which tells them from its title, its units and its footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from lsqlab.data.layout.records import Record
from lsqlab.data.spelling import dates
from lsqlab.data.spelling.numbers import is_missing

_VALUE = re.compile(r"[-+−]?[.,]?\d[\d\s.,:/'’TZ+eEdD−-]*(?:[AP]M|[A-Z]{3,4})?")
_RULE = re.compile(r"[-=_~+|:\s]{3,}$|\W*[-=<>*_]{3}")
_ALL_VALUES = 100  # lines of prose, which one row of nothing but values outweighs
_FEW = 10  # rows, of which none can be spared
GLANCE = 20  # rows, which show how cells are spelled and aligned
_TYPICAL = 200  # rows, from which the shape is judged


@lru_cache(maxsize=2**13)  # the search for a layout asks of each cell many times
def is_value(cell: str) -> bool:
    """Whether a cell looks like a number, a date or a time."""
    return len(cell) < dates.LONGEST_VALUE and bool(
        _VALUE.fullmatch(cell) or (cell[-1:].isdigit() and dates.looks_like_date(cell))
    )


def is_rule(record: Record) -> bool:
    """Such as `------`, or `>>>Begin data<<<`."""
    return bool(_RULE.match(" ".join(record.cells))) and not all(map(is_missing, record.cells))


class Shape(NamedTuple):
    width: int
    numeric: frozenset[int]  # the columns that hold values
    rows: list[Record]  # typical ones, of that width
    regularity: float  # the share of typical rows that have that width

    @property
    def first_rows(self) -> list[Record]:
        return self.rows[:GLANCE]

    def values_in(self, record: Record) -> int:
        return sum(is_value(cell) for j, cell in enumerate(record.cells) if j in self.numeric)

    def is_row(self, record: Record) -> bool:
        """Whether a record is plainly an observation."""
        cells = [cell for j, cell in enumerate(record.cells) if j in self.numeric]
        clean = all(is_value(cell) or is_missing(cell) for cell in cells)
        return len(record.cells) == self.width and clean and any(map(is_value, cells))

    def may_be_row(self, record: Record) -> bool:
        """Whether a record is too like an observation to be passed over."""
        filled = [cell for cell in record.cells if not is_missing(cell)]
        if len(record.cells) != self.width:
            return (len(filled) > 1 or record.cells[1:] == ["*"]) and all(map(is_value, filled))
        numbers = [cell for j, cell in enumerate(record.cells) if j in self.numeric]
        only_gaps = bool(numbers) and all(map(is_missing, numbers)) and any(record.cells[1:])
        return bool(self.values_in(record)) or not filled or only_gaps


def shape_of(rows: Sequence[Record]) -> Shape:
    """Judged on the later rows, which are past any preamble, and most on those that are rich in values."""
    valued = [row for row in rows if any(map(is_value, row.cells))] or list(rows)
    typical = valued[len(valued) // 2 :][:_TYPICAL] if len(valued) > _FEW else valued
    weights: Counter[int] = Counter()
    for row in typical:
        share = sum(map(is_value, row.cells)) / len(row.cells)
        weights[len(row.cells)] += 1 + round(_ALL_VALUES * share**2)
    width = weights.most_common(1)[0][0] if typical else 0
    alike = [row for row in typical if len(row.cells) == width]
    return Shape(width, _numeric(typical, width), alike, weights[width] / max(weights.total(), 1))


def _numeric(rows: Sequence[Record], width: int) -> frozenset[int]:
    """The columns that have more values than words."""
    votes = [0] * max((len(row.cells) for row in rows), default=0)
    for row in rows:
        for j, cell in enumerate(row.cells if len(row.cells) >= width else ()):
            if not is_missing(cell):
                votes[j] += 1 if is_value(cell) else -1
    return frozenset(j for j, vote in enumerate(votes) if vote > 0)
