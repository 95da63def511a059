"""Python objects as cells: a list, or a column of a workbook."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from lsqlab.data.cells import Cells, from_texts, mixed
from lsqlab.data.spelling.labels import is_absent, label_of


def _typed(value: Any) -> tuple[str, Any]:
    """What kind of thing a Python object is, and the object as NumPy takes it."""
    if type(value) is float:
        return "number", value
    if isinstance(value, str | bool | np.bool_) or is_absent(value):
        return "text", value
    if isinstance(value, datetime | timedelta) and (exact := getattr(value, "to_numpy", None)):
        value = exact()  # pandas has nanoseconds
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, time):
        value = datetime.combine(date.min, value.replace(tzinfo=None)) - datetime.min
    if isinstance(value, date | np.datetime64):
        return "date", np.datetime64(value)
    if isinstance(value, timedelta | np.timedelta64):
        return "time", np.timedelta64(value)
    if isinstance(value, Integral):
        return ("number", value) if abs(int(value)) < 2**53 else ("text", value)  # doubles would round it
    return ("number", float(value)) if isinstance(value, Real | Decimal) else ("text", value)


def from_objects(objects: Iterable[Any]) -> Cells:
    """The commonest type stays typed, and the rest becomes text."""
    objects = list(objects)
    if set(map(type, objects)) == {str}:
        cells = from_texts(objects)
        return Cells(None, [text.strip() for text in cells.texts], cells.codes)
    if len({value.tzinfo is None for value in objects if isinstance(value, datetime) and value == value}) > 1:
        return from_texts(map(label_of, objects))  # as text, zones on only some rows are refused
    found = [_typed(value) for value in objects]
    counts = Counter(kind for kind, _ in found if kind != "text")
    if not counts:
        return from_texts(label_of(value) for _, value in found)
    usual = counts.most_common(1)[0][0]
    is_typed = np.array([kind == usual for kind, _ in found])
    typed = np.array([value for kind, value in found if kind == usual])
    return mixed(is_typed, typed, from_texts(label_of(value) for kind, value in found if kind != usual))
