"""Where a summary row may stand, and how much agreement it takes to refuse one."""

from collections.abc import Iterator, Sequence

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.summaries.arithmetic import Cell, as_total
from lsqlab.data.summaries.rows import NEIGHBOURS, Rows
from lsqlab.data.table import Table
from lsqlab.errors import LsqlabError

_SEARCHED = 2000  # rows from the top, among which the first subtotal is sought
_FOOT = 12  # rows at the bottom, where a block of statistics may stand
_MOST_UNDER_A_BLOCK = 50_000  # rows; under more, medians would slow every file whose rows have names
_ROUGHLY = 0.02  # within which a total must be the sum, however its parts were rounded
# The most that the chance of a row's agreement may be, times the number of rows that had such an opening.
_RISK = 2e-4
_RISK_AMONG_NAMES = 0.005  # for the last rows, where every row has a name of its own
_RISK_IF_MARKED = 0.04
_RISK_IF_ODD_ONE_OUT = 0.12  # for the last rows, where the other labels are alike: few honest files end so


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


def _near_running_totals(rows: Rows) -> list[int]:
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


def _chance_of_next_subtotal(rest: Rows) -> float:
    """A subtotal that is followed by another needs less evidence of its own."""
    for place in _near_running_totals(rest)[:NEIGHBOURS]:
        if found := rest.finding(place, rest.parts(place), rest.mark(place)):
            return min(1.0, found.chance * place)
    return 1.0


def _running_totals(rows: Rows) -> Iterator[tuple[int, str]]:
    """Totals and first subtotals, at any place."""
    count = len(rows.rows)
    for place in _near_running_totals(rows):
        mark = rows.lone_mark(place)
        rivals = 1 if place == count - 1 else min(count, _SEARCHED)
        found = rows.finding(place, rows.parts(place), mark)
        if found is None:
            continue
        chance = found.chance * rivals
        if found.chance < 1 and (found.statistic == "sum" or rows.mark(place)):
            chance *= _chance_of_next_subtotal(rows.taken(slice(place + 1, place + _SEARCHED)))
        if chance < (_RISK_IF_MARKED if mark else _RISK):
            yield place, found.statistic


def _after_lone_rows(rows: Rows) -> Iterator[tuple[int, str]]:
    """The subtotal of one row only repeats it, and shows nothing. The next group's may."""
    start = 0
    while start + 2 < min(len(rows.rows), _FOOT) and all(
        values[start] == values[start + 1] for values in rows.columns.values()
    ):
        start += 2
    if start and rows.mark(1):
        yield from ((start + place, name) for place, name in _running_totals(rows.taken(slice(start, None))))


def _total_of_all_others(rows: Rows) -> Iterator[tuple[int, str]]:
    """At any place, as in a table that is sorted by name. It is half the sum of its column."""
    first, count = next(iter(rows.columns.values())), len(rows.rows)
    if not np.isfinite(total := first.sum()):
        total = (first := np.nan_to_num(first, posinf=0, neginf=0)).sum()
    place = int(first.argmax() if total > 0 else first.argmin())
    if place == count - 1 or not np.isclose(2 * first[place], total, _ROUGHLY):
        return
    around = [*rows.rows[max(place - NEIGHBOURS, 0) : place], *rows.rows[place + 1 : place + NEIGHBOURS]]
    mark = rows.table.source.marks.of(rows.rows[place], around)
    moved = rows.taken(np.r_[:place, place + 1 : count, place])
    found = moved.finding(count - 1, moved.parts(count - 1), mark)
    if found and "sum" in found.statistic and found.chance < (_RISK_AMONG_NAMES if mark else _RISK):
        yield place, found.statistic


def _totals_of_groups(rows: Rows) -> Iterator[tuple[int, str]]:
    """Marked rows that end the table, and add up to the rest: once, or with a grand total twice."""
    count = len(rows.rows)
    for end in reversed(range(max(count - _FOOT, (count + 1) // 2), count - 1)):
        if not (rows.mark(end) and rows.mark(count - 1)):
            return
        if any(map(rows.mark, range(max(end - NEIGHBOURS, 1), end))):
            continue
        parts, sums = rows.parts(end), {j: values[end:].sum() for j, values in rows.columns.items()}
        for times in (1, 2):
            found = as_total([Cell(sums[j] / times, rows.half_step(j, end), parts[j]) for j in sums])
            if found and found.chance < _RISK_AMONG_NAMES:
                yield end, "sum of some"


def _blocks_of_statistics(rows: Rows) -> Iterator[tuple[int, str]]:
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
        is_odd = not any(map(rows.mark, range(max(end - NEIGHBOURS, 0), end)))
        if chance < (_RISK_IF_ODD_ONE_OUT if is_odd else _RISK_AMONG_NAMES):
            place = min(found, key=found.__getitem__)
            yield place, found[place].statistic


def _refuse_among(rows: Rows, side: str) -> None:
    searches = [_running_totals, _after_lone_rows]
    if len(rows.rows) <= _MOST_UNDER_A_BLOCK:
        searches += [_blocks_of_statistics, _totals_of_groups]
    for search in searches:
        _refuse_first(rows, search(rows), f"rows {side}")


def _refuse_first(rows: Rows, found: Iterator[tuple[int, str]], which: str) -> None:
    for place, statistic in found:
        raise LsqlabError(
            f"{rows.table.place(rows.rows[place])}: this is a summary row, not an observation: it holds "
            f"the {statistic} of the {which}. Delete it, leave it out with `where`, or give the first "
            "and last line of the data with `lines`, which also overrules this check."
        )


def refuse_summary_rows(table: Table, indices: Sequence[int]) -> None:
    """A user who gives the last line of data with `lines` has said which rows are observations."""
    if not table.source.laid_out or len(table.settings.lines or ()) == 2:
        return
    otherwise = {j for j, kind in table.columns if kind != "number"}  # such as `factor(g)`
    numeric = [j for j in indices if table.kind(j) == "number" and j not in otherwise]
    columns = {j: table.column(j, "number").values for j in numeric}
    orders = [Rows(table, range(len(table.keep)), columns)] if columns else []
    if columns and not table.keep.all():  # a subtotal sums up only the rows of its group
        kept = np.flatnonzero(table.keep)
        orders.append(Rows(table, kept, {j: values[kept] for j, values in columns.items()}))
    for rows in orders:
        _refuse_among(rows, "above")
        if 3 < len(rows.rows) <= _SEARCHED:
            _refuse_among(rows.taken(slice(None, None, -1)), "below")
        if len(rows.rows) > 3:
            _refuse_first(rows, _total_of_all_others(rows), "other rows")
