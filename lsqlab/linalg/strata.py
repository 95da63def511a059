"""Least squares with factors, in time proportional to the number of terms b and not to its square.

Among the rows of a stratum the working columns are W = E·D, for a few pieces D and a fixed matrix E (b, d).
So the QR of [D, y] stands for all those rows, and any product M·W is (M·E)·D. Each block of rows is sorted
by stratum and cut into bundles of equal length, so that one stacked product serves all its strata.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, triangular
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.design.strata import Split, split
from lsqlab.groups import rows_by_group, run_sums
from lsqlab.linalg.triangle import factor, heaviest_first, reflected
from lsqlab.machine.memory import require_memory
from lsqlab.machine.parallel import on_threads, slices

_BUNDLE = 64  # rows; longer ones waste more on padding, and shorter ones more on calls to BLAS
_LEAST_BLOCK = 2**16  # rows, of which one column stays in cache while it is sorted
_LEAST_BLOCKS = 2  # so that threads can share them
_BUNDLES_EACH = 4  # for each stratum in a block, on average, so that little of it is padding
_MOST_STRATA = 4096  # with more, the blocks outgrow the cache
_LEAST_WORK = 2 * 10**7  # n·b², below which dense products take less time than sorting
_LEAST_TERMS, _TERMS_A_PIECE = 12, 2.5  # with fewer, likewise
_BAND = 4  # rows of a product that are put back in order together, while they are in cache


class Block(NamedTuple):
    """Consecutive rows, in bundles that each hold one stratum. A stratum's last is padded with zeros."""

    rows: slice
    strata: Array  # (bundles,)
    sources: Array  # (bundles, length): the row in each place, counted from the block's first
    places: Array  # (rows,): the way back, to the flattened bundles
    pieces: Array  # (bundles, d, length)

    def bundled(self, values: Array) -> Array:
        """(..., rows) as (..., bundles, length). The padding repeats the last row."""
        return values.take(self.sources, axis=-1, mode="clip")

    def unbundled(self, values: Array, out: Array | None = None) -> Array:
        return values.take(self.places, out=out, mode="wrap")  # the default mode would copy `out`


