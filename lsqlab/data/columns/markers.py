"""The markers of `missing` that are values, such as -999, which also stands for -999.00."""

from collections.abc import Iterable

import numpy as np

from lsqlab.config.keys import Settings
from lsqlab.data.cells import Cells
from lsqlab.data.spelling import dates, numbers


def missing_codes(markers: Iterable[str], decimal: str) -> list[float]:
    codes = (numbers.value_of(marker.upper(), numbers.mark_shown([marker]) or decimal) for marker in markers)
    return [code for code in codes if np.isfinite(code)]


def unmarked(cells: Cells, settings: Settings) -> Cells:
    """With an empty cell for each typed value that `missing` names."""
    values, markers = cells.values, [marker.strip() for marker in settings.missing or ()]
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
