"""Histograms whose range is set by the first repetitions, so that the rest need not be kept."""

import numpy as np

from lsqlab.arrays import Array, Table

BINS = 41
_NARROWEST = 1e-9  # of the values' size, so that values without spread still get bins


def bin_edges(values: Array) -> Array:
    """For each row, BINS + 1 edges over its central 98%, and a third as far again on each side."""
    ordered = np.sort(values) if values.size else np.zeros((len(values), 1))
    cut = ordered.shape[1] // 100
    low, high = ordered[:, cut, None], ordered[:, -1 - cut, None]
    width = np.maximum(high - low, _NARROWEST * np.abs(high) + 1e-300)
    edges: Array = (low + high) / 2 + width * np.linspace(-5 / 6, 5 / 6, BINS + 1)
    return edges


def bin_counts(values: Array, edges: Array) -> Array:
    """For each row, with the values beyond the range in the two end bins. A row without edges counts none."""
    position = values - edges[:, :1]
    position *= BINS / (edges[:, -1:] - edges[:, :1])
    np.fmin(np.fmax(position, 0, out=position), BINS - 1, out=position)
    index = position.astype(np.intp)
    index += BINS * np.arange(len(edges))[:, None]
    counts = np.bincount(index.ravel(), minlength=BINS * len(edges)).reshape(-1, BINS)
    counts[~np.isfinite(edges[:, 0])] = 0
    return counts


def histogram_table(names: Table, edges: Array, counts: Array) -> Table:
    """`names` has a row for each histogram."""
    bins = {"bin_low": edges[:, :-1].ravel(), "bin_high": edges[:, 1:].ravel(), "count": counts.ravel()}
    return {key: np.repeat(column, BINS) for key, column in names.items()} | bins
