"""Polynomials of any family, solved in the Newton basis on Leja points of the data.

p₀ = 1 and pₖ₊₁ = pₖ·(x − zₖ), where zₖ is the x with the largest |pₖ|. This is elimination with
partial pivoting done on the polynomials themselves, so each column is right to rounding however
skewed or far from zero x is. Reichel, BIT 30 (1990).
"""

import math

import numpy as np

from lsqlab.arrays import Array
from lsqlab.bases.design import Design
from lsqlab.data.dataset import Dataset

_DRIFT = 60  # a column is rescaled, exactly, once its size passes this power of two
_CACHED = 2**15


def _leja(data: Dataset, size: int) -> tuple[Array, Array, int]:
    """The nodes, the factor applied after each, and the rank: min(size, distinct x)."""
    x = data.x
    mean = data.mean(x)
    nodes = np.full(size - 1, x.max() if x.max() - mean >= mean - x.min() else x.min())
    scales = np.ones(size - 1)
    product = np.array(data.weighted(np.ones(data.n)))
    for k in range(size - 1):
        largest, at = 0.0, 0
        for start in range(0, data.n, _CACHED):
            part = product[start : start + _CACHED]
            part *= x[start : start + _CACHED] - nodes[k]
            for index in (int(part.argmax()), int(part.argmin())):
                if abs(part[index]) > largest:
                    largest, at = abs(part[index]), start + index
        if largest == 0:
            return nodes, scales, k + 1
        if abs(exponent := math.frexp(largest)[1]) > _DRIFT:
            scales[k] = 2.0**-exponent
            product *= scales[k]
        nodes[k + 1 : k + 2] = x[at]
    return nodes, scales, size


def polynomial_design(data: Dataset, terms: list[str], times_x: Array, centre: float = 0.0) -> Design:
    """The design of the polynomials φⱼ that satisfy (x − centre)·φⱼ = Σᵢ times_x[i, j]·φᵢ, with φ₀ = 1."""
    size = len(terms)
    nodes, scales, rank = _leja(data, size)
    steps = list(enumerate(scales.tolist(), start=1))

    def fill(inputs: Array, out: Array) -> None:
        out[0] = 1.0
        np.subtract(inputs[0], nodes[:, None], out=out[1:])
        for k, scale in steps:
            out[k] *= out[k - 1]
            if scale != 1.0:
                out[k] *= scale

    shifted = nodes - centre
    to_user, from_user = np.eye(size), np.eye(size)
    for k in range(size - 1):
        known, column = slice(k + 1), to_user[: k + 1, k]
        to_user[: k + 2, k + 1] = times_x[: k + 2, known] @ column
        to_user[known, k + 1] -= shifted[k] * column
        to_user[:, k + 1] *= scales[k]
        raised = -from_user[:, known] @ times_x[known, k]
        raised[:-1] += shifted * from_user[:-1, k]
        raised[1:] += from_user[:-1, k] / scales
        from_user[:, k + 1] = raised / times_x[k + 1, k]
    return Design(tuple(terms), fill, to_user, from_user, known_rank=rank)


def orthogonal_design(data: Dataset, letter: str, up: Array) -> Design:
    """Polynomials in t, the domain mapped to [−1, 1], with t·φⱼ = upⱼ·φⱼ₊₁ + (1 − upⱼ)·φⱼ₋₁."""
    low, high = data.domain
    times_t = np.diag(up[:-1], -1) + np.diag(1 - up[1:], 1)
    terms = ["1", *(f"{letter}{degree}" for degree in range(1, len(up)))]
    return polynomial_design(data, terms, times_t * ((high - low) / 2 or 1.0), (low + high) / 2)
