"""1, x, x², ... in the user's own units."""

import numpy as np

from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.design.newton import polynomial_design


def powers(name: str, size: int) -> list[str]:
    return ["1", name, *(f"{name}**{degree}" for degree in range(2, size))][:size]


def polynomial(data: Dataset, size: int) -> Design:
    return polynomial_design(data, powers(data.names[0], size), np.eye(size, k=-1))
