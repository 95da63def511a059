"""Standard normal draws: NumPy's own values, from a compiled loop when a job is long enough to repay it."""

from functools import cache
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.machine.compiled import worth_compiling

_SECONDS_SAVED_PER_DRAW = 6e-9
_LAYERS = 256
_POSITIONS = 2.0**52  # within a layer
_WORD = 2**64


class Ziggurat(NamedTuple):
    """The layers of Marsaglia and Tsang (2000). Layer 0 is the base with the tail, and layer 1 the top."""

    steps: Array  # the width of one position; the second half is for the negative sign
    inside: Array  # positions below this lie under the layer above, and so under the density
    heights: Array  # the density at each layer's edge, up to its constant


@cache
def _ziggurat() -> Ziggurat:
    """Read off NumPy, so that the two agree to the last bit: a draw at position 1 is its layer's step."""
    source = np.random.SFC64(0)  # its next word is the sum of the first, second and fourth of its state
    rng, state, steps = np.random.Generator(source), source.state, np.empty(_LAYERS)
    for layer in range(_LAYERS):
        state["state"]["state"] = np.array([1 << 9 | layer, 0, 2**59, 0], np.uint64)
        source.state = state
        steps[layer] = rng.standard_normal()
    inside = np.roll(steps, 1) / steps * _POSITIONS
    heights = np.exp(-0.5 * (steps * _POSITIONS) ** 2)
    inside[1], heights[0] = 0.0, 1.0
    return Ziggurat(np.concatenate([steps, -steps]), inside.astype(np.int64), heights)


def standard_normal(rng: "np.random.Generator", shape: tuple[int, ...], planned: float = 0) -> Array:
    """What `rng.standard_normal` gives, with `rng` left in the same state. `planned` is for the whole job."""
    if not planned or not worth_compiling(f"{__package__}.kernels", planned * _SECONDS_SAVED_PER_DRAW, 0.0):
        return rng.standard_normal(shape)
    from lsqlab.simulation.kernels import fill_normal

    out, state = np.empty(shape), dict(rng.bit_generator.state)
    pcg = state["state"]
    words = np.array([*divmod(pcg["state"], _WORD), *divmod(pcg["inc"], _WORD)], np.uint64)
    fill_normal(words, *_ziggurat(), out.reshape(-1))
    pcg["state"] = int(words[0]) * _WORD + int(words[1])
    rng.bit_generator.state = state
    return out
