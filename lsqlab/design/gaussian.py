"""1, then b − 1 bumps exp(−(x − c)²/2s²), centred in equal parts of the domain of width s."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design, constant_plus, unit_interval

_NEGLIGIBLE = 200.0  # an exponent past which a bump is flattened, as subnormal numbers are slow


def gaussian(data: Dataset, size: int) -> Design:
    domain, count = data.domain, size - 1

    def bumps(x: Array) -> Array:
        distance = unit_interval(x, domain) * count - (np.arange(count)[:, None] + 0.5)
        distance *= distance
        heights: Array = np.exp(-0.5 * np.minimum(distance, _NEGLIGIBLE, out=distance), out=distance)
        return heights

    # Even a far tail is exact to its last digits, so none of it is rounding.
    return constant_plus([f"bump{j + 1}" for j in range(count)], bumps, rounding=0.0)
