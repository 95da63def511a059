"""The error of averaging a rough function over sampled test points, which more repetitions do not lessen.

The points come in parts, and the spread of the parts' averages measures it. Each part fills the others' gaps,
so that errs on the large side: hardly for nearest neighbours, and severalfold for a smooth function.
"""

from collections.abc import Iterable

import numpy as np

from lsqlab.arrays import Array
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.model import LinearModel, TermsModel
from lsqlab.estimators.stage import TestPoints
from lsqlab.simulation.quadrature import PARTS

POINTS_FOR_STEPS = 2048  # along one x, they average the error of nearest neighbours to about 0.3%


def is_curved(estimators: Iterable[Estimator]) -> bool:
    """Whether any may fit more than a combination of the design's terms."""
    return not all(issubclass(each.model_type, LinearModel | TermsModel) for each in estimators)


def fewest_points(estimators: Iterable[Estimator]) -> int:
    """A curved fit to the terms may jump from point to point, as neighbours and trees do."""
    return POINTS_FOR_STEPS if is_curved(each for each in estimators if each.takes != "x") else 0


def is_sampled(test: TestPoints, estimator: Estimator) -> bool:
    """Whether the test points give its error only as a sample would."""
    return test.sampled and (is_curved([estimator]) or not test.suits_terms)


def points_error(values: Array, test: TestPoints) -> Array:
    """The standard error of the average of values (..., T). Each half of the points is in parts."""
    centred = (values - (values @ test.weights)[..., None]) * test.weights
    sums = centred.reshape(*values.shape[:-1], 2, PARTS, -1).sum(axis=(-3, -1))
    error: Array = np.sqrt(np.vecdot(sums, sums) * PARTS / (PARTS - 1))
    return error
