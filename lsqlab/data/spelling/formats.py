"""A user's `date_format`. Alone, `strptime` would pass over some of its codes without a word."""

import re
from datetime import datetime
from functools import lru_cache

from lsqlab.data.spelling import clocks, numbers
from lsqlab.errors import LsqlabError

_ANY_MOMENT = datetime(2011, 11, 11, 11, 11, 11)
_NAME = re.compile(r"(?<![A-Za-z])[A-Z]{1,4}(?![A-Za-z])")


def require_usable(date_format: str) -> None:
    if "%V" in date_format and "%G" not in date_format:
        problem = "%V is a week of ISO 8601, whose year is its own. Write the year as %G"
    elif "%M" in date_format and names_a_day(date_format) and not re.search("%[HI]", date_format):
        problem = "%M is minutes, and it has no hour. Write a month as %m"
    else:
        return
    raise LsqlabError(f"date_format is {date_format!r}, so {problem}.")


def by_format(text: str, date_format: str) -> datetime | None:
    if text.isdecimal() and re.fullmatch("(%[YymdjHMS])+", date_format):
        text = text.zfill(_width(date_format))  # as a number, 0930 has lost its zero
    if re.search("%[UWV]", date_format) and not re.search("%[aAuwd]", date_format):
        text, date_format = f"{text} 1", f"{date_format} %u"  # a week counts only with a day: its Monday
    if re.search("%H.*%p", date_format) and (found := by_format(text, date_format.replace("%H", "%I"))):
        return found  # PM counts only with %I
    if "%Z" in date_format and "%z" not in date_format:
        text, date_format = _NAME.sub(_as_offset, text), date_format.replace("%Z", "%z")
    try:
        return datetime.strptime(text, date_format)
    except (ValueError, re.error):
        return None


@lru_cache
def _width(date_format: str) -> int:
    return len(_ANY_MOMENT.strftime(date_format))


def _as_offset(name: re.Match[str]) -> str:
    zone = clocks.zone(name[0])
    return _ANY_MOMENT.replace(tzinfo=zone).strftime("%z") if zone else name[0]


def has_format(text: str, date_format: str) -> bool:
    """A number, such as 20240131, is a date only if it has every digit that the format would write."""
    found = by_format(text, date_format)
    return found is not None and (not numbers.is_number(text) or found.strftime(date_format) == text)


def time_of(text: str, date_format: str | None) -> int | None:
    """In nanoseconds. A duration may pass 59 minutes or 23 hours, which `strptime` does not read."""
    form = "" if not date_format or names_a_day(date_format) else date_format
    if form and (stated := by_format(text, form)):
        return clocks.since_midnight(stated)
    return clocks.clock(text, minutes_first=form.startswith("%M"))


def names_a_day(date_format: str) -> bool:
    return bool(re.search(r"%[YyGmbBdjcxUWV]", date_format))


def lacks_year(date_format: str) -> bool:
    return names_a_day(date_format) and not re.search(r"%[YyGcx]", date_format)


def of_the_day(date_format: str) -> str:
    """What comes before the time."""
    return re.split(r"[ ,T:]*%[HI]", date_format)[0]
