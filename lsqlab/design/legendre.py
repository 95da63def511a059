"""Legendre polynomials on the domain."""

import numpy as np

from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.design.newton import orthogonal_design


def legendre(data: Dataset, size: int) -> Design:
    degree = np.arange(size)
    return orthogonal_design(data, "P", (degree + 1) / (2 * degree + 1), np.polynomial.legendre.legvander)
