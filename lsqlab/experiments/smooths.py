"""The views of an additive fit's own tables."""

from collections.abc import Mapping

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.errors import listing
from lsqlab.record import View

_STRAIGHT = 0.05  # df of curvature, below which no picture shows a bend


def views(tables: Mapping[str, Table], level: float) -> list[View]:
    """None, unless the fit has smooths."""
    if "smooths" not in tables:
        return []
    bands = f"Each smooth has mean 0 over the rows. Its band, at level {level:g}, allows for bias on average."
    return [
        View("Smooths", "smooths", list(tables["smooths"]), _reading(tables, level)),
        View("Effects", "effects", ["term", "x", "effect", "ci_low", "ci_high"], bands, keys=2, extra=True),
    ]


def _straight(table: Table, effects: Table) -> Array:
    """A smooth with no band may have lost its line to other terms, and then all its df are curvature."""
    has_line = np.isin(table["term"], effects["term"][np.isfinite(effects["se"])])
    unbent = (table["df"] - has_line < _STRAIGHT) | np.isinf(table["penalty"])
    return np.asarray(unbent & (np.isfinite(table["p"]) | (table["df"] > _STRAIGHT)))


def _reading(tables: Mapping[str, Table], level: float) -> str:
    table, terms = tables["smooths"], tables["smooths"]["term"]
    clear, straight = terms[table["p"] < 1 - level], terms[_straight(table, tables["effects"])]
    sentence = "REML set each λ."
    if np.isfinite(table["p"]).any():
        sentence += f" At level {level:g}, the effect is clear for {listing(clear, 6) or 'no smooth'}."
    if len(straight):
        sentence += f" A straight line will do for {listing(straight, 6)}."
    return sentence
