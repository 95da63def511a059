"""Running the two filters over sorted points: in NumPy when small, compiled when large, to the same bits.

`gaps` has one more entry than there are points: gaps[i] lies before point i, and both ends are 0.
"""

from functools import partial
from typing import Any

import numpy as np

from lsqlab.arrays import Array
from lsqlab.linalg.spline import steps
from lsqlab.machine.compiled import worth_compiling
from lsqlab.machine.parallel import on_threads, slices

MEAN, POSTERIOR, DERIVATIVES = 1, 4, 6  # how many outputs `smooth` gives
_SECONDS_PER_STEP = 25e-6
_SECONDS_PER_LANE_STEP = 6e-8
_NUMBERS_AT_ONCE = 2**18


def expect(points: int, lanes: int, passes: int = 1) -> Any:
    """The compiled kernels if this much work repays loading them, or else None."""
    seconds = passes * points * (_SECONDS_PER_STEP + lanes * _SECONDS_PER_LANE_STEP)
    # Discounted, since the first use ever also compiles. A forecast of several passes runs nothing yet.
    if not worth_compiling(f"{__package__}.kernels", seconds / 4, seconds / 2 * (passes == 1)):
        return None
    from lsqlab.linalg.spline import kernels

    return kernels


def _both_filters(gaps: Array, weights: Array, pulls: Array, rates: Array) -> tuple[Any, Any]:
    """The states from the left and from the right. Inputs are (points, lanes), or broadcast to that."""
    count, lanes = len(weights), len(rates)

    def paired(values: Array, ahead: int = 0) -> Array:
        both = np.stack([values[ahead:], values[::-1][ahead:]], axis=1)
        return np.broadcast_to(both, (count, 2, lanes)).reshape(count, 2 * lanes)

    trail = np.zeros((count + 1, steps.SIZE, 2 * lanes))
    state: Any = tuple(trail[0])
    both_rates = np.tile(rates, 2)
    for i, (weight, pull, gap) in enumerate(zip(paired(weights), paired(pulls), paired(gaps, 1)), start=1):
        trail[i] = state = steps.step(state, weight, pull, gap, both_rates)
    states = trail[:-1].transpose(1, 0, 2)
    return tuple(states[:, :, :lanes]), tuple(states[:, ::-1, lanes:])


def loss_sums(points: Array, gaps: Array, rates: Array) -> Array:
    """RSS, PRESS, df and residual df at each rate: (4, L). `points` has the arguments of `steps.losses`."""
    count, middle = points.shape[1], points.shape[1] // 2
    kernels = expect(count, len(rates))
    found = []
    if kernels is None:
        weight, pull, tied, within = points[:, :, None]
        for part in slices(len(rates), max(1, _NUMBERS_AT_ONCE // count)):
            others = steps.meet(*_both_filters(gaps[:, None], weight, pull, rates[part]))
            each = np.array(steps.losses(*others, weight, pull, tied, within))
            found.append(
                each[:, middle - 1 :: -1].cumsum(axis=1)[:, -1] + each[:, middle:].cumsum(axis=1)[:, -1]
            )
        return np.concatenate(found, axis=1)
    # Each half is filtered towards the middle, and then the two filters cross, so two cores share the work.
    halves = [(points[:, :middle], gaps[: middle + 1]), (points[:, ::-1][:, : count - middle], gaps[::-1])]
    run = partial(on_threads, worthwhile=count > 10_000)
    for part in slices(len(rates), kernels.LANES):
        lanes = np.resize(rates[part], -(-len(rates[part]) // 16) * 16)
        sides = [(*half, lanes) for half in halves]
        first, second = run(lambda side: kernels.inward(*side), sides)
        crossed = [(*sides[0], first, second[-1]), (*sides[1], second, first[-1])]
        left, right = run(lambda side: kernels.outward(*side), crossed)
        found.append((left + right).reshape(4, -1)[:, : len(rates[part])])
    return np.concatenate(found, axis=1)


def smooth(gaps: Array, weights: Array, pulls: Array, rates: Array, outputs: int) -> Array:
    """The first `outputs` of `steps.posterior` and `steps.derivatives`: (outputs, problems, points).

    Each input has a leading axis of problems, or broadcasts to one.
    """
    count = weights.shape[-1]
    (problems,) = np.broadcast_shapes(gaps.shape[:-1], weights.shape[:-1], pulls.shape[:-1], rates.shape)
    gaps, rates = np.broadcast_to(gaps, (problems, count + 1)), np.broadcast_to(rates, problems)
    weights, pulls = np.broadcast_to(weights, (problems, count)), np.broadcast_to(pulls, (problems, count))
    out = np.empty((outputs, problems, count))
    kernels = expect(count, problems)

    def fill(part: slice) -> None:
        if kernels is not None:
            trail = np.empty(count * steps.SIZE)
            kernels.smooth(gaps[part], weights[part], pulls[part], rates[part], trail, out[:, part])
            return
        weight, pull = weights[part].T, pulls[part].T
        left, right = _both_filters(gaps[part].T, weight, pull, rates[part])
        c, det, u = steps.meet(left, right)
        found: list[Array] = list(steps.posterior(c, det, u, weight, pull))
        if outputs > POSTERIOR:
            found += steps.derivatives(left, right, weight, pull, rates[part], found[0], det + weight * c)
        out[:, part] = np.array(found[:outputs]).mT

    parts = slices(problems, max(1, _NUMBERS_AT_ONCE // count))
    list(on_threads(fill, parts, worthwhile=kernels is not None))
    return out
