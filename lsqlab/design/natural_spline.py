"""1, then cubic splines that are straight outside the domain, with the span of R's `ns`."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.bspline import b_splines
from lsqlab.design.design import Design, constant_plus, unit_interval


def natural_spline(data: Dataset, size: int) -> Design:
    domain = data.domain
    cubics = b_splines(data, max(size - 2, 0), 3)
    # Sharing each end's second B-spline between its neighbours cancels the curvature there.
    mixing = np.delete(cubics.c, [1, -2], axis=1)
    bends = cubics([0.0, 1.0], nu=2)
    mixing[[1, -2]] = -np.linalg.solve(bends[:, [1, -2]], bends @ mixing)
    splines = type(cubics)(cubics.t, mixing[:, 1:], 3)
    slopes = splines([0.0, 1.0], nu=1)

    def functions(x: Array) -> Array:
        position = unit_interval(x, domain)
        inside = np.clip(position, 0.0, 1.0)
        values: Array = splines(inside)
        beyond = np.flatnonzero(position != inside)
        values[beyond] += (position - inside)[beyond, None] * slopes[inside[beyond].astype(int)]
        return values.T

    return constant_plus([f"N{j}" for j in range(1, size)], functions)
