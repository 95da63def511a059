"""The minimum-norm fits of every leading part of a design that has more terms than points, by one QR.

The fit of the first b of B terms is the shortest β with A·β = y and β[b:] = 0. Listed as the n rows of A,
then β[B − 1] = 0, β[B − 2] = 0, ..., each size's constraints are a leading part of one system Cᵀ·β = (y, 0).
With C = Q·R, the shortest solution of the first m is Q[:, :m]·(R⁻ᵀ·(y, 0))[:m], a running sum.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.linalg.least_squares import LeastSquares, least_squares
from lsqlab.linalg.span import lengths

_CONDITION = 1e9  # of a size's constraints; past it, fewer than 7 digits of the fit are sure


class Interpolants(NamedTuple):
    """For G designs of n points and B terms, and L sizes, none below n."""

    frame: Array  # Qᵀ, (G, m, B)
    steps: Array  # from y to the coordinates in that frame, (G, m, n)
    counts: Array  # (L,): how many coordinates each size has
    sound: Array  # (G, L): whether it is well enough conditioned to be found in this way

    def predict(self, y: Array, new: Array) -> Array:
        """For responses (G, n), at new rows of the design (B, T): (G, L, T)."""
        coefficients = np.cumsum(self.frame * (self.steps @ y[..., None]), axis=1)[:, self.counts - 1]
        predictions: Array = coefficients @ new
        return predictions

    def operators(self, new: Array) -> list[Array]:
        """For each size, the matrix (T, n) from the first design's y to its predictions."""
        readout = (self.frame[0] @ new).T
        return [readout[:, :count] @ self.steps[0, :count] for count in self.counts]


def interpolants(matrices: Array, sizes: Array) -> Interpolants:
    """For the user's own columns, as rows: (G, B, n). Weights do not change a fit through every point."""
    (count, width, n), scales = matrices.shape, lengths(matrices.mT)[:, None]
    zeros = np.eye(width)[:, : sizes.min() - 1 : -1]
    rows = np.nan_to_num(matrices / scales)
    q, r = np.linalg.qr(np.concatenate([rows, np.broadcast_to(zeros, (count, *zeros.shape))], axis=2))
    diagonal = np.arange(r.shape[-1])
    # A dependent constraint spoils only the sizes that have it, and they are marked as unsound.
    r[:, diagonal, diagonal] += np.where(np.abs(r[:, diagonal, diagonal]) < _CONDITION**-2, 1 / _CONDITION, 0)
    steps, counts = np.linalg.inv(r).mT, n + width - sizes
    sound = np.cumsum(np.vecdot(steps, steps), axis=1)[:, counts - 1] < _CONDITION**2 / 2
    return Interpolants(q.mT, steps[..., :n] / scales, counts, sound)


def shortest_fit(fit: LeastSquares, inputs: Array) -> Array:
    """The minimum-norm predictions of one fit, of any rank and however ill-conditioned."""
    return fit.span.extended(inputs, fit.offset + fit.centred @ fit.span.frame(inputs), fit.coefficients)


def shortest_fits(
    whole: Design, build: Callable[[int], Design], data: Dataset, sizes: Array, inputs: Array
) -> Array:
    """The minimum-norm predictions (L, m) of some leading parts of a design. `build` makes each alone."""
    values, done = np.empty((len(sizes), inputs.shape[1])), sizes > data.n
    if done.any():
        found = interpolants(whole.matrix(data.inputs)[None], sizes[done])
        values[done] = found.predict(data.y[None], whole.matrix(inputs))[0]
        done[done.copy()] = found.sound[0]
    for at in np.flatnonzero(~done):
        values[at] = shortest_fit(least_squares(build(int(sizes[at])), data), inputs)
    return values
