"""The compiled loop of long simulations: NumPy's normal draws from its PCG64 stream, bit for bit.

A word of 64 bits gives a layer of the ziggurat (8 bits), a sign (1) and a position (52). NumPy branches on
the sign, which no processor can predict. Here the sign is part of a table's index, and the generator's
128-bit state stays in registers as two words, high and low.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from lsqlab.arrays import Array
from lsqlab.machine.compiled import inline, kernel

_MULTIPLIER_HIGH, _MULTIPLIER_LOW = np.uint64(2549297995355413924), np.uint64(4865540595714422341)
_TAIL = 3.6541528853610088  # where the base layer ends
_TAIL_INVERSE = 0.27366123732975828
_U = np.uint64


@intrinsic  # type: ignore[untyped-decorator]
def _high_product(_: Any, first: Any, second: Any) -> Any:
    """The upper 64 bits of a product, which is one instruction, but has no spelling in Python."""

    def build(context: Any, builder: Any, signature: Any, words: Any) -> Any:
        word = words[0].type
        wide = type(word)(128)
        product = builder.mul(*(builder.zext(each, wide) for each in words))
        return builder.trunc(builder.lshr(product, wide(64)), word)

    return types.uint64(types.uint64, types.uint64), build


@inline
def _step(high: Any, low: Any, add_high: Any, add_low: Any) -> tuple[Any, Any, Any]:
    """state·multiplier + increment, and the word that it gives (O'Neill 2014, XSL RR)."""
    high = _high_product(low, _MULTIPLIER_LOW) + low * _MULTIPLIER_HIGH + high * _MULTIPLIER_LOW + add_high
    low = low * _MULTIPLIER_LOW + add_low
    high += _U(low < add_low)
    folded, turn = high ^ low, high >> _U(58)
    return high, low, (folded >> turn) | (folded << ((_U(64) - turn) & _U(63)))


@inline
def _uniform(word: Any) -> float:
    return float(np.int64(word >> _U(11))) * 2.0**-53


@kernel("void(u8[::1], f8[::1], i8[::1], f8[::1], f8[::1])")
def fill_normal(state: Array, steps: Array, inside: Array, heights: Array, out: Array) -> None:
    """`state` is the generator's state and increment, as four words. It is advanced."""
    high, low, add_high, add_low = state[0], state[1], state[2], state[3]
    filled, count = _U(0), _U(len(out))
    while filled < count:
        high, low, word = _step(high, low, add_high, add_low)
        layer, position = word & _U(255), np.int64(word >> _U(9) & _U(2**52 - 1))
        out[filled] = value = position * steps[word & _U(511)]
        if position < inside[layer]:  # 98.5% of the words
            filled += _U(1)
        elif layer:
            high, low, word = _step(high, low, add_high, add_low)
            height = (heights[layer - _U(1)] - heights[layer]) * _uniform(word) + heights[layer]
            filled += _U(height < math.exp(-0.5 * value * value))
        else:
            beyond = bound = 0.0
            while 2 * bound <= beyond * beyond:
                high, low, word = _step(high, low, add_high, add_low)
                beyond = -_TAIL_INVERSE * math.log1p(-_uniform(word))
                high, low, word = _step(high, low, add_high, add_low)
                bound = -math.log1p(-_uniform(word))
            out[filled] = -(_TAIL + beyond) if position >> 8 & 1 else _TAIL + beyond
            filled += _U(1)
    state[0], state[1] = high, low
