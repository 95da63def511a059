"""A Parquet file as a source."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from lsqlab.data.cells import Cells
from lsqlab.data.sources.arrow import from_arrow
from lsqlab.data.sources.source import Source
from lsqlab.errors import LsqlabError
from lsqlab.machine.memory import require_memory


@contextmanager
def _undamaged(label: str) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError, UnicodeError):
        raise LsqlabError(f"{label}: a damaged Parquet file. Write or download it again.") from None


class Parquet(Source):
    def __init__(self, label: str, file: IO[bytes]) -> None:
        from pyarrow.parquet import ParquetFile

        with _undamaged(label):
            self.file = ParquetFile(file, pre_buffer=False)
            names = self.file.schema_arrow.names
        self.stored = names
        # pandas stores its index under such a name.
        super().__init__(label, ["" if name.startswith("__index_level_") else name for name in names])

    def read(self, indices: Sequence[int], as_text: Collection[int]) -> list[Cells]:
        size = 2 * self.file.metadata.num_rows * len(indices)
        require_memory(size, f"Reading {self.label}", "Use fewer columns, or fewer rows.")
        return [self._column(j) for j in indices]

    def _column(self, index: int) -> Cells:
        name = self.stored[index]
        with _undamaged(self.label):
            column = self.file.read([name], use_threads=False).column(self.stored[:index].count(name))
            cells = from_arrow(column)
        if cells is None:
            raise LsqlabError(
                f"{self.label}: column {name!r} has type {column.type}. Give one real value a row."
            )
        return cells
