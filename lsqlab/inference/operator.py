"""Measuring a smoother matrix as it was computed. Nothing here is taken from theory."""

import operator
from functools import reduce
from typing import NamedTuple, Protocol

import numpy as np

from lsqlab.arrays import Array, inner
from lsqlab.linalg.smoother import Smoother
from lsqlab.linalg.span import Span
from lsqlab.machine.passes import over_blocks

DENSE_UP_TO = 500
ACCURATE = 1e-8
_PROBES = 2
_SHIFTS = 4093  # each block takes its part of a probe from another offset in one random sequence


class Factored(Smoother, Protocol):
    """A fit whose matrix, in symmetric form, is FᵀF for the frame F of a span."""

    @property
    def span(self) -> Span: ...
    def frame(self, rows: slice) -> Array: ...


class Measured(NamedTuple):
    """Of the symmetric form W^½·S·W^−½. An error is the largest entry, or the largest on a unit probe."""

    symmetry_error: float
    idempotence_error: float
    trace: float
    eigenvalues: Array  # falling; any not listed are zero
    tolerance: float = 1e-12  # within which an eigenvalue counts as 0 or 1

    @property
    def ones(self) -> int:
        return int(np.count_nonzero(np.abs(self.eigenvalues - 1) <= self.tolerance))

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(np.abs(self.eigenvalues) > self.tolerance))


def measure(matrix: Array, eigenvalues: Array) -> Measured:
    return Measured(
        float(np.abs(matrix - matrix.T).max()),
        float(np.abs(matrix @ matrix - matrix).max()),
        float(np.trace(matrix)),
        eigenvalues,
    )


def hat_matrix(fit: Factored) -> Array:
    """The design times the map from y to coefficients, in symmetric form."""
    working = fit.data.weighted(fit.span.working(fit.data.inputs))
    matrix: Array = working.T @ (fit.span.inverse @ fit.frame(slice(None)))
    return matrix


def measure_projection(fit: Factored) -> Measured:
    """Eigenvalues are told from 0 and 1 only as finely as the computed operator is a projection."""
    found = measure_hat(fit)
    error = len(found.eigenvalues) * max(found.idempotence_error, found.symmetry_error)
    return found._replace(tolerance=float(np.clip(10 * error, ACCURATE, 0.5)))


def measure_hat(fit: Factored) -> Measured:
    """The hat matrix H = Wᵀ·B, whole when small, and otherwise through its action on random probes."""
    data, span = fit.data, fit.span
    if data.n <= DENSE_UP_TO:
        matrix = hat_matrix(fit)
        return measure(matrix, np.linalg.eigvalsh(matrix)[::-1])
    probes = np.random.default_rng(0).uniform(-1, 1, (_PROBES, min(fit.block_rows, data.n) + _SHIFTS))

    def products(rows: slice) -> Array:
        working = data.weighted(span.working(data.inputs[:, rows]), rows)
        frame = span.inverse.T @ working
        probe = probes[:, rows.start % _SHIFTS :][:, : working.shape[1]]
        return np.hstack([inner(frame, working), inner(frame, probe), inner(working, probe)])

    sums = reduce(operator.add, over_blocks(products, data.n, fit.block_rows))
    crossed, coordinates, loads = np.split(sums, [span.rank, span.rank + _PROBES], axis=1)
    coordinates, loads = coordinates / (data.n / 3) ** 0.5, loads / (data.n / 3) ** 0.5
    on_span = crossed @ span.inverse  # H acting on its own range
    forms = loads.T @ span.inverse @ coordinates  # uᵀ·H·v
    return Measured(
        float(np.abs(forms - forms.T).max()),
        float(np.linalg.norm(on_span @ coordinates - coordinates, axis=0).max()),
        float(np.trace(on_span)),
        np.linalg.eigvalsh(on_span)[::-1],
    )
