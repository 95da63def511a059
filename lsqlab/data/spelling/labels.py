"""Labels, and comparing them as labels: `1.10` is not `1.1`, nor `01` `1`."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from decimal import Decimal, InvalidOperation
from numbers import Real
from typing import Any

import numpy as np

from lsqlab.config.encoding import decode
from lsqlab.data.spelling import numbers

_TRUTH = {"true": True, "t": True, "false": False, "f": False}


def label_of(value: Any) -> str:
    """A typed value as a label. A whole number has no decimal point, and a missing value is empty."""
    if isinstance(value, str | bytes):  # as SAS and HDF5 files are read
        return (value if isinstance(value, str) else decode(value)).strip()
    if is_absent(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    if isinstance(value, np.timedelta64):
        return _clock_label(int(value.astype("m8[us]").astype(np.int64)))
    return str(value).removesuffix(".0") if isinstance(value, Real) else str(value).strip()


def _clock_label(microseconds: int) -> str:
    minutes, rest = divmod(abs(microseconds), 60 * 10**6)
    sign = "-" if microseconds < 0 else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{rest / 1e6:09.6f}".removesuffix(".000000")


def is_absent(value: Any) -> bool:
    """Whether a Python object stands for a missing value."""
    if value is None or value is np.ma.masked or type(value).__name__ in ("NAType", "NaTType"):  # of pandas
        return True
    return isinstance(value, float | np.generic) and bool(value != value)


def folded(name: str) -> str:
    """A column name as it is compared: whatever its case, outer spaces or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def tidy(label: str) -> str:
    return unicodedata.normalize("NFC", label.strip())


def outline(label: str) -> str:
    """What labels share that were probably meant as one: `North`, `north` and `north.`"""
    return folded(label).rstrip(".\0")


def truth_of(label: str) -> bool | None:
    return _TRUTH.get(label.lower())


def are_booleans(labels: Collection[str]) -> bool:
    """A lone `F` is not false, but may be a grade or a sex."""
    lowered = {label.lower() for label in labels}
    return lowered <= _TRUTH.keys() and lowered not in (set(), {"f"}, {"t"})


def exact_number(label: str, decimal: str = "point") -> Decimal | None:
    spelled = numbers.plain(label, decimal) or numbers.plain(
        label, "comma" if decimal == "point" else "point"
    )
    try:
        return Decimal(spelled) if spelled else None
    except InvalidOperation:  # an exponent of many digits
        return None


def _whole(label: str) -> str:
    """2020.0 is how a program that has only doubles writes 2020."""
    return match[1] if (match := re.fullmatch(r"(-?\d+)[.,]0+", label)) else label


def spellings(wanted: str, labels: Collection[str], decimal: str = "point") -> list[str]:
    """The labels that are the same number as the wanted one."""
    number = exact_number(wanted)
    return [] if number is None else [label for label in labels if exact_number(label, decimal) == number]


def are_one(labels: Collection[str]) -> bool:
    return len({_whole(label) for label in labels}) == 1


def matching(wanted: str, labels: Collection[str], decimal: str = "point") -> list[str]:
    """The labels that a user means by this one.

    Failing that label, `true`, `T` and `1` find each other, and a number with no spare zeros finds its one
    spelling.
    """
    wanted = tidy(wanted)
    if wanted in ("0", "1") and are_booleans([label for label in labels if not numbers.is_missing(label)]):
        wanted = "true" if wanted == "1" else "false"
    if wanted.lower() in ("true", "false"):
        digit = "1" if truth_of(wanted) else "0"
        return [label for label in labels if truth_of(label) == truth_of(wanted) or _whole(label) == digit]
    if same := [label for label in labels if _whole(tidy(label)) == _whole(wanted)]:
        return same
    if truth_of(wanted) is not None:
        return [label for label in labels if truth_of(label) == truth_of(wanted) and len(label) > 1]
    padded = re.search(r"^[-+]?0\d|[.,]\d*0$", _whole(wanted))
    found = [] if padded else spellings(wanted, labels, decimal)
    return found if are_one(found) else []


def position_of(label: str, levels: Sequence[str]) -> int | None:
    if label in levels:
        return levels.index(label)
    found = matching(label, levels)
    return levels.index(found[0]) if len(found) == 1 else None


def in_order(labels: Collection[str]) -> list[str]:
    """Sorted, by value if all are numbers."""
    if all(exact_number(label) is not None for label in labels):
        return sorted(labels, key=lambda label: (exact_number(label), label))
    return sorted(labels)
