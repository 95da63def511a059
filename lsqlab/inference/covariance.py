"""The covariance of a fit's coordinates, from which every standard error follows."""

import numpy as np
from msgspec import Struct

from lsqlab.arrays import Array
from lsqlab.linalg.span import lengths


class Covariance(Struct, frozen=True):
    """Of k coordinates: one variance for all, shape (); a variance for each, (k,); or a matrix, (k, k)."""

    values: Array

    def variances(self, loads: Array) -> Array:
        """Of the combinations of coordinates in the columns of `loads`, (k, m)."""
        spread = self.values @ loads if self.values.ndim == 2 else self.values[..., None] * loads
        found: Array = np.maximum(np.einsum("km,km->m", loads, spread), 0.0)
        return found

    def standard_errors(self, loads: Array) -> Array:
        """The roots of `variances`, even where those would overflow."""
        sizes = lengths(loads.T)
        found: Array = sizes * np.sqrt(self.variances(loads / np.where(sizes > 0, sizes, 1.0)))
        return found
