"""Huber's M-estimator by reweighted least squares, for many responses at once.

The scale is the median absolute residual, found again at each step, and the standard errors are
Huber's first form. Huber, Robust Statistics (1981), sections 7.6 to 7.8.
"""

from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array

THRESHOLD = 1.345  # 95% efficient under normal noise
MAX_STEPS = 2000
_MEDIAN_ABSOLUTE_NORMAL = 0.6744897501960817
_CONVERGED = 1e-10  # a step this small, against the scale, is the last
_COLLAPSED = 1e-9  # a scale this small, against the mean residual, is on its way to zero


class HuberFits(NamedTuple):
    """The shift is NaN for a response whose steps did not converge."""

    shift: Array  # (responses, rank): the move from the least-squares coordinates
    scale: Array  # the standard error of each coordinate


def _robust_scale(sizes: Array) -> Array:
    ordered, n = np.sort(sizes, axis=1), sizes.shape[1]
    scale: Array = (ordered[:, (n - 1) // 2] + ordered[:, n // 2]) / (2 * _MEDIAN_ABSOLUTE_NORMAL)
    return scale


def huber(frames: Array, residuals: Array) -> HuberFits:
    """From orthonormal frames (1 or responses, rank, n) and least-squares residuals (responses, n)."""
    shared, (count, n), rank = len(frames) == 1, residuals.shape, frames.shape[1]
    upper = np.triu_indices(rank)
    pairs = (frames[0, upper[0]] * frames[0, upper[1]]).T if shared and rank * rank * n < 2**23 else None
    shift, final = np.zeros((count, rank)), np.full((count, n), np.nan)
    active, current = np.arange(count), residuals
    floor = _COLLAPSED * np.abs(residuals).mean(axis=1)
    for _ in range(MAX_STEPS):
        sizes = np.abs(current)
        scale = _robust_scale(sizes)
        if not (alive := scale > floor[active]).all():  # the fit passes through most of the points
            final[active[~alive]] = 0.0
            active, current, sizes, scale = active[alive], current[alive], sizes[alive], scale[alive]
        if not len(active):
            break
        bound = THRESHOLD * scale[:, None]
        weights = np.divide(bound, np.maximum(sizes, bound, out=sizes), out=sizes)
        frame = frames[0] if shared else frames[active]
        if pairs is None:
            gram = (frame * weights[:, None, :]) @ frame.mT
        else:
            gram = np.empty((len(active), rank, rank))
            gram[:, upper[0], upper[1]] = gram[:, upper[1], upper[0]] = weights @ pairs
        weights *= current
        step = np.linalg.solve(gram, _times(weights, frame.mT)[..., None])[..., 0]
        shift[active] += step
        current = current - _times(step, frame)
        if (done := np.vecdot(step, step) <= (_CONVERGED * scale) ** 2).any():
            final[active[done]] = current[done]
            active, current = active[~done], current[~done]
    bound = THRESHOLD * _robust_scale(np.abs(final))[:, None]
    inside = np.mean(np.abs(final) <= bound, axis=1)
    clipped = np.clip(final, -bound, bound)
    correction = 1 + rank / n * (1 - inside) / inside
    scale = correction * np.sqrt(np.vecdot(clipped, clipped) / (n - rank)) / inside
    return HuberFits(np.where(np.isfinite(final[:, :1]), shift, np.nan), scale)


def _times(rows: Array, matrices: Array) -> Array:
    """Each row times the one matrix, or times its own."""
    product: Array = rows @ matrices if matrices.ndim == 2 else (rows[:, None, :] @ matrices)[:, 0]
    return product
