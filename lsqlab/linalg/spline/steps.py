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
TINY = 1e-300  # turns 0/0 into 0


def step(state: State, weight: Any, pull: Any, gap: Any, rate: Any) -> tuple[State, Any]:
    """Take in a point, then cross the gap to the next one. Also the share of |J| that crosses it."""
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
    moved = (
        (a + det * linear) * shrink,
        (moved_b - det * square) * shrink,
        (c - gap * (b + moved_b) + det * cube) * shrink,
        (e + (linear * moved_u - square * v)) * shrink,
        (f - gap * e + (cube * v - square * moved_u)) * shrink,
        det * shrink,
        moved_u * shrink,
        v * shrink,
    )
    return moved, shrink


def surprise(state: State, weight: Any, pull: Any) -> Any:
    """A point's squared error of prediction from those before it, over that error's variance.

    It is 0 until the filter has seen two distinct x, and can predict.
    """
    _, _, c, _, _, det, u, _ = state
    miss = (pull / weight) * det - u
    return weight * (miss * miss) / (det * (det + weight * c) + TINY)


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


def between(left: State, right: State, rate: Any) -> tuple[Any, Any, Any, Any]:
    """Where two filters meet with no point between them: f, its variance, f′ and f″."""
    a, b, c, e, f, _, _, v = left
    a2, b2, _, e2, f2, _, _, v2 = right
    spread, det, u = meet(left, right)
    mean, slope = u / det, ((v - v2) + (a2 * f - a * f2) + (b2 * e - b * e2)) / det
    return mean, spread / det, slope, (b * mean + c * slope - f) * rate


def strain(state: State, mean: Any, slope: Any) -> Any:
    """(s − m)ᵀ·J·(s − m), for s = (mean, slope) and m the filter's own mean, even if J is singular."""
    a, b, _, e, _, det, _, v = state
    return (a * mean + b * slope - e) ** 2 / a + (det * slope - v) ** 2 / (a * det + TINY)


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
