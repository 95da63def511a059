"""Ridge's directions for a design with more columns than rows, from its n × n Gram matrix.

That squares the condition number, so it is done only where the digits can be spared. It is several times
as fast as factoring the design, which remains the way for all others.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.linalg.least_squares import least_squares, response_offset
from lsqlab.linalg.shrinkage import Shrinkage, Turned
from lsqlab.machine.blas import scipy_linalg
from lsqlab.machine.memory import require_memory
from lsqlab.machine.parallel import on_threads, slices

_WORTHWHILE = 2**16  # entries of the design; a smaller one is factored in a moment
_TERMS_AT_ONCE = 384  # rows of a product that one thread takes
_SPREAD = 1e5  # the widest ratio of the Gram matrix's eigenvalues, which leaves eleven digits
_FAR_FROM_ZERO = 1e4  # a column's mean, over its spread, past which its centring costs more than that


@dataclass(frozen=True, eq=False)
class Wide:
    """These directions span every y, so least squares leaves no residual."""

    data: Dataset
    design: Design
    offset: float
    scales: Array
    turned: Turned
    vectors: Array  # (n, n): each direction at the weighted points
    plain: Array | None  # least squares' coefficients, if the Gram matrix gave them

    @cached_property
    def least_squares_coefficients(self) -> Array:
        return least_squares(self.design, self.data).coefficients if self.plain is None else self.plain

    def block(self, rows: slice) -> tuple[Array, Array, Array]:
        nothing = np.zeros(self.vectors[:, rows].shape[1])
        return self.vectors[:, rows], nothing, nothing

    def readout(self, inputs: Array) -> Array:
        values: Array = self.turned.core.loadings.T @ self.design.matrix(inputs)
        return values


def wide_directions(design: Design, data: Dataset, standardize: bool) -> Wide | None:
    """None unless the design is large, wide and well conditioned, and has a constant."""
    if design.constant is None or design.size <= data.n or design.size * data.n < _WORTHWHILE:
        return None
    require_memory(6 * design.size * data.n, f"Ridge on {design.size} terms", "Use fewer terms.")
    matrix = design.matrix(data.inputs)
    shares = (np.ones(data.n) if data.weights is None else data.weights) / data.total_weight
    means = matrix @ shares
    centred = matrix - means[:, None]
    centred[np.ptp(matrix, axis=1) <= design.term_rounding] = 0.0
    spreads = np.sqrt(np.einsum("ji,ji,i->j", centred, centred, shares))
    if not np.all((np.abs(means) <= _FAR_FROM_ZERO * spreads) | (spreads == 0)):
        return None
    scales = spreads if standardize else np.ones(design.size)
    divisors = np.where(scales > 0, scales, 1.0)[:, None]
    scaled = data.weighted(np.divide(centred, divisors, out=centred))
    blocks = slices(design.size, _TERMS_AT_ONCE)
    gram = reduce(np.add, on_threads(lambda some: scaled[some].T @ scaled[some], blocks))
    tasks: tuple[Callable[[], Any], ...] = (
        lambda: _eigenvectors(gram, np.sqrt(shares)),
        lambda: _least_norm(matrix, data.y),
    )
    found, plain = on_threads(lambda task: task(), tasks)
    if found is None:
        return None
    squares, vectors = found
    per_square = vectors.T / squares
    loadings = np.concatenate(
        list(on_threads(lambda some: scaled[some] @ per_square / divisors[some], blocks))
    )
    # The constant takes the first direction, and makes up for the other columns' means.
    level = np.eye(1, data.n)[0] / np.sqrt(data.total_weight) - means @ loadings
    loadings[design.constant] = level / means[design.constant]
    offset = response_offset(design, data)
    core = Shrinkage(vectors.T, squares, loadings, free=1, resolved_from=np.zeros(1))
    turned = Turned(core, vectors @ data.weighted(data.y - offset), np.array(0.0), spare_df=0)
    return Wide(data, design, offset, scales, turned, vectors, plain)


def _eigenvectors(gram: Array, constant: Array) -> tuple[Array, Array] | None:
    """The squared singular values and the directions, the constant first and then by falling size."""
    if not np.isfinite(gram.trace()):
        return None
    squares, vectors = np.linalg.eigh(gram)  # the least is the constant's 0, as the columns are centred
    if not squares[1] * _SPREAD > squares[-1]:
        return None
    return np.r_[np.inf, squares[:0:-1]], np.vstack([constant, vectors.T[:0:-1]])


def _least_norm(matrix: Array, y: Array) -> Array | None:
    """The shortest coefficients that interpolate, refined once; None if refining shows too few digits."""
    linalg = scipy_linalg()
    try:
        factor = linalg.cho_factor(matrix.T @ matrix, overwrite_a=True, check_finite=False)
    except np.linalg.LinAlgError:
        return None
    first = matrix @ linalg.cho_solve(factor, y, check_finite=False)
    step = matrix @ linalg.cho_solve(factor, y - first @ matrix, check_finite=False)
    return (
        first + step
        if np.linalg.norm(step) <= _SPREAD * np.finfo(float).eps * np.linalg.norm(first)
        else None
    )
