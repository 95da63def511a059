"""The triangular factor of [design, y], block by block, so that the whole design never exists.

Householder's QR takes in one block after another: Demmel, Grigori, Hoemmen and Langou, SIAM J. Sci. Comput.
34 (2012). Among many rows, a few give a factor R under which all, Z = W·R⁻¹, are nearly orthonormal.
Then chol(ZᵀZ)·R is the factor of them all, as accurately and at the speed of matrix products.
"""

from collections.abc import Callable, Sequence

import numpy as np

from lsqlab.arrays import Array, triangular
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.machine.blas import scipy_linalg
from lsqlab.machine.lapack import blocked_qr
from lsqlab.machine.memory import require_memory
from lsqlab.machine.parallel import on_threads, resources, slices

_BLOCK_NUMBERS = 2**18
_REFLECTED_NUMBERS = 60_000  # Householder's QR passes over its block many times, so that must stay in cache
_BLOCKS_PER_TASK = 8
_SMALL = 2**20  # numbers, below which NumPy's slower QR spares a run SciPy's import
_NARROW = 128  # columns, above which LAPACK's own routines run at the speed of matrix products
_STIFF = 1e8  # weights further apart than this cost the light rows digits, unless the heavy ones come first
_PILOT_DEPTH = 64  # rows for each column at most; seeing a polynomial's ends takes about degree² rows
_PILOT_CONDITION = 1e6  # of the few rows' factor, in any units; beyond it, rank may be in question
_GRAM_CONDITION = 100.0  # of ZᵀZ, which multiplies its rounding


def block_rows(width: int) -> int:
    """Rows whose columns fit in a core's cache. It depends on the problem alone, so results do too."""
    return max(min(_BLOCK_NUMBERS // width, 2**14), 4 * width)


def is_stiff(data: Dataset) -> bool:
    return data.weights is not None and bool(data.weights.max() > _STIFF * data.weights.min())


def heaviest_first(matrix: Array) -> Array:
    """A reflection keeps a small row's digits only if the large rows precede it. Cox and Higham (1998)."""
    ordered: Array = matrix[np.argsort(-np.abs(matrix).max(axis=1), kind="stable")]
    return ordered


def merge(triangles: Sequence[Array]) -> Array:
    """The factor of all the rows behind several factors."""
    return triangles[0] if len(triangles) == 1 else factor(heaviest_first(np.concatenate(triangles)))


def factor(matrix: Array) -> Array:
    """R of one matrix."""
    large = matrix.size > _SMALL and min(matrix.shape) > _NARROW
    return blocked_qr()(np.array(matrix.T, order="C")) if large else triangular(matrix)


def inverted(triangle: Array) -> Array:
    """The inverse of an upper triangle with no zero on its diagonal."""
    if len(triangle) <= 4 * _NARROW:
        return np.linalg.inv(triangle)
    inverse: Array = scipy_linalg().lapack.dtrtri(triangle.T, lower=1)[0].T
    return inverse


def solved(triangle: Array, right: Array) -> Array:
    """triangle⁻¹·right, by substitution."""
    if len(triangle) <= 4 * _NARROW:
        return np.linalg.solve(triangle, right)
    solution: Array = scipy_linalg().solve_triangular(triangle, right, check_finite=False)
    return solution


def weighted_block(design: Design, data: Dataset, offset: float, rows: slice | Array) -> Array:
    """√w·[W, y − offset] at some rows, transposed."""
    y = data.y[rows]
    block = np.empty((design.size + 1, len(y)))
    design.fill(data.inputs[:, rows], block[:-1])
    np.subtract(y, offset, out=block[-1])
    if data.root_weights is not None:
        block *= data.root_weights[rows]
    return block


def triangles(
    design: Design,
    data: Dataset,
    offset: float,
    groups: Sequence[Array] | None = None,
    columns: Array | None = None,
) -> list[Array]:
    """R of √w·[W, y − offset] for each group of rows, or for all rows; of the given columns of W, or all."""
    width, stiff = design.size + 1, is_stiff(data)
    size, large = block_rows(width), data.n * width > _SMALL
    require_memory(
        width * (4 * resources.get().cores * min(size, data.n) + 3 * len(groups or [0]) * min(width, data.n)),
        f"Fitting {design.size} terms",
        "Use fewer terms, folds or workers.",
    )
    if stiff and data.weights is not None:
        groups = [
            rows[np.argsort(-data.weights[rows], kind="stable")] for rows in groups or [np.arange(data.n)]
        ]

    def of_task(task: tuple[int, slice]) -> Array:
        group, span = task

        def block(part: slice) -> Array:
            whole = weighted_block(design, data, offset, part if groups is None else groups[group][part])
            return whole if columns is None else whole[[*columns, -1]]

        found = _preconditioned(block, span, width) if large and not stiff and width <= _NARROW else None
        return _reflected(block, span, width, large) if found is None else found

    counts = [data.n] if groups is None else [len(group) for group in groups]
    tasks = [(g, span) for g, count in enumerate(counts) for span in slices(count, size * _BLOCKS_PER_TASK)]
    merged: dict[int, Array] = {}
    for (group, _), found in zip(tasks, on_threads(of_task, tasks, worthwhile=large)):
        merged[group] = merge([merged[group], found]) if group in merged else found
    return list(merged.values())


def _reflected(block: Callable[[slice], Array], rows: slice, width: int, large: bool) -> Array:
    """By Householder's reflections, which suit any columns."""
    found: Array | None = None
    for part in slices(rows.stop, block_rows(width), rows.start):
        fresh = block(part)
        at_once = max(_REFLECTED_NUMBERS // width, 4 * width) if large else fresh.shape[1]
        for some in slices(fresh.shape[1], at_once):
            stacked = fresh[:, some] if found is None else np.concatenate([found.T, fresh[:, some]], axis=1)
            found = blocked_qr()(np.array(stacked, order="C")) if large else triangular(stacked.T)
    assert found is not None
    return found


def _preconditioned(block: Callable[[slice], Array], rows: slice, width: int) -> Array | None:
    """By matrix products; or None where those would be less accurate than reflections."""
    total = rows.stop - rows.start
    count = min(max(min(width, _PILOT_DEPTH) * width, 512), total // 4)
    if count < 16 * width:
        return None
    # Spread evenly, the pilot rows stand for the rest even when the data are sorted.
    pilot = triangular(block(slice(rows.start, rows.stop, total // count)).T)
    lengths = np.linalg.norm(pilot, axis=0)
    if not (
        0 < lengths.min() <= lengths.max() < np.inf and np.linalg.cond(pilot / lengths) < _PILOT_CONDITION
    ):
        return None
    for _ in range(2):  # where the few rows missed a part of the span, the factor of all is the better guide
        to_frame, gram = np.ascontiguousarray(np.linalg.inv(pilot).T), np.zeros((width, width))
        for part in slices(rows.stop, block_rows(width), rows.start):
            frame = to_frame @ block(part)
            gram += frame @ frame.T
        condition = np.linalg.cond(gram) if np.isfinite(gram).all() else np.inf
        if not condition < _PILOT_CONDITION:
            return None
        pilot = np.linalg.cholesky(gram).T @ pilot
        if condition < _GRAM_CONDITION:
            return np.asarray(pilot)
    return None
