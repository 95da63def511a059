"""1, then the sine and cosine of each harmonic. The period is the domain."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design, constant_plus, unit_interval


def fourier(data: Dataset, size: int) -> Design:
    domain = data.domain

    def waves(x: Array) -> Array:
        turn = np.exp(2j * np.pi * unit_interval(x, domain))
        out, wave = np.empty((size // 2 * 2, len(x))), turn
        for k in range(size // 2):  # a product is many times cheaper than a sine, and as exact
            out[2 * k], out[2 * k + 1] = wave.imag, wave.real
            wave = wave * turn
        return out[: size - 1]

    return constant_plus([f"{'cos' if j % 2 else 'sin'}{j // 2 + 1}" for j in range(size - 1)], waves)
