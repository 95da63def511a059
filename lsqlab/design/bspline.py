"""1, then cubic B-splines with knots at quantiles of x, as in R's `bs`. Below b = 4 the degree is b − 1."""

from typing import Any

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design, constant_plus, unit_interval
from lsqlab.machine.blas import scipy_linalg


def b_splines(data: Dataset, inner_knots: int, degree: int) -> Any:
    """Every B-spline on the unit interval, as one vector-valued SciPy spline."""
    scipy_linalg()
    from scipy.interpolate import BSpline

    x = np.sort(unit_interval(data.x, data.domain))
    levels = np.arange(1, inner_knots + 1) / (inner_knots + 1)
    inner = np.interp(levels * (data.n - 1), np.arange(data.n), x)
    if np.any(np.diff(inner, prepend=0.0, append=1.0) <= 0):  # ties would stack knots and break the curve
        distinct = np.unique(np.r_[0.0, x, 1.0])
        inner = np.quantile(distinct, levels)
    knots = np.r_[np.zeros(degree + 1), inner, np.ones(degree + 1)]
    return BSpline(knots, np.eye(inner_knots + degree + 1), degree)


def bspline(data: Dataset, size: int) -> Design:
    domain, degree = data.domain, min(3, size - 1)
    splines = b_splines(data, size - degree - 1, degree)

    def functions(x: Array) -> Array:
        values: Array = splines(unit_interval(x, domain)).T[1:]
        return values

    return constant_plus([f"B{j}" for j in range(1, size)], functions)
