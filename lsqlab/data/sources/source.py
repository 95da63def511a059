"""What every kind of table offers, and finding a column in it by name."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from lsqlab.data.cells import Cells
from lsqlab.data.layout.marks import Marks
from lsqlab.data.spelling.labels import folded
from lsqlab.errors import LsqlabError, quoted, suggestion

_COMPARISONS: tuple[Callable[[str], str], ...] = (str.strip, folded)
_POSITION = re.compile(r"column([1-9][0-9]{0,8})")


def may_name(written: str, name: str) -> bool:
    """Whether what a user wrote can have found the column of this name."""
    return folded(written) == folded(name) or bool(_POSITION.fullmatch(folded(written)))


class Source:
    """A table with named columns, which is read once."""

    decimal: str | None = "point"  # the mark to assume where the used columns show none
    laid_out = False  # whether a person may have laid it out, with summary rows
    key = "data"  # or `test` or `predict`, whichever gave the table
    sha256: str | None = None  # of a file, once it has been read

    def __init__(self, label: str, names: Sequence[str]) -> None:
        self.label, self.names = label, list(names)
        self.notes: list[str] = []
        self.marks = Marks()

    def read(self, indices: Sequence[int], as_text: Collection[int]) -> list[Cells]:
        """These columns. Those in `as_text` are labels, whose spelling must be kept."""
        raise NotImplementedError

    def place(self, row: int) -> str:
        return f"row {row + 1}"

    def no_column(self, name: str) -> str:
        return f"{self.label}: no column {quoted(name)}. {suggestion(name, filter(None, self.names), 30)}"

    @cached_property
    def _by_name(self) -> dict[tuple[Callable[[str], str], str], list[int]]:
        index = defaultdict(list)
        for j, name in enumerate(self.names):
            for same in _COMPARISONS:
                index[same, same(name)].append(j)
        return index

    def find(self, name: str) -> int | None:
        """A column's index. An exact name beats one that differs in case or spacing, and that a position."""
        for same in _COMPARISONS:
            found = self._by_name.get((same, same(name)), [])
            if len(found) > 1:
                raise LsqlabError(
                    f"{self.label}: {len(found)} columns are named {name!r}. Rename all but one, "
                    f"or give a position, such as column{found[0] + 1}."
                )
            if found:
                return found[0]
        if match := _POSITION.fullmatch(folded(name)):
            return int(match[1]) - 1 if int(match[1]) <= len(self.names) else None
        return self.names.index(f"column{name}") if name.isdigit() and f"column{name}" in self.names else None

    def require(self, name: str) -> int:
        if (found := self.find(name)) is None:
            raise LsqlabError(self.no_column(name))
        return found

    def name(self, index: int) -> str:
        """A name that finds this column and no other."""
        name = self.names[index]
        return name if name and len(self._by_name[str.strip, name.strip()]) == 1 else f"column{index + 1}"
