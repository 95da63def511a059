"""The triangular factor of [design, y], block by block, so that the whole design never exists.

Householder's QR takes in one block after another: Demmel, Grigori, Hoemmen and Langou, SIAM J. Sci. Comput.
34 (2012). Among many rows, a few give a factor R under which all, Z = W·R⁻¹, are nearly orthonormal.
Then chol(ZᵀZ)·R is the factor of them all, as accurately and at the speed of matrix products.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, inner, spread_rows, triangular
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.machine.blas import scipy_linalg
from lsqlab.machine.lapack import blocked_qr
from lsqlab.machine.memory import require_memory
from lsqlab.machine.parallel import on_threads, resources, slices

_BLOCK_NUMBERS = 2**18  # 2 MB
_ENOUGH_BLOCK_ROWS = 10_000  # with fewer, threads wait for the interpreter: worth a block twice as large
_MOST_BLOCK_ROWS = 2**16  # so that the many single rows that are made from a narrow block stay in cache too
_REFLECTED_NUMBERS = 60_000  # Householder's QR passes over its block many times, so that must stay in cache
_BLOCKS_PER_TASK = 8  # enough to repay handing them to a thread
_SMALL = 2**20  # numbers, below which NumPy's slower QR spares a run SciPy's import
_NARROW = 128  # columns, above which LAPACK's own routines run at the speed of matrix products
_SMALL_TRIANGLE = 512  # rows, up to which NumPy's general routines cost less than SciPy's import
_STIFF = 1e8  # weights further apart than this cost the light rows digits, unless the heavy ones come first
_BAND = 24  # rows of a triangle; with fewer, a matrix product loses more speed than the zeros cost
_LEAST_DEPTH = 64  # rows for each column, below which a group does not repay a pilot
_PILOT_DEPTH = 128  # rows for each column; seeing a polynomial's ends takes about degree² rows
_PILOT_ROWS = 4096  # at least, since so few cost nothing and meet the rarer levels of a factor
_PILOT_CONDITION = 1e6  # of the few rows' factor, in any units; beyond it, rank may be in question
_GRAM_CONDITION = 100.0  # of ZᵀZ, which multiplies its rounding


def block_rows(width: int) -> int:
    """Rows whose columns fit in a core's cache. It depends on the problem alone, so results do too."""
    fitting = _BLOCK_NUMBERS // width
    return max(min(fitting, _MOST_BLOCK_ROWS), min(2 * fitting, _ENOUGH_BLOCK_ROWS), 4 * width)


def is_stiff(data: Dataset) -> bool:
    return data.weight_ratio > _STIFF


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
    if len(triangle) <= _SMALL_TRIANGLE:
        return np.linalg.inv(triangle)
    inverse: Array = scipy_linalg().lapack.dtrtri(triangle.T, lower=1)[0].T
    return inverse


def solved(triangle: Array, right: Array) -> Array:
    """triangle⁻¹·right, by substitution."""
    if len(triangle) <= _SMALL_TRIANGLE:
        return np.linalg.solve(triangle, right)
    solution: Array = scipy_linalg().solve_triangular(triangle, right, check_finite=False)
    return solution


def lower_product(lower: Array, right: Array) -> Array:
    """lower @ right for a lower triangle, a band of rows at a time, which skips most of its zeros."""
    product = np.empty((len(lower), right.shape[1]))
    for band in slices(len(lower), _BAND):
        np.matmul(lower[band, : band.stop], right[: band.stop], out=product[band])
    return product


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
    at_once = 4 * resources.get().cores * min(block_rows(width), data.n)  # a few copies of a block on each
    require_memory(
        width * (at_once + 3 * len(groups or [0]) * min(width, data.n)),
        f"Fitting {design.size} terms",
        "Use fewer terms, folds or workers.",
    )
    if stiff and data.weights is not None:
        groups = [
            rows[np.argsort(-data.weights[rows], kind="stable")] for rows in groups or [np.arange(data.n)]
        ]

    def block(rows: slice | Array) -> Array:
        whole = weighted_block(design, data, offset, rows)
        return whole if columns is None else whole[[*columns, -1]]

    return _factors(_Blocks(block, groups, data.n, width), stiff)


