"""The triangular factor of [design, y], block by block, so that the whole design never exists.

Demmel, Grigori, Hoemmen and Langou, SIAM J. Sci. Comput. 34 (2012).
"""

from collections.abc import Sequence

import numpy as np

from lsqlab.arrays import Array, triangular
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.machine.lapack import blocked_qr
from lsqlab.machine.memory import require_memory
from lsqlab.machine.parallel import on_threads, resources, slices

_BLOCK_NUMBERS = 2**18
_BLOCKS_PER_TASK = 8
_SMALL = 2**20


def block_rows(width: int) -> int:
    """Rows whose columns fit in a core's cache. It depends on the problem alone, so results do too."""
    return max(min(_BLOCK_NUMBERS // width, 2**14), 4 * width)


def merge(triangles: Sequence[Array]) -> Array:
    """The factor of all the rows behind several factors."""
    return triangles[0] if len(triangles) == 1 else triangular(np.concatenate(triangles))


def triangles(
    design: Design, data: Dataset, offset: float, groups: Sequence[Array] | None = None
) -> list[Array]:
    """R of √w·[W, y − offset] for each group of rows, or for all rows."""
    width = design.size + 1
    size = block_rows(width)
    require_memory(
        width * (4 * resources.get().cores * min(size, data.n) + 3 * len(groups or [0]) * min(width, data.n)),
        f"Fitting {design.size} terms",
        "Use fewer terms, folds or workers.",
    )
    # NumPy's QR copies twice and holds the interpreter lock, but it spares a small run SciPy's import.
    lapack = blocked_qr() if data.n * width > _SMALL else None

    def factor(task: tuple[int, slice]) -> Array:
        group, span = task
        found: Array = np.empty((0, width))
        for part in slices(span.stop, size, span.start):
            rows = part if groups is None else groups[group][part]
            block = np.empty((width, len(found) + part.stop - part.start))
            block[:, : len(found)] = found.T
            fresh = block[:, len(found) :]
            design.fill(data.inputs[:, rows], fresh[:-1])
            np.subtract(data.y[rows], offset, out=fresh[-1])
            if data.root_weights is not None:
                fresh *= data.root_weights[rows]
            found = triangular(block.T) if lapack is None else lapack(block)
        return found

    counts = [data.n] if groups is None else [len(group) for group in groups]
    tasks = [(g, span) for g, count in enumerate(counts) for span in slices(count, size * _BLOCKS_PER_TASK)]
    merged: dict[int, Array] = {}
    for (group, _), found in zip(tasks, on_threads(factor, tasks, worthwhile=lapack is not None)):
        merged[group] = merge([merged[group], found]) if group in merged else found
    return list(merged.values())
