"""The estimators, by name. Each is one file, which is imported only when it is used."""

from importlib import import_module

from lsqlab.errors import LsqlabError, quoted, suggestion
from lsqlab.estimators.base import Estimator

ESTIMATORS = {
    "ols": "lsqlab.estimators.ols:Ols",
    "ridge": "lsqlab.estimators.ridge:Ridge",
    "huber": "lsqlab.estimators.huber:Huber",
    "spline": "lsqlab.estimators.spline:Spline",
    "additive": "lsqlab.estimators.additive:Additive",
    "lasso": "lsqlab.estimators.lasso:Lasso",
    "knn": "lsqlab.estimators.knn:Knn",
}


def estimator_class(name: str) -> type[Estimator]:
    if name not in ESTIMATORS:
        raise LsqlabError(f"There is no estimator {quoted(name)}. {suggestion(name, ESTIMATORS)}")
    module, _, member = ESTIMATORS[name].partition(":")
    found: type[Estimator] = getattr(import_module(module), member)
    return found


def registered_name(estimator: Estimator) -> str | None:
    """None for a user's own object."""
    place = f"{type(estimator).__module__}:{type(estimator).__name__}"
    return next((name for name, target in ESTIMATORS.items() if target == place), None)
