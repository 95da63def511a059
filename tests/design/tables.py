"""Datasets made directly from columns, so that designs are tested apart from the reader."""

import numpy as np

from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset, Schema, Variable
from lsqlab.design import build_design
from lsqlab.linalg.least_squares import least_squares


def dataset(columns, weights=None):
    variables, inputs = [], []
    for name, values in columns.items():
        values = np.asarray(values)
        if name != "y" and values.dtype.kind == "U":
            levels, codes = np.unique(values, return_inverse=True)
            variables.append(Variable(name, "factor", levels=tuple(levels.tolist())))
            inputs.append(codes)
        elif name != "y":
            variables.append(Variable(name))
            inputs.append(values)
    inputs = np.array(inputs, float)
    schema = Schema(tuple(variables), {variable.name: at for at, variable in enumerate(variables)})
    y = np.asarray(columns.get("y", np.zeros(inputs.shape[1])), float)
    return Dataset(inputs, y, np.arange(1, len(y) + 1), (inputs[0].min(), inputs[0].max()), schema, weights)


def mixed(seed=0, n=80):
    """Three number columns, one of them far from zero, and three factors."""
    rng = np.random.default_rng(seed)
    numbers = {"x": rng.uniform(1, 3, n), "z": rng.normal(size=n), "u": rng.uniform(20, 30, n)}
    factors = {
        "g": rng.choice(list("abc"), n),
        "h": rng.choice(list("pq"), n),
        "k": rng.choice(list("rstu"), n),
    }
    return numbers | factors | {"y": rng.normal(size=n)}


def design_of(data, size=None, **keys):
    return build_design(Settings(**keys), data, size)


def fit_of(data, **keys):
    return least_squares(design_of(data, **keys), data)
