"""Names for the array types, their form in JSON, and the few array operations that every layer needs."""

import math
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Table: TypeAlias = dict[str, Array]

_KINDS = {"f": "float", "i": "int", "u": "int", "b": "bool"}
_LARGEST_SPARSE = 10**8  # above any design's matrices; a few damaged bytes must not claim all the memory
_FEW_PAIRS = 16  # of rows, up to which BLAS is faster a row at a time
_FEW_ROWS = 10  # likewise for rows against themselves, where that skips half the pairs
_FIRST_FEW = 2**16  # values, among which rounded measurements nearly always tie
_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**62)]


def without_rounding(values: Array, magnitude: Array | float, tolerance: float = 1e-13) -> Array:
    """Zero the values that are no more than the rounding error of sums of the given magnitude."""
    return np.where(np.abs(values) <= tolerance * magnitude, 0.0, values)


def inner(left: Array, right: Array) -> Array:
    """left @ right.T, for long rows. Unlike `dot`, `@` keeps the interpreter lock if its answer is small."""
    if left is right and left.ndim == 2 and len(left) <= _FEW_ROWS:
        found = np.empty((len(left), len(left)))
        for at, row in enumerate(left):
            found[at, : at + 1] = found[: at + 1, at] = np.dot(left[: at + 1], row)
        return found
    if left.ndim == right.ndim == 2 and len(left) * len(right) <= _FEW_PAIRS:
        return np.array([np.dot(right, row) for row in left]).reshape(len(left), len(right))
    return np.asarray(np.dot(left, right.T))


def triangular(matrices: Array) -> Array:
    """The R of the QR factorisation, of one matrix or a stack."""
    factor: Any = np.linalg.qr(matrices, mode="r")
    return np.asarray(factor)


def are_distinct(values: Array) -> bool:
    """A rising series, or a tie among the first few, spares sorting them all."""
    if np.all(values[1:] > values[:-1]):
        return True
    ordered = (np.sort(some) for some in (values[:_FIRST_FEW], values))
    return not any(np.any(each[1:] == each[:-1]) for each in ordered)


def has_distinct(values: Array, count: int) -> bool:
    """Whether there are so many distinct values, which the first few nearly always settle."""
    return len(set(values[: 4 * count].tolist())) >= count or len(np.unique(values)) >= count


def least_rows(values: Array, count: int) -> Array:
    """The rows of so many least values, without sorting them all. A tie goes to the earlier row."""
    bound = np.partition(values, count - 1)[count - 1]
    below = np.flatnonzero(values < bound)
    return np.concatenate([below, np.flatnonzero(values == bound)[: count - len(below)]])


def spread_rows(n: int, count: int) -> Array:
    """Rows from all over the data, at steps of the golden ratio, which keep time with no cycle of levels."""
    if n <= count:
        return np.arange(n)
    turns = np.arange(count) * (math.sqrt(5) - 1) / 2
    rows = np.sort(((turns - np.floor(turns)) * n).astype(np.intp))
    return rows[np.diff(rows, prepend=-1) > 0]


class _Saved(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """Entries in row order. With `at`, only those at these flat positions, and the rest are zero."""

    shape: list[_Count]
    kind: Literal["float", "int", "bool"]
    values: list[Any]
    at: list[_Count] | None = None


_ENTRIES: dict[str, Any] = {
    "float": list[float | Literal["nan", "inf", "-inf"]],
    "int": list[Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]],
    "bool": list[bool],
}


def encode_array(value: Any) -> Any:
    """msgspec's `enc_hook`: an array of numbers, exactly, or a NumPy scalar."""
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray) or value.dtype.kind not in _KINDS:
        raise NotImplementedError(f"{type(value).__name__} is not an array of numbers")
    flat = value.ravel()
    at = np.flatnonzero((flat != 0) | np.signbit(flat))
    sparse = 3 * len(at) < flat.size <= _LARGEST_SPARSE
    entries = flat[at] if sparse else flat
    values = entries.tolist()
    for position in np.flatnonzero(~np.isfinite(entries)):
        values[position] = str(values[position])
    return _Saved(list(value.shape), _KINDS[value.dtype.kind], values, at.tolist() if sparse else None)  # type: ignore[arg-type]


def decode_array(annotation: Any, value: Any) -> Array:
    """msgspec's `dec_hook` for `Array`. Damage raises ValueError."""
    if getattr(annotation, "__origin__", annotation) is not np.ndarray:
        raise NotImplementedError(f"{annotation} is not an array")
    try:
        saved = msgspec.convert(value, _Saved)
        entries = np.array(msgspec.convert(saved.values, _ENTRIES[saved.kind]), dtype=object).astype(
            saved.kind
        )
    except (msgspec.ValidationError, OverflowError) as error:
        raise ValueError(f"damaged array: {error}") from None
    size = math.prod(saved.shape)
    if saved.at is None:
        return entries.reshape(saved.shape)
    if size > _LARGEST_SPARSE or len(saved.at) != len(entries) or max(saved.at, default=-1) >= size:
        raise ValueError("damaged array: its positions do not fit its shape")
    flat = np.zeros(size, saved.kind)
    flat[saved.at] = entries
    return flat.reshape(saved.shape)
