"""How dates and times become numbers: an origin, and a unit."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Variable
from lsqlab.data.spelling.labels import label_of

SECOND, DAY = 10**6, 86_400 * 10**6  # in microseconds
_REACH_OF_NANOSECONDS = np.timedelta64(292 * 365, "D")  # from 1970, in 64 bits


def origin_of(variable: Variable) -> np.datetime64:
    return np.datetime64(int(variable.origin), "us")


def variable_of(name: str, values: Array) -> Variable:
    """Dates count from the earliest: in days, or in seconds if they have times and span under two days."""
    if values.dtype.kind == "m":
        return Variable(name, "time", 0.0, SECOND)
    earliest = values.min()
    origin = float(earliest.astype("M8[us]").astype(np.int64))
    in_days = values.max() - earliest >= np.timedelta64(2, "D") or (values == values.astype("M8[D]")).all()
    beyond = (earliest - earliest.astype("M8[us]")) / np.timedelta64(1, "ns") if _is_fine(values) else 0
    return Variable(name, "date", origin, DAY if in_days else SECOND, nanoseconds=int(beyond))


def _is_fine(values: Array) -> bool:
    return np.datetime_data(values.dtype)[0] == "ns"


def in_one_unit(values: Array, others: Array) -> tuple[Array, Array]:
    """For comparing or adding them. NumPy would take nanoseconds, even for a date that then overflows."""
    if _is_fine(values) == _is_fine(others):
        return values, others
    coarse = others if _is_fine(values) else values
    if not (np.abs(coarse - np.zeros(1, coarse.dtype)) > _REACH_OF_NANOSECONDS).any():
        return values, others
    return values.astype(f"{values.dtype.kind}8[us]"), others.astype(f"{others.dtype.kind}8[us]")


def in_units(variable: Variable, values: Array) -> Array:
    """The origin is taken off in whole numbers, since a double cannot hold the nanoseconds since 1970."""
    whole = values.astype(f"{values.dtype.kind}8[us]")
    since = whole - origin_of(variable) if variable.kind == "date" else whole
    microseconds: Array = since / np.timedelta64(1, "us")
    beyond = (values - whole) / np.timedelta64(1, "ns") if _is_fine(values) else 0
    return (microseconds + (beyond - variable.nanoseconds) / 1000) / variable.unit


def described(variable: Variable) -> tuple[str, str]:
    """The unit and the origin of a date or time."""
    if variable.kind == "time":
        return "seconds", "00:00:00"
    origin = origin_of(variable)
    if variable.nanoseconds:
        origin = origin + np.timedelta64(variable.nanoseconds, "ns")
    text = label_of(origin) if variable.nanoseconds else str(origin).removesuffix(".000000")
    return "days" if variable.unit == DAY else "seconds", text.removesuffix("T00:00:00")
