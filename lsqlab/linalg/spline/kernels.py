"""The filters as compiled loops, for large problems. `filters` has the same loops in NumPy."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.linalg.spline import steps
from lsqlab.linalg.spline.steps import SIZE, State
from lsqlab.machine.compiled import inline, kernel

LANES = 32  # penalties filtered side by side, in vector registers
STRIDE = SIZE * LANES
CHUNK = 128  # points between checkpoints: few enough that their states stay in cache
# One signature for every view of the inputs, so that each kernel is compiled once.
_ROW, _ROWS, _STACK = (f"Array(f8, {dimensions}, 'A', readonly=True)" for dimensions in (1, 2, 3))
_POWER = 900.0  # a running product is raised by 2 to this power, exactly, whenever it falls below 1
_RAISE = 2.0**_POWER

step, meet, posterior = inline(steps.step), inline(steps.meet), inline(steps.posterior)
surprise, losses = inline(steps.surprise), inline(steps.losses)


@inline
def _load(store: Array, at: int, apart: int) -> State:
    return (
        store[at],
        store[at + apart],
        store[at + 2 * apart],
        store[at + 3 * apart],
        store[at + 4 * apart],
        store[at + 5 * apart],
        store[at + 6 * apart],
        store[at + 7 * apart],
    )


@inline
def _copy(source: Array, target: Array) -> None:
    for k in range(STRIDE):  # assigning to a slice would take seconds to compile
        target[k] = source[k]


@inline
def _save(store: Array, at: int, apart: int, state: State) -> None:
    store[at], store[at + apart], store[at + 2 * apart], store[at + 3 * apart] = state[:4]
    store[at + 4 * apart], store[at + 5 * apart], store[at + 6 * apart], store[at + 7 * apart] = state[4:]


@kernel(f"({_STACK}, {_ROWS}, f8[:, ::1])")
def inward(points: Array, gaps: Array, rates: Array) -> tuple[Array, Array]:
    """For each problem, the state at the start of each chunk of points; and 11 runs of LANES.

    Those are the state at the last point, the sum of the surprises, and the product of the shrinks as a
    number and a power of 2.
    """
    _, problems, count = points.shape
    checkpoints = np.empty((problems, (count + CHUNK - 1) // CHUNK, STRIDE))
    ends = np.empty((problems, STRIDE + 3 * LANES))
    for p in range(problems):
        work, lanes = np.zeros(STRIDE + 3 * LANES), rates[p]
        for lane in range(LANES):
            work[STRIDE + LANES + lane] = 1.0
        for i in range(count):
            if i % CHUNK == 0:
                _copy(work, checkpoints[p, i // CHUNK])
            weight, pull, gap = points[0, p, i], points[1, p, i], gaps[p, i + 1] if i + 1 < count else 0.0
            for lane in range(len(lanes)):
                state = _load(work, lane, LANES)
                work[STRIDE + lane] += surprise(state, weight, pull)
                state, shrink = step(state, weight, pull, gap, lanes[lane])
                _save(work, lane, LANES, state)
                product = work[STRIDE + LANES + lane] * shrink
                work[STRIDE + LANES + lane] = product * (_RAISE if product < 1 else 1.0)
                work[STRIDE + 2 * LANES + lane] -= _POWER if product < 1 else 0.0
        for k in range(len(work)):
            ends[p, k] = work[k]
    return checkpoints, ends


@kernel(f"({_STACK}, {_ROWS}, f8[:, ::1], f8[:, :, ::1], f8[:, ::1])")
def outward(points: Array, gaps: Array, rates: Array, checkpoints: Array, arriving: Array) -> Array:
    """Sum the losses as the other half's filter comes back over these points: 4 runs of LANES each."""
    _, problems, count = points.shape
    trail, sums = np.empty((CHUNK + 1) * STRIDE), np.empty((problems, 4 * LANES))
    for p in range(problems):
        # The arriving state and the sums share one array at fixed offsets, which lets the compiler vectorise.
        work, lanes = np.zeros(STRIDE + 4 * LANES), rates[p]
        _copy(arriving[p], work)
        for lane in range(len(lanes)):
            _save(work, lane, LANES, step(_load(work, lane, LANES), 0.0, 0.0, gaps[p, count], lanes[lane])[0])
        for start in range((count - 1) // CHUNK * CHUNK, -1, -CHUNK):
            stop = min(start + CHUNK, count)
            _copy(checkpoints[p, start // CHUNK], trail)
            for i in range(start, stop):
                weight, pull, gap = points[0, p, i], points[1, p, i], gaps[p, i + 1]
                pair = trail[(i - start) * STRIDE :]  # this point's state, and room for the next one's
                for lane in range(len(lanes)):
                    state, _ = step(_load(pair, lane, LANES), weight, pull, gap, lanes[lane])
                    _save(pair, STRIDE + lane, LANES, state)
            for i in range(stop - 1, start - 1, -1):
                weight, pull, tied, within = (
                    points[0, p, i],
                    points[1, p, i],
                    points[2, p, i],
                    points[3, p, i],
                )
                gap, here = gaps[p, i], trail[(i - start) * STRIDE :]
                for lane in range(len(lanes)):
                    c, det, u = meet(_load(here, lane, LANES), _load(work, lane, LANES))
                    rss, press, df, residual_df = losses(c, det, u, weight, pull, tied, within)
                    work[STRIDE + lane] += rss
                    work[STRIDE + LANES + lane] += press
                    work[STRIDE + 2 * LANES + lane] += df
                    work[STRIDE + 3 * LANES + lane] += residual_df
                for lane in range(len(lanes)):
                    _save(
                        work, lane, LANES, step(_load(work, lane, LANES), weight, pull, gap, lanes[lane])[0]
                    )
        for k in range(4 * LANES):
            sums[p, k] = work[STRIDE + k]
    return sums


@kernel(f"({_ROWS}, {_ROWS}, {_ROWS}, {_ROW}, f8[::1], f8[:, :, :])")
def smooth(gaps: Array, weights: Array, pulls: Array, rates: Array, trail: Array, out: Array) -> None:
    """Fill `out` (outputs, problems, points), one problem at a time."""
    outputs, problems, count = out.shape
    for p in range(problems):
        rate = rates[p]
        left = right = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
        for i in range(count):
            _save(trail, i * SIZE, 1, left)
            left, _ = step(left, weights[p, i], pulls[p, i], gaps[p, i + 1], rate)
        for i in range(count - 1, -1, -1):
            weight, pull = weights[p, i], pulls[p, i]
            c, det, u = meet(_load(trail, i * SIZE, 1), right)
            found = posterior(c, det, u, weight, pull)
            for k in range(outputs):
                out[k, p, i] = found[k]
            right, _ = step(right, weight, pull, gaps[p, i], rate)


@kernel(f"({_ROW}, {_ROW}, {_ROW}, f8, Array(i8, 1, 'A', readonly=True))")
def states_before(gaps: Array, weights: Array, pulls: Array, rate: float, places: Array) -> Array:
    """One filter's state as it arrives at each of the rising `places`: (places, SIZE)."""
    found, state, start = np.empty(len(places) * SIZE), (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0), 0
    for k in range(len(places)):
        for i in range(start, places[k]):
            state, _ = step(state, weights[i], pulls[i], gaps[i + 1], rate)
        _save(found, k * SIZE, 1, state)
        start = places[k]
    return found.reshape(len(places), SIZE)
