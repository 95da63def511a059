"""Gram-Schmidt on many small problems at once."""

import numpy as np

from lsqlab.arrays import Array


def orthonormal(vectors: Array, floors: Array | float, width: int | None = None) -> Array:
    """Rows (G, m, k), each made orthogonal to those before it and of length 1; or 0, if it adds nothing.

    A row adds nothing if no more than its floor, (G, m), is left of it. Entries past `width` take part in no
    inner product, and so record the combinations made. Projecting twice leaves rows orthogonal to rounding,
    however nearly parallel they were.
    """
    found = np.array(vectors, dtype=float, order="C")
    floors = np.broadcast_to(floors, found.shape[:2])
    for j in range(found.shape[1]):
        row, before = found[:, j : j + 1], found[:, :j]
        for _ in range(2 if j else 0):
            row -= (row[..., :width] @ before[..., :width].mT) @ before
        row *= reciprocal_lengths(row[..., :width], floors[:, j, None])[..., None]
    return found


def reciprocal_lengths(vectors: Array, floors: Array) -> Array:
    """1/length along the last axis, or 0 for a vector that is no longer than its floor."""
    length = np.sqrt(np.vecdot(vectors, vectors))
    found: Array = 1 / np.where(length > floors, length, np.inf)
    return found


def picked(values: Array, order: Array) -> Array:
    """For each problem, the rows of `values`, (G or 1, p, ...), that `order`, (G, m), lists."""
    found: Array = values[0][order] if len(values) == 1 else values[np.arange(len(order))[:, None], order]
    return found
