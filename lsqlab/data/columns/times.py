"""A column of times of day, or of durations."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.columns.moments import filled, texts_of
from lsqlab.data.columns.reading import Column, Reading
from lsqlab.data.dataset import Variable
from lsqlab.data.spelling import clocks, formats

_FAR = 4  # times the longest of the others; minutes that are taken for hours grow sixtyfold
_AS_THEY_STAND = "%H:%M:%S"
_FOR_MINUTES = "For minutes and seconds, give `--date-format %M:%S`."


def as_times(reading: Reading, known: Variable | None = None) -> Column:
    """`known` is the same column in the training data. New rows may come in any order."""
    cells, texts = texts_of(reading)
    form = reading.settings.date_format
    form = None if not form or formats.names_a_day(form) else form
    problem = "is not a time. Correct it, or give the format with `--date-format`."
    values = filled(reading, cells, {text: formats.time_of(text, form) for text in texts}, "m", problem)
    rows = np.flatnonzero(reading.keep & ~np.isnat(values))
    is_written = cells.values is None and not form
    at = None if known or form == _AS_THEY_STAND else clocks.starts_again(values[rows], as_written=is_written)
    if at is None:
        return Column(values, "time", note="" if form else _note_on_two_parts(reading, values, rows))
    doubt = "seems to be on another day than the rows above, or on another turn of the clock."
    if not form:
        advice = f"For times as they stand, give `--date-format {_AS_THEY_STAND}`."
        reading.refuse_row(int(rows[at]), f"{doubt} Write the date and the time in full. {advice}")
    # A format is also how a user says that they stand as they are.
    return Column(values, "time", note=f"{reading.place(int(rows[at]))}: {reading.name} {doubt}")


def _note_on_two_parts(reading: Reading, values: Array, rows: Array) -> str:
    """They are hours and minutes. It is an error if the other times say otherwise."""
    if not (short := list(filter(clocks.lacks_seconds, reading.present))):
        return ""
    is_short = reading.cells.holding(short)[rows]
    if not is_short.all() and values[rows[is_short]].max() > _FAR * values[rows[~is_short]].max():
        problem = "has two parts, unlike other times in the column. For hours and minutes"
        reading.refuse(short, f"{problem}, give `--date-format %H:%M`. {_FOR_MINUTES}")
    return f"Column {reading.name!r} was read as hours and minutes. {_FOR_MINUTES}"
