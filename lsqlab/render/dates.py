"""A date or a time is fitted as a number of days or seconds. This turns it back."""

import re
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.record import Record

_MICROSECONDS = {"days": 86_400e6, "seconds": 1e6}
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?")
_MIDNIGHT = "00:00:00"
_YEARS_1_TO_9999 = np.array(["0001-01-01", "9999-12-31"], "M8[us]").astype(float)  # what calendars print


class Calendar(NamedTuple):
    origin: float | None  # microseconds since 1970; None for a time of day or a duration
    unit: float  # microseconds

    def moments(self, values: Array) -> Array:
        """As datetime64, which is NaT where a value is undefined or off the calendar."""
        micro = np.round(values * self.unit) + (self.origin or 0.0)
        usable = (micro >= _YEARS_1_TO_9999[0]) & (micro <= _YEARS_1_TO_9999[1])
        moments = np.where(usable, micro, 0).astype(np.int64).astype("M8[us]")
        return np.where(usable, moments, np.datetime64("NaT", "us"))

    def written(self, values: Array) -> list[str | None]:
        """All to the coarsest unit that loses nothing worth printing. None where there is no such moment."""
        if self.origin is None:
            return [clock(value * self.unit / 1e6) if np.isfinite(value) else None for value in values]
        finest = "s" if self.unit == _MICROSECONDS["days"] else "ms"
        half = np.timedelta64(500_000 if finest == "s" else 500, "us")  # casting alone would round down
        moments = (self.moments(values) + half).astype(f"M8[{finest}]")
        known = moments[~np.isnat(moments)]
        unit = next(each for each in ("D", "m", "s", "ms") if np.all(known.astype(f"M8[{each}]") == known))
        texts = moments.astype(f"M8[{unit}]").astype(str).tolist()
        return [None if text == "NaT" else text.replace("T", " ") for text in texts]


def clock(seconds: float) -> str:
    """Hours, minutes and seconds. The hours may pass 24."""
    minutes, rest = divmod(round(abs(seconds) * 1000), 60_000)
    fraction = f".{rest % 1000:03}" if rest % 1000 else ""
    return f"{'-' if seconds < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{rest // 1000:02}{fraction}"


def x_key(result: Record) -> str:
    """The summary describes a curve's x as KEY_name, KEY_unit and KEY_origin."""
    return "curve" if "curve_name" in result.summary else "x"


def calendar(result: Record, key: str) -> Calendar | None:
    """How to read the numbers that the summary describes under `key`, if they are dates or times."""
    return calendar_from(str(result.summary.get(f"{key}_unit")), str(result.summary.get(f"{key}_origin")))


def calendar_from(unit: str, origin: str) -> Calendar | None:
    if unit not in _MICROSECONDS:
        return None
    if origin == _MIDNIGHT:
        return Calendar(None, _MICROSECONDS[unit])
    if not _DATE.fullmatch(origin):
        return None
    try:
        return Calendar(float(np.datetime64(origin, "us").astype(np.int64)), _MICROSECONDS[unit])
    except ValueError:
        return None
