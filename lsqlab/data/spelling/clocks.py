"""Times of day, durations and time zones in text, as nanoseconds."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache

import numpy as np

from lsqlab.arrays import Array

SECOND = 10**9
_DAY = 24  # hours
# The first hour and the length of a day, of a clock without AM or PM, and of a spreadsheet's `mm:ss.0`.
_DIALS = ((0, _DAY), (1, 12), (0, 1))
_CLOCK = re.compile(
    r"(?P<sign>-)?(?:(?P<days>\d{1,5}) days?,? \+?)?"
    r"(?P<first>\d{1,6}):(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?"
    r"(?:(?:[.,]|(?<=:\d\d:\d\d):(?=\d{3}$))(?P<fraction>\d{1,9}))?"  # some loggers write 10:00:00:250
    r"(?:[\s\xa0\u202f]?(?P<half>[ap])\.?m\.?)?",
    re.ASCII | re.IGNORECASE,
)
_OFFSET = re.compile(r"(?:UTC|GMT)?([-+])([01]?\d)(?::?([0-5]\d))?", re.ASCII)
# Hours east of Greenwich. BST, CST and IST each name several zones, so they are left out.
_ZONES = {
    **{"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3},
    **{"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "JST": 9, "AEST": 10, "AEDT": 11},
}


def nanoseconds(span: timedelta) -> int:
    return span // timedelta(microseconds=1) * 1000


def clock(text: str, *, minutes_first: bool = False) -> int | None:
    """A time since midnight, or a duration. `9:45` is hours and minutes; `9:45.2` minutes and seconds."""
    if not (match := _CLOCK.fullmatch(text)):
        return None
    hours, minutes, seconds = int(match["first"]), int(match["second"]), int(match["third"] or 0)
    if (match["fraction"] or minutes_first) and not match["third"]:
        hours, minutes, seconds = 0, hours, minutes
    if match["half"]:
        if hours > 12:
            return None
        hours = hours % 12 + (12 if match["half"] in "pP" else 0)
    days = int(match["days"] or 0) * 86_400 * SECOND
    rest = (hours * 3600 + minutes * 60 + seconds) * SECOND + int((match["fraction"] or "").ljust(9, "0"))
    if not match["sign"]:
        return days + rest
    return rest - days if days else -rest  # Python writes an hour ago as "-1 day, 23:00:00"


def lacks_seconds(text: str) -> bool:
    return bool(re.fullmatch(r"\d+:\d\d", text))


@lru_cache(maxsize=256)
def zone(name: str) -> tzinfo | None:
    if name in _ZONES:
        return timezone(timedelta(hours=_ZONES[name]))
    if match := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(offset if match[1] == "+" else -offset)
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name) if "/" in name else None
    except (KeyError, ValueError, OSError):
        return None


def since_midnight(moment: datetime) -> int:
    return nanoseconds(moment - moment.replace(hour=0, minute=0, second=0, microsecond=0))


def starts_again(times: Array, *, as_written: bool) -> int | None:
    """Where times that otherwise run in order go round their clock, to a time no later than the first.

    Only the way that times are written can lose their hours, or their AM and PM.
    """
    hours = times / np.timedelta64(1, "h")
    if len(hours) < 3:
        return None
    for first, length in _DIALS if as_written else _DIALS[:1]:
        if first <= hours.min() and hours.max() < first + length:
            for running in (hours, -hours):  # oldest first, or newest first
                if (at := _first_turn(running, length)) is not None:
                    return at
    return None


def lacks_its_afternoons(moments: Array) -> int | None:
    """Where dates with hours from 1 to 12 go back within a day, by a short step across noon."""
    days = moments.astype("M8[D]")
    hours = (moments - days) / np.timedelta64(1, "h")
    if len(hours) < 3 or not 1 <= hours.min() <= hours.max() < 13:
        return None
    within = np.flatnonzero(days[1:] == days[:-1])
    steps = np.diff(hours)[within]
    falls = steps < 0
    is_short = falls.any() and steps[falls].max() + 12 <= 2 * steps.max() < 6
    return int(within[falls.argmax()]) + 1 if is_short else None


def _first_turn(hours: Array, length: int) -> int | None:
    steps = np.diff(hours)
    falls = np.flatnonzero(steps < 0)
    if not 0 < len(falls) < len(steps) or hours[falls[0] + 1] > hours[0]:
        return None
    across, longest = steps[falls] + length, steps.max()
    if length == _DAY and hours[falls[0] + 1] < hours[0]:
        # Midnight is a step like the others, or shorter than the jump back that it would otherwise be.
        turns = across.max() <= 2 * longest < _DAY or (len(falls) == 1 and hours[-1] < hours[0] - across[0])
    else:  # durations and repeated schedules fit these as well, so every step must be short
        turns = across.max() <= 2 * longest < length / 2
    return int(falls[0]) + 1 if turns else None
