"""Numbers of twice a double's precision, as pairs of doubles. Dekker, Numer. Math. 18 (1971)."""

from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array

LONG_ROUNDING = 1e-30  # of a sum of a few long products, against the sizes of its parts
_SPLITTER = 2.0**27 + 1  # parts a double into halves whose products are exact


class Long(NamedTuple):
    """high + low, where low is what high's rounding left."""

    high: Array
    low: Array

    def plus(self, other: "Long") -> "Long":
        total = self.high + other.high
        share = total - self.high
        return _tidied(total, (self.high - (total - share)) + (other.high - share) + (self.low + other.low))

    def times(self, other: "Long") -> "Long":
        (a, b), (c, d), product = _halves(self.high), _halves(other.high), self.high * other.high
        error = ((a * c - product) + a * d + b * c) + b * d
        return _tidied(product, error + (self.high * other.low + self.low * other.high))

    def at(self, index: int | Array | tuple[Array, Array]) -> "Long":
        return Long(self.high[index], self.low[index])

    def total(self) -> "Long":
        """The sums along the last axis. Rounded to one coarse grid, the high parts add up exactly."""
        room = np.abs(self.high).sum(axis=-1, keepdims=True)
        grid = np.ldexp(4.0, np.frexp(room)[1])
        coarse = (self.high + grid) - grid
        rest = self.high - coarse
        fine_grid = grid * (2.0**-50 * self.high.shape[-1])
        fine = (rest + fine_grid) - fine_grid
        last = (rest - fine + self.low).sum(axis=-1)
        return exactly(coarse.sum(axis=-1)).plus(exactly(fine.sum(axis=-1))).plus(exactly(last))


def exactly(values: Array) -> Long:
    return Long(values, np.zeros_like(values))


def _tidied(large: Array, small: Array) -> Long:
    total = large + small
    return Long(total, small - (total - large))


def _halves(values: Array) -> tuple[Array, Array]:
    scaled = _SPLITTER * values
    upper = scaled - (scaled - values)
    return upper, values - upper
