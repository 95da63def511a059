"""Legendre polynomials on the domain."""

import numpy as np

from lsqlab.bases.design import Design
from lsqlab.bases.newton import orthogonal_design
from lsqlab.data.dataset import Dataset


def legendre(data: Dataset, size: int) -> Design:
    degree = np.arange(size)
    return orthogonal_design(data, "P", (degree + 1) / (2 * degree + 1), np.polynomial.legendre.legvander)
