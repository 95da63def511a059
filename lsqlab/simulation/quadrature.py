"""Weighted points that stand for a distribution of x."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array
from lsqlab.machine.memory import require_memory
from lsqlab.streams import Purpose, stream

PARTS = 8  # of Sobol's points, each evenly spread by itself: more would each be too coarse
_PANEL = 32
_FINEST = 4096  # points that coarser panels are checked against; half as many average a step to about 0.1%
_TREND = 4  # the degree of a polynomial that any fit may follow, so that its size must not hide the rest
_RESOLVED = 3e-4  # of that rest's mean square, which can be twenty times a good fit's error
_ROUNDING = 1e-20  # of a function's mean square: a smaller rest is the rounding of a polynomial
_STEP_PROBES = 1024  # intervals in which a step is sought
_ZOOM = 8  # parts of each, over which a continuous function spreads its change
_NORMAL_REACH = 8.5  # standard deviations, beyond which lies under 10⁻¹⁶ of a normal
_SOBOL_BITS = 30
_PAIRS_PER_COLUMN = 8  # a part with fewer would lose its tails if it were given the exact moments by itself
_COPIES = 12  # of half the points, as they are rounded up in number, whitened, mirrored and correlated


class Rule(NamedTuple):
    inputs: Array  # (columns, T)
    weights: Array  # they sum to 1


@cache
def _gauss_legendre() -> tuple[Array, Array]:
    nodes, weights = np.polynomial.legendre.leggauss(_PANEL)
    return nodes, weights


def uniform_rule(domain: tuple[float, float], count: int) -> Rule:
    """Gauss-Legendre panels, with at least `count` points in all."""
    (nodes, shares), panels = _gauss_legendre(), -(-count // _PANEL)
    position = (np.arange(panels)[:, None] + (nodes + 1) / 2).reshape(1, -1) / panels
    return Rule(domain[0] + position * (domain[1] - domain[0]), np.tile(shares / 2 / panels, panels))


def resolving(rule_of: Callable[[int], Rule], count: int, function: Callable[[Array], Array]) -> Rule:
    """The rule for one x of `count` points, doubled until it sees the function's wiggles and steps."""
    fine = rule_of(_FINEST)
    middle, reach, values = fine.inputs.mean(), np.ptp(fine.inputs), function(fine.inputs)

    def powers(rule: Rule) -> Array:
        return np.polynomial.polynomial.polyvander((rule.inputs[0] - middle) / reach, _TREND)

    basis = powers(fine)
    weighted = basis.T * fine.weights
    trend = np.linalg.solve(weighted @ basis, weighted @ values)
    square = fine.weights @ (values - basis @ trend) ** 2
    rule = rule_of(count)
    while 2 * count < _FINEST and square > _ROUNDING * (fine.weights @ values**2):
        rest = function(rule.inputs) - powers(rule) @ trend
        if max(abs(rule.weights @ rest**2 / square - 1), abs(rule.weights @ rest) / square**0.5) < _RESOLVED:
            break
        count *= 2
        rule = rule_of(count)
    return rule


def has_step(functions: Callable[[Array], Array], rule: Rule) -> bool:
    """Whether any of the functions (k, m) of one x jumps within the rule's range.

    On a finer grid, the largest change between neighbours shrinks unless it is a step.
    """
    values = functions(np.linspace(rule.inputs.min(), rule.inputs.max(), _ZOOM * _STEP_PROBES + 1)[None])
    fine, coarse = (np.abs(np.diff(values[:, ::stride])).max(axis=1) for stride in (1, _ZOOM))
    return bool(np.any(fine > coarse / 2))


def in_parts(count: int) -> int:
    """Rounded up to fill two halves of `PARTS` parts each."""
    return count + -count % (2 * PARTS)


def rule_of_rows(inputs: Array, count: int, seed: int) -> Rule:
    """Every row, or `count` at random: every k-th could meet the same month of each year."""
    if inputs.shape[1] > (count := in_parts(count)):
        inputs = inputs[:, stream(seed, Purpose.POPULATION).choice(inputs.shape[1], count, replace=False)]
    return Rule(inputs, np.full(inputs.shape[1], 1 / inputs.shape[1]))


def normal_rule(columns: int, count: int, linear: bool, seed: int) -> Rule:
    """At least `count` points for independent standard normals, with exactly their first three moments.

    That is all that the square of a `linear` function needs. For any other, the points are spread evenly,
    in `PARTS` parts, and the seed shifts them.
    """
    if columns == 1:
        inputs, shares = uniform_rule((-_NORMAL_REACH, _NORMAL_REACH), count)
        weights = shares * np.exp(-(inputs[0] ** 2) / 2)
        return Rule(inputs, weights / weights.sum())
    pairs = max(-(-count // 2), 2 * columns)  # twice the columns keeps their moments well conditioned
    require_memory(_COPIES * columns * pairs, f"Averaging over {columns:,} predictors", "Use fewer.")
    if linear:
        half = _whitened(stream(0, Purpose.POPULATION).standard_normal((columns, pairs)), np.ones(pairs))
    else:
        parts = _spread_evenly(columns, pairs, stream(seed, Purpose.POPULATION))
        if len(parts[0].weights) >= _PAIRS_PER_COLUMN * columns:
            half = _joined([_whitened(*part) for part in parts])
        else:
            half = _whitened(*_joined(parts))
    return Rule(np.concatenate([half.inputs, -half.inputs], axis=1), np.tile(half.weights / 2, 2))


def _whitened(inputs: Array, weights: Array) -> Rule:
    weights = weights / weights.sum()
    return Rule(np.linalg.solve(np.linalg.cholesky((inputs * weights) @ inputs.T), inputs), weights)


def _joined(parts: list[Rule]) -> Rule:
    inputs, weights = (np.concatenate(each, axis=-1) for each in zip(*parts))
    return Rule(inputs, weights / weights.sum())


def _spread_evenly(columns: int, count: int, rng: "np.random.Generator") -> list[Rule]:
    """Sobol's points with a digital shift. They follow a wider normal, to see the tails, with weights."""
    from scipy.special import ndtri
    from scipy.stats import qmc

    net = qmc.Sobol(columns, scramble=False, bits=_SOBOL_BITS).random_base2((count - 1).bit_length())
    cells = (net.T * 2**_SOBOL_BITS).astype(np.int64) ^ rng.integers(2**_SOBOL_BITS, size=(columns, 1))
    widening = 1 + 1 / columns  # any more, and a few points would carry most of the weight
    inputs = widening * ndtri((cells + 0.5) / 2**_SOBOL_BITS)
    weights = np.exp(-(1 - widening**-2) / 2 * np.sum(inputs**2, axis=0))
    return list(map(Rule, np.split(inputs, PARTS, axis=1), np.split(weights, PARTS)))
