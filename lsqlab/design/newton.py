"""Polynomials of any family, solved in the Newton basis on Leja points of the data.

p₀ = 1 and pₖ₊₁ = pₖ·(x − zₖ), where zₖ is the x with the largest |pₖ|. This is elimination with
partial pivoting done on the polynomials themselves, so each column is right to rounding however
skewed or far from zero x is. Reichel, BIT 30 (1990).
"""

import math
import sys
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design, only_constant, whole_basis
from lsqlab.design.functions import Newton, Orthogonal
from lsqlab.design.recipes import Basis
from lsqlab.machine.parallel import on_threads, slices
from lsqlab.machine.passes import in_parts

_DRIFT = 60  # a column is rescaled, exactly, once its size passes this power of two
_RUN = 512  # neighbours that share one bound
_EVEN_ENOUGH = 10.0  # √w within this ratio do not change which nodes are good
_SEARCHED_WHOLE = 20_000  # points, below which sorting them saves nothing
_SORTED_APART = 2**18  # points; neighbours among so many are close enough, and threads can share the sorting
_FEW_NODES = 2  # a pass over all the points for each of these is quicker than a sort


class Leja(NamedTuple):
    functions: Newton
    sizes: Array  # about the largest √w·|pₖ|/max √w, from p₀; 0 once the distinct x are used up


def _few_nodes(x: Array, roots: Array, degree: int, first: float) -> list[int]:
    """The rows of the nodes after the first, by a pass over the points for each."""
    found: list[int] = []

    def sizes(rows: slice | list[int]) -> Array:
        product = math.prod((x[rows] - node for node in [first, *x[found]]), start=roots[rows])
        return np.asarray(np.abs(product, out=product))

    for _ in range(degree):
        best = in_parts(lambda rows: rows.start + int(sizes(rows).argmax()), len(x))
        found.append(best[sizes(best).argmax()])
    return found


def _runs(x: Array, root_weights: Array | None, degree: int, first: float) -> tuple[Array, Array]:
    """x and √w as rows of neighbours in x. Few points make a single row."""
    roots = np.broadcast_to(1.0 if root_weights is None else root_weights, len(x))
    if len(x) <= _SEARCHED_WHOLE:
        return x[None], roots[None]
    if degree <= _FEW_NODES:
        heaviest = 0 if root_weights is None else int(root_weights.argmax())
        rows = [heaviest, *_few_nodes(x, roots, degree, first)]
        return x[None, rows], roots[None, rows]
    padding = (0, -len(x) % _RUN)
    if roots.max() <= _EVEN_ENOUGH * roots.min():
        x = np.pad(x, padding, "edge")
        for _ in on_threads(lambda rows: x[rows].sort(), slices(len(x), _SORTED_APART)):
            pass
        x = x.reshape(-1, _RUN)
        return x, np.broadcast_to(roots.max(), x.shape)
    order = np.pad(np.argsort(x), padding, "edge").reshape(-1, _RUN)
    return x[order], roots[order]


def leja(points: Array, root_weights: Array | None, degree: int, first: float, drift: int = _DRIFT) -> Leja:
    """The Newton polynomials up to a degree, given the first node.

    Every x is a candidate, but a run of neighbours is looked into only when a bound on its |pₖ| is over
    twice the best found so far. A node is thus within a factor of two of the best, at little cost.
    """
    runs, roots = _runs(points, root_weights, degree, first)
    roots = roots if root_weights is None else roots / roots.max()
    low, high = runs.min(axis=1), runs.max(axis=1)
    nodes, scales, sizes = np.full(degree, first), np.ones(degree), np.r_[1.0, np.zeros(degree)]
    if len(runs) > 1:
        x, product, bound = runs[:, 0], roots[:, 0].copy(), roots.max(axis=1)
    else:
        x, product, bound = runs[0], roots[0].copy(), np.zeros(1)
    for k in range(degree):
        product *= np.abs(x - nodes[k])
        bound *= np.maximum(high - nodes[k], nodes[k] - low)
        while (hidden := bound > max(2 * product.max(), bound.max() / 2)).any():
            opened, values = runs[hidden].ravel(), roots[hidden].ravel()
            for node, scale in zip(nodes[: k + 1], scales):
                values *= np.abs(opened - node) * scale
            x, product, bound[hidden] = np.r_[x, opened], np.r_[product, values], 0.0
        at = product.argmax()
        if product[at] == 0:
            break
        if abs(exponent := math.frexp(product[at])[1]) > drift:
            scales[k] = 2.0 ** -max(exponent, sys.float_info.min_exp)
            product, bound = product * scales[k], bound * scales[k]
        nodes[k + 1 : k + 2], sizes[k + 1] = x[at], product[at]
    return Leja(Newton(nodes, scales), sizes)


def _is_even(data: Dataset) -> bool:
    return data.weight_ratio <= _EVEN_ENOUGH**2


def _first_node(data: Dataset) -> float:
    """The row to eliminate first: the heaviest; or among even weights, the farthest from the mean."""
    if data.root_weights is not None and not _is_even(data):
        return float(data.x[data.root_weights.argmax()])
    (low, high), mean = data.ranges[0], data.mean(data.x)
    return float(high if high - mean >= mean - low else low)


def polynomial_design(data: Dataset, terms: list[str], times_x: Array, centre: float = 0.0) -> Design:
    """The design of the polynomials φⱼ that satisfy (x − centre)·φⱼ = Σᵢ times_x[i, j]·φᵢ, with φ₀ = 1."""
    size = len(terms)
    # A line has no node to choose, and its size shows at the ends of x.
    points, roots = (data.ranges[0], None) if size <= 2 and _is_even(data) else (data.x, data.root_weights)
    functions, sizes = leja(points, roots, size - 1, _first_node(data))
    nodes, scales, rank = functions.nodes, functions.scales, int(np.count_nonzero(sizes))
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
    recipe, effects = Basis(functions), whole_basis(data.names[0], size)
    return Design(tuple(terms), recipe, to_user, from_user, np.zeros(size), known_rank=rank, effects=effects)


def orthogonal_design(data: Dataset, letter: Literal["P", "T"], up: Array) -> Design:
    """Polynomials in t, the domain mapped to [−1, 1], with t·φⱼ = upⱼ·φⱼ₊₁ + (1 − upⱼ)·φⱼ₋₁."""
    low, high = data.domain
    times_t = np.diag(up[:-1], -1) + np.diag(1 - up[1:], 1)
    terms = ["1", *(f"{letter}{degree}" for degree in range(1, len(up)))]
    centre, half = (low + high) / 2, (high - low) / 2 or 1.0
    design = polynomial_design(data, terms, times_t * half, centre)
    direct = Orthogonal(letter, len(up), float(centre), float(half))
    return replace(design, direct=direct, monomials=only_constant(len(up)))
