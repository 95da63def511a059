"""Forward selection: one Gram-Schmidt sweep, whose pivot is the term that most lowers the RSS."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.linalg.subsets.candidates import TIE, Candidates, Chain
from lsqlab.linalg.subsets.orthogonal import orthonormal, reciprocal_lengths


def forward_chain(candidates: Candidates, terms: Array, target: Array, floors: Array) -> Chain:
    """For terms (G, p, k) and a target (G, k). The model of size b is the last one with at most b terms."""
    sweep = _Sweep(candidates, terms, target, floors)
    count, fixed = len(target), len(candidates.fixed)
    order = np.zeros((count, candidates.most), np.intp)
    whole = np.zeros((count, candidates.most + 1), np.intp)  # up to each size, the last that splits no group
    if candidates.constant is not None:
        order[:, 0], whole[:, 1] = candidates.constant, 1
        sweep.enter(order[:, 0])
    tie = TIE * np.linalg.norm(sweep.residual, axis=1, keepdims=True)
    waiting = np.zeros(count, np.intp)  # the terms of a group that are still to enter
    for size in range(fixed, candidates.most):
        first, width = sweep.best_group(candidates.most - size, tie)
        order[:, size] = np.where(waiting > 0, order[:, size - 1] + 1, first)
        waiting = np.where(waiting > 0, waiting, width) - 1
        whole[:, size + 1] = np.where(waiting == 0, size + 1, whole[:, size])
        sweep.enter(order[:, size])
    return Chain(order, whole[:, candidates.sizes])


class _Sweep:
    """What the terms entered so far leave of the others, and of the target."""

    def __init__(self, candidates: Candidates, terms: Array, target: Array, floors: Array) -> None:
        self.candidates, self.each = candidates, np.arange(len(target))
        self.terms, self.residual, self.floors = np.array(terms, order="C"), target.copy(), floors
        self.entered = np.zeros(terms.shape[:2], bool)
        self.firsts = np.array([group.start for group in candidates.groups], np.intp)

    def enter(self, term: Array) -> None:
        pivot = self.terms[self.each, term]
        pivot *= reciprocal_lengths(pivot, self.floors[self.each, term])[:, None]
        self.terms -= (self.terms @ pivot[..., None]) * pivot[:, None]
        self.residual -= np.vecdot(self.residual, pivot)[:, None] * pivot
        self.entered[self.each, term] = True

    def best_group(self, room: int, tie: Array) -> tuple[Array, Array]:
        """The first term and the width of the best group that fits; if none does, a spare term and 0."""
        widths = self.candidates.widths
        open_ = ~self.entered[:, self.firsts] & (widths <= room)
        gains = np.where(open_, self._gains(), -np.inf)
        best = np.argmax(gains >= gains.max(axis=1, keepdims=True) - tie, axis=1)
        fits = open_.any(axis=1)
        return np.where(fits, self.firsts[best], self.entered.argmin(axis=1)), np.where(fits, widths[best], 0)

    def _gains(self) -> Array:
        """The root of each group's fall in RSS per column, as in the numerator of its F statistic."""
        along = (self.terms @ self.residual[..., None])[..., 0] * reciprocal_lengths(self.terms, self.floors)
        gains: Array = np.abs(along[:, self.firsts])
        for at in np.flatnonzero(self.candidates.widths > 1):
            group = self.candidates.groups[at]
            frame = orthonormal(self.terms[:, group], self.floors[:, group])
            gains[:, at] = np.linalg.norm(frame @ self.residual[..., None], axis=(1, 2)) / np.sqrt(len(group))
        return gains
