"""A view as rows of text, the same for the terminal and for HTML."""

import math
import re
from typing import Any, NamedTuple

from lsqlab.quantities import quantity
from lsqlab.record import Record, View
from lsqlab.tables import row_count

SHOWN_ROWS = 200
UNDEFINED = "–"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """With control characters spelled out, so that a name cannot move the cursor or change the colours."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def formatted(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return printable(str(value))
    if math.isnan(value):
        return UNDEFINED
    form = quantity(name).form
    if form.endswith("f") and value:  # fixed decimals would bury a large value in digits, or hide a small one
        decimals = int(form[1])
        if abs(value) >= 1e5 or (decimals >= 4 and abs(value) < 10.0 ** (1 - decimals)):
            form = ".4e" if abs(value) > 1 else ".2e"
    return format(value + 0.0, form).removesuffix(".")


class Column(NamedTuple):
    label: str
    cells: list[str]
    is_text: bool = False
    marked: int | None = None


class Shown(NamedTuple):
    title: str
    columns: list[Column]
    keys: int
    caption: str


def shown(result: Record, view: View) -> Shown:
    """Whatever the view names that the result lacks is passed over."""
    title, caption = printable(view.title), printable(view.caption)
    if view.table is None:
        names = [name for name in view.columns if name in result.summary]
        labels = Column("", [printable(quantity(name).label) for name in names], is_text=True)
        return Shown(
            title, [labels, Column("", [formatted(name, result.summary[name]) for name in names])], 1, caption
        )
    table = result.tables.get(view.table, {})
    count = row_count(table)
    rows = range(count) if view.rows is None else [row for row in view.rows if 0 <= row < count]
    if len(rows) > SHOWN_ROWS:
        caption += f" The first {SHOWN_ROWS} of {len(rows):,} rows are shown; --export writes all."
        rows = rows[:SHOWN_ROWS]
    columns, previous = [], ""
    for name in filter(table.__contains__, view.columns):
        # Beside its own quantity, a standard error or an exact value needs only a short heading.
        base = name.removesuffix("_mcse").removeprefix("theory_")
        label = (
            quantity(name).label
            if base != previous or base == name
            else "MCSE"
            if name.endswith("_mcse")
            else "exact"
        )
        previous = base if base == name else previous
        cells = [formatted(name, value) for value in table[name][list(rows)].tolist()]
        marked = rows.index(view.marks[name]) if view.marks.get(name) in rows else None
        columns.append(Column(printable(label), cells, table[name].dtype.kind == "U", marked))
    return Shown(title, columns, view.keys, caption)
