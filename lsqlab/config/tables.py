"""Values that are tables in memory. They are passed on whole, and never checked cell by cell."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np

from lsqlab.config.keys import LARGEST
from lsqlab.errors import LsqlabError

IN_MEMORY = "<memory>"
_RECORDED_CELLS = 20_000  # a table up to this size is written into its run's config


def is_frame(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.names is not None
    # Asked of the type, since a lazy frame works to find its columns.
    return hasattr(type(value), "columns") or hasattr(type(value), "column_names")


def is_table(value: Any) -> bool:
    """Whether a value is columns in memory: a mapping of arrays, or a data frame."""
    return isinstance(value, Mapping) or is_frame(value)


def _is_array(value: Any) -> bool:
    return is_frame(value) or (
        hasattr(value, "__len__")
        and not isinstance(value, str | bytes | Mapping)
        and getattr(value, "ndim", 1) > 0
    )


@dataclass(frozen=True, eq=False)
class Held:
    """A frame or an array given as `predict` or `test`."""

    table: Any

    def __repr__(self) -> str:
        return f"<table {id(self.table):#x}>"


def _has_rows(array: Any) -> bool:
    """Whether it is a matrix, or a list of rows."""
    first = array[0] if isinstance(array, list | tuple) and array else None
    return getattr(array, "ndim", 1) > 1 or _is_array(first) or isinstance(first, Mapping)


def hold(key: str, value: Any) -> Held | None:
    """The value wrapped, unless it is a plain config value."""
    if isinstance(value, Held):
        return value
    if is_frame(value):
        return Held(value)
    arrays = list(filter(_is_array, value.values() if isinstance(value, Mapping) else [value]))
    if key == "test":  # one array lists labels, as a list would
        return Held(value) if sum(not isinstance(each, list | tuple) for each in arrays) > 1 else None
    indexed = sum(hasattr(each, "iloc") for each in arrays) > 1  # Series are aligned as they are read
    large = sum(map(len, arrays)) > _RECORDED_CELLS
    return Held(value) if indexed or large or any(map(_has_rows, arrays)) else None


def _cell(value: Any) -> float | int | str:
    """A number, or text that reads back as the value. A missing value is empty."""
    if isinstance(value, timedelta | np.timedelta64):
        value = np.timedelta64(value) / np.timedelta64(1, "s")
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if value is None or value is np.ma.masked or str(value) in ("nan", "NaT", "<NA>"):
        return ""
    if isinstance(value, int | np.integer) and abs(int(value)) < 2**53:
        return int(value)
    return (
        float(value) if isinstance(value, float | np.floating) and math.fabs(value) <= LARGEST else str(value)
    )


def as_list(values: Any) -> list[float | int | str]:
    if hasattr(values, "to_pylist"):
        values = values.to_pylist()
    elif isinstance(values, np.ndarray):
        values = np.atleast_1d(values)
    return [_cell(value) for value in (values if _is_array(values) else [values])]


def _columns(frame: Any) -> dict[str, Any]:
    if isinstance(frame, np.ndarray):
        return {name: frame[name] for name in frame.dtype.names or ()}
    if hasattr(frame, "items"):
        return dict(frame.items())
    import narwhals as nw

    return {
        series.name: series.to_native() for series in nw.from_native(frame).lazy().collect().iter_columns()
    }


def recorded(value: Any) -> Any:
    """A value as a run's config records it: a small frame as lists, so that the run can be repeated."""
    if not isinstance(value, Held):
        return value
    table = value.table
    eager = is_frame(table) and hasattr(type(table), "__len__") and hasattr(type(table), "__array__")
    if not eager or math.prod(table.shape) > _RECORDED_CELLS:
        return IN_MEMORY
    return {str(name): as_list(column) for name, column in _columns(table).items()}


def _named(values: Any, default: str) -> dict[str, Any]:
    """An array's columns. A series or a frame has its own names, and those of a matrix are x1, x2, ..."""
    if is_table(values):
        columns = _columns(values)
        return {
            name if isinstance(name, str) else f"{default}{at}": columns[name]
            for at, name in enumerate(columns, 1)
        }
    if isinstance(values, list | tuple) and values and _is_array(values[0]):
        values = np.array(values, object)
    if getattr(values, "ndim", 1) == 2 and values.shape[1] > 1:
        return {f"{default}{j + 1}": np.asanyarray(values)[:, j] for j in range(values.shape[1])}
    name = getattr(values, "name", None)
    return {name if isinstance(name, str) and name else default: values}


def with_arrays_as_data(values: Mapping[str, Any]) -> Mapping[str, Any]:
    """Arrays given in place of columns' names become columns of `data`, and the keys then name them."""
    arrays = {key: values[key] for key in ("y", "weights", "time", "cluster") if _is_array(values.get(key))}
    data, x = values.get("data"), values.get("x")
    if data is None and "y" in arrays and (_is_array(x) or is_table(x)):
        arrays = {"x": x, **arrays}
    if not arrays:
        return values
    if not is_table(data) and not {"x", "y"} <= arrays.keys():
        raise LsqlabError(
            f"{next(iter(arrays))} is an array. Give both x and y as arrays, with no `data`; "
            "or name columns of `data`."
        )
    table, names = ({} if data is None else _columns(data)), {}
    for key, array in arrays.items():
        columns = _named(array, key)
        if key != "x" and len(columns) != 1:
            raise LsqlabError(f"{key} has {len(columns)} columns. Give one value a row.")
        if key != "x" and columns.keys() & table.keys():
            columns = {key if key not in table else f"{key} (given)": next(iter(columns.values()))}
        table |= columns
        names[key] = list(columns) if len(columns) > 1 else next(iter(columns), key)
    if values.get("formula") is not None:
        names = {key: name for key, name in names.items() if key not in ("x", "y")}
    return {key: value for key, value in values.items() if key not in arrays} | names | {"data": table}
