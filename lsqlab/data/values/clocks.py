"""Times of day, durations and time zones in text, as nanoseconds."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache

import numpy as np

from lsqlab.arrays import Array

SECOND = 10**9
_CLOCK = re.compile(
    r"(?P<sign>-)?(?:(?P<days>\d{1,5}) days?,? )?"
    r"(?P<first>\d{1,6}):(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?"
    r"(?:[.,](?P<fraction>\d{1,9}))?(?:\s?(?P<half>[ap])\.?m\.?)?",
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


def clock(text: str) -> int | None:
    """A time since midnight, or a duration. `9:45` is hours and minutes; `9:45.2` minutes and seconds."""
    if not (match := _CLOCK.fullmatch(text)):
        return None
    hours, minutes, seconds = int(match["first"]), int(match["second"]), int(match["third"] or 0)
    if match["fraction"] and not match["third"]:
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


def passes_midnight(times: Array) -> int | None:
    """Where times of day that otherwise run in order cross midnight, to a time before the first."""
    hours = times / np.timedelta64(1, "h")
    if len(hours) < 3 or hours.min() < 0 or hours.max() >= 24:
        return None
    for running in (hours, -hours):  # oldest first, or newest first
        steps = np.diff(running)
        falls = np.flatnonzero(steps < 0)
        if 0 < len(falls) < len(steps) and running[falls[0] + 1] < running[0]:
            across = steps[falls] + 24
            # Midnight is a step like the others, or shorter than the jump back that it would otherwise be.
            if across.max() <= 2 * steps.max() < 24 or (
                len(falls) == 1 and running[-1] < running[0] - across[0]
            ):
                return int(falls[0]) + 1
    return None
