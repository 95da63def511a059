"""A view as rows of text, the same for the terminal, a paper and HTML."""

import math
import re
from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.quantities import quantity
from lsqlab.record import Record, View
from lsqlab.render.dates import Calendar, calendar, calendar_from, x_key
from lsqlab.tables import CONSTANT, row_count, spoken

SHOWN_ROWS = 200
UNDEFINED = "–"
MCSE, EXACT = "MCSE", "exact"  # headings that refer to the quantity on their left
SMALLEST_P = 1e-16  # no model's assumptions hold well enough to tell smaller ones apart
_STEPS = {"b", "df", "penalty"}  # the columns that lead a path
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """With control characters spelled out, so that a name cannot move the cursor or change the colours."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def formatted(name: str, value: Any, digits: int | None = None) -> str:
    """A value of the quantity `name`, in the glossary's format or to so many significant digits."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return printable(str(value))
    if math.isnan(value):
        return UNDEFINED
    if _is_p(name) and 0 <= value < SMALLEST_P:
        return f"< {SMALLEST_P:g}"
    form = f"#.{min(max(digits, 1), 17)}g" if digits else quantity(name).form
    if form.endswith("f") and value:  # fixed decimals would bury a large value in digits, or hide a small one
        decimals = int(form[1])
        if abs(value) >= 1e5 or (decimals >= 4 and abs(value) < 10.0 ** (1 - decimals)):
            form = ".4e" if abs(value) > 1 else ".2e"
    return format(value + 0.0, form).removesuffix(".")


def _is_p(name: str) -> bool:
    return name == "p" or (name.endswith("_p") and not name.startswith(("x_", "dfbetas_")))


def term_names(terms: Collection[str]) -> list[str]:
    """The constant by name, in brackets if a column of the user's has that name too."""
    name = spoken(CONSTANT)
    constant = f"({name})" if name in terms else name
    return [constant if term == CONSTANT else term for term in terms]


class Column(NamedTuple):
    label: str
    cells: list[str]
    is_text: bool = False
    marked: int | None = None
    name: str = ""


class Shown(NamedTuple):
    """With no columns, it is only the caption."""

    title: str
    columns: list[Column]
    keys: int
    caption: str
    spare: tuple[str, ...] = ()
    is_cut: bool = False  # whether rows or columns were left out


def shown(result: Record, view: View, most: int = SHOWN_ROWS, *, as_stored: bool = False) -> Shown:
    """At most `most` rows. Whatever the view names that the result lacks is passed over.

    `as_stored` leaves the constant as the term 1.
    """
    title, caption = printable(view.title), printable(view.caption).strip()
    if view.table is None:
        return Shown(title, _summary(result, view), 1, caption)
    table = result.tables.get(view.table, {})
    count = row_count(table)
    wanted = (
        np.arange(count) if view.rows is None else np.array([r for r in view.rows if 0 <= r < count], int)
    )
    rows = _kept(table, wanted, view, most)
    names = [name for name in view.columns if name in table]
    if is_cut := bool(names) and len(rows) < len(wanted):
        title = f"{title} ({len(rows):,} of {len(wanted):,} rows)".strip()
    columns = []
    for name, label in zip(names, _labels(result, view, names)):
        cells = _cells(result, view, name, rows, as_stored)
        marked = rows.index(view.marks[name]) if view.marks.get(name) in rows else None
        columns.append(Column(printable(label), cells, table[name].dtype.kind == "U", marked, name))
    return Shown(title, columns, view.keys, caption, tuple(view.spare), is_cut)


def _summary(result: Record, view: View) -> list[Column]:
    if not (names := [name for name in view.columns if name in result.summary]):
        return []
    values = [formatted(name, result.summary[name], view.digits.get(name)) for name in names]
    return [Column("", [printable(quantity(name).label) for name in names], is_text=True), Column("", values)]


