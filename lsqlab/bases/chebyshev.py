"""Chebyshev polynomials of the first kind on the domain."""

import numpy as np

from lsqlab.bases.design import Design
from lsqlab.bases.newton import orthogonal_design
from lsqlab.data.dataset import Dataset


def chebyshev(data: Dataset, size: int) -> Design:
    return orthogonal_design(
        data, "T", np.where(np.arange(size) == 0, 1.0, 0.5), np.polynomial.chebyshev.chebvander
    )
