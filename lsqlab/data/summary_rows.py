"""Knowing a total or a mean among the rows by its arithmetic, whatever its label and language.

A row is suspect if each of its used numbers is the sum, or the mean, of the rows above, to the digits shown.
It is refused if an observation would seldom agree so well by chance. Evenly spaced values and the centre of a
symmetric design agree by construction, so they are no evidence.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.table import Table
from lsqlab.errors import LsqlabError

_SEARCHED = 2000  # rows from the top, among which the first subtotal is sought
_FOOT = 8  # rows at the bottom, where a block of statistics may stand
_NEARBY = 100  # rows, which show how a column is spelled and how it varies
# The share of honest files that may be refused, for a row with a label of its own and for any other.
_RISK_IF_LABELLED, _RISK = 0.01, 2e-4
_FINER = 0.02  # how seldom an observation shows more digits than all those before it


class Suspect(NamedTuple):
    row: int
    parts: Array  # the rows that it may sum up
    between: Array  # those that would have to be summaries too
    rivals: int  # in how many rows chance had as good an opening


def _places(count: int) -> tuple[Array, Array]:
    """Each place that a summary may have, and the end of the rows that it would sum up."""
    top = [(place, place) for place in range(2, min(count, _SEARCHED))]
    foot = [(place, end) for end in range(max(count - _FOOT, 2), count) for place in range(end, count)]
    places, ends = np.array(sorted({*top, *foot}), int).reshape(-1, 2).T
    return places, ends


def _total_before(values: Array, whole: float, ends: Array, count: int) -> Array:
    """Running totals, from the rows at the two ends of a column and the total of all its rows."""
    top, foot = values[:_SEARCHED], values[-_FOOT:]
    totals = np.r_[np.cumsum(top) - top, whole - np.cumsum(foot[::-1])[::-1]]
    found: Array = totals[np.where(ends < len(top), ends, ends - count)]
    return found


def _suspects(columns: Sequence[Array], rows: Array) -> Iterator[Suspect]:
    """The rows that are near a sum or a mean in every column. This is quick, and lets through too many."""
    count = len(rows)
    places, ends = _places(count)
    near = np.ones(len(places), bool)
    for column in columns:
        values = column if count == len(column) else column[rows]
        known = np.isfinite(values)
        numbers = values if known.all() else np.where(known, values, 0.0)
        sums = _total_before(numbers, numbers.sum(), ends, count)
        means = sums / np.maximum(_total_before(known, int(known.sum()), ends, count), 1)
        own = values[places]
        slack = np.where(own == np.round(own), 0.5, 0.05) + 1e-9 * np.abs(own)
        agrees = (np.abs(own - sums) <= slack * np.sqrt(ends)) | (np.abs(own - means) <= slack)
        near &= agrees | np.isnan(own)
    for place, end in zip(places[near], ends[near]):
        rivals = count - end if end >= count - _FOOT else min(count, _SEARCHED)
        yield Suspect(int(rows[place]), rows[:end], rows[end:place], int(rivals))
    if 3 < count <= _SEARCHED:  # a total above its parts
        yield Suspect(int(rows[0]), rows[1:], rows[:0], _FOOT)


def _half_step(text: str) -> float:
    """Half a unit in the last digit that is shown."""
    match = re.search(r"(?:[.,](\d*))?(?:[eE]([-+]?\d{1,2}))?$", text)
    return 0.5 * 10.0 ** (int(match[2] or 0) - len(match[1] or "")) if match else 0.5


def _density(own: float, parts: Array, given: Array, own_given: Array) -> float:
    """How thickly observations fall at a value, given the row's other columns: a Cauchy about their line."""
    usable = np.isfinite(parts) & np.isfinite(given).all(axis=1)
    if np.count_nonzero(usable) < given.shape[1] + 2:
        usable, given, own_given = np.isfinite(parts), given[:, :0], own_given[:0]
    if np.count_nonzero(usable) < 2:
        return np.inf
    parts, given = parts[usable], given[usable]
    centred = given - given.mean(axis=0)
    slopes = np.linalg.lstsq(centred, parts - parts.mean())[0]
    residuals = parts - parts.mean() - centred @ slopes
    spread = max(np.sqrt(residuals @ residuals / (len(parts) - len(slopes) - 1)), 1e-9 * abs(own), 1e-100)
    distance = own - parts.mean() - (own_given - given.mean(axis=0)) @ slopes
    return float(1 / (np.pi * spread * (1 + (distance / spread) ** 2)))


