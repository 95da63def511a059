"""The compiled loop of long simulations."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.machine.compiled import kernel


@kernel()
def fill_normal(rng: np.random.Generator, out: Array) -> None:
    for i in range(len(out)):
        out[i] = rng.standard_normal()
