"""The glossary. Each quantity's label, meaning, format and regression tolerance are declared here, once."""

import re
from functools import cache

from lsqlab.quantities import inference, points, selection, simulation, smoothing
from lsqlab.quantities.entry import SQUARE, Quantity

QUANTITIES: dict[str, Quantity] = {
    name: entry
    for area in (points, selection, smoothing, inference, simulation)
    for name, entry in area.QUANTITIES.items()
}
_FAMILY = re.compile(r"(x|cov|dfbetas|vector|kernel|best_b|best_df)_(.*)", re.DOTALL)


def _member_label(family: str, member: str) -> str:
    if family == "cov":  # the columns of a matrix are headed as its rows are
        return "constant" if member == "1" else member
    if family == "best_b":
        member = f"by {quantity(member).label}"
    return f"{QUANTITIES[family].label} {member}"


@cache
def quantity(name: str) -> Quantity:
    """The entry for a column or a summary value. Any other name, such as a grid's key, is shown as it is."""
    if name in QUANTITIES:
        return QUANTITIES[name]
    if (family := _FAMILY.fullmatch(name)) and family[1] in QUANTITIES:
        return QUANTITIES[family[1]]._replace(label=_member_label(*family.groups()))
    if name.isdigit():
        return QUANTITIES["entry"]._replace(label=name)
    if name.endswith("_mcse"):
        base = quantity(name.removesuffix("_mcse"))
        why = "the value itself is undefined, or the noise has no fourth moment"
        return Quantity(
            f"{base.label} MCSE",
            "Its Monte Carlo standard error.",
            "#.2g",
            SQUARE if base.scale == SQUARE else 0.0,
            base.bound,
            undefined=why,
        )
    if name.startswith("theory_"):
        base = quantity(name.removeprefix("theory_"))
        return base._replace(
            label=f"exact {base.label}", undefined="no exact formula holds for this estimator and noise"
        )
    if name.startswith("result_"):
        return quantity(name.removeprefix("result_"))
    return Quantity(name, "", ".6g", undefined="a cell has no such value")
