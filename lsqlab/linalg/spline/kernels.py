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
_ROW, _ROWS = (f"Array(f8, {dimensions}, 'A', readonly=True)" for dimensions in (1, 2))

step, meet, posterior = inline(steps.step), inline(steps.meet), inline(steps.posterior)
derivatives, losses = inline(steps.derivatives), inline(steps.losses)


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


@kernel(f"({_ROWS}, {_ROW}, f8[::1])")
def inward(points: Array, gaps: Array, rates: Array) -> Array:
    """The filter's state at the start of each chunk of points, and after the last point."""
    count = points.shape[1]
    checkpoints = np.zeros(((count + CHUNK - 1) // CHUNK + 1, STRIDE))
    state = np.zeros(STRIDE)
    for i in range(count):
        if i % CHUNK == 0:
            _copy(state, checkpoints[i // CHUNK])
        weight, pull, gap = points[0, i], points[1, i], gaps[i + 1]
        for lane in range(len(rates)):
            _save(state, lane, LANES, step(_load(state, lane, LANES), weight, pull, gap, rates[lane]))
    _copy(state, checkpoints[-1])
    return checkpoints


@kernel(f"({_ROWS}, {_ROW}, f8[::1], f8[:, ::1], f8[::1])")
def outward(points: Array, gaps: Array, rates: Array, checkpoints: Array, arriving: Array) -> Array:
    """Sum the losses as the other half's filter comes back over these points: 4 runs of LANES."""
    count = points.shape[1]
    trail, state = np.empty((CHUNK, STRIDE)), np.empty(STRIDE)
    # The arriving state and the sums share one array at fixed offsets, which lets the compiler vectorise.
    work = np.zeros(STRIDE + 4 * LANES)
    _copy(arriving, work)
    for start in range((count - 1) // CHUNK * CHUNK, -1, -CHUNK):
        stop = min(start + CHUNK, count)
        _copy(checkpoints[start // CHUNK], state)
        for i in range(start, stop):
            weight, pull, gap = points[0, i], points[1, i], gaps[i + 1]
            _copy(state, trail[i - start])
            for lane in range(len(rates)):
                _save(state, lane, LANES, step(_load(state, lane, LANES), weight, pull, gap, rates[lane]))
        for i in range(stop - 1, start - 1, -1):
            weight, pull, tied, within = points[0, i], points[1, i], points[2, i], points[3, i]
            gap, here = gaps[i], trail[i - start]
            for lane in range(len(rates)):
                c, det, u = meet(_load(here, lane, LANES), _load(work, lane, LANES))
                rss, press, df, residual_df = losses(c, det, u, weight, pull, tied, within)
                work[STRIDE + lane] += rss
                work[STRIDE + LANES + lane] += press
                work[STRIDE + 2 * LANES + lane] += df
                work[STRIDE + 3 * LANES + lane] += residual_df
            for lane in range(len(rates)):
                _save(work, lane, LANES, step(_load(work, lane, LANES), weight, pull, gap, rates[lane]))
    return work[STRIDE:]


@kernel(f"({_ROWS}, {_ROWS}, {_ROWS}, {_ROW}, f8[::1], f8[:, :, :])")
def smooth(gaps: Array, weights: Array, pulls: Array, rates: Array, trail: Array, out: Array) -> None:
    """Fill `out` (outputs, problems, points), one problem at a time."""
    outputs, problems, count = out.shape
    for p in range(problems):
        rate = rates[p]
        left = right = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
        for i in range(count):
            _save(trail, i * SIZE, 1, left)
            left = step(left, weights[p, i], pulls[p, i], gaps[p, i + 1], rate)
        for i in range(count - 1, -1, -1):
            weight, pull, left = weights[p, i], pulls[p, i], _load(trail, i * SIZE, 1)
            c, det, u = meet(left, right)
            found = posterior(c, det, u, weight, pull)
            for k in range(min(outputs, 4)):
                out[k, p, i] = found[k]
            if outputs > 4:
                out[4, p, i], out[5, p, i] = derivatives(
                    left, right, weight, pull, rate, found[0], det + weight * c
                )
            right = step(right, weight, pull, gaps[p, i], rate)
