"""Predicting from a run's model, without its training data."""

import os
from typing import Any

import msgspec

from lsqlab.config.keys import FILE_FORMAT, Settings
from lsqlab.config.layers import STANDARD_INPUT, checked_value
from lsqlab.data.new_rows import read_new_rows
from lsqlab.errors import LsqlabError
from lsqlab.estimators.predictor import Predictor, opened
from lsqlab.experiments.inverse import inverse
from lsqlab.experiments.parts import Part, joined
from lsqlab.experiments.predictions import at_new_rows
from lsqlab.record import Record
from lsqlab.runs.execute import finished
from lsqlab.runs.plan import read_keys
from lsqlab.runs.store import digests_of

_WITH_MODELS = ("fit", "ridge", "spline")
_NAMING: tuple[str, ...] = ("x_name", "y_name", "x_unit", "x_origin")  # what printing needs of the summary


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


def _require_file(path: str, predictor: Predictor) -> None:
    """Text that is not a file was probably meant as values."""
    if path == STANDARD_INPUT or os.path.exists(path):  # noqa: PTH110 - it never raises
        return
    columns = ", ".join(f"{variable.name}: [...]" for variable in predictor.schema.variables)
    raise LsqlabError(
        f"{path}: there is no such file. Give a file of new rows, or values as '{{{columns}}}'."
    )


def predict(run: Record, new: Any = None, readings: Any = None) -> Record:
    """Call within `computing`. `new` is what the key `predict` takes, and `readings` what `inverse` does."""
    predictor, parts, config = predictor_in(run), [], {}
    hashes = {f"model_{key}": digest for key, digest in digests_of(run).items()}
    if new is None and readings is None:
        raise LsqlabError("There is nothing to predict at. Give x values, or a file or a frame of new rows.")
    if isinstance(new, str | os.PathLike) and isinstance(new := checked_value("predict", new), str):
        _require_file(new, predictor)
        config["predict"] = new  # a file, which no output may replace
    if new is not None:
        reading = read_keys({key: run.config[key] for key in FILE_FORMAT if key in run.config}, {})
        rows, notes, sha256 = read_new_rows(new, predictor.schema, Settings(**reading))
        parts += [Part({}, [], notes), at_new_rows(predictor, rows)]
        hashes |= {"predict_sha256": sha256} if sha256 else {}
    if readings is not None:
        parts.append(inverse(predictor, checked_value("inverse", readings)))
    found, naming = joined(*parts), {key: run.summary[key] for key in _NAMING if key in run.summary}
    return finished(Record(naming, found.tables, found.views, found.notes, config, "predict"), hashes)
