"""What Arrow is to expect in each used column of a large text file, judged from its first rows."""

import re
from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from lsqlab.config.keys import Settings
from lsqlab.data.cells import Cells
from lsqlab.data.columns.markers import markers_of
from lsqlab.data.spelling import dates, formats, numbers

Type = Literal["float", "whole", "date", "zoned", "text"]
_WHOLE = re.compile(r"-?\d{1,15}")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?P<zone>Z|[-+]\d\d:\d\d)?)?")


class Plan(NamedTuple):
    separator: str
    width: int
    types: dict[int, Type]  # of the used columns
    decimal: str | None  # None until some row shows it
    missing: list[str]
    settings: Settings


def present(cells: Cells, settings: Settings) -> list[str]:
    markers = markers_of(settings)
    return [text for text in cells.texts if not numbers.is_missing(text) and text not in markers]


def plan_for(
    separator: str, width: int, first: Mapping[int, Cells], as_text: Collection[int], settings: Settings
) -> Plan:
    """`first` has the used columns of the first rows."""
    texts = {j: present(cells, settings) for j, cells in first.items() if j not in as_text}
    texts = {j: found for j, found in texts.items() if not _may_be_dates(found, settings.date_format)}
    decimal = settings.decimal or numbers.mark_agreed(texts.values())
    types = {j: _type_of(texts[j], decimal, separator) if j in texts else "text" for j in first}
    if "float" in types.values():
        decimal = decimal or "point"
    # Until a column shows a value, it may be a factor, of which `none` is a level.
    words = numbers.MISSING if all(texts.values()) else numbers.MISSING - {"none"}
    return Plan(separator, width, types, decimal, [*_spellings(words), *markers_of(settings)], settings)


def _may_be_dates(texts: list[str], date_format: str | None) -> bool:
    """In a form that only the rules read, and that may look like numbers."""
    if not date_format:
        return dates.are_months(texts)
    return not texts or any(formats.has_format(text, date_format) for text in (texts[0], texts[-1]))


def _type_of(texts: list[str], decimal: str | None, separator: str) -> Type:
    """A column whose first rows are all empty is tried as numbers."""
    if texts and all(moments := [_ISO.fullmatch(text) for text in texts]):
        return "zoned" if moments[0] and moments[0]["zone"] else "date"
    if decimal is None and all(map(_WHOLE.fullmatch, texts)):
        return "whole"  # until the mark is known, a later 1.210 must be looked at as text
    decimal = decimal or ("point" if separator == "," else None)
    return "float" if decimal and numbers.are_spelled(texts, decimal) else "text"


def _spellings(words: Collection[str]) -> list[str]:
    """The usual ones. Any other stays text, which is slower and reads the same."""
    cases = {case for word in words for case in (word, word.upper(), word.title())} | {"NaN", "NaT", "***"}
    return [padding + case for case in sorted(cases) for padding in ("", " ")]
