"""Predicting from a run's model, without its training data."""

from dataclasses import replace
from typing import Any

import msgspec

from lsqlab.config.keys import FILE_FORMAT, Settings
from lsqlab.data.load import read_new_rows
from lsqlab.errors import LsqlabError
from lsqlab.estimators.predictor import Predictor, opened
from lsqlab.experiments.predictions import at_new_rows
from lsqlab.record import Record
from lsqlab.runs.execute import finished
from lsqlab.runs.plan import read_keys

_WITH_MODELS = ("fit", "ridge", "spline")


def predictor_in(run: Record) -> Predictor:
    if isinstance(run.model, msgspec.Raw):
        return opened(run.model)
    if isinstance(run.model, Predictor):
        return run.model
    if run.experiment not in _WITH_MODELS:
        raise LsqlabError(f"A run of {run.experiment} has no model. Use one of {', '.join(_WITH_MODELS)}.")
    if run.provenance.get("own_estimators"):
        raise LsqlabError("A saved run holds no user's object. Predict from the Result that fitted it.")
    raise LsqlabError(
        "This run is in format 1, which holds no model. To get one, with the training data at hand, run "
        f"`lsqlab check --update RUN`, or `lsqlab.{run.experiment}(result.config)` in Python."
    )


def predict(run: Record, new: Any) -> Record:
    """Call within `computing`. `new` is anything that the key `predict` takes."""
    predictor = predictor_in(run)
    given = read_keys({key: run.config[key] for key in FILE_FORMAT if key in run.config}, {"predict": new})
    if "predict" not in given:
        raise LsqlabError("There is nothing to predict at. Give x values, or a file or a frame of new rows.")
    wanted = given.pop("predict")
    rows, notes, sha256 = read_new_rows(wanted, predictor.schema, Settings(**given))
    try:
        part = at_new_rows(predictor, rows)
    except (ValueError, IndexError) as error:
        if isinstance(error, LsqlabError) or not isinstance(run.model, msgspec.Raw):
            raise
        raise LsqlabError(f"The run's model is damaged ({error}). Restore the file, or fit again.") from None
    naming: dict[str, Any] = {
        key: run.summary[key] for key in ("x_name", "y_name", "x_unit", "x_origin") if key in run.summary
    }
    record = Record(naming, part.tables, part.views, [*notes, *part.notes], experiment="predict")
    record = replace(record, config={"predict": wanted} if isinstance(wanted, str) else {})
    return finished(record, {"predict_sha256": sha256} if sha256 else {})
