"""Reweighting a few points so that they average the products of some functions as a great many points do.

The squared error of a linear fit is a combination of the products of the terms and the truth, so matching
those gives every such fit the accuracy of the larger rule at the cost of the smaller. The new weights are
w·exp(λᵀ·products), which are positive and the nearest in entropy (raking: Deville and Särndal 1992).
"""

from collections.abc import Callable

import numpy as np

from lsqlab.arrays import Array, triangular
from lsqlab.simulation.quadrature import Rule

MOST_FUNCTIONS = (
    36  # they have 666 products, which 4,096 points can match without a few taking all the weight
)
_DEPENDENT = 1e-7  # a combination this small beside its functions adds only its square to an error
_MOST_STEPS = 30  # of Newton's method, which takes about 5 if the match can be made
_MOST_HALVINGS = 20
_RIDGE = 1e-11  # products repeat, as 1·(x1·x2) does x1·x2, so the Hessian is singular
_SETTLED = 1e-12  # the largest gap between two averages of a product of orthonormal functions
_MATCHED = 1e-6  # such a gap is far below the larger rule's own error


def matched_weights(few: Rule, many: Rule, functions: Callable[[Array], Array]) -> Array | None:
    """None if no weights will do. `functions` takes inputs (columns, m) to (k, m), and spans the constant."""
    triangle = triangular((functions(many.inputs) * np.sqrt(many.weights)).T)
    sizes = np.linalg.norm(triangle, axis=0)
    sizes[sizes == 0] = 1.0
    _, singular, directions = np.linalg.svd(triangle / sizes)
    kept = singular > _DEPENDENT * singular[0]
    orthonormal = (directions[kept] / sizes / singular[kept, None]) @ functions(few.inputs)
    first, second = np.triu_indices(len(orthonormal))
    return _raked(few.weights, orthonormal[first] * orthonormal[second], (first == second).astype(float))


def _raked(weights: Array, products: Array, wanted: Array) -> Array | None:
    """Newton's method on λ, with each step halved until the gaps shrink."""
    gaps = wanted - products @ weights
    for _ in range(_MOST_STEPS):
        if np.abs(gaps).max() < _SETTLED:
            break
        rooted = products * np.sqrt(weights)
        step = np.linalg.solve(rooted @ rooted.T + _RIDGE * np.eye(len(gaps)), gaps) @ products
        for halvings in range(_MOST_HALVINGS):
            tried = weights * np.exp(step / 2**halvings)
            if np.linalg.norm(left := wanted - products @ tried) < np.linalg.norm(gaps):
                weights, gaps = tried, left
                break
        else:
            break
    return weights / weights.sum() if np.abs(gaps).max() < _MATCHED else None
