"""Why an estimator's repetitions gave no fit."""

from lsqlab.errors import FitError
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.stage import Stage
from lsqlab.simulation.repetitions import Repetitions

USUAL_CAUSES = "Usually a redrawn design lost rank, an iteration did not settle, or a prediction was NaN."


def cause(estimator: Estimator, stage: Stage, repetitions: Repetitions) -> str:
    """The estimator's own words if it refuses the first training set, which a simulation only counts."""
    data = next(next(repetitions.draws(0, 1)).datasets(stage.data))
    try:
        estimator.fit(stage.design, data)
    except FitError as error:
        return f"In the first: {error}"
    return USUAL_CAUSES
