"""What columns of dates and of times share."""

from dataclasses import replace

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.cells import Cells
from lsqlab.data.columns.reading import Reading
from lsqlab.data.spelling import dates


def texts_of(reading: Reading) -> tuple[Cells, list[str]]:
    """Numbers such as 20240131 are read as text."""
    cells = reading.cells
    cells = cells if cells.values is not None and cells.values.dtype.kind in "Mm" else cells.as_text()
    return cells, [text for text in cells.texts if text and text not in reading.absent]


def filled(reading: Reading, cells: Cells, parsed: dict[str, int | None], kind: str, problem: str) -> Array:
    """From each text's nanoseconds, as NumPy's kind "M" or "m". A kept row that has none has the problem."""
    unread = cells.holding(text for text, value in parsed.items() if value is None) & reading.keep
    if unread.any():
        reading.refuse_row(int(unread.argmax()), problem)
    if cells.values is not None and np.datetime_data(cells.values.dtype)[0] not in ("us", "ns"):
        cells = replace(cells, values=cells.values.astype(f"{kind}8[us]"))
    return cells.filled(dates.as_array([parsed.get(text) for text in cells.texts], kind))
