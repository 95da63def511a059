"""The random streams. Each purpose and block has its own, so no result depends on the order of work."""

from enum import IntEnum

import numpy as np

from lsqlab.arrays import Array

USUAL_FOLDS = 10


class Purpose(IntEnum):
    """The numbers are part of every saved result: add to them, and never change one."""

    NOISE = 0
    FOLDS = 1
    NEW_X = 2
    TEST_NOISE = 3
    TEST_POINTS = 4
    PREDICTORS = 5
    NEW_PREDICTORS = 6
    POPULATION = 7
    BOOTSTRAP = 100
    CHECKS = 101


def stream(seed: int, purpose: Purpose, block: int = 0) -> "np.random.Generator":
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(purpose), block)))


def random_folds(seed: int, n: int, count: int) -> list[Array]:
    """The rows of each fold, in order. Sizes differ by one at most."""
    labels = np.tile(np.arange(count, dtype=np.uint16), n // count + 1)[:n]
    stream(seed, Purpose.FOLDS).shuffle(labels)
    ends = np.cumsum(n // count + (np.arange(count) < n % count))
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])
