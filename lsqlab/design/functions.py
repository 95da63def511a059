"""Families of functions of one argument, as plain data. Each maps x, of shape (m,), to values (count, m).

None includes the constant. `write` fills the array that it is given, which spares a copy.
"""

from itertools import accumulate
from typing import Literal

import numpy as np
from msgspec import Struct

from lsqlab.arrays import Array
from lsqlab.data.spelling.labels import label_of
from lsqlab.design.long import Long, exactly
from lsqlab.errors import LsqlabError, listing

_NEGLIGIBLE = 200.0  # an exponent past which a bump is flattened, as subnormal numbers are slow


def unit_interval(x: Array, domain: tuple[float, float]) -> Array:
    """x with the domain mapped to [0, 1]."""
    return (x - domain[0]) / (domain[1] - domain[0] or 1.0)


class Functions(Struct, frozen=True, eq=False, tag_field="kind", tag=str.lower):
    @property
    def count(self) -> int:
        raise NotImplementedError

    def write(self, x: Array, out: Array) -> None:
        raise NotImplementedError

    def __call__(self, x: Array) -> Array:
        out = np.empty((self.count, len(x)))
        self.write(x, out)
        return out


class Newton(Functions, frozen=True):
    """pₖ₊₁ = pₖ·(x − nodesₖ)·scalesₖ, from p₀ = 1."""

    nodes: Array
    scales: Array

    @property
    def count(self) -> int:
        return len(self.nodes)

    def write(self, x: Array, out: Array) -> None:
        np.subtract(x, self.nodes[:, None], out=out)
        for k, scale in enumerate(self.scales.tolist()):
            if k:
                out[k] *= out[k - 1]
            if scale != 1.0:
                out[k] *= scale

    def long(self, x: Array) -> list[Long]:
        """Their values, not rounded to doubles. A scale is a power of two, and so multiplies exactly."""
        steps = (
            exactly(x * scale).plus(exactly(-node * scale)) for node, scale in zip(self.nodes, self.scales)
        )
        return list(accumulate(steps, Long.times))


class Waves(Functions, frozen=True):
    """The sine and cosine of each harmonic in turn, with phase 0 at `origin`."""

    size: int
    origin: float
    period: float

    @property
    def count(self) -> int:
        return self.size

    def write(self, x: Array, out: Array) -> None:
        # The remainder is exact, so a phase many periods from the origin keeps its digits.
        turn = wave = np.exp(2j * np.pi * (np.fmod(x - self.origin, self.period) / self.period))
        for k in range(0, self.size, 2):  # a product is many times cheaper than a sine, and as exact
            out[k], out[k + 1 : k + 2] = wave.imag, wave.real
            wave = wave * turn


class Bumps(Functions, frozen=True):
    """exp(−(x − c)²/2s²), centred in equal parts of the domain of width s."""

    size: int
    domain: tuple[float, float]

    @property
    def count(self) -> int:
        return self.size

    def write(self, x: Array, out: Array) -> None:
        np.subtract(unit_interval(x, self.domain) * self.size, np.arange(self.size)[:, None] + 0.5, out=out)
        out *= out
        np.exp(-0.5 * np.minimum(out, _NEGLIGIBLE, out=out), out=out)


class Levels(Functions, frozen=True):
    """Whether x is each of the values, which the user knows by their labels."""

    name: str
    values: Array
    labels: tuple[str, ...]
    known: tuple[str, ...] = ()  # where x is a position among labels: all of them, with rows or not

    @property
    def count(self) -> int:
        return len(self.values)

    def write(self, x: Array, out: Array) -> None:
        out[:] = self(x)

    def __call__(self, x: Array) -> Array:
        found: Array = self.values[:, None] == x
        matched = found.any(axis=0)
        if matched.all():
            return found
        unseen = x[~matched & ~np.isnan(x)]
        if len(unseen):
            value = float(unseen[0])
            label = self.known[int(value)] if value in range(len(self.known)) else label_of(value)
            raise LsqlabError(
                f"{self.name} has the level {label!r}, which no fitted row has. "
                f"Its levels are: {listing(self.labels)}."
            )
        return np.where(matched, found, np.nan)


class Orthogonal(Struct, frozen=True):
    """Legendre's or Chebyshev's polynomials of (x − centre)/half, from the constant up."""

    letter: Literal["P", "T"]
    size: int
    centre: float
    half: float

    def __call__(self, inputs: Array) -> Array:
        vander = (
            np.polynomial.legendre.legvander if self.letter == "P" else np.polynomial.chebyshev.chebvander
        )
        return vander((inputs[0] - self.centre) / self.half, self.size - 1).T
