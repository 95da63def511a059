"""A stationary AR(1) series of variance 1, along the last axis: e₁ = z₁, eₜ = ρ·eₜ₋₁ + √(1 − ρ²)·zₜ.

In matrix form e = L·z, where L·Lᵀ has the entries ρ^|s − t|.
"""

import math

import numpy as np

from lsqlab.arrays import Array

_FORGOTTEN = 1e-18  # a value of less weight than this is lost in the rounding of the sum


def correlated(independent: Array, rho: float) -> Array:
    """L·z."""
    if not rho:
        return independent
    return _accumulated(independent * _innovation_sizes(independent.shape[-1], rho), rho)


def on_innovations(loads: Array, rho: float) -> Array:
    """Lᵀ·a: the loads that Σ aₜ·eₜ puts on the independent z."""
    backwards = _accumulated(loads[..., ::-1].copy(), rho)
    found: Array = backwards[..., ::-1] * _innovation_sizes(loads.shape[-1], rho)
    return found


def _innovation_sizes(count: int, rho: float) -> Array:
    sizes = np.full(count, math.sqrt((1 - rho) * (1 + rho)))
    sizes[0] = 1.0
    return sizes


def _accumulated(values: Array, rho: float) -> Array:
    """Σ ρᵏ·valuesₜ₋ₖ, in place. Each pass doubles the lags that are summed, so few passes are needed."""
    lag, weight = 1, rho
    while lag < values.shape[-1] and abs(weight) > _FORGOTTEN:
        values[..., lag:] += weight * values[..., :-lag]
        lag, weight = 2 * lag, weight * weight
    return values
