"""The arithmetic of the spline's two information filters. It runs on floats or arrays, compiled or not.

The state is (f, f′). Over a gap t it moves by [[1, t], [0, 1]] and gains the covariance
rate·[[t³/3, t²/2], [t²/2, t]], where rate = 1/λ (Wecker and Ansley, JASA 78, 1983). A filter carries

    (a, b, c, e, f, det, u, v):  J = [[a, b], [b, c]],  η = (e, f),  det = |J|,  (u, v) = det·mean.

Since b ≤ 0, the matrix and its determinant are updated without cancellation, and nothing divides by
a gap: ties need no special case. The filter from the right is the same one, run on mirrored x.
A point enters with its weight w and its pull w·y.
"""

from typing import Any, TypeAlias

State: TypeAlias = tuple[Any, Any, Any, Any, Any, Any, Any, Any]
SIZE = 8


def step(state: State, weight: Any, pull: Any, gap: Any, rate: Any) -> State:
    """Take in a point, then cross the gap to the next one."""
    a, b, c, e, f, det, u, v = state
    a = a + weight
    e = e + pull
    det = det + weight * c
    u = u + pull * c
    v = v + (weight * f - pull * b)
    linear = rate * gap
    square = linear * (gap * 0.5)
    cube = linear * (gap * gap * (1 / 3))
    moved_b = b - gap * a
    shrink = 1 / (1 + (cube * a + linear * (c - gap * b)) + det * (square * square * (1 / 3)))
    moved_u = u + gap * v
    return (
        (a + det * linear) * shrink,
        (moved_b - det * square) * shrink,
        (c - gap * (b + moved_b) + det * cube) * shrink,
        (e + (linear * moved_u - square * v)) * shrink,
        (f - gap * e + (cube * v - square * moved_u)) * shrink,
        det * shrink,
        moved_u * shrink,
        v * shrink,
    )


def meet(left: State, right: State) -> tuple[Any, Any, Any]:
    """(c, det, u): from all the other points, f here has mean u/det and variance c/det."""
    a, b, c, e, f, det, u, _ = left
    a2, b2, c2, e2, f2, det2, u2, _ = right
    return (
        c + c2,
        (det + det2) + (a * c2 + a2 * c) + 2 * (b * b2),
        (u + u2) + (c * e2 + c2 * e) + (b * f2 + b2 * f),
    )


def posterior(c: Any, det: Any, u: Any, weight: Any, pull: Any) -> tuple[Any, Any, Any, Any]:
    """With the point itself: the mean, its variance, 1 − leverage, and weight·residual."""
    share = 1 / (det + weight * c)
    return (u + pull * c) * share, c * share, det * share, (pull * det - weight * u) * share


def derivatives(
    left: State, right: State, weight: Any, pull: Any, rate: Any, mean: Any, whole: Any
) -> tuple[Any, Any]:
    """f′ and f″ at a point, given its posterior mean and the determinant `whole` that includes it."""
    a, b, c, e, f, _, _, v = left
    a2, b2, _, e2, f2, _, _, v2 = right
    own = weight * (f - f2) - pull * (b - b2)
    slope = ((v - v2) + (a2 * f - a * f2) + (b2 * e - b * e2) + own) / whole
    return slope, (b * mean + c * slope - f) * rate


def losses(
    c: Any, det: Any, u: Any, weight: Any, pull: Any, count: Any, within: Any
) -> tuple[Any, Any, Any, Any]:
    """What `count` tied rows of equal weight add to RSS, PRESS, df and residual df.

    `weight` and `pull` are their totals, and `within` is their weighted sum of squares about their mean.
    """
    share = 1 / (det + weight * c)
    miss = ((pull / weight) * det - u) * share
    rss = within + weight * (miss * miss)
    room = (det + (weight - weight / count) * c) * share
    return rss, rss / (room * room), weight * c * share, count * room
