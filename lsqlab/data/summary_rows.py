"""Knowing a total or a mean among the rows by its arithmetic, whatever its label and language.

A row is suspect if each of its used numbers is the sum, or the mean, of the rows above, to the digits
shown. It is refused if such agreement is unlikely to be chance. Evenly spaced values and the centre of a
symmetric design agree by construction, so they are no evidence.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.table import Table
from lsqlab.errors import LsqlabError

_SEARCHED = 2000  # rows from the top, among which the first subtotal is sought
_FOOT = 8  # rows at the bottom, where a block of statistics stands
# The chance of agreement below which a row is refused.
_LABELLED_AT_AN_END, _LABELLED, _PLAIN_AT_AN_END, _PLAIN = 0.05, 5e-3, 2e-3, 1e-7


class Suspect(NamedTuple):
    row: int
    others: Array  # the rows that it may sum up


def _half_step(text: str) -> float:
    """Half a unit in the last digit that is shown."""
    digits = text.replace(",", ".").replace("−", "-").rpartition(".")
    try:
        return 0.5 * 10.0 ** int(Decimal(f"0.{digits[2]}" if digits[1] else digits[2]).as_tuple().exponent)
    except (ArithmeticError, ValueError):
        return 0.5


def _candidates(columns: Sequence[Array], rows: Array) -> Iterator[Suspect]:
    """The rows that are near a sum or a mean in every column. This is quick, and lets through too many."""
    count = len(rows)
    places = np.union1d(np.arange(2, min(count, _SEARCHED)), np.arange(max(count - _FOOT, 2), count))
    near = np.ones(len(places), bool)
    for column in columns:
        values = column if count == len(column) else column[rows]
        head, foot = np.nan_to_num(values[:_SEARCHED]), np.nan_to_num(values[-_FOOT:])
        whole = values.sum() if np.isfinite(values.sum()) else np.nansum(values)
        sums = np.r_[np.cumsum(head) - head, whole - np.cumsum(foot[::-1])[::-1]]
        sums = sums[np.where(places < len(head), places, places - count)]
        own = values[places]
        means = sums / np.maximum(
            places - np.cumsum(np.isnan(values[:_SEARCHED]))[np.minimum(places, len(head)) - 1], 1
        )
        slack = np.where(own == np.round(own), 0.5, 0.05) + 0.01 * np.abs(own)
        near &= (
            np.isnan(own) | (np.abs(own - sums) <= slack * np.sqrt(places)) | (np.abs(own - means) <= slack)
        )
    for place in places[near]:
        yield Suspect(int(rows[place]), rows[:place])
    if 3 < count <= _SEARCHED:  # a total above its parts
        yield Suspect(int(rows[0]), rows[1:])


def _chance(own: float, others: Array, text: str, step: float) -> tuple[str, float] | None:
    """Whether a cell is the sum or the mean of the others, and how readily an observation would be too."""
    total, mean, shown = others.sum(), others.mean(), _half_step(text) + 1e-12 * abs(own)
    spread = max(others.std(), 1e-300)
    # The parts may have been rounded after they were summed. Whole numbers are counts, and add up exactly.
    rounding = step * np.sqrt(len(others)) if step < 0.5 else 0.0
    if np.count_nonzero(others) > 1 and abs(own - total) <= shown + rounding:
        steps = np.diff(np.r_[others[-2:], own])
        if np.isclose(steps[0], steps[1], rtol=1e-9, atol=0):
            return "sum", 1.0
        return "sum", min(1.0, 2 * max(min(shown, step), abs(own - total)) / max(spread, abs(own - mean)))
    if abs(own - mean) <= shown + rounding / len(others):
        central = np.isclose(2 * mean, others.min() + others.max(), rtol=1e-9, atol=1e-9 * spread)
        return "mean", 1.0 if central else min(1.0, 2 * max(shown, abs(own - mean)) / spread)
    return None


def _verdict(table: Table, columns: dict[int, Array], suspect: Suspect, at_end: bool) -> str | None:
    row, others = suspect
    filled = {j: values for j, values in columns.items() if not np.isnan(values[row])}
    found = []
    for j, values in filled.items():
        parts = values[others][~np.isnan(values[others])]
        step = min(_half_step(table.cells[j].text(int(other))) for other in others[:8])
        agreement = _chance(values[row], parts, table.cells[j].text(row), step) if len(parts) > 1 else None
        if agreement is None:
            return None
        found.append(agreement)
    kinds = sorted({kind for kind, _ in found}, reverse=True)
    chance = float(np.prod([chance for _, chance in found]))
    if chance > _LABELLED_AT_AN_END:
        return None
    if table.source.stands_out(row):
        return " or ".join(kinds) if at_end or chance < _LABELLED else None
    # In columns that are exactly proportional or in line, one agreement brings all the others with it.
    block = np.nan_to_num(np.array([values[others[:100]] for values in filled.values()]))
    block = block - block.mean(axis=1, keepdims=True) if kinds == ["mean"] else block
    if len(kinds) > 1 or len(filled) < len(columns) or np.linalg.matrix_rank(block, rtol=1e-9) < 2:
        return None
    return kinds[0] if chance < (_PLAIN_AT_AN_END if at_end else _PLAIN) else None


def refuse_summary_rows(table: Table, indices: Sequence[int]) -> None:
    """A user who gives the last line of data with `lines` has said which rows are observations."""
    if not table.source.laid_out or len(table.settings.lines or ()) == 2:
        return
    columns = {j: table.column(j, "number").values for j in indices if table.kind(j) == "number"}
    if not columns:
        return
    everything = np.arange(len(table.keep))
    for rows in [everything] if table.keep.all() else [everything[table.keep], everything]:
        for suspect in _candidates(list(columns.values()), rows):
            at_end = len(rows) - len(suspect.others) <= _FOOT
            if table.keep[suspect.row] and (kind := _verdict(table, columns, suspect, at_end)):
                side = "above" if suspect.others[0] < suspect.row else "below"
                raise LsqlabError(
                    f"{table.place(suspect.row)}: this is a summary row, not an observation: its numbers are the "
                    f"{kind} of the rows {side}. Delete it, leave it out with `where`, or give the first and "
                    "last line of the data with `lines`, which also overrules this check."
                )
