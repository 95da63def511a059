"""Chebyshev polynomials of the first kind on the domain."""

import numpy as np

from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.design.newton import orthogonal_design


def chebyshev(data: Dataset, size: int) -> Design:
    return orthogonal_design(
        data, "T", np.where(np.arange(size) == 0, 1.0, 0.5), np.polynomial.chebyshev.chebvander
    )
