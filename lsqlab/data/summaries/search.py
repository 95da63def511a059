"""Where a summary row may stand, and how much agreement it takes to refuse one.

A row is marked if its label is unlike those of the rows before it. The label's words are never looked at.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.layout.marks import Mark
from lsqlab.data.summaries.arithmetic import NEARBY, Cell, Finding, Parts, as_summary, half_step
from lsqlab.data.table import Table
from lsqlab.errors import LsqlabError

_SEARCHED = 2000  # rows from the top, among which the first subtotal is sought
_FOOT = 12  # rows at the bottom, where a block of statistics may stand
_MOST_UNDER_A_BLOCK = 50_000  # rows; under more, medians would slow every file whose rows have names
_NEIGHBOURS = 6  # rows, with whose labels a row's is compared
# The most that the chance of a row's agreement may be, times the number of rows that had such an opening.
_RISK = 2e-4
_RISK_AMONG_NAMES = 0.005  # for the last rows, where every row has a name of its own
_RISK_IF_MARKED = 0.04
_RISK_IF_ODD_ONE_OUT = 0.12  # for the last rows, where the other labels are alike: few honest files end so


class _Rows(NamedTuple):
    """Rows of a table in the order of the search, and their numbers. A place is a position in that order."""

    table: Table
    rows: Array | range
    columns: dict[int, Array]

    def taken(self, places: slice) -> "_Rows":
        return _Rows(self.table, self.rows[places], {j: values[places] for j, values in self.columns.items()})

    def mark(self, place: int) -> Mark:
        return self.table.source.marks.of(self.rows[place], self.rows[max(place - _NEIGHBOURS, 0) : place])

    def lone_mark(self, place: int) -> Mark:
        """A label that the next row shares starts a group. Where all rows have names, a name marks none."""
        around = [*self.rows[max(place - _NEIGHBOURS, 0) : place], *self.rows[place + 1 : place + 2]]
        if all(map(self.mark, range(max(place - 2, 1), place))):
            return None
        return self.table.source.marks.of(self.rows[place], around)

    def half_step(self, column: int, place: int) -> float:
        return half_step(self.table.cells[column].text(self.rows[place]))

    def parts(self, end: int) -> dict[int, Parts]:
        spelling = range(max(end - NEARBY // 4, 0), end)
        return {
            j: Parts(values[:end], min(self.half_step(j, place) for place in spelling))
            for j, values in self.columns.items()
        }

    def finding(self, place: int, parts: dict[int, Parts], mark: Mark) -> Finding | None:
        filled = {j: own for j, values in self.columns.items() if np.isfinite(own := values[place])}
        if not self.table.keep[self.rows[place]] or not filled:
            return None
        if mark is None and len(filled) < max(len(parts), 2):
            return None
        return as_summary([Cell(own, self.half_step(j, place), parts[j]) for j, own in filled.items()], mark)


def _totals_before(values: Array, places: Array) -> tuple[Array, Array]:
    """The sum and the count of the numbers before each place. A long column's middle is passed over once."""
    ends = values if len(values) <= _SEARCHED + _FOOT else np.r_[values[:_SEARCHED], values[-_FOOT:]]
    middle, is_late = values[_SEARCHED:-_FOOT], places >= _SEARCHED
    if not np.isfinite(total := middle.sum()):
        total = (middle := middle[np.isfinite(middle)]).sum()
    known = np.isfinite(ends)
    before = np.where(is_late, places - len(values) + len(ends), places) - 1
    sums, counts = np.cumsum(np.where(known, ends, 0.0))[before], np.cumsum(known)[before]
    return np.where(is_late, sums + total, sums), np.where(is_late, counts + len(middle), counts)


