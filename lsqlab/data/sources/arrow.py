"""Arrow arrays as cells. Data frames, Parquet and large text files all arrive this way."""

from dataclasses import replace
from typing import Any

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.encoding import decode
from lsqlab.data.cells import Cells, with_gaps
from lsqlab.data.sources.objects import from_objects
from lsqlab.data.spelling.labels import label_of


def raw(array: Any, dtype: Any) -> Array:
    """The array's own memory, whatever lies under its nulls. Arrow's `to_numpy` would import pandas."""
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def single(chunked: Any) -> Any:
    """As one array. `combine_chunks` would copy even a lone chunk."""
    return chunked.chunk(0) if chunked.num_chunks == 1 else chunked.combine_chunks()


def _nulls(array: Any) -> Array | np.bool_:
    return raw(array.is_null().cast("uint8"), bool) if array.null_count else np.False_


def _coded(array: Any, categorical: bool) -> Cells:
    texts = [label_of(value) for value in array.dictionary.to_pylist()]
    codes = raw(array.indices.cast("int32"), np.int32)
    if array.null_count:
        codes, texts = np.where(_nulls(array), np.int32(len(texts)), codes), [*texts, ""]
    return Cells(None, texts, codes, categorical=categorical)


def from_bytes(array: Any) -> Cells:
    """Cells of a text file, which need not be UTF-8."""
    coded = array.dictionary_encode()
    texts = [decode(text).strip() for text in coded.dictionary.to_pylist()]
    return Cells(None, texts, raw(coded.indices, np.int32))


def _numpy_type(kind: Any) -> str | None:
    from pyarrow import types

    if types.is_timestamp(kind):
        return f"M8[{kind.unit}]"
    if types.is_duration(kind) or types.is_time64(kind):
        return f"m8[{kind.unit}]"
    for test, letter in ((types.is_floating, "f"), (types.is_signed_integer, "i"), (types.is_integer, "u")):
        if test(kind):
            return f"{letter}{kind.byte_width}"
    return None


def from_arrow(array: Any, *, categorical: bool = True) -> Cells | None:
    """None for a type that is not one value a row. A dictionary is a factor's levels, if `categorical`."""
    import pyarrow as pa

    array = single(array) if isinstance(array, pa.ChunkedArray) else array
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        return _coded(array, categorical)
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return _coded(array.cast(pa.large_string()).dictionary_encode(), False)
    if types.is_boolean(kind):
        return with_gaps(raw(array.cast("uint8"), bool), _nulls(array))
    if types.is_decimal(kind):  # by way of its digits: a whole number stays exact, any other is rounded once
        digits = array.cast(pa.string())
        return from_arrow(digits.cast(pa.float64()) if kind.scale else digits)
    if types.is_date(kind) or types.is_time32(kind):
        return from_arrow(array.cast(pa.timestamp("ms") if types.is_date(kind) else pa.time64("us")))
    if types.is_interval(kind) or types.is_null(kind):
        return from_objects(map(_duration, array.to_pylist()))
    if (dtype := _numpy_type(kind)) is None:
        return None
    shifted = types.is_timestamp(kind) and kind.tz not in (None, "UTC", "Etc/UTC", "+00:00")
    return replace(with_gaps(raw(array, dtype), _nulls(array)), shifted=shifted)


def _duration(interval: Any) -> Any:
    """Months have no fixed length, so an interval that has them stays text."""
    if interval is None or interval.months:
        return interval and f"{interval.months} months"
    return np.timedelta64(interval.days, "D") + np.timedelta64(interval.nanoseconds, "ns")
