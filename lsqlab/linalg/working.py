"""Products with a span's working columns W at all the rows of the data. They are never held whole."""

from collections.abc import Callable, Iterator

import numpy as np

from lsqlab.arrays import Array, inner
from lsqlab.linalg.span import Span
from lsqlab.linalg.strata import Strata
from lsqlab.linalg.triangle import block_rows
from lsqlab.machine.parallel import Value, on_threads
from lsqlab.machine.passes import over_blocks


class Working:
    """The columns are made anew for each block. Rows are not weighted."""

    def __init__(self, span: Span, inputs: Array) -> None:
        self.span, self.inputs = span, inputs

    def over_blocks(self, function: Callable[[slice], Value]) -> Iterator[Value]:
        """A function of each block of rows, in order."""
        return over_blocks(function, self.inputs.shape[1], block_rows(self.span.design.size + 1))

    def against(self, values: Array, rows: slice) -> Array:
        """values·Wᵀ, for values (k, rows) in one of those blocks: (k, rank)."""
        return inner(values, self.span.working(self.inputs[:, rows]))

    def along(self, coordinates: Array) -> Array:
        """The function with these coordinates in the frame, at every row."""
        out = np.empty(self.inputs.shape[1])
        for _ in self.over_blocks(self._writer(self.span.inverse @ coordinates, out)):
            pass
        return out

    def _writer(self, slopes: Array, out: Array) -> Callable[[slice], object]:
        return lambda rows: np.dot(slopes, self.span.working(self.inputs[:, rows]), out=out[rows])


class WorkingByStrata(Working):
    """The columns are never made. The blocks may be far too long to hold a frame."""

    def __init__(self, span: Span, inputs: Array, strata: Strata) -> None:
        super().__init__(span, inputs)
        self.strata = strata

    def over_blocks(self, function: Callable[[slice], Value]) -> Iterator[Value]:
        return on_threads(function, [block.rows for block in self.strata.blocks.values()])

    def against(self, values: Array, rows: slice) -> Array:
        return self.strata.against(values, self.strata.blocks[rows.start])[:, self.span.kept]

    def _writer(self, slopes: Array, out: Array) -> Callable[[slice], object]:
        combination = self.strata.combinations(slopes[None], self.span.kept)
        return lambda rows: combination.write(self.strata.blocks[rows.start], out[None, rows])
