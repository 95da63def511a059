"""How a column spells its numbers or dates, and the SQL that reads them.

Each expression reads the cell `raw`, or `cell`, which is `raw` tidied, and gives NULL where it cannot.
"""

import re
from collections.abc import Iterable

MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", ".", "?")
_EXPONENT = r"([eE][-+]?\d+)?"
_GROUPING = " '’\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"


def _number(mark: str, other: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{other}{_GROUPING}]\d{{3}})+)"
    return rf"[-+−]?({whole}([{mark}]\d*)?|[{mark}]\d+){_EXPONENT}"


_MARKS = {"point": (".", ","), "comma": (",", ".")}
_SPELLING = {name: re.compile(_number(*marks), re.ASCII) for name, marks in _MARKS.items()}
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_NAMED_MONTHS = ("%d {0} %Y", "%d-{0}-%Y", "{0} %d, %Y", "{0} %d %Y", "{0} %Y", "{0}-%Y")
# For each shape of cell, the readings that compete for it. A reading is a list of formats.
_DATES: dict[str, list[list[str]]] = {
    r"\d{4}[-/]\d\d?": [["%Y-%m", "%Y/%m"]],
    r"\d{4}[/.]\d\d?[/.]\d\d?\b.*": [["%Y/%m/%d", "%Y.%m.%d"]],
    r"\d\d?\.\d\d?\.\d{4}\b.*": [["%d.%m.%Y"]],
    r"\d\d?[-/]\d\d?[-/]\d{4}\b.*": [["%d/%m/%Y", "%d-%m-%Y"], ["%m/%d/%Y", "%m-%d-%Y"]],
    r"\d\d?[-/.]\d\d?[-/.]\d\d\b.*": [
        [order.replace("/", mark) for mark in "/-."] for order in ("%d/%m/%y", "%m/%d/%y", "%y/%m/%d")
    ],
    r"\d\d?-[A-Za-z]{3}-\d\d": [["%d-%b-%y"]],
    r"(\d\d?[ -])?[A-Za-z]{3,9}[ -](\d\d?,? )?\d{4}\b.*": [
        [form.format(month) for form in _NAMED_MONTHS for month in ("%b", "%B")]
    ],
}
_ISO = r"\d{4}-\d\d?-\d\d?([T ].*)?"
_TIME = r"\d\d?:\d\d(:\d\d(\.\d+)?)?"


def literal(text: str) -> str:
    return "'" + text.replace("\0", "").replace("'", "''") + "'"


def decimal_evidence(cells: Iterable[str]) -> str | None:
    """The decimal mark of most of the cells that can be read in only one way."""
    votes = 0
    for cell in cells:
        votes += bool(_SPELLING["point"].fullmatch(cell)) - bool(_SPELLING["comma"].fullmatch(cell))
    return "point" if votes > 0 else "comma" if votes < 0 else None


def is_number(cell: str) -> bool:
    return any(spelling.fullmatch(cell) for spelling in _SPELLING.values())


def plain_number_sql(decimal: str) -> str:
    """The quick reading, for cells with nothing but digits, a decimal mark and an exponent."""
    if decimal == "point":
        return "CASE WHEN NOT contains(raw, '_') THEN TRY_CAST(raw AS DOUBLE) END"
    return (
        "CASE WHEN NOT contains(raw, '_') AND NOT contains(raw, '.') "
        "THEN TRY_CAST(replace(raw, ',', '.') AS DOUBLE) END"
    )


def number_sql(decimal: str) -> str:
    mark, other = _MARKS[decimal]
    bare = f"translate(cell, {literal('−' + mark + other + _GROUPING)}, '-.')"
    return (
        f"CASE WHEN regexp_full_match(cell, {literal(_number(mark, other))}) THEN TRY_CAST({bare} AS "
        "DOUBLE) END"
    )


def _strptime(formats: Iterable[str]) -> str:
    return f"epoch_us(try_strptime(cell, [{', '.join(map(literal, formats))}]))"


def date_readings(cell: str, date_format: str | None) -> tuple[str, dict[str, str]]:
    """For a column with this cell: "date" or "time", and SQL for microseconds under each possible format."""
    iso = f"CASE WHEN regexp_full_match(cell, '{_ISO}') THEN epoch_us(TRY_CAST(cell AS TIMESTAMPTZ)) END"
    if date_format:
        return "date", {date_format: f"coalesce({_strptime([date_format])}, {iso})"}
    if re.fullmatch(_ISO, cell):
        return "date", {"%Y-%m-%d": iso}
    if re.fullmatch(_TIME, cell):
        return "time", {
            "%H:%M:%S": (
                f"CASE WHEN regexp_full_match(cell, '{_TIME}') THEN epoch_us(TRY_CAST(cell AS TIME)) END"
            )
        }
    for shape, readings in _DATES.items():
        if re.fullmatch(shape, cell):
            found = {}
            for formats in readings:
                name = next((form for form in formats if form[2] in cell), formats[0])
                read = _strptime(form + clock for clock in _CLOCKS for form in formats)
                found[name] = f"CASE WHEN regexp_full_match(cell, '{shape}') THEN {read} END"
            return "date", found
    return "number", {}
