"""The families of basis functions of one x. Each starts with the constant."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design, constant_plus
from lsqlab.design.functions import Bumps, Waves
from lsqlab.design.newton import orthogonal_design
from lsqlab.design.polynomial import polynomial
from lsqlab.design.splines import natural_splines, regression_splines


def legendre(data: Dataset, size: int) -> Design:
    degree = np.arange(size)
    return orthogonal_design(data, "P", (degree + 1) / (2 * degree + 1))


def chebyshev(data: Dataset, size: int) -> Design:
    return orthogonal_design(data, "T", np.where(np.arange(size) == 0, 1.0, 0.5))


def wave_names(count: int) -> list[str]:
    return [f"{'cos' if j % 2 else 'sin'}{j // 2 + 1}" for j in range(count)]


def fourier(data: Dataset, size: int) -> Design:
    """The period is the domain."""
    low, high = _domain(data)
    return constant_plus(data.names[0], wave_names(size - 1), Waves(size - 1, low, high - low or 1.0))


def gaussian(data: Dataset, size: int) -> Design:
    terms = [f"bump{j}" for j in range(1, size)]
    # Even a far tail is exact to its last digits, so none of it is rounding.
    return constant_plus(data.names[0], terms, Bumps(size - 1, _domain(data)), rounding=0.0)


def bspline(data: Dataset, size: int) -> Design:
    terms = [f"B{j}" for j in range(1, size)]
    return constant_plus(data.names[0], terms, regression_splines(data.x, data.domain, size - 1))


def natural_spline(data: Dataset, size: int) -> Design:
    terms = [f"N{j}" for j in range(1, size)]
    return constant_plus(data.names[0], terms, natural_splines(data.x, data.domain, size - 1))


def _domain(data: Dataset) -> tuple[float, float]:
    return float(data.domain[0]), float(data.domain[1])


class Family(NamedTuple):
    build: Callable[[Dataset, int], Design]
    nested: bool  # whether the first b functions are the same whatever comes after them


FAMILIES = {
    "polynomial": Family(polynomial, nested=True),
    "legendre": Family(legendre, nested=True),
    "chebyshev": Family(chebyshev, nested=True),
    "fourier": Family(fourier, nested=True),
    "gaussian": Family(gaussian, nested=False),
    "bspline": Family(bspline, nested=False),
    "natural_spline": Family(natural_spline, nested=False),
}
