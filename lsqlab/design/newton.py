"""Polynomials of any family, solved in the Newton basis on Leja points of the data.

p₀ = 1 and pₖ₊₁ = pₖ·(x − zₖ), where zₖ is the x with the largest |pₖ|. This is elimination with
partial pivoting done on the polynomials themselves, so each column is right to rounding however
skewed or far from zero x is. Reichel, BIT 30 (1990).
"""

import math
from typing import Literal

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design, whole_basis
from lsqlab.design.functions import Newton, Orthogonal
from lsqlab.design.recipes import Basis

_DRIFT = 60  # a column is rescaled, exactly, once its size passes this power of two
_RUN = 512
_EVEN_ENOUGH = 10.0  # √w within this ratio do not change which nodes are good
_SEARCHED_WHOLE = 20_000


def _runs(data: Dataset) -> tuple[Array, Array]:
    """x and √w as rows of neighbours in x. Few points make a single row."""
    roots = np.broadcast_to(1.0 if data.root_weights is None else data.root_weights, data.n)
    if data.n <= _SEARCHED_WHOLE:
        return data.x[None], roots[None]
    padding = (0, -data.n % _RUN)
    if roots.max() <= _EVEN_ENOUGH * roots.min():
        x = np.pad(np.sort(data.x), padding, "edge").reshape(-1, _RUN)
        return x, np.broadcast_to(1.0, x.shape)
    order = np.pad(np.argsort(data.x), padding, "edge").reshape(-1, _RUN)
    return data.x[order], roots[order]


def _leja(data: Dataset, size: int) -> tuple[Array, Array, int]:
    """The nodes, the factor applied after each, and the rank: min(size, distinct x).

    Every x is a candidate, but a run of neighbours is looked into only when a bound on its |pₖ| is over
    twice the best found so far. A node is thus within a factor of two of the best, at little cost.
    """
    runs, roots = _runs(data)
    low, high, mean = runs.min(axis=1), runs.max(axis=1), data.mean(data.x)
    nodes = np.full(size - 1, high[-1] if high[-1] - mean >= mean - low[0] else low[0])
    scales, bound = np.ones(size - 1), roots.max(axis=1) * (len(runs) > 1)
    x, product = (runs[:, 0], roots[:, 0].copy()) if len(runs) > 1 else (runs[0], roots[0].copy())
    for k in range(size - 1):
        product *= np.abs(x - nodes[k])
        bound *= np.maximum(high - nodes[k], nodes[k] - low)
        while (hidden := bound > max(2 * product.max(), bound.max() / 2)).any():
            opened, values = runs[hidden].ravel(), roots[hidden].ravel()
            for node, scale in zip(nodes[: k + 1], scales):
                values *= np.abs(opened - node) * scale
            x, product, bound[hidden] = np.r_[x, opened], np.r_[product, values], 0.0
        at = product.argmax()
        if product[at] == 0:
            return nodes, scales, k + 1
        if abs(exponent := math.frexp(product[at])[1]) > _DRIFT:
            scales[k] = 2.0**-exponent
            product, bound = product * scales[k], bound * scales[k]
        nodes[k + 1 : k + 2] = x[at]
    return nodes, scales, size


def polynomial_design(data: Dataset, terms: list[str], times_x: Array, centre: float = 0.0) -> Design:
    """The design of the polynomials φⱼ that satisfy (x − centre)·φⱼ = Σᵢ times_x[i, j]·φᵢ, with φ₀ = 1."""
    size = len(terms)
    nodes, scales, rank = _leja(data, size)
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
    recipe, effects = Basis(Newton(nodes, scales)), whole_basis(data.names[0], size)
    return Design(tuple(terms), recipe, to_user, from_user, np.zeros(size), known_rank=rank, effects=effects)


def orthogonal_design(data: Dataset, letter: Literal["P", "T"], up: Array) -> Design:
    """Polynomials in t, the domain mapped to [−1, 1], with t·φⱼ = upⱼ·φⱼ₊₁ + (1 − upⱼ)·φⱼ₋₁."""
    low, high = data.domain
    times_t = np.diag(up[:-1], -1) + np.diag(1 - up[1:], 1)
    terms = ["1", *(f"{letter}{degree}" for degree in range(1, len(up)))]
    centre, half = (low + high) / 2, (high - low) / 2 or 1.0
    design = polynomial_design(data, terms, times_t * half, centre)
    return replace(design, direct=Orthogonal(letter, len(up), float(centre), float(half)))
