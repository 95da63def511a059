"""A model's curve along its one numeric input: a single one, or one for each group of its factors."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.dataset import Dataset, Variable
from lsqlab.design.design import Design
from lsqlab.estimators.predictor import Predictor
from lsqlab.groups import numbered

MOST_POINTS = 25_601
MOST_GROUPS = 50  # far more than a picture can tell apart
_PROBE = 0.381966  # of a step; irrational, so that no period of the model hides both there and on the grid
_UNSEEN = 0.005  # of the curve's range: about a line's width in a picture
_MOST_STEPS = 0.9  # the share of steps that must be so well drawn; a jump or a pole never is


def resolving_grid(
    predictor: Predictor, inputs: Array, along: int, ends: tuple[float, float], count: int
) -> Array:
    """Even values of one input, with the others as in `inputs`: `count`, or more if the curve needs them."""
    while True:
        grid = np.linspace(*ends, count)
        rows = np.repeat(inputs[:, None], 2 * count - 1, axis=1)
        rows[along] = np.r_[grid, grid[:-1] + _PROBE * np.diff(grid)]
        drawn, between = np.split(predictor.predict(rows).mean, [count])
        misses = np.abs(between - drawn[:-1] - _PROBE * np.diff(drawn))
        values = np.r_[drawn, between]
        misses, values = misses[np.isfinite(misses)], values[np.isfinite(values)]
        if not len(misses) or 2 * count - 1 > MOST_POINTS:
            return grid
        if np.quantile(misses, _MOST_STEPS) <= _UNSEEN * np.ptp(values) + 1e-12 * np.abs(values).max():
            return grid
        count = 2 * count - 1


def continuous_inputs(data: Dataset, design: Design | None) -> list[int]:
    discrete = frozenset() if design is None else design.discrete
    return [
        at for at, each in enumerate(data.schema.variables) if each.kind != "factor" and at not in discrete
    ]


def grouping(data: Dataset, design: Design | None) -> tuple[int, Array, Array] | None:
    """With one number among factors: its position, each row's group from 0, and the groups' labels."""
    continuous = continuous_inputs(data, design)
    if len(continuous) != 1 or len(data.inputs) == 1:
        return None
    groups, labels = np.zeros(data.n, np.intp), [""]
    for at, variable in enumerate(data.schema.variables):
        if at in continuous:
            continue
        values, codes = numbered(data.inputs[at])
        pairs, groups = (
            numbered(groups * len(values) + codes) if len(labels) > 1 else (np.arange(len(values)), codes)
        )
        if len(pairs) > MOST_GROUPS:
            return None
        names = [_level(variable, value) for value in values]
        labels = [f"{labels[pair // len(values)]}, {names[pair % len(values)]}" for pair in pairs]
    return continuous[0], groups, np.array([label.removeprefix(", ") for label in labels])


def _level(variable: Variable, value: float) -> str:
    """A level that is only a number says little without its column's name."""
    level = variable.levels[int(value)] if variable.kind == "factor" else f"{value:.15g}"
    return level if any(map(str.isalpha, level)) else f"{variable.name} = {level}"
