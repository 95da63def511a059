"""A column that arrives block by block."""

from typing import Any

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.cells import Cells


class Gathered:
    """Each piece is copied at once, so that its memory is reused."""

    def __init__(self, expected: int) -> None:
        self.expected, self.count = expected, 0
        self.values: Array | None = None
        self.codes: list[Array] = []
        self.text_rows: list[Array | range] = []
        self.decimal: str | None = None
        self.positions: dict[str, int] = {}

    def add(self, piece: Cells) -> None:
        start, self.count = self.count, self.count + len(piece)
        if piece.values is None:
            self.text_rows.append(range(start, self.count))
        else:
            self._room(self.count, piece.values.dtype)[start : self.count] = piece.values
            self.text_rows.append(start + piece.among_values)
        self.decimal = self.decimal or piece.decimal
        moved = [self.positions.setdefault(text, len(self.positions)) for text in piece.texts]
        self.codes.append(np.array(moved, np.int32)[piece.codes])

    def _room(self, count: int, dtype: np.dtype[Any]) -> Array:
        if self.values is None:
            self.values = np.zeros(max(count, self.expected), dtype)  # costs no memory until it is written
        # Whole numbers may give way to decimals.
        self.values = self.values.astype(np.result_type(self.values, dtype), copy=False)
        if len(self.values) < count:
            self.values.resize(count + count // 4, refcheck=False)
        return self.values

    def cells(self) -> Cells:
        texts, codes = list(self.positions), np.concatenate(self.codes)
        if self.values is None:
            return Cells(None, texts, codes)
        self.values.resize(self.count, refcheck=False)
        return Cells(
            self.values, texts, codes, np.concatenate(self.text_rows).astype(np.intp), decimal=self.decimal
        )
