"""What an estimator is shown of a simulation: the setting that stays, and blocks of training sets.

Sizes throughout: n points, b terms, T test points, and R repetitions in a block.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.estimators.frames import Projected, Projector
from lsqlab.linalg.least_squares import LeastSquares, least_squares

_COEFFICIENTS_AT_ONCE = 2**20  # 8 MB
_FRAMES_AT_ONCE = 2**18  # numbers in the frames of redrawn designs, which then stay in cache
_FEWEST_COLUMNS = 8  # a narrower design's noise and residuals outweigh its frame


class TestPoints(NamedTuple):
    """Where predictions are judged."""

    inputs: Array  # (columns, T)
    weights: Array  # they sum to 1
    truth: Array
    spread: Array  # the noise's standard deviation
    sampled: bool = (
        False  # whether they only sample a population or many rows, and so average a rough function roughly
    )
    suits_terms: bool = True  # whether they are accurate for any combination of the design's terms

    @property
    def noise(self) -> float:
        return float(self.weights @ self.spread**2)


class Redrawn(NamedTuple):
    """New points for each repetition."""

    inputs: Array  # (columns, R, n)
    roots: Array  # √w, (R, n)
    signal: Array  # the truth there, (R, n)
    rows: Array | None = None  # (R, n), if they are the data's own rows, drawn with replacement


@dataclass(frozen=True, eq=False)
class TrainingSets:
    """A block of repetitions."""

    noise: Array  # (R, n), already multiplied by √w
    redrawn: Redrawn | None
    first: int = 0  # the number of its first repetition, from 0
    projections: dict[Projector, Projected] = field(default_factory=dict)  # shared by the estimators

    def __len__(self) -> int:
        return len(self.noise)

    def datasets(self, noiseless: Dataset) -> Iterator[Dataset]:
        """Each repetition as an ordinary dataset."""
        noiseless = replace(noiseless, random_state={})  # simulated, so no fit refines its last digits
        if self.redrawn is None:
            yield from (replace(noiseless, y=noiseless.y + noiseless.unweighted(row)) for row in self.noise)
            return
        inputs, roots, signal, rows = self.redrawn
        for at, noise in enumerate(self.noise):
            data = replace(noiseless, inputs=inputs[:, at], y=signal[at] + noise / roots[at])
            if rows is not None:
                carried = {name: getattr(noiseless, name) for name in ("weights", "cluster")}
                data = replace(
                    data, **{name: each[rows[at]] for name, each in carried.items() if each is not None}
                )
                if data.time is not None:  # they come in its order, and a row drawn twice is two steps
                    data = replace(data, time=np.arange(data.n, dtype=float))
            yield data


class Designs(NamedTuple):
    """The designs that the settings allow."""

    build: Callable[[int | None], Design]  # that of `b` terms, or of a given size
    sizes: tuple[int, ...] = ()  # for a path that grows the design
    nested: bool = True  # whether each of those contains the one before it
    listed: int | None = None  # how many terms the user listed; None for a basis


@dataclass(frozen=True, eq=False)
class Stage:
    data: Dataset  # the original points, with the truth as y
    designs: Designs
    test: TestPoints
    redraws: bool  # whether each repetition has new points
    reps: int  # in the whole simulation
    size: int | None = None

    @cached_property
    def design(self) -> Design:
        return self.designs.build(self.size)

    @cached_property
    def noiseless(self) -> LeastSquares:
        return least_squares(self.design, self.data)

    @cached_property
    def projector(self) -> Projector:
        return Projector(self.noiseless, self.test.inputs)

    @cached_property
    def in_one_frame(self) -> bool:
        """Whether every repetition's design lies in the span of the original one, as the fast path needs."""
        return not self.redraws or self.noiseless.span.excess(self.test.inputs) is None

    def sized(self, size: int) -> "Stage":
        return replace(self, size=size)

    def project(self, sets: TrainingSets) -> Projected:
        """Least squares of a whole block, found once however many estimators ask."""
        projector = self.projector
        if projector not in sets.projections:
            sets.projections[projector] = (
                projector.on_fixed(sets.noise)
                if sets.redrawn is None
                else projector.on_redrawn(sets.noise, *sets.redrawn[:3])
            )
        return sets.projections[projector]

    def at_once(self) -> int:
        """How many repetitions of least squares to solve together, for their arrays to stay small."""
        if not self.redraws:
            return max(1, _COEFFICIENTS_AT_ONCE // self.design.size)
        each = max(self.data.n, len(self.test.weights)) * max(self.noiseless.df, _FEWEST_COLUMNS)
        return max(1, _FRAMES_AT_ONCE // each)
