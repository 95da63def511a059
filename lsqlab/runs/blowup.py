"""The rounding of a fit that blew up, as one does with nearly as many terms as points.

A fit that magnifies its noise κ times magnifies rounding as much, so its numbers are sound to about κ·FLOOR
of themselves. Its squared error shows κ. Each row is judged by its own fit alone.
"""

from collections.abc import Sequence

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.quantities.entry import FLOOR
from lsqlab.record import Record

_OWN_GAUGES = ("total", "loocv", "kfold", "test_mse")  # each is some fits' squared error
_LABELS = ("estimator", "b", "k", "penalty")  # they name a fit in each table of `biasvar`
_CURVES = ("mean", "predicted")  # in the units of y; the other columns there are in those of y²
_LEAST_NOISE = 1e-3  # of y's size: beside less noise, a plain misfit would pass for a blow-up


def blown_rounding(run: Record, table: Table, name: str, old: Array, size: Array, sigma: Array) -> Array:
    """How far each value of a column may move. `size` is that of y in each row's cell."""
    new = np.abs(table[name])
    if name in _OWN_GAUGES:  # the smaller, or a sound fit could blow up unnoticed
        error = np.fmin(np.abs(old.astype(float)), new)
    else:
        error = table.get(name.removesuffix("_se")) if name.endswith("_se") else _total(run, table)
    if error is None or name in _LABELS or "b" not in table:
        return np.zeros(len(new))
    noise = np.where(sigma > 0, np.clip(sigma, _LEAST_NOISE * size, size), size)
    share = FLOOR * np.sqrt(np.abs(error)) / np.where(size > 0, noise, np.inf)
    # A mean or a bias is what is left when single fits, as large as their spread, cancel.
    spread = table.get("variance", 0.0)
    if name in _CURVES:
        new = new + np.sqrt(spread) + size
    elif name == "bias2":
        new = new + spread
    return np.where(share >= 1, np.inf, np.nan_to_num(share * new, posinf=0.0))  # at 1, no digit is sound


def _total(run: Record, table: Table) -> Array | None:
    """Of the fit that each row belongs to."""
    if (fits := run.tables.get("decomposition")) is None:
        return None
    keys = [key for key in (*(run.config.get("grid") or ()), *_LABELS) if key in table and key in fits]
    totals = dict(zip(_names(fits, keys), fits["total"]))
    return np.array([totals.get(each, 0.0) for each in _names(table, keys)]) if keys else None


def _names(table: Table, keys: Sequence[str]) -> list[tuple[str, ...]]:
    """As text, in which an undefined label equals itself."""
    return list(zip(*(table[key].astype(str).tolist() for key in keys)))