def _agreement(own: float, parts: Array, shown: float, step: float) -> tuple[str, float] | None:
    """Whether a number is the sum or the mean of its parts, and the width within which it is so.

    `shown` and `step` are half a unit in the last digit of the number and of its parts.
    """
    noise = 1e-12 * abs(own)
    # The parts may have been rounded after they were summed. Whole numbers are counts, and add up exactly.
    rounding = step * np.sqrt(len(parts)) if step < 0.5 else 0.0
    if np.count_nonzero(parts) > 1 and (miss := abs(own - parts.sum())) <= shown + rounding + noise:
        evenly_spaced = np.isclose(own - parts[-1], parts[-1] - parts[-2], rtol=1e-9, atol=0)
        return "sum", np.inf if evenly_spaced else 2 * max(min(shown, step), miss)
    if len(parts) > 1 and (miss := abs(own - parts.mean())) <= shown + rounding / len(parts) + noise:
        if miss > noise and shown >= 0.5:  # a count is often the nearest whole number to the mean
            return "mean", np.inf
        if abs(parts.min() + parts.max() - 2 * own) <= 1e-9 * np.ptp(parts):  # the centre of a design
            return "mean", np.inf
        return "mean", 2 * max(min(shown, step), miss) * (_FINER if shown < step else 1)
    return None


def _verdict(table: Table, columns: dict[int, Array], suspect: Suspect) -> str | None:
    """What the row is of its parts, if it is a summary."""
    row, nearby = suspect.row, suspect.parts[-_NEARBY:]
    stands_out = table.source.stands_out
    if not all(map(stands_out, suspect.between.tolist())):
        return None
    filled = {j: values for j, values in columns.items() if not np.isnan(values[row])}
    block = np.array([values[np.r_[nearby, row]] for values in filled.values()]).T
    kinds, chance = set(), 1.0
    for at, (j, values) in enumerate(filled.items()):
        parts, text = values[suspect.parts], table.cells[j].text
        step = min(_half_step(text(int(other))) for other in nearby)
        agreement = _agreement(values[row], parts[np.isfinite(parts)], _half_step(text(row)), step)
        if agreement is None:
            return None
        kinds.add(agreement[0])
        density = _density(values[row], block[:-1, at], block[:-1, :at], block[-1, :at])
        chance *= min(1.0, agreement[1] * density)
    # Where every row has a name of its own, a name marks none but the last.
    if stands_out(row) and (row == len(table.keep) - 1 or not all(map(stands_out, nearby[-2:].tolist()))):
        return " or ".join(sorted(kinds)) if chance * suspect.rivals < _RISK_IF_LABELLED else None
    is_whole = len(kinds) == 1 and len(filled) == len(columns) > 1
    return kinds.pop() if is_whole and chance * suspect.rivals < _RISK else None


def refuse_summary_rows(table: Table, indices: Sequence[int]) -> None:
    """A user who gives the last line of data with `lines` has said which rows are observations."""
    if not table.source.laid_out or len(table.settings.lines or ()) == 2:
        return
    columns = {j: table.column(j, "number").values for j in indices if table.kind(j) == "number"}
    everything = np.arange(len(table.keep) if columns else 0, dtype=np.int32)
    for rows in [everything] if table.keep.all() or not columns else [everything[table.keep], everything]:
        for suspect in _suspects(list(columns.values()), rows):
            if table.keep[suspect.row] and (kind := _verdict(table, columns, suspect)):
                side = "above" if suspect.parts[0] < suspect.row else "below"
                raise LsqlabError(
                    f"{table.place(suspect.row)}: this is a summary row, not an observation: its numbers are "
                    f"the {kind} of the rows {side}. Delete it, leave it out with `where`, or give the first "
                    "and last line of the data with `lines`, which also overrules this check."
                )
