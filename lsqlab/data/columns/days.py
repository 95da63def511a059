"""A column of dates, with times or without. It is read by the one format that fits it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC

import numpy as np
from msgspec import structs

from lsqlab.arrays import Array
from lsqlab.data.cells import from_texts
from lsqlab.data.columns.moments import filled, texts_of
from lsqlab.data.columns.reading import Column, Reading
from lsqlab.data.columns.units import in_one_unit, origin_of
from lsqlab.data.dataset import Variable
from lsqlab.data.spelling import clocks, dates, formats
from lsqlab.notes import Routine

_MONTHS = 12
_MOST_OF_A_YEAR = 270  # days, by which even quarterly dates fall at New Year
_SPANS = 100  # cells, which are enough to tell spans of years from months
_YEARS_BEFORE = 30  # of the century around the training data in which new two-digit years are taken to lie


def as_dates(reading: Reading, known: Variable | None = None, advice: str = "") -> Column:
    """`known` is the same column in the training data. New rows may come in any order."""
    column = _as_moments(reading, known, advice)
    if not known and reading.cells.values is None:
        _refuse_turning_back(reading, column.values)
    return column


def _as_moments(reading: Reading, known: Variable | None, advice: str) -> Column:
    """A log has far fewer hours than rows, and they settle every doubt. So the minutes are added last."""
    cells, settings = texts_of(reading)[0], reading.settings
    present = ("" if text in reading.absent else text for text in cells.texts)
    parts = list(dates.by_the_hour(present, settings.date_format))
    hours, past = (from_texts(part[side] for part in parts) for side in (0, 1))
    hourly = replace(cells, texts=hours.texts, codes=hours.codes[cells.codes])
    unmarked = structs.replace(settings, missing=None)  # a marker must not take its whole hour with it
    column = _as_hours(replace(reading, cells=hourly, settings=unmarked), known, advice)
    spans = dates.as_array([clocks.clock(f"0:{text}") for text in past.texts], "m")
    if not spans.any():
        return column
    whole, spans = in_one_unit(column.values, spans)
    values = whole.astype(np.result_type(whole, spans))
    values[cells.text_rows] += spans[past.codes[cells.codes]]
    return column._replace(values=values)


def _as_hours(reading: Reading, known: Variable | None, advice: str) -> Column:
    cells, texts = texts_of(reading)
    form, moments = _only_reading(reading, texts)
    _require_zones_throughout(reading, texts, moments)
    if not reading.settings.date_format:
        _refuse_spans_of_years(reading)
        _refuse_half_converted(reading, form)
    first_year = _first_year(reading, texts, moments, known)
    parsed = {text: moment and moment.since_epoch(first_year) for text, moment in zip(texts, moments)}
    like = (
        f"like the rest of the column ({form})"
        if any(moments) or cells.values is not None
        else "in a known form"
    )
    problem = (
        f"is not a date {like}, or its zone is not clear. "
        "Correct it, write a zone as an offset such as +01:00, or give the format with `--date-format`."
    )
    values = filled(reading, cells, parsed, "M", problem + advice)
    return Column(values, "date", note=_note_on(reading, form, list(filter(None, moments)), first_year))


def _only_reading(reading: Reading, texts: list[str]) -> tuple[str, list[dates.Moment | None]]:
    """The format that fits best. It is an error if one that fits as well would change a kept row."""
    (form, moments), *rivals = dates.readings(texts, reading.settings.date_format).items()
    kept = set(reading.present)
    for rival, others in rivals:
        both = ((text, one, other) for text, one, other in zip(texts, moments, others) if one and other)
        if differing := [text for text, one, other in both if one != other and text in kept]:
            problem = "can be read in more than one way. Say which, with "
            reading.refuse(differing, f"{problem}`--date-format {form}` or `--date-format {rival}`.")
    return form, moments


def _note_on(reading: Reading, form: str, moments: Sequence[dates.Moment], first_year: int) -> str:
    read, notes = f"Column {reading.name!r} was read as {form}", []
    if any(moment.short_year for moment in moments):
        notes.append(f"{read}, with two-digit years from {first_year} on.")
    if reading.cells.shifted or any(moment.zone not in (None, UTC) for moment in moments):
        notes.append(f"Column {reading.name!r} was moved to UTC. A time given with no zone is in UTC.")
    if notes:
        return " ".join(notes)
    return Routine(f"{read}.") if form[:2] in ("%d", "%m") else ""


def _refuse_turning_back(reading: Reading, values: Array) -> None:
    """Dates that are written without their year, or without AM and PM, seem to."""
    complete, form = np.flatnonzero(reading.keep & ~np.isnat(values)), reading.settings.date_format
    for rows in (complete, complete[::-1]):  # oldest first, or newest first
        if form and formats.lacks_year(form) and (at := _new_year(values[rows])) is not None:
            reading.refuse_row(int(rows[at]), "seems to be in the next year. Write the years too.")
        if not form and (at := clocks.lacks_its_afternoons(values[rows])) is not None:
            advice = "Write AM and PM; or for times as they stand, give the whole `--date-format`."
            reading.refuse_row(int(rows[at]), f"seems to be in the afternoon, on a 12-hour clock. {advice}")


def _new_year(values: Array) -> int | None:
    """The first place where dates go back, if they always go back by most of a year, to before the first."""
    days = (values - values[:1]) / np.timedelta64(1, "D")
    falls = np.flatnonzero(np.diff(days) < 0) + 1
    are_turns = (days[falls - 1] - days[falls] > _MOST_OF_A_YEAR) & (days[falls] < 0)
    return int(falls[0]) if 0 < len(falls) < len(days) - 1 and are_turns.all() else None


def _refuse_spans_of_years(reading: Reading) -> None:
    """2009-10, 2010-11 and 2011-12 are seasons, though each would pass for a month."""
    spans = [re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", text) for text in reading.present[:_SPANS]]
    if len(spans) > 1 and all(span and int(span[2]) == (int(span[1]) + 1) % 100 for span in spans):
        reading.refuse(
            reading.present,
            "seems to be a span of two years, not a month. Write one year, as a number; "
            "or for months, give `--date-format`.",
        )


def _refuse_half_converted(reading: Reading, form: str) -> None:
    """A spreadsheet that expects the other order swaps day and month if it can, and else keeps the text."""
    if not reading.present or {form[:2], form[3:5]} != {"%d", "%m"}:
        return
    days = reading.cells.typed(reading.keep)
    if days.dtype.kind != "M":
        return
    day_of_month = (days - days.astype("M8[M]")) / np.timedelta64(1, "D") + 1
    if (day_of_month < _MONTHS + 1).any() and not (day_of_month >= _MONTHS + 1).any():
        reading.refuse(
            reading.present,
            "is text among dates that all fall on the 12th or before, so a spreadsheet may have swapped "
            f"their day and month. Import them again; or if they are right, give `--date-format {form}`.",
        )


def _require_zones_throughout(
    reading: Reading, texts: list[str], moments: Sequence[dates.Moment | None]
) -> None:
    kept = set(reading.present)
    timed = [
        (text, moment.zone) for text, moment in zip(texts, moments) if moment and ":" in text and text in kept
    ]
    if any(zone for _, zone in timed) and (bare := [text for text, zone in timed if not zone]):
        reading.refuse(bare, "has no time zone, though other rows have one. Give every row a zone, or none.")


def _first_year(
    reading: Reading, texts: list[str], moments: Sequence[dates.Moment | None], known: Variable | None
) -> int:
    short = {text: moment.day.year for text, moment in zip(texts, moments) if moment and moment.short_year}
    if not short:
        return 0
    if known:
        return int(origin_of(known).astype("M8[Y]").astype(int)) + 1970 - _YEARS_BEFORE
    first = dates.first_year(set(short.values()))
    if first is None:
        reading.refuse(list(short), "has a year whose century the column does not show. Write years in full.")
    return first
