"""Running the two filters over sorted points: in NumPy when small, compiled when large, to the same bits.

`gaps` has one more entry than there are points: gaps[i] lies before point i, and both ends are 0.
"""

from typing import Any

import numpy as np

from lsqlab.arrays import Array
from lsqlab.linalg.spline import steps
from lsqlab.machine.compiled import worth_compiling
from lsqlab.machine.parallel import on_threads, slices

MEAN, VARIANCE, POSTERIOR = 1, 2, 4  # how many outputs `smooth` gives
_SECONDS_PER_STEP = 25e-6
_SECONDS_PER_LANE_STEP = 6e-8
_FLOATS_GAIN = 10  # how much quicker a step is on Python's floats than on arrays
NUMBERS_AT_ONCE = 2**18
WORTH_THREADS = 10_000  # points


def expect(points: int, lanes: int, passes: int = 1) -> Any:
    """The compiled kernels if this much work repays loading them, or else None."""
    seconds = passes * points * (_SECONDS_PER_STEP + lanes * _SECONDS_PER_LANE_STEP)
    # Discounted, since the first use ever also compiles. A forecast of several passes runs nothing yet.
    if not worth_compiling(f"{__package__}.kernels", seconds / 4, seconds / 2 * (passes == 1)):
        return None
    from lsqlab.linalg.spline import kernels

    return kernels


def both_filters(gaps: Array, weights: Array, pulls: Array, rates: Array) -> tuple[Any, Any]:
    """The states from the left and from the right. Inputs are (points, lanes), or broadcast to that."""
    count, lanes = len(weights), len(rates)

    def paired(values: Array, ahead: int = 0) -> Array:
        both = np.stack([values[ahead:], values[::-1][ahead:]], axis=1)
        return np.broadcast_to(both, (count, 2, lanes)).reshape(count, 2 * lanes)

    trail = np.zeros((count + 1, steps.SIZE, 2 * lanes))
    state: Any = tuple(trail[0])
    both_rates = np.tile(rates, 2)
    for i, (weight, pull, gap) in enumerate(zip(paired(weights), paired(pulls), paired(gaps, 1)), start=1):
        trail[i] = state = steps.step(state, weight, pull, gap, both_rates)[0]
    states = trail[:-1].transpose(1, 0, 2)
    return tuple(states[:, :, :lanes]), tuple(states[:, ::-1, lanes:])


def smooth(gaps: Array, weights: Array, pulls: Array, rates: Array, outputs: int) -> Array:
    """The first `outputs` of `steps.posterior`: (outputs, problems, points).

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
        others = steps.meet(*both_filters(gaps[part].T, weight, pull, rates[part]))
        out[:, part] = np.array(steps.posterior(*others, weight, pull)[:outputs]).mT

    parts = slices(problems, max(1, NUMBERS_AT_ONCE // count))
    list(on_threads(fill, parts, worthwhile=kernels is not None))
    return out


def states_before(gaps: Array, weights: Array, pulls: Array, rate: float, places: Array) -> Array:
    """One filter's state as it arrives at each of the rising `places`: (places, SIZE)."""
    if (kernels := expect(len(weights) // _FLOATS_GAIN, 1)) is not None:
        found: Array = kernels.states_before(gaps, weights, pulls, rate, places)
        return found
    trail: list[steps.State] = [(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)]
    for weight, pull, gap in zip(weights[: places[-1]].tolist(), pulls.tolist(), gaps[1:].tolist()):
        trail.append(steps.step(trail[-1], weight, pull, gap, rate)[0])
    return np.array(trail).take(places, axis=0)
