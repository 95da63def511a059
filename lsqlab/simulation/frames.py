"""Least squares for a block of repetitions: G designs with K responses each.

A fixed design has G = 1, and a block is one matrix product. Redrawn designs have K = 1, and are
factored together in the original design's orthonormal frame, where they are well conditioned.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.errors import LsqlabError
from lsqlab.linalg.least_squares import LeastSquares
from lsqlab.linalg.shrinkage import Shrinkage, shrinkage, standard_deviations
from lsqlab.simulation.repetitions import Draw, Redrawn, Repetitions
from lsqlab.simulation.truth import TestPoints

_LOST = 1e-14  # a redrawn design with less of a column than this has lost rank


class Frames(NamedTuple):
    model: "Model"
    frame: Array  # (G, rank, n), orthonormal rows
    triangle: Array  # (G, rank, rank): the original frame's coordinates to this one's
    inverse: Array
    roots: Array  # (G, n)
    sound: Array  # (G,): whether the design kept its rank

    @property
    def to_terms(self) -> Array:
        mapping: Array = self.model.fit.span.to_terms @ self.inverse
        return mapping

    def readout(self, rotation: Array | None = None, to_terms: Array | None = None) -> Array:
        """What each coordinate, or each turned one with its own coefficients, adds at the test points."""
        values: Array = self.model.at_test @ (self.inverse if rotation is None else self.inverse @ rotation)
        coefficients = self.to_terms if to_terms is None else to_terms
        return self.model.fit.span.extended(self.model.test.inputs, values.mT, coefficients.mT).mT

    def shrinkage(self, standardize: bool) -> Shrinkage:
        """Each design's own, with its own standard deviations."""
        span = self.model.fit.span
        terms, constant = self.triangle @ span.terms_in_frame, span.design.constant
        scales = np.ones(terms.shape[-1])
        if standardize:
            scales = standard_deviations(terms, self.roots, lambda: terms.mT @ self.frame, constant)
        return shrinkage(terms, constant, scales)


class Projected(NamedTuple):
    coordinates: Array  # (G, rank, K)
    rss: Array  # (G, K)
    residuals: Callable[[], Array]  # (G, K, n), weighted


@dataclass(frozen=True, eq=False)
class Model:
    """A design, fitted to the noiseless truth, and ready for repetitions."""

    fit: LeastSquares
    repetitions: Repetitions
    test: TestPoints

    def __post_init__(self) -> None:
        if self.repetitions.settings.resample_x and self.fit.span.excess(self.test.inputs) is not None:
            raise LsqlabError(
                "resample_x needs a design that the points determine. Use a smaller b, or a larger n."
            )

    @cached_property
    def at_test(self) -> Array:
        return self.fit.span.frame(self.test.inputs).T

    @cached_property
    def fixed(self) -> Frames:
        identity, data = np.eye(self.fit.df)[None], self.fit.data
        frame = np.concatenate(list(self.fit.over_blocks(self.fit.frame)), axis=1)
        return Frames(
            self, frame[None], identity, identity, data.weighted(np.ones((1, data.n))), np.ones(1, bool)
        )

    @cached_property
    def lack_of_fit(self) -> Array:
        return self.fit.remainder(self.fixed.frame[0], slice(None))[0]

    def frames(self, redrawn: Redrawn | None) -> Frames:
        if redrawn is None:
            return self.fixed
        inputs, roots, _ = redrawn
        columns = self.fit.span.frame(inputs.reshape(len(inputs), -1)).reshape(-1, *roots.shape) * roots
        q, triangle = np.linalg.qr(columns.transpose(1, 2, 0))
        diagonal = np.abs(np.diagonal(triangle, axis1=1, axis2=2))
        sound = np.all(diagonal > _LOST * np.maximum(np.linalg.norm(triangle, axis=1), 1.0), axis=1)
        triangle[~sound], q[~sound] = self.fixed.triangle, self.fixed.frame.mT
        return Frames(self, q.mT, triangle, np.linalg.inv(triangle), roots, sound)

    def project(self, frames: Frames, draw: Draw) -> Projected:
        fit, noise = self.fit, draw.noise
        if draw.redrawn is None:
            moved = frames.frame[0] @ noise.T
            rss = np.einsum("ij,ij->i", noise, noise) - np.einsum("ji,ji->i", moved, moved)
            if fit.rss:
                rss += fit.rss + 2 * (noise @ self.lack_of_fit)
            return Projected(
                (moved + fit.coordinates[:, None])[None],
                np.maximum(rss, 0.0)[None] * bool(fit.residual_df),
                lambda: (noise - moved.T @ frames.frame[0] + self.lack_of_fit)[None],
            )
        target = (noise + (draw.redrawn.signal - fit.offset) * frames.roots)[:, None]
        coordinates = frames.frame @ target.mT
        residuals = (target - coordinates.mT @ frames.frame) * bool(fit.residual_df)
        coordinates += frames.triangle[:, :, :1] * (fit.offset * fit.span.triangle[0, 0])
        return Projected(coordinates, np.vecdot(residuals, residuals), lambda: residuals)

    def at_once(self) -> int:
        """How many repetitions to draw together."""
        repetitions, rank = self.repetitions, self.fit.df
        if not repetitions.settings.resample_x:
            return max(1, min(repetitions.size, 2**20 // self.fit.span.design.size))
        return max(1, 2**18 // (max(self.fit.data.n, len(self.test.weights)) * max(rank, 8)))

    @cached_property
    def noise_in_frame(self) -> Array:
        """A factor F, (rank, rank or n), of the fixed design's covariance of coordinates F·Fᵀ."""
        spread = self.repetitions.spread
        return np.eye(self.fit.df) * spread if np.ndim(spread) == 0 else self.fixed.frame[0] * spread
