"""The best subset of each size: preparing the problems for the branch and bound, and reading its answer."""

import math

import numpy as np

from lsqlab.arrays import Array, triangular
from lsqlab.linalg.subsets import branching
from lsqlab.linalg.subsets.candidates import TIE, Candidates, Chain
from lsqlab.machine.compiled import worth_compiling
from lsqlab.machine.parallel import on_threads, slices

_COMPILED_SPEED = 1000  # times that of Python
_TASK_SECONDS = 0.002  # enough to repay handing it to a thread
_FEW = 10  # columns, for which prices cost more than they prune
_RESOLVED = 1e-5  # of a column; with less left of it by the others, the prices are not trusted
_IMPORT_SECONDS = 0.4  # Numba's own, which a search alone has to repay


def _interpreted_seconds(candidates: Candidates) -> float:
    """About how long one search takes in Python, unless very many terms matter equally."""
    return 5e-6 * float(candidates.widths.sum()) ** 2 * 2 ** (len(candidates.groups) / 3)


def best_chains(
    candidates: Candidates, terms: Array, target: Array, floors: Array, planned: int
) -> list[Chain]:
    """One chain for each size, for terms (G, p, k) and a target (G, k), out of `planned` searches in all."""
    free, fixed = [term for group in candidates.groups for term in group], len(candidates.fixed)
    columns = np.concatenate([terms[:, [*candidates.fixed, *free]], target[:, None]], axis=1).mT
    problems = np.ascontiguousarray(triangular(columns)[:, fixed:, fixed:])
    ties = TIE * np.linalg.norm(problems[..., -1], axis=1)
    reachable = np.isin(np.arange(len(free) + 1) + fixed, candidates.sizes)
    bars = np.tile(np.where(reachable, np.inf, -np.inf), (len(target), 1))
    chosen = np.zeros((len(target), len(reachable)), np.int64)
    search, seconds = branching.search, _interpreted_seconds(candidates)
    if worth_compiling(f"{__package__}.kernels", planned * seconds - _IMPORT_SECONDS, len(target) * seconds):
        from lsqlab.linalg.subsets.kernels import search
    floors, prices = floors[:, free].copy(), _prices(problems[..., :-1])

    def solve(some: slice) -> None:
        search(
            problems[some],
            candidates.widths,
            floors[some],
            prices[some],
            ties[some],
            bars[some],
            chosen[some],
        )

    tasks = slices(len(target), math.ceil(_TASK_SECONDS * _COMPILED_SPEED / seconds))
    list(on_threads(solve, tasks, worthwhile=search is not branching.search))
    bits = np.repeat(1 << np.arange(len(candidates.groups)), candidates.widths)
    members = np.ones((len(candidates.sizes), *terms.shape[:2]), bool)
    members[..., free] = chosen.T[reachable, :, None] & bits != 0
    return [candidates.chain_of(each) for each in members]


def _prices(triangles: Array) -> Array:
    """For each column a price, such that moving the coefficients by d adds at least Σ price·d² to the RSS.

    With C = (RᵀR)⁻¹, it is 1/(λ·Cⱼⱼ), where λ is the largest eigenvalue of C scaled to a unit diagonal.
    """
    count, rows, width = triangles.shape
    prices = np.zeros((count, width))
    if width <= _FEW or rows < width:
        return prices
    lengths = np.linalg.norm(triangles, axis=1)
    regular = np.all(np.abs(np.diagonal(triangles, axis1=1, axis2=2)) > _RESOLVED * lengths, axis=1)
    inverse = np.linalg.inv(triangles[regular, :width])
    spreads = np.linalg.norm(inverse, axis=2)
    inverse /= spreads[..., None]
    largest = np.linalg.eigvalsh(inverse @ inverse.mT)[:, -1:]
    trusted = np.all(_RESOLVED * spreads * lengths[regular] < 1, axis=1, keepdims=True)
    prices[regular] = np.where(trusted, (1 - _RESOLVED) / (largest * spreads**2), 0.0)
    return prices
