"""What the glossary says of one quantity, and the reasons that several share for being undefined."""

from typing import NamedTuple

RELATIVE_TOLERANCE = 1e-6
FLOOR = 1e-12  # times a quantity's scale
COLUMN = "the largest in its column"
SQUARE = "that of a square, whose root has the scale of its column"


class Quantity(NamedTuple):
    label: str
    meaning: str
    form: str = ".4f"
    scale: str | float = (
        0.0  # of its rounding error, if not its own size: COLUMN, SQUARE, a column, or a number
    )
    bound: float = 0.0  # values below this are rounding, and are not compared with each other
    undefined: str = "it cannot be computed from these data in double precision"


NO_FIT = "the fit cannot be resolved in double precision, or every repetition failed"
NO_ROOM = "a point has leverage 1, so the other points cannot predict it"
NO_NOISE = "no residual degrees of freedom are left to estimate the noise"
EXACT = "the fit is exact, so the likelihood has no maximum"
NO_SE = "the value is not determined by the data (dependent terms, or leverage 1), or the fit is exact"
NO_INFLUENCE = "a point has leverage 1, or the fit is exact without it, so there is no scale to judge it by"
NO_REPS = "every repetition failed, or the estimator has no standard error here"
NO_CHOICE = "the criterion is undefined throughout"


def signed(
    label: str, meaning: str, form: str = ".4f", scale: str | float = COLUMN, undefined: str = NO_SE
) -> Quantity:
    return Quantity(label, meaning, form, scale, undefined=undefined)


def at_rounding(label: str, meaning: str) -> Quantity:
    return Quantity(label, meaning, ".1e", bound=1e-8)