def _near_running_totals(rows: _Rows) -> list[int]:
    """The places near the sum or the mean of all before them. This is quick, and lets through too many."""
    count = len(rows.rows)
    places = np.r_[2 : min(count, _SEARCHED), max(count - _FOOT, _SEARCHED) : count].astype(int)
    for values in rows.columns.values():
        own, (sums, counts) = values[places], _totals_before(values, places)
        slack = np.where(own == np.round(own), 0.5, 0.05) + 1e-9 * np.abs(own)  # the coarsest roundings
        is_sum, is_mean = np.abs(own - sums) <= slack * np.sqrt(places), np.abs(own - sums / counts) <= slack
        places = places[is_sum | is_mean | np.isnan(own)]
    found: list[int] = places.tolist()
    return found


def _chance_of_next_subtotal(rest: _Rows) -> float:
    """A subtotal that is followed by another needs less evidence of its own."""
    for place in _near_running_totals(rest)[:_NEIGHBOURS]:
        if found := rest.finding(place, rest.parts(place), rest.mark(place)):
            return min(1.0, found.chance * place)
    return 1.0


def _running_totals(rows: _Rows) -> Iterator[tuple[int, str]]:
    """Totals and first subtotals, at any place."""
    count = len(rows.rows)
    for place in _near_running_totals(rows):
        mark = rows.lone_mark(place)
        rivals = 1 if place == count - 1 else min(count, _SEARCHED)
        found = rows.finding(place, rows.parts(place), mark)
        if found is None:
            continue
        chance = found.chance * rivals
        if found.statistic == "sum" and found.chance < 1:
            chance *= _chance_of_next_subtotal(rows.taken(slice(place + 1, place + _SEARCHED)))
        if chance < (_RISK_IF_MARKED if mark else _RISK):
            yield place, found.statistic


def _blocks_of_statistics(rows: _Rows) -> Iterator[tuple[int, str]]:
    """Marked rows that end the table. Most must be different statistics of the rows above."""
    count = len(rows.rows)
    for end in reversed(range(max(count - _FOOT, 2), count)):
        if not rows.mark(end):
            return
        parts = rows.parts(end)
        findings = ((place, rows.finding(place, parts, rows.mark(place))) for place in range(end, count))
        distinct = {each.statistic: (place, each) for place, each in findings if each}
        found = dict(distinct.values())
        if 2 * len(found) <= count - end:
            continue
        chance = np.prod([min(1.0, each.chance) for each in found.values()]) * (count - end)
        is_odd = not any(map(rows.mark, range(max(end - _NEIGHBOURS, 0), end)))
        if chance < (_RISK_IF_ODD_ONE_OUT if is_odd else _RISK_AMONG_NAMES):
            place = min(found, key=found.__getitem__)
            yield place, found[place].statistic


def _refuse_among(rows: _Rows, side: str) -> None:
    searches = [_running_totals] + ([_blocks_of_statistics] if len(rows.rows) <= _MOST_UNDER_A_BLOCK else [])
    for place, statistic in (each for search in searches for each in search(rows)):
        raise LsqlabError(
            f"{rows.table.place(rows.rows[place])}: this is a summary row, not an observation: it holds "
            f"the {statistic} of the rows {side}. Delete it, leave it out with `where`, or give the first "
            "and last line of the data with `lines`, which also overrules this check."
        )


def refuse_summary_rows(table: Table, indices: Sequence[int]) -> None:
    """A user who gives the last line of data with `lines` has said which rows are observations."""
    if not table.source.laid_out or len(table.settings.lines or ()) == 2:
        return
    otherwise = {j for j, kind in table.columns if kind != "number"}  # such as `factor(g)`
    numeric = [j for j in indices if table.kind(j) == "number" and j not in otherwise]
    columns = {j: table.column(j, "number").values for j in numeric}
    orders = [_Rows(table, range(len(table.keep)), columns)] if columns else []
    if columns and not table.keep.all():  # a subtotal sums up only the rows of its group
        kept = np.flatnonzero(table.keep)
        orders.append(_Rows(table, kept, {j: values[kept] for j, values in columns.items()}))
    for rows in orders:
        _refuse_among(rows, "above")
        if 3 < len(rows.rows) <= _SEARCHED:
            _refuse_among(rows.taken(slice(None, None, -1)), "below")
