"""The covariance of a fit's coordinates, from which every standard error follows."""

import numpy as np
from msgspec import Struct

from lsqlab.arrays import Array
from lsqlab.linalg.span import lengths

_TOUCHED = 1e-7  # a combination with less of its length than this along a direction has only rounding there


class Covariance(Struct, frozen=True, omit_defaults=True):
    """Of k coordinates: one variance for all, shape (); a variance for each, (k,); or a matrix, (k, k)."""

    values: Array
    blind: Array | None = None  # (j, k): orthonormal directions whose variance no residual shows

    def times(self, loads: Array) -> Array:
        """The matrix times the columns of `loads`, (k, m)."""
        product: Array = self.values @ loads if self.values.ndim == 2 else self.values[..., None] * loads
        return product

    def rooted(self, loads: Array) -> Array:
        """R such that R·Rᵀ is the covariance of the combinations in the rows of `loads`, (m, k)."""
        if self.values.ndim < 2:
            return np.asarray(loads * np.sqrt(self.values))
        if not np.isfinite(self.values).all():  # no residual is left to show the noise
            return np.full(loads.shape, np.nan)
        values, vectors = np.linalg.eigh(self.values)
        return np.asarray(loads @ vectors * np.sqrt(np.maximum(values, 0.0)))

    def unknown(self, loads: Array) -> Array:
        """Whether each combination of coordinates, in the columns of `loads`, touches a blind direction."""
        if self.blind is None:
            return np.zeros(loads.shape[1], bool)
        touches: Array = lengths(loads.T @ self.blind.T) > _TOUCHED * lengths(loads.T)
        return touches

    def variances(self, loads: Array) -> Array:
        """Of those combinations."""
        found: Array = np.maximum(np.einsum("km,km->m", loads, self.times(loads)), 0.0)
        return found if self.blind is None else np.where(self.unknown(loads), np.nan, found)

    def standard_errors(self, loads: Array) -> Array:
        """The roots of `variances`, even where those would overflow."""
        sizes = lengths(loads.T)
        found: Array = sizes * np.sqrt(self.variances(loads / np.where(sizes > 0, sizes, 1.0)))
        return found
