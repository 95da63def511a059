"""Passes over many rows, which threads share. One that only reads a column gains nothing by that."""

from collections.abc import Callable, Iterator

import numpy as np

from lsqlab.arrays import Array
from lsqlab.machine.parallel import Value, on_threads, slices

_BLOCKS_PER_TASK = 4  # enough to repay handing them to a thread
LONG = 2**19  # rows, whose pass takes longer than handing it to a thread


def over_blocks(function: Callable[[slice], Value], count: int, size: int) -> Iterator[Value]:
    """A function of each block of rows, in order. Threads take several blocks at a time."""
    blocks = slices(count, size)
    for done in on_threads(
        lambda task: [function(rows) for rows in blocks[task]], slices(len(blocks), _BLOCKS_PER_TASK)
    ):
        yield from done


def in_parts(function: Callable[[slice], Value], count: int) -> list[Value]:
    """For work too light for smaller blocks."""
    return [function(slice(0, count))] if count <= LONG else list(on_threads(function, slices(count, LONG)))


def filled(write: Callable[[slice, Array], object], count: int) -> Array:
    """A new column, of which `write(rows, out)` gives each part. Most of the work is clearing its memory."""
    out = np.empty(count)
    in_parts(lambda rows: write(rows, out[rows]), count)
    return out
