"""Selection done the slow way: every subset, and every fold, fitted from scratch by NumPy."""

from itertools import combinations

import numpy as np


def rss_of(matrix, y, columns):
    part = matrix[:, list(columns)]
    return np.sum((y - part @ np.linalg.lstsq(part, y, rcond=1e-11)[0]) ** 2)


def best(matrix, y, groups):
    """For each b, the columns of the best model. Column 0 is the constant."""
    subsets = [
        [0, *(j for group in some for j in group)]
        for k in range(len(groups) + 1)
        for some in combinations(groups, k)
    ]
    ranked = sorted(subsets, key=lambda columns: -rss_of(matrix, y, columns))
    return dict(sorted({len(columns): columns for columns in ranked}.items()))


def forward(matrix, y, groups):
    columns, left, found = [0], list(groups), {1: [0]}
    while left:
        now = rss_of(matrix, y, columns)
        group = max(left, key=lambda group: (now - rss_of(matrix, y, [*columns, *group])) / len(group))
        left.remove(group)
        columns = sorted([*columns, *group])
        found[len(columns)] = columns
    return found


def nested(matrix, y, groups):
    return {end: list(range(end)) for end in [1, *(group[-1] + 1 for group in groups)]}


SEARCHES = {"nested": nested, "forward": forward, "best": best}


def held_out(search, matrix, y, groups, folds, sizes):
    """Each row's error (sizes, n), under the largest model of at most each size that the other folds find."""
    errors = np.empty((len(sizes), len(y)))
    for fold in folds:
        train, target = np.delete(matrix, fold, axis=0), np.delete(y, fold)
        found = SEARCHES[search](train, target, groups)
        for at, size in enumerate(sizes):
            columns = found[max(b for b in found if b <= size)]
            errors[at, fold] = (
                y[fold] - matrix[np.ix_(fold, columns)] @ np.linalg.lstsq(train[:, columns], target)[0]
            )
    return errors


def singly(count):
    return [[j] for j in range(1, count + 1)]


def table_of(seed, n, count, shared=0.7):
    """Correlated predictors in mixed units, with weights; and their design."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, count)) + shared * rng.normal(size=(n, 1))
    y = 3 + x @ (rng.normal(size=count) * (rng.random(count) < 0.5)) + rng.normal(size=n)
    x = x * 10.0 ** rng.integers(-2, 3, count) + 1
    names = [f"v{j}" for j in range(1, count + 1)]
    data = dict(zip(names, x.T)) | {"y": y, "w": rng.uniform(0.2, 3, n)}
    return {"data": data, "x": names, "y": "y"}, np.c_[np.ones(n), x], y
