"""A Parquet file as a source."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import IO, Any

from lsqlab.data.cells import Cells
from lsqlab.data.sources.arrow import from_arrow, single
from lsqlab.data.sources.source import Source
from lsqlab.errors import LsqlabError
from lsqlab.machine.memory import require_memory


@contextmanager
def _undamaged(label: str) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError, ValueError):
        raise LsqlabError(f"{label}: a damaged Parquet file. Write or download it again.") from None


class Parquet(Source):
    def __init__(self, label: str, file: IO[bytes]) -> None:
        from pyarrow.parquet import ParquetFile

        with _undamaged(label):
            self.file = ParquetFile(file, pre_buffer=False)
            self.schema = self.file.schema_arrow  # which is built anew each time that it is asked for
            names = self.schema.names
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
            # Under a type of pandas' own, such as its periods, the stored numbers mean something else.
            kind = (self.schema.field(index).metadata or {}).get(b"ARROW:extension:name", b"")
            own = kind.decode() if kind.startswith(b"pandas.") else None
            cells = None if own else from_arrow(self._as_pandas_had_it(column, name))
        if cells is None:
            raise LsqlabError(
                f"{self.label}: column {name!r} has type {own or column.type}. "
                "Give one number, date or label a row."
            )
        return cells

    @cached_property
    def _categories(self) -> set[str]:
        notes = (self.schema.pandas_metadata or {}).get("columns", ())
        return {each.get("field_name") for each in notes if each.get("pandas_type") == "categorical"}

    def _as_pandas_had_it(self, column: Any, name: str) -> Any:
        """Parquet keeps a category's numbers, but only pandas' notes say that they are one."""
        import pyarrow as pa
        import pyarrow.compute as pc

        are_numbers = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        if name not in self._categories or not are_numbers:
            return column
        levels = column.drop_null().unique().sort()
        return pa.DictionaryArray.from_arrays(single(pc.index_in(column, levels)), levels)
