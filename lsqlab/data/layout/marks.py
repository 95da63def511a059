"""What sets a row apart from its neighbours, as `Total` does. All its cells count, used or not."""

import re
from collections import deque
from collections.abc import Iterable
from typing import Literal

from lsqlab.data.layout.shape import is_value
from lsqlab.data.spelling.numbers import is_missing

Mark = Literal["label", "gap"] | None
TOP, FOOT = 2000, 24  # rows that are remembered whole


class Marks:
    def __init__(self) -> None:
        self._top: dict[int, list[str]] = {}
        self._foot: deque[tuple[int, list[str]]] = deque(maxlen=FOOT)

    def remember(self, row: int, cells: list[str]) -> None:
        """Rows come in order."""
        if row < TOP:
            self._top[row] = cells
        else:
            self._foot.append((row, cells))

    def of(self, row: int, around: Iterable[int]) -> Mark:
        """Whether a row has a label, or at least a gap, unlike those of the rows around it."""
        others = list(filter(None, map(self._cells, around)))
        found: Mark = None
        for j, cell in enumerate(self._cells(row) if others else ()):
            patterns = (_pattern(other[j]) if j < len(other) else "" for other in others)
            if is_value(cell) or _pattern(cell) in patterns:
                continue
            if not is_missing(cell):
                return "label"
            if not cell:  # `NA` or `***` was written for a reading that is lacking, and marks nothing
                found = "gap"
        return found

    def _cells(self, row: int) -> list[str]:
        """None of a row that is not remembered."""
        return self._top.get(row) or dict(self._foot).get(row, [])


def _pattern(cell: str) -> str:
    """Cells such as run1 and run2, or A and B, have one pattern."""
    return "0" if is_value(cell) else re.sub(r"\d+|\b[A-Za-z]\b", "_", cell)
