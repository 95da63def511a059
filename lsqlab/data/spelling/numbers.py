"""How text spells a number, and what shows which mark is the decimal one."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import filterfalse

MARKS = {"point": ".", "comma": ","}
THOUSANDS = {"point": ",", "comma": "."}
MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", ".", "?"}
_ALSO_MISSING = re.compile(r"\*+|[-+]?nan(\(\w*\))?", re.IGNORECASE)  # as Fortran and C write them
_SPACERS = " '’\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"


def _spelling(mark: str, other: str) -> re.Pattern[str]:
    thousands = rf"[1-9]\d{{0,2}}(?:[{other}{_SPACERS}]\d{{3}})+"
    lakhs = rf"[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}"  # 12,34,567
    digits = rf"(?:\d++|{thousands}|{lakhs})(?:[{mark}]\d*+)?|[{mark}]\d++"
    fortran = rf"\d*+[{mark}]\d++d[-+]?\d++"  # with its mark, since 1d12 may be a day and a half
    return re.compile(rf"[-+−]?(?:(?:{digits})(?:[eED][-+−]?\d++)?|{fortran})", re.ASCII)


_SPELLINGS = {decimal: _spelling(mark, THOUSANDS[decimal]) for decimal, mark in MARKS.items()}
_SIGNS = {"−": "-", "D": "e", "d": "e"} | dict.fromkeys(_SPACERS, "")
TO_PYTHON = {"point": _SIGNS | {",": ""}, "comma": _SIGNS | {".": "", ",": "."}}  # in this order
_TRANSLATIONS = {decimal: str.maketrans(changes) for decimal, changes in TO_PYTHON.items()}
# Reads as about one, or as about a thousand.
_EITHER_WAY = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_CURRENCY = r"(?:[A-Z]{0,2}[$£¥\u20a0-\u20c0]\s?)"  # as in R$ or US$; the range has €, ₹ and their like
_QUANTITY = re.compile(
    rf"[<>≤≥~≈(=\"']{{0,2}} ?(?:{_CURRENCY}|[A-Z]{{3}}\s)?[-+−–]{{0,2}}{_CURRENCY}?"
    r"[.,]?\d[\d.,'\s]*+(?:[eE][-+]?\d+)? ?(?P<unit>[^\d\s]{0,7}[23]?|(?:±|\+/-|\().*)"
)


def is_missing(text: str) -> bool:
    return not text[-1:].isdigit() and (text.lower() in MISSING or bool(_ALSO_MISSING.fullmatch(text)))


def is_number(text: str) -> bool:
    return bool(_SPELLINGS["point"].fullmatch(text) or _SPELLINGS["comma"].fullmatch(text))


def are_spelled(texts: Iterable[str], decimal: str) -> bool:
    return all(map(_SPELLINGS[decimal].fullmatch, texts))


def for_arrow(decimal: str | None) -> str:
    """A regular expression for the numbers with this mark, or with none. Arrow's have no `++` or `*+`."""
    pattern = _SPELLINGS[decimal].pattern if decimal else r"[-+]?\d+"
    return f"^(?:{pattern.replace('++', '+').replace('*+', '*')})$"


def plain(text: str, decimal: str) -> str | None:
    """The number as Python spells it, if the text is one."""
    return text.translate(_TRANSLATIONS[decimal]) if _SPELLINGS[decimal].fullmatch(text) else None


def value_of(text: str, decimal: str) -> float:
    """Infinite if the text is not a number."""
    return float(plain(text, decimal) or math.inf)


def reads_either_way(text: str) -> bool:
    return bool(_EITHER_WAY.fullmatch(text))


def mark_shown(texts: Iterable[str]) -> str | None:
    """The decimal mark of most of the texts that can be read in only one way."""
    clear = list(filterfalse(_EITHER_WAY.fullmatch, texts))
    points, commas = (sum(map(bool, map(_SPELLINGS[mark].fullmatch, clear))) for mark in MARKS)
    votes = points - commas
    return None if not votes else "point" if votes > 0 else "comma"


def mark_agreed(columns: Iterable[Collection[str]]) -> str | None:
    """The decimal mark of the columns that hold only numbers, if those that show one all show the same."""
    shown = {mark_shown(texts) for texts in columns if all(map(is_number, texts))} - {None}
    return shown.pop() if len(shown) == 1 else None


def shows_thousands(texts: Iterable[str], decimal: str) -> bool:
    """Whether some text has a thousands mark that can be nothing else, as in 1.234,5."""
    other = THOUSANDS[decimal]
    return any(other in text and plain(text, decimal) and not reads_either_way(text) for text in texts)


def quantities(texts: Collection[str]) -> list[str]:
    """The texts that are numbers, or numbers with a unit or a currency.

    Letters after a number are a unit only if they follow another number too, so `1st, 2nd` are labels.
    """
    by_unit = defaultdict(list)
    for text in texts:
        if is_number(text):
            by_unit[""].append(text)
        elif match := _QUANTITY.fullmatch(text):
            by_unit["" if match["unit"].startswith(("±", "+/-", "(")) else match["unit"]].append(text)
    by_unit.pop("th", None)
    return [text for unit, found in by_unit.items() if len(found) > 1 or not unit for text in found]
