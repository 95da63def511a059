"""The markers of `missing` that are values, such as -999, which also stands for -999.00."""

import math
from collections.abc import Iterable

import numpy as np

from lsqlab.config.keys import Settings
from lsqlab.data.cells import Cells
from lsqlab.data.spelling import dates, numbers


def markers_of(settings: Settings) -> list[str]:
    return [marker.strip() for marker in settings.missing or ()]


def missing_codes(markers: Iterable[str], decimal: str) -> list[float]:
    """Each also as float32 holds it, since a column may have been that before it was widened."""
    codes = [code for marker in markers for code in _values_of(marker, decimal)]
    narrowed = (code for code in codes if code % 1 or 2**53 < abs(code) < np.finfo(np.float32).max)
    return [*codes, *(float(np.float32(code)) for code in narrowed)]


def _values_of(marker: str, decimal: str) -> list[float]:
    """-9.999 may be typed as any number in a flag is, or copied from a file with decimal commas."""
    if marker.lower().lstrip("+-") in ("inf", "infinity"):
        return [math.copysign(math.inf, -1 if marker.startswith("-") else 1)]
    marks = {decimal, "point"} if "." in marker else {decimal}
    values = (numbers.value_of(marker.upper(), numbers.mark_shown([marker]) or mark) for mark in marks)
    return list(filter(math.isfinite, values))


def unmarked(cells: Cells, settings: Settings) -> Cells:
    """With an empty cell for each typed value that `missing` names."""
    values, markers = cells.values, markers_of(settings)
    if values is None or not markers:
        return cells
    if kind := {"M": "date", "m": "time"}.get(values.dtype.kind):
        stated = (dates.stated(marker, kind, settings.date_format) for marker in markers)
        codes = [moment[0] for moment in stated if moment is not None]
    else:
        codes = missing_codes(markers, settings.decimal or "point")
    # One by one, so that −999.9 is rounded to the precision of a float32 column.
    marked = [values == code for code in codes]
    return cells.emptied(np.any(marked, axis=0)) if np.any(marked) else cells