def _blocks(parts: Split, inputs: Array) -> dict[int, Block]:
    """By their first rows."""
    n, d = inputs.shape[1], parts.pieces.size
    size = min(max(_LEAST_BLOCK, _BUNDLES_EACH * _BUNDLE * parts.size), math.ceil(n / _LEAST_BLOCKS))
    blocks, room = slices(n, size), size + _BUNDLE * parts.size
    # Large arrays get large pages, which the kernel hands out several times faster.
    all_places, all_sources = np.empty(n, np.intp), np.empty((len(blocks), room), np.intp)
    all_pieces = np.empty((len(blocks), d * room))

    def block(at: int) -> Block:
        rows = blocks[at]
        strata, count = parts.strata(inputs[:, rows]), rows.stop - rows.start
        order, sizes = np.argsort(strata, kind="stable"), np.bincount(strata)
        padding = -sizes % _BUNDLE
        in_order = np.arange(count) + np.repeat(np.cumsum(padding) - padding, sizes)
        places, sources = all_places[rows], all_sources[at, : count + padding.sum()]
        sources[:] = count
        sources[in_order], places[order] = order, in_order
        plain, pieces = np.empty((d, count + 1)), all_pieces[at, : d * len(sources)].reshape(d, -1)
        parts.pieces.fill(inputs[:, rows], plain[:, :count])
        plain[:, count] = 0.0
        plain.take(sources, axis=1, out=pieces, mode="wrap")
        owners = np.repeat(np.arange(len(sizes)), (sizes + padding) // _BUNDLE)
        return Block(
            rows, owners, sources.reshape(-1, _BUNDLE), places, pieces.reshape(d, -1, _BUNDLE).swapaxes(0, 1)
        )

    return {each.rows.start: each for each in on_threads(block, range(len(blocks)))}


class Strata:
    """A design's working columns at the rows that it was built from."""

    def __init__(self, parts: Split, inputs: Array) -> None:
        self.piece_of, self.blocks = parts.piece_of, _blocks(parts, inputs)
        examples = np.zeros(parts.size, np.intp)  # any row will do for a stratum that has none
        for block in self.blocks.values():
            examples[block.strata] = block.rows.start + block.sources[:, 0]
        self.multiples = np.empty((len(self.piece_of), parts.size))
        parts.multiples.fill(inputs[:, examples], self.multiples)

    def block_at(self, rows: slice) -> Block | None:
        """The block that is just these rows."""
        block = self.blocks.get(rows.start)
        return block if block and block.rows == rows else None

    def triangle(self, data: Dataset, offset: float) -> Array:
        """R of √w·[W, y − offset]."""

        def of_bundles(block: Block) -> Array:
            y = block.bundled(data.y[block.rows] - offset) * block.pieces[:, 0]
            columns = np.concatenate([block.pieces, y[:, None]], axis=1)
            if data.root_weights is not None:
                columns *= block.bundled(data.root_weights[block.rows])[:, None]
            return triangular(columns.mT)

        blocks = list(self.blocks.values())
        small = np.concatenate(list(on_threads(of_bundles, blocks)))
        members = rows_by_group(np.concatenate([block.strata for block in blocks]))

        def of_stratum(stratum: int, bundles: Array) -> Array:
            pieces = reflected([small[bundles].reshape(-1, small.shape[-1]).T], large=True)
            return np.column_stack([pieces[:, self.piece_of] * self.multiples[:, stratum], pieces[:, -1]])

        parts = [of_stratum(stratum, bundles) for stratum, bundles in enumerate(members) if len(bundles)]
        return factor(heaviest_first(np.concatenate(parts)))

    def against(self, values: Array, block: Block) -> Array:
        """values·Wᵀ, for values (k, rows) in one block: (k, b)."""
        sums, strata = run_sums((block.pieces @ block.bundled(values).transpose(1, 2, 0)).T, block.strata)
        found: Array = np.einsum("kjs,js->kj", sums[:, self.piece_of], self.multiples[:, strata])
        return found

    def combinations(self, matrix: Array, columns: Array) -> "Combinations":
        """Of the working columns that are listed, by a matrix (k, columns)."""
        of_each = (self.piece_of[columns] == piece for piece in range(self.piece_of.max() + 1))
        parts = [self.multiples[columns[own]].T @ matrix[:, own].T for own in of_each]
        return Combinations(np.stack(parts, axis=-1))


def strata_of(design: Design, data: Dataset) -> Strata | None:
    """None where dense products are as quick."""
    if design.size < _LEAST_TERMS or data.n * design.size**2 < _LEAST_WORK:
        return None
    parts = split(design, min(_MOST_STRATA, data.n // _BUNDLE))
    if parts is None or design.size < _TERMS_A_PIECE * parts.pieces.size:
        return None
    pieces = parts.pieces.size + 1
    numbers = 3 * (data.n + parts.size * design.size) * pieces
    require_memory(numbers, f"Fitting {design.size} terms", "Use fewer terms or rows.")
    return Strata(parts, data.inputs)


class Combinations:
    """M·W at any block's rows, for one matrix M (k, b)."""

    def __init__(self, of_pieces: Array) -> None:
        self.of_pieces = of_pieces  # M·E for each stratum: (strata, k, d)

    def write(self, block: Block, out: Array, scale: Array | None = None) -> Array:
        """Into (k, rows), each row of the block times its scale."""
        pieces = block.pieces if scale is None else block.pieces * block.bundled(scale)[:, None]
        spare = np.empty((min(_BAND, len(out)), *block.sources.shape))
        for band in slices(len(out), _BAND):
            found = spare[: band.stop - band.start]
            np.matmul(self.of_pieces[block.strata, band], pieces, out=found.swapaxes(0, 1))
            for bundled, row in zip(found, out[band]):
                block.unbundled(bundled, row)
        return out

    @cached_property
    def _triangles(self) -> Array:
        return triangular(self.of_pieces)

    def squares(self, block: Block) -> Array:
        """‖M·W‖² at each row. That is ‖T·D‖², with T the triangular factor of M·E."""
        found = self._triangles[block.strata] @ block.pieces
        return block.unbundled(np.einsum("kjl,kjl->kl", found, found))
