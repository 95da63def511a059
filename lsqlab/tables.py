"""Operations on tables: objects of equally long columns."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.machine.parallel import on_threads
from lsqlab.notes import Routine
from lsqlab.quantities import quantity

CONSTANT = "1"  # the constant's term, in every table
UNDEFINED_IN = "Undefined values in "
_USUAL_DIGITS, _ALL_DIGITS = 6, 17  # a coefficient's format, and what tells any two doubles apart
_CURVE_ERROR = 1e-4  # of the fitted values' range: too little to see in any picture
_RUNS_EACH = 16  # for each row wanted, so that the runs let few other rows through
_NEARLY_TIED = 1e-5  # wider than the rounding that decides ties


def spoken(term: object) -> str:
    """A term as sentences and printed tables name it."""
    return "constant" if term == CONSTANT else str(term)


def digits_to_reproduce(coefficients: Array, reach: Array, spread: float) -> int:
    """How many significant digits the coefficients need, for the printed ones to give the fitted curve.

    `reach` is each term's largest absolute value on the data, and `spread` the range of the fitted values.
    Rounding to d digits moves the curve by at most 5·10⁻ᵈ·Σ|coefficient|·reach.
    """
    size = float(np.nansum(np.abs(coefficients) * reach))
    if not (0 < size < math.inf and 0 < spread < math.inf):
        return _USUAL_DIGITS
    needed = math.log10(5 / _CURVE_ERROR) + math.log10(size) - math.log10(spread)
    return min(max(math.ceil(needed), _USUAL_DIGITS), _ALL_DIGITS)


def row_count(table: Table) -> int:
    return len(next(iter(table.values()), ()))


def why_undefined(names: Iterable[str]) -> list[str]:
    """One sentence for each reason that these quantities have for being undefined."""
    reasons: dict[str, dict[str, None]] = {}
    for name in names:
        family = "dfbetas" if name.startswith("dfbetas_") else name
        reasons.setdefault(quantity(name).undefined, {})[family] = None
    return [f"{UNDEFINED_IN}{', '.join(names)}: {why}." for why, names in reasons.items()]


def without_infinities(table: Table) -> list[str]:
    """Turn them into NaN. Returns the columns that have undefined values."""
    floats = {name: column for name, column in table.items() if column.dtype.kind == "f"}
    totals = on_threads(np.add.reduce, list(floats.values()), worthwhile=row_count(table) > 10**5)
    undefined = [name for name, total in zip(floats, totals) if not math.isfinite(total)]
    table |= {name: np.where(np.isfinite(table[name]), table[name], np.nan) for name in undefined}
    return undefined


def finite_only(summary: dict[str, Any], tables: Iterable[Table]) -> tuple[dict[str, Any], list[str]]:
    """Turn infinities into NaN. Returns the summary in built-in types, and why each NaN is undefined.

    The reasons are routine: one is printed with any table that shows such a value.
    """
    plain = {key: value.item() if hasattr(value, "item") else value for key, value in summary.items()}
    undefined = [key for key, value in plain.items() if isinstance(value, float) and not math.isfinite(value)]
    plain |= dict.fromkeys(undefined, math.nan)
    undefined += [name for table in tables for name in without_infinities(table)]
    return plain, [Routine(note) for note in why_undefined(undefined)]


def stacked(tables: Sequence[Table]) -> Table:
    """Tables one below another. A column that one lacks is undefined there, or empty if it is text."""
    names = dict.fromkeys(name for table in tables for name in table)
    result = {}
    for name in names:
        is_text = any(table[name].dtype.kind == "U" for table in tables if name in table)
        filler = "" if is_text else np.nan
        parts = [table[name] if name in table else np.full(row_count(table), filler) for table in tables]
        result[name] = np.concatenate([part.astype(str) for part in parts] if is_text else parts)
    return result


def taken(table: Table, rows: Array | slice) -> Table:
    return {name: column[rows] for name, column in table.items()}


def most_influential(points: Table, count: int) -> Array:
    """The rows of largest Cook's distance, a point of leverage 1 first. Rounded, so that ties go by row."""
    cook, leverage = points["cooks_distance"], points["leverage"]
    rows = _largest(cook, count)
    if leverage.max() >= 1:
        rows = np.union1d(rows, np.flatnonzero(leverage >= 1))
    size = np.where(leverage[rows] >= 1, np.inf, np.nan_to_num(cook[rows]))
    if not size.any():  # an exact fit
        size = leverage[rows := _largest(leverage, count)]
    ranked: Array = rows[np.argsort(-np.round(np.log(size + 1e-300), 6), kind="stable")[:count]]
    return ranked


def _largest(values: Array, count: int) -> Array:
    """Rows that include the `count` largest values and any that tie with them, without a copy of all."""
    if len(values) <= count:
        return np.arange(len(values))
    # The largest values of `count` different runs bound the count-th largest from below.
    runs = np.fmax.reduceat(values, np.arange(0, len(values), max(1, len(values) // (_RUNS_EACH * count))))
    least = np.sort(np.nan_to_num(runs))[-count] * (1 - _NEARLY_TIED)
    return np.flatnonzero(values >= least) if least > 0 else np.arange(len(values))


def matrix_table(rows: Array, matrix: Array) -> Table:
    """A square matrix over the points, with each column named by its point's row."""
    return {"row": rows} | dict(zip(map(str, rows.tolist()), matrix.T))


def one_row(values: Mapping[str, object]) -> Table:
    return {name: np.array([value]) for name, value in values.items()}


def representative_rows(table: Table, count: int) -> Array:
    """The most influential rows, if the table says which, and an even spread of the rest."""
    kept = np.zeros(row_count(table), bool)
    if "cooks_distance" in table:
        kept[most_influential(table, count // 50)] = True
        for name in ("leverage", "residual"):
            sizes = np.abs(table[name])
            near = _largest(sizes, 1)
            kept[near[np.argmax(np.round(sizes[near] / (sizes[near].max() or 1), 6))]] = True
    others = np.flatnonzero(~kept)
    kept[others[np.linspace(0, len(others) - 1, count - np.count_nonzero(kept)).astype(np.intp)]] = True
    return np.flatnonzero(kept)
