"""A column of times of day, or of durations."""

import numpy as np

from lsqlab.data.columns.moments import filled, texts_of
from lsqlab.data.columns.reading import Column, Reading
from lsqlab.data.dataset import Variable
from lsqlab.data.spelling import clocks, dates

_FAR = 4  # times the longest of the others; minutes that are taken for hours grow sixtyfold


def as_times(reading: Reading, known: Variable | None = None) -> Column:
    """`known` is the same column in the training data. New rows may come in any order."""
    cells, texts = texts_of(reading)
    form = reading.settings.date_format
    form = None if not form or dates.names_a_day(form) else form

    def read(text: str) -> int | None:
        stated = dates.by_format(text, form) if form else None
        return clocks.since_midnight(stated) if stated else clocks.clock(text)

    problem = "is not a time. Correct it, or give the format with `--date-format`."
    values = filled(reading, cells, {text: read(text) for text in texts}, "m", problem)
    rows = np.flatnonzero(reading.keep & ~np.isnat(values))
    if (
        not form
        and not known
        and (at := clocks.starts_again(values[rows], as_written=cells.values is None)) is not None
    ):
        reading.refuse_row(
            int(rows[at]),
            "seems to be on another day than the rows above, or on another turn of the clock. Write the "
            "date and the time in full. For times as they stand, give `--date-format %H:%M:%S`.",
        )
    if form or not (short := list(filter(clocks.lacks_seconds, reading.present))):
        return Column(values, "time")
    advice = "For minutes and seconds, give `--date-format %M:%S`."
    is_short = cells.holding(short)[rows]
    if not is_short.all() and values[rows[is_short]].max() > _FAR * values[rows[~is_short]].max():
        problem = "has two parts, unlike other times in the column. For hours and minutes"
        reading.refuse(short, f"{problem}, give `--date-format %H:%M`. {advice}")
    return Column(values, "time", note=f"Column {reading.name!r} was read as hours and minutes. {advice}")
