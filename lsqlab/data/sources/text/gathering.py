"""A column that arrives block by block."""

from typing import Any

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.cells import TYPED, Cells


class Gathered:
    """Each piece is copied at once, so that its memory is reused."""

    def __init__(self, expected: int) -> None:
        self.expected, self.count = expected, 0
        self.values: Array | None = None
        self.codes: list[tuple[slice, Array]] = []
        self.positions: dict[str, int] = {}

    def add(self, piece: Cells) -> None:
        rows = slice(self.count, self.count + len(piece))
        if piece.values is not None:
            self._room(rows.stop, piece.values.dtype)[rows] = piece.values
        if piece.codes is not None:
            moved = [self.positions.setdefault(text, len(self.positions)) for text in piece.texts]
            self.codes.append((rows, np.array([*moved, TYPED], np.int32)[piece.codes]))
        self.count = rows.stop

    def _room(self, count: int, dtype: np.dtype[Any]) -> Array:
        if self.values is None:
            self.values = np.zeros(max(count, self.expected), dtype)  # costs no memory until it is written
        # Whole numbers may give way to decimals.
        self.values = self.values.astype(np.result_type(self.values, dtype), copy=False)
        if len(self.values) < count:
            self.values.resize(count + count // 4, refcheck=False)
        return self.values

    def cells(self) -> Cells:
        if self.values is not None:
            self.values.resize(self.count, refcheck=False)
        codes = np.full(self.count, TYPED, np.int16 if len(self.positions) < 2**15 else np.int32)
        for rows, piece in self.codes:
            codes[rows] = piece
        return Cells(self.values, codes, list(self.positions))
