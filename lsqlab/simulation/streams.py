"""The random streams. Each purpose and block has its own, so no result depends on the order of work."""

from enum import IntEnum

import numpy as np

from lsqlab.arrays import Array
from lsqlab.machine.compiled import worth_compiling

_BLOCK_NUMBERS = 2**17
_SECONDS_SAVED_PER_DRAW = 6e-9


class Purpose(IntEnum):
    NOISE = 0
    FOLDS = 1
    NEW_X = 2
    TEST_NOISE = 3
    TEST_POINTS = 4
    PREDICTORS = 5
    NEW_PREDICTORS = 6
    POPULATION = 7


def stream(seed: int, purpose: Purpose, block: int = 0) -> "np.random.Generator":
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(purpose), block)))


def block_size(n: int) -> int:
    """Repetitions in a block. It depends on n alone."""
    return max(1, _BLOCK_NUMBERS // n)


def random_folds(seed: int, n: int, count: int) -> list[Array]:
    """The rows of each fold, in order. Sizes differ by one at most."""
    labels = np.tile(np.arange(count, dtype=np.uint16), n // count + 1)[:n]
    stream(seed, Purpose.FOLDS).shuffle(labels)
    ends = np.cumsum(n // count + (np.arange(count) < n % count))
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])


def standard_normal(rng: "np.random.Generator", shape: tuple[int, ...], planned: float = 0) -> Array:
    """NumPy's own draws; compiled, which is three times as fast, if `planned` draws in all repay that."""
    if not planned or not worth_compiling(f"{__package__}.kernels", planned * _SECONDS_SAVED_PER_DRAW, 0.0):
        return rng.standard_normal(shape)
    from lsqlab.simulation.kernels import fill_normal

    out = np.empty(shape)
    fill_normal(rng, out.reshape(-1))
    return out
