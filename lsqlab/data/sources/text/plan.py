"""What Arrow is to expect in each used column of a large text file, judged from some of its rows."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from lsqlab.config.keys import Settings
from lsqlab.data.cells import Cells
from lsqlab.data.spelling import numbers
from lsqlab.data.spelling.dates import has_format

_WHOLE = re.compile(r"-?\d{1,15}")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?P<zone>Z|[-+]\d\d:\d\d)?)?")


class Plan(NamedTuple):
    separator: str
    width: int
    types: dict[int, str]  # "float", "whole", "date", "zoned" or "text", for each used column
    mark: str
    missing: list[str]
    settings: Settings


def _type_of(texts: list[str], decimal: str | None, separator: str, settings: Settings) -> str:
    """A column whose first rows are all empty is tried as numbers."""
    if settings.date_format and (not texts or has_format(texts[0], settings.date_format)):
        return "text"
    if texts and all(moments := [_ISO.fullmatch(text) for text in texts]):
        return "zoned" if moments[0] and moments[0]["zone"] else "date"
    if decimal is None and all(map(_WHOLE.fullmatch, texts)):
        return "whole"  # until the mark is known, a later 1.210 must be looked at as text
    decimal = decimal or ("point" if separator == "," else None)
    return "float" if decimal and numbers.are_spelled(texts, decimal) else "text"


def _markers(settings: Settings) -> list[str]:
    return [marker.strip() for marker in settings.missing or ()]


def _present(cells: Cells, settings: Settings) -> list[str]:
    markers = _markers(settings)
    return [text for text in cells.texts if not numbers.is_missing(text) and text not in markers]


def _mark(columns: Iterable[list[str]]) -> str | None:
    return numbers.mark_agreed(texts for texts in columns if all(map(numbers.is_number, texts)))


def plan_for(
    separator: str, width: int, first: Mapping[int, Cells], as_text: Collection[int], settings: Settings
) -> Plan:
    """From the used columns of the first rows."""
    texts = {j: _present(cells, settings) for j, cells in first.items() if j not in as_text}
    decimal = settings.decimal or _mark(texts.values())
    types = {j: _type_of(texts[j], decimal, separator, settings) if j in texts else "text" for j in first}
    # Until a column shows a value, it may be a factor, of which `none` is a level.
    missing = [
        *_spellings(numbers.MISSING - (set() if all(texts.values()) else {"none"})),
        *_markers(settings),
    ]
    return Plan(separator, width, types, numbers.MARKS[decimal or "point"], missing, settings)


def _spellings(words: Collection[str]) -> list[str]:
    """The usual ones. Any other sends its block the way of text, which is slower and reads the same."""
    cases = {case for word in words for case in (word, word.upper(), word.title())} | {"NaN", "NaT", "***"}
    return [padding + case for case in sorted(cases) for padding in ("", " ")]


def with_decimals(plan: Plan, later: Mapping[int, Cells]) -> Plan | None:
    """With decimals for its whole numbers, if later rows show their mark."""
    numeric = [j for j, kind in plan.types.items() if kind in ("whole", "float")]
    decimal = _mark(_present(later[j], plan.settings) for j in numeric)
    if decimal is None or ("float" in plan.types.values() and numbers.MARKS[decimal] != plan.mark):
        return None
    return plan._replace(types=plan.types | dict.fromkeys(numeric, "float"), mark=numbers.MARKS[decimal])
