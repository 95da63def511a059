"""A few rows of huge weight, which pin a fit to them. Only plain least squares takes any such weight."""

import numpy as np

from lsqlab.data.dataset import Dataset
from lsqlab.errors import LsqlabError

# The most that such a weight may be, as a multiple of the others'.
WHEN_LEFT_OUT = 1e12  # 1 − h is about its inverse, and leaving the row out divides by that
WHEN_SQUARED = 1e26  # it multiplies the square of the row's rounding, which must not show in the RSS
_FEW = 20  # rows; more of great weight are the data, beside which the light rows do not matter


def require_within(limit: float, data: Dataset, label: str) -> None:
    if data.weights is None or data.weight_ratio <= limit:
        return
    few, heaviest = min(_FEW, data.n // 2), int(data.weights.argmax())
    top = np.sort(np.partition(data.weights, -few - 1)[-few - 1 :])
    if (ratio := np.max(top[1:] / top[:-1])) > limit:  # weights that fade step by step pin nothing
        raise LsqlabError(
            f"Row {data.rows[heaviest]} weighs at least {ratio:.3g} times as much as most others, and "
            f"{label} is accurate only up to {limit:g}. Give it 1e8 times theirs, which pins it too."
        )