def factor_in_blocks(at: Callable[[slice | Array], Array], n: int, width: int) -> Array:
    """R of a matrix of n rows, of which `at` gives some, transposed."""
    return _factors(_Blocks(at, None, n, width), stiff=False)[0]


def _factors(blocks: "_Blocks", stiff: bool) -> list[Array]:
    found = _preconditioned(blocks) if blocks.large and not stiff and blocks.width <= _NARROW else {}
    left = [group for group in range(len(blocks.counts)) if group not in found]
    found |= blocks.gathered(left, lambda _, some: reflected(some, blocks.large), lambda *two: merge(two))
    return [found[group] for group in sorted(found)]


class _Blocks(NamedTuple):
    """A matrix that is made a block at a time, transposed, and the groups of its rows."""

    at: Callable[[slice | Array], Array]
    groups: Sequence[Array] | None
    n: int
    width: int

    @property
    def large(self) -> bool:
        return self.n * self.width > _SMALL

    @property
    def counts(self) -> list[int]:
        return [self.n] if self.groups is None else [len(group) for group in self.groups]

    def gathered(
        self,
        groups: Sequence[int],
        of_blocks: Callable[[int, Iterable[Array]], Array],
        joined: Callable[[Array, Array], Array],
    ) -> dict[int, Array]:
        """For each of these groups, a function of each few of its blocks, joined in their order."""
        size, counts = block_rows(self.width), self.counts
        tasks = [(group, span) for group in groups for span in slices(counts[group], size * _BLOCKS_PER_TASK)]

        def of_task(task: tuple[int, slice]) -> Array:
            group, span = task
            parts = slices(span.stop, size, span.start)
            rows = parts if self.groups is None else [self.groups[group][part] for part in parts]
            return of_blocks(group, map(self.at, rows))

        found: dict[int, Array] = {}
        for (group, _), value in zip(tasks, on_threads(of_task, tasks, worthwhile=self.large)):
            found[group] = joined(found[group], value) if group in found else value
        return found


def reflected(blocks: Iterable[Array], large: bool) -> Array:
    """By Householder's reflections, which suit any columns."""
    found: Array | None = None
    for block in blocks:
        width, count = block.shape
        for some in slices(count, max(_REFLECTED_NUMBERS // width, 4 * width) if large else count):
            stacked = block[:, some] if found is None else np.concatenate([found.T, block[:, some]], axis=1)
            found = blocked_qr()(np.array(stacked, order="C")) if large else triangular(stacked.T)
    assert found is not None
    return found


def _preconditioned(blocks: _Blocks) -> dict[int, Array]:
    """By matrix products, for the groups in which those are as accurate as reflections."""
    deep = [group for group, count in enumerate(blocks.counts) if count >= _LEAST_DEPTH * blocks.width]
    pilot = _pilot(blocks) if deep else None
    guides, found = {} if pilot is None else dict.fromkeys(deep, pilot), {}
    for _ in range(2):  # where the few rows missed a part of the span, the factor of all is the better guide
        grams = blocks.gathered(list(guides), lambda group, some: _gram(guides[group], some), np.add)
        for group, gram in grams.items():
            guide, condition = guides.pop(group), np.linalg.cond(gram) if np.isfinite(gram).all() else np.inf
            if condition < _GRAM_CONDITION:
                found[group] = np.linalg.cholesky(gram).T @ guide
            elif condition < _PILOT_CONDITION:
                guides[group] = np.linalg.cholesky(gram).T @ guide
    return found


def _pilot(blocks: _Blocks) -> Array | None:
    """The factor of a few rows from all over the data, unless its columns are nearly dependent."""
    count = min(max(_PILOT_DEPTH * blocks.width, _PILOT_ROWS), blocks.n // 4)
    pilot = triangular(blocks.at(spread_rows(blocks.n, count)).T)
    lengths = np.linalg.norm(pilot, axis=0)
    finite = 0 < lengths.min() <= lengths.max() < np.inf
    return pilot if finite and np.linalg.cond(pilot / lengths) < _PILOT_CONDITION else None


def _gram(guide: Array, blocks: Iterable[Array]) -> Array:
    """ZᵀZ, for Z = W·guide⁻¹."""
    to_frame, gram = np.ascontiguousarray(np.linalg.inv(guide).T), np.zeros(guide.shape)
    for block in blocks:
        frame = lower_product(to_frame, block)
        gram += inner(frame, frame)
    return gram
