"""Least squares for a block of repetitions: G designs with K responses each, so R = G·K.

A fixed design has G = 1, and a block is one matrix product. Redrawn designs have K = 1, and are
factored together in the original design's orthonormal frame, where they are well conditioned.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.linalg.least_squares import LeastSquares

_LOST = 1e-14  # a redrawn design with less of a column than this has lost rank


@dataclass(frozen=True, eq=False)
class Frames:
    """An orthonormal frame for each of G designs. One that lost rank stands in as the original."""

    projector: "Projector"
    frame: Array  # (G, rank, n), orthonormal rows
    triangle: Array  # (G, rank, rank): from the original frame's coordinates to this one's
    inverse: Array
    roots: Array  # √w, (G, n)
    sound: Array  # (G,): whether the design kept its rank

    @cached_property
    def to_terms(self) -> Array:
        """From coordinates to coefficients: (G, b, rank)."""
        mapping: Array = self.projector.fit.span.to_terms @ self.inverse
        return mapping

    def readout(self, rotation: Array | None = None, to_terms: Array | None = None) -> Array:
        """What each coordinate adds at the test points: (G, T, rank). Turned ones bring their `to_terms`."""
        projector = self.projector
        values: Array = projector.at_test @ (self.inverse if rotation is None else self.inverse @ rotation)
        coefficients = self.to_terms if to_terms is None else to_terms
        return projector.fit.span.extended(projector.test_inputs, values.mT, coefficients.mT).mT


class Projected(NamedTuple):
    frames: Frames
    coordinates: Array  # (G, rank, K)
    rss: Array  # (G, K)
    residuals: Callable[[], Array]  # (G, K, n), weighted


@dataclass(frozen=True, eq=False)
class Projector:
    """A design, fitted to the noiseless truth, and ready for repetitions."""

    fit: LeastSquares
    test_inputs: Array

    @cached_property
    def at_test(self) -> Array:
        """The original frame at the test points: (T, rank)."""
        return self.fit.span.frame(self.test_inputs).T

    @cached_property
    def fixed(self) -> Frames:
        identity, data = np.eye(self.fit.df)[None], self.fit.data
        frame = np.concatenate(list(self.fit.over_blocks(self.fit.frame)), axis=1)
        roots = data.weighted(np.ones((1, data.n)))
        return Frames(self, frame[None], identity, identity, roots, np.ones(1, bool))

    @cached_property
    def lack_of_fit(self) -> Array:
        """The part of the truth that the design cannot follow, weighted."""
        return self.fit.remainder(self.fixed.frame[0], slice(None))[0]

    def on_fixed(self, noise: Array) -> Projected:
        """Only the noise is projected, so that a large truth costs it no digits."""
        fit, frame = self.fit, self.fixed.frame[0]
        moved = frame @ noise.T
        rss = np.einsum("ij,ij->i", noise, noise) - np.einsum("ji,ji->i", moved, moved)
        if fit.rss:
            rss += fit.rss + 2 * (noise @ self.lack_of_fit)
        return Projected(
            self.fixed,
            (moved + fit.coordinates[:, None])[None],
            np.maximum(rss, 0.0)[None] if fit.residual_df else np.zeros((1, len(rss))),
            lambda: (noise - moved.T @ frame + self.lack_of_fit)[None],
        )

    def on_redrawn(self, noise: Array, inputs: Array, roots: Array, signal: Array) -> Projected:
        fit, frames = self.fit, self._frames(inputs, roots)
        target = (noise + (signal - fit.offset) * roots)[:, None]
        coordinates = frames.frame @ target.mT
        residuals = target - coordinates.mT @ frames.frame if fit.residual_df else np.zeros_like(target)
        coordinates += frames.triangle[:, :, :1] * (fit.offset * fit.span.triangle[0, 0])
        return Projected(frames, coordinates, np.vecdot(residuals, residuals), lambda: residuals)

    def _frames(self, inputs: Array, roots: Array) -> Frames:
        columns = self.fit.span.frame(inputs.reshape(len(inputs), -1)).reshape(-1, *roots.shape) * roots
        q, triangle = np.linalg.qr(columns.transpose(1, 2, 0))
        diagonal = np.abs(np.diagonal(triangle, axis1=1, axis2=2))
        sound = np.all(diagonal > _LOST * np.maximum(np.linalg.norm(triangle, axis=1), 1.0), axis=1)
        triangle[~sound], q[~sound] = self.fixed.triangle, self.fixed.frame.mT
        return Frames(self, q.mT, triangle, np.linalg.inv(triangle), roots, sound)
