"""Tables in memory: data frames of any kind, and mappings of arrays, series or lists."""

import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from lsqlab.data.cells import Cells, with_gaps
from lsqlab.data.sources.arrow import from_arrow
from lsqlab.data.sources.objects import from_objects
from lsqlab.data.sources.source import Source
from lsqlab.data.spelling.labels import label_of
from lsqlab.errors import LsqlabError, listing
from lsqlab.machine.parallel import on_threads
from lsqlab.machine.passes import LONG


class Columns(Source):
    """Arrays, series or lists, by name."""

    def __init__(self, label: str, columns: Sequence[tuple[Any, Any]], index: Sequence[Any] = ()) -> None:
        """`index` holds the names of a pandas index."""
        super().__init__(label, [str(name) for name, _ in columns])
        self.columns = [column for _, column in columns]
        self.index = index

    def no_column(self, name: str) -> str:
        if name in self.index:
            return f"{self.label}: {name!r} is the frame's index. Make it a column with `.reset_index()`."
        return super().no_column(name)

    def read(self, indices: Sequence[int], as_text: Collection[int]) -> list[Cells]:
        columns = _aligned({self.name(j): self.columns[j] for j in indices}, self.label)
        long = any(max(getattr(column, "shape", ()), default=0) > LONG for column in columns.values())
        return list(on_threads(lambda name: cells_of(columns[name], name), list(columns), worthwhile=long))


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each library has its own errors
        raise LsqlabError(f"{what}: " + str(error).partition("\n")[0]) from None


class Frame(Source):
    """A frame that narwhals knows. Of a lazy one, only the used columns are computed."""

    def __init__(self, label: str, table: Any) -> None:
        import narwhals as nw

        if (arrow := sys.modules.get("pyarrow")) and isinstance(table, arrow.RecordBatch):
            table = arrow.Table.from_batches([table])  # of Arrow's containers, narwhals knows only the table
        with _explained(f"{label} cannot be read as a table"):
            self.frame = nw.from_native(table)
            super().__init__(label, self.frame.collect_schema().names())

    def read(self, indices: Sequence[int], as_text: Collection[int]) -> list[Cells]:
        import narwhals as nw

        with _explained(f"{self.label} cannot be computed"):
            chosen = self.frame.select(nw.nth(*indices))
            chosen = chosen.collect() if isinstance(chosen, nw.LazyFrame) else chosen
        return list(on_threads(_from_series, list(chosen.iter_columns()), worthwhile=len(chosen) > LONG))


def from_memory(table: Any, label: str) -> Source:
    if isinstance(table, np.ndarray):
        return Columns(label, [(name, table[name]) for name in table.dtype.names or ()])
    if _is_pandas(table):  # whose names may repeat, and need not be text
        return Columns(label, list(table.items()), table.index.names)
    if isinstance(table, Mapping):
        return Columns(label, list(table.items()))
    return Frame(label, table)


def _is_pandas(value: Any) -> bool:
    return hasattr(value, "iloc") and hasattr(value, "items") and not hasattr(value, "compute")


def _aligned(columns: dict[str, Any], label: str) -> dict[str, Any]:
    """Series pair by their index, as they do in pandas."""
    indexes = [column.index for column in columns.values() if _is_pandas(column)]
    if all(index.equals(indexes[0]) for index in indexes):
        return columns
    first = indexes[0]
    same_rows = all(each.is_unique and len(each) == len(first) and each.isin(first).all() for each in indexes)
    if not same_rows or len(indexes) < len(columns):
        raise LsqlabError(
            f"{label}: the Series among {listing(columns)} have different indexes, so it is unclear which "
            "rows belong together. Join them in a frame, or pass `.to_numpy()` to pair them by position."
        )
    return {name: column.reindex(first) for name, column in columns.items()}


def cells_of(column: Any, name: str) -> Cells:
    if isinstance(column, list | tuple | range) and not any(
        isinstance(each, list | tuple) or type(each) is np.ndarray for each in column
    ):
        return from_objects(column)
    if not isinstance(column, np.ndarray):
        import narwhals as nw

        series = nw.from_native(column, series_only=True, pass_through=True)
        if isinstance(series, nw.Series):
            return _from_series(series)
        if type(column).__module__.startswith("pandas") and column.ndim == 1:  # NumPy would lose its type
            return cells_of(sys.modules["pandas"].Series(column), name)
        column = np.asarray(column, object if isinstance(column, list | tuple) else None)
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1 or column.dtype.kind in "cV":
        raise LsqlabError(
            f"Column {name!r} has shape {column.shape} and type {column.dtype}. Give one real value a row."
        )
    if column.dtype.kind in "bfiuMm":
        return with_gaps(np.asarray(column), np.ma.getmask(column))
    return from_objects(column.tolist())


def _from_categorical(categorical: Any) -> Cells:
    categories = categorical.categories  # one by one, they would be widened from float32
    levels = list(map(label_of, np.asarray(categories) if categories.dtype.kind == "f" else categories))
    codes = np.asarray(categorical.codes, np.int32)
    return Cells(None, [*levels, ""], np.where(codes < 0, len(levels), codes), categorical=True)


def _from_series(series: Any) -> Cells:
    import narwhals as nw

    native = series.to_native()
    if _is_pandas(native) and hasattr(native.array, "categories"):
        return _from_categorical(native.array)
    if _is_pandas(native) and isinstance(native.dtype, np.dtype) and native.dtype.kind != "O":
        return cells_of(native.to_numpy(), str(series.name))
    if series.dtype == nw.Categorical and series.implementation.is_polars():
        # Only an Enum has an order in Polars. A Categorical's codes depend on what else the process has seen.
        series = series.cast(nw.String)
        series = series.cast(nw.Enum(sorted(series.drop_nulls().unique().to_list())))
    try:
        found = from_arrow(series.to_arrow())
    except (ValueError, TypeError, OverflowError, NotImplementedError):  # objects of several types
        found = None
    if found is not None:
        return found
    if series.dtype.is_nested():
        raise LsqlabError(f"Column {series.name!r} has type {series.dtype}. Give one real value a row.")
    return from_objects(series.to_list())