def _kept(table: Table, rows: Array, view: View, most: int) -> list[int]:
    """The rows that the caption names, and then the first; but of a path an even spread."""
    if len(rows) <= most:
        return list(rows.tolist())
    if view.marks or (view.columns and view.columns[0] in _STEPS):
        return list(_spread(rows, [*view.marks.values(), *view.named], most).tolist())
    ranked = rows[np.argsort(~np.isin(rows, view.named), kind="stable")]
    keys = [name for name in view.columns[: view.keys] if name in table]
    if "term" in keys and len(keys) > 1:
        ranked = _whole_terms(table["term"], ranked, view.named, most)
    elif keys[:1] == ["estimator"]:
        ranked = _first_of_each(table["estimator"], ranked, most)
    return list(rows[np.isin(rows, ranked[:most])].tolist())


def _whole_terms(terms: Array, rows: Array, named: list[int], most: int) -> Array:
    """Every row of a few terms, so that estimators or cells are still compared. The constant comes last."""
    counts = Counter(terms[rows].tolist())
    of_caption = set(terms[rows[np.isin(rows, named)]].tolist())
    names = sorted(counts, key=lambda term: (term not in of_caption, term == CONSTANT))
    kept: Array = rows[np.isin(terms[rows], names[: max(most // max(counts.values()), 1)])]
    return kept


def _first_of_each(owners: Array, rows: Array, most: int) -> Array:
    names = list(dict.fromkeys(owners[rows].tolist()))
    return np.concatenate([rows[owners[rows] == name][: max(most // len(names), 1)] for name in names])


def _spread(rows: Array, marked: list[int], most: int) -> Array:
    """The marked rows, the two ends, and others evenly between."""
    kept = np.isin(rows, marked)
    others = np.flatnonzero(~kept)
    room = min(max(most - int(kept.sum()), 2), len(others))
    kept[others[np.linspace(0, len(others) - 1, room).round().astype(int)]] = True
    return rows[kept]


def _labels(result: Record, view: View, names: list[str]) -> list[str]:
    """Beside its own quantity, a standard error or an exact value needs only a short heading."""
    labels, previous = [], ""
    for name in names:
        base = name.removesuffix("_mcse").removeprefix("theory_")
        if base != name and base == previous:
            labels.append(MCSE if name.endswith("_mcse") else EXACT)
        elif name == "residual_df" and _is_n_less_b(result, view):
            labels.append("n − b")
        elif _is_input(view, name):
            labels.append(name.removeprefix("x_"))
        elif name in ("x", "y") and "term" not in names:
            key = _x_key(result, view.table) if name == "x" else name
            labels.append(str(result.summary.get(f"{key}_name", name)))
        else:
            labels.append(quantity(name).label)
        if base == name:
            previous = name
    return labels


def _is_input(view: View, name: str) -> bool:
    """Whether a column is one of the user's, which may be called anything: `x_origin` is also a quantity."""
    return view.table == "predictions" and name.startswith("x_")


def _is_n_less_b(result: Record, view: View) -> bool:
    table = result.tables[view.table or ""]
    return "b" in table and bool(np.all(table["residual_df"] == result.summary.get("n", -1) - table["b"]))


def _cells(result: Record, view: View, name: str, rows: list[int], as_stored: bool) -> list[str]:
    table = result.tables[view.table or ""]
    column = table[name][rows]
    values = column.tolist()
    if name == "term" and not as_stored:
        values = term_names(values)
    kind = "x" if _is_input(view, name) else name
    cells = [formatted(kind, value, view.digits.get(name)) for value in values]
    if column.dtype.kind in "fi" and (dates := _calendar_of(result, view, name)):
        return [date or cell for date, cell in zip(dates.written(column), cells)]
    return cells


def _x_key(result: Record, table_name: str | None) -> str:
    return x_key(result) if table_name in ("points", "influential", "group_curves") else "x"


def _calendar_of(result: Record, view: View, name: str) -> Calendar | None:
    table_name, table = view.table, result.tables[view.table or ""]
    if name in view.dates:
        return calendar_from(*view.dates[name])
    if name == "time":
        return calendar(result, "time")
    is_inverse = table_name == "inverse" and name in ("ci_low", "ci_high")
    is_x = name in ("x", f"x_{result.summary.get('x_name')}") and "term" not in table  # else each term's own
    return calendar(result, _x_key(result, table_name)) if is_x or is_inverse else None
