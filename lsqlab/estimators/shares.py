"""Paths whose every step keeps a share of each of least squares' coordinates: all or none, or ridge's."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.estimators.answers import Linear, Steps, Traced, by_repetition
from lsqlab.estimators.frames import Frames
from lsqlab.estimators.stage import Stage, TrainingSets
from lsqlab.linalg.shrinkage import shrunk_rss


class Shares(NamedTuple):
    """For G designs and L steps."""

    readout: Array  # (G, T, rank)
    keep: Array  # (G, L, rank)
    rotation: Array | None = None  # (G, rank, rank), if the shares are of turned coordinates


def linear_shares(stage: Stage, shares: Shares, to_terms: Array | None = None) -> Linear:
    """The fixed design's shares, for exact theory."""
    signal, frame = stage.noiseless.coordinates, stage.projector.fixed.frame[0]
    turn = np.eye(len(signal)) if shares.rotation is None else shares.rotation[0].T
    return Linear(turn @ signal, lambda: turn @ frame, shares.keep[0], shares.readout[0], to_terms)


def shared_steps(stage: Stage, labels: Table, shares_of: Callable[[Frames], Shares]) -> Steps:
    fixed = shares_of(stage.projector.fixed)

    def trace(sets: TrainingSets) -> Traced:
        frames, coordinates, rss, _ = stage.project(sets)
        readout, keep, rotation = fixed if sets.redrawn is None else shares_of(frames)
        if rotation is not None:
            coordinates = rotation.mT @ coordinates
        rss = shrunk_rss(rss[:, None], (1 - keep)[:, :, None], coordinates.mT[:, None])
        rss[rss <= stage.noiseless.exact_below] = 0.0
        rss[~frames.sound] = np.nan
        if sets.redrawn is None:
            return Traced((readout * keep[0][:, None]) @ coordinates[0], by_repetition(rss))
        return Traced((readout @ (keep.mT * coordinates)).T, by_repetition(rss))

    return Steps(labels, trace, stage.at_once(), lambda: [linear_shares(stage, fixed)])
