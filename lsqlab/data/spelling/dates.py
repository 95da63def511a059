"""Dates in text, as nanoseconds since 1970. A column is read by the one format that fits it."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime, tzinfo
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.spelling import clocks
from lsqlab.data.spelling.formats import by_format, lacks_year, of_the_day, time_of

LONGEST_VALUE = 80  # characters; longer text is not searched for a number or a date
_LONGEST_STAMP = 45  # characters; longer text with a time in it is a remark
_SAMPLE = 200  # texts, from which a column's format is judged
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_WEEKDAY = re.compile(r"^(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
# The rarer forms of ISO 8601: with no marks, by weeks, and to the hour.
_RARE_ISO = re.compile(r"\d{8}T\d\d[\d.,Z+-]*|\d{4}-W\d\d-\d|\d{4}-\d\d-\d\dT\d\d")
_DOTTED_MONTH = re.compile(r"(0?[1-9]|1[0-2])\.(19|20)\d\d")
_DATE_LIKE = re.compile(
    r"\d{1,4}([-/.])\d\d?\1\d{2,4}[T _]\d"  # a day in numbers, and then a time
    r"|\d\d?\.?[ -][^\W\d]{3,12}\.?[ -]\d{4}\b"  # a month's name in any language
    r"|(?=.*(?:19|20)\d\d).*\b\d\d?:\d\d\b"  # a year and a time, in any order
)
_MOMENT = re.compile(
    r"(?P<day>[^:]{4,30}?)(?:[T:]|,? {1,3}| at )"
    r"(?P<clock>\d\d?:[\d:.,]++(?:\s?[AaPp]\.?[Mm]\b\.?)?) ?(?P<zone>\S*)"
)
# The hour of a day, what is past it, and the rest. Also the formats that would read such a time alike.
_PAST_THE_HOUR = re.compile(
    r"([^:]*[ T](?:[01]?\d|2[0-3]):)([0-5]\d(?::[0-5]\d(?:[.,]\d{1,9})?)?)(?![\d:.,])(.*)", re.ASCII
)
_HOURS_FIRST = re.compile(r"[^:]*[ T]%[HI]:%M(:%S([.,]%f)?)?(?![:.,])")
_ZEROS = str.maketrans("123456789", "0" * 9)
_NAMED = [
    order.replace("M", month).replace("Y", year)
    for year in ("%Y", "%y")
    for order in ("%d M Y", "M %d Y")
    for month in ("%b", "%B")
] + ["%b %Y", "%B %Y", "%Y %b %d", "%Y %b"]
# For each shape of date, the readings that compete for it. A reading is formats, with spaces for marks.
_SHAPES: dict[str, list[list[str]]] = {
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}[-/]\d\d?|\d{4}年\d\d?月(\d\d?日)?": [["%Y %m %d", "%Y %m"]],
    _RARE_ISO.pattern: [["%Y %m %d"]],
    r"\d\d?[/.]\d{4}": [["%m %Y"]],
    r"\d\d?\. ?\d\d?\. ?\d{4}": [["%d %m %Y"]],
    r"\d\d?[-/]\d\d?[-/]\d{4}": [["%d %m %Y"], ["%m %d %Y"]],
    r"\d\d?([-/.])\d\d?\1\d\d": [["%d %m %y"], ["%m %d %y"], ["%y %m %d"]],
    rf"(\d{{1,4}}(st|nd|rd|th|\.)?[-/ ]?)?{_MONTH}[-/ ]?\d[-/\d,stndrh ]*|\d{{1,4}}[-/ ]{_MONTH}": [_NAMED],
}


class Moment(NamedTuple):
    day: datetime
    clock: int = 0
    zone: tzinfo | None = None
    short_year: bool = False

    def since_epoch(self, first_year: int) -> int | None:
        day = self.day
        try:
            if self.short_year:
                day = day.replace(year=first_year + (day.year - first_year) % 100)
            hour = min(self.clock // (3600 * clocks.SECOND), 23)  # decides summer time
            local = day.replace(hour=hour, tzinfo=self.zone or UTC)
            if local.utcoffset() != local.replace(fold=1).utcoffset():  # this hour comes twice, or never
                return None
            return clocks.nanoseconds(local - _EPOCH) + self.clock - hour * 3600 * clocks.SECOND
        except (ValueError, OverflowError):
            return None


def _day_of(text: str) -> str:
    text = _WEEKDAY.sub("", text)
    return match["day"] if (match := _MOMENT.fullmatch(text)) else text


def _readings(text: str) -> list[list[str]]:
    day = _day_of(text)
    return next((found for shape, found in _SHAPES.items() if re.fullmatch(shape, day)), [])


def looks_like_date(text: str) -> bool:
    return len(text) < LONGEST_VALUE and bool(_readings(text))


def is_meant_as_date(text: str) -> bool:
    """Even in a form that needs `date_format`: such a column is refused, not taken for a factor."""
    return looks_like_date(text) or (len(text) <= _LONGEST_STAMP and bool(_DATE_LIKE.match(text)))


def may_be_months(texts: Collection[str]) -> bool:
    """As in 12.2023 and 1.2024, which would pass for numbers."""
    return bool(texts) and all(map(_DOTTED_MONTH.fullmatch, texts))


def are_months(texts: Collection[str]) -> bool:
    """Numbers would hardly start with a 0, or all have such decimals while their whole parts differ."""
    months = {text.partition(".")[0] for text in texts} if may_be_months(texts) else ()
    return len(months) > 2 or any(month.startswith("0") for month in months)


def _moment_of(found: datetime, *, short_year: bool = False) -> Moment:
    day = datetime(found.year, found.month, found.day)
    return Moment(day, clocks.since_midnight(found), found.tzinfo, short_year)


def _in_iso(text: str) -> Moment | None:
    try:
        return _moment_of(datetime.fromisoformat(text))
    except ValueError:
        return None


def _day(text: str, formats: Sequence[str]) -> Moment | None:
    if _ISO.fullmatch(text):
        return _in_iso(text)
    words = re.findall(r"\d+|(?!(?<=\d)(?:st|nd|rd|th))(?<![A-Za-z])[A-Za-z]+", text.replace("Sept ", "Sep "))
    for form in formats if looks_like_date(text) else ():
        if day := by_format(" ".join(words), form):
            return Moment(day, short_year="%y" in form)
    return None


def _moments(texts: Iterable[str], day_of: Callable[[str], Moment | None]) -> list[Moment | None]:
    """The time and the zone follow the usual rules, however the day is read."""
    day_of = cache(day_of)

    def read(text: str) -> Moment | None:
        if _RARE_ISO.fullmatch(text):
            return _in_iso(text)
        if not (match := _MOMENT.fullmatch(text := _WEEKDAY.sub("", text))):
            return day_of(text)
        day, clock, zone = day_of(match["day"]), clocks.clock(match["clock"]), clocks.zone(match["zone"])
        if not day or clock is None or clock > 86_400 * clocks.SECOND or (match["zone"] and not zone):
            return None
        return Moment(day.day, clock, zone, day.short_year)

    return [read(text) for text in texts]


def _in_format(texts: Sequence[str], date_format: str) -> list[Moment | None]:
    """A text that does not fit it whole may still have its day, or that of ISO 8601."""

    def fitted(text: str, form: str) -> Moment | None:
        found = by_format(text, form)
        return _moment_of(found, short_year="%y" in form) if found else None

    def day_of(text: str) -> Moment | None:
        # Among dates with no year, one that has a year would lie a century away.
        return fitted(text, of_the_day(date_format)) or (None if lacks_year(date_format) else _day(text, []))

    found = {text: fitted(text, date_format) for text in texts}
    others = [text for text in found if not found[text]]
    found |= zip(others, _moments(others, day_of))
    return [found[text] for text in texts]


def by_the_hour(texts: Iterable[str], date_format: str | None) -> Iterator[tuple[str, str]]:
    """Each text with its minutes and seconds set to zero; and those, as they were."""
    is_plain = not date_format or ":" not in date_format or _HOURS_FIRST.match(date_format)
    for text in texts:
        match = _PAST_THE_HOUR.fullmatch(text) if is_plain else None
        yield (f"{match[1]}{match[2].translate(_ZEROS)}{match[3]}", match[2]) if match else (text, "00")


def readings(texts: Sequence[str], date_format: str | None) -> dict[str, list[Moment | None]]:
    """The texts under each format that fits the most of them, by the format as a user would give it."""
    if date_format:
        return {date_format: _in_format(texts, date_format)}
    dated = [text for text in texts[:: len(texts) // _SAMPLE + 1] if looks_like_date(text)]
    typical = next((text for text in dated if not _ISO.match(text)), "2000-01-01")
    mark = next((mark for mark in "/.-" if mark in _day_of(typical)), " ")
    rivals = {formats[0].replace(" ", mark): partial(_day, formats=formats) for formats in _readings(typical)}
    found = {name: _moments(texts, day_of) for name, day_of in rivals.items()}
    fewest = min(moments.count(None) for moments in found.values())
    return {name: moments for name, moments in found.items() if moments.count(None) == fewest}


def first_year(years: Collection[int]) -> int | None:
    """The start of the century in which two-digit years lie closest together; None if that is unclear.

    The years come as strptime reads them, from 1969 to 2068.
    """
    ordered = np.array(sorted(years))
    gaps = np.diff(ordered, prepend=ordered[-1] - 100)
    if gaps[0] < gaps.max() <= 2 * np.sort(gaps)[-2]:
        return None
    first = int(ordered[gaps.argmax()])
    last = first + 100 - int(gaps.max())
    return first - 100 if last >= 2050 else first  # records of the 1950s are likelier than of the 2050s


def as_array(nanoseconds: Sequence[int | None], kind: str) -> Array:
    """As datetime64 (kind "M") or timedelta64 ("m"), in microseconds unless that would lose digits."""
    known = [value for value in nanoseconds if value is not None]
    fine = any(value % 1000 for value in known) and all(abs(value) < 2**63 for value in known)
    scale, missing = 1 if fine else 1000, np.iinfo(np.int64).min
    ticks = np.array([missing if value is None else value // scale for value in nanoseconds], np.int64)
    return ticks.view(f"{kind}8[{'ns' if fine else 'us'}]")


def stated(text: str, kind: str, date_format: str | None = None) -> Array | None:
    """A date or time that was typed in a condition, as an array of one; None unless it reads in one way."""
    if kind == "time":
        found = [time_of(text, date_format)]
    else:
        moments = {moment for (moment,) in readings([text], date_format).values()}
        found = [moment.since_epoch(0) if moment and not moment.short_year else None for moment in moments]
    return None if len(found) > 1 or None in found else as_array(found, "m" if kind == "time" else "M")
