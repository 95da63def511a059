"""A model with all that it takes to predict from new rows, and its form in a saved run."""

from typing import Any, NamedTuple

import msgspec
import numpy as np

from lsqlab.arrays import Array, decode_array, encode_array
from lsqlab.config.keys import Share
from lsqlab.data.dataset import Dataset, Schema
from lsqlab.errors import LsqlabError
from lsqlab.estimators import estimator_class, registered_name
from lsqlab.estimators.base import Estimator
from lsqlab.estimators.model import LinearModel, Model, Predicted, TermsModel
from lsqlab.machine.parallel import on_threads, slices


class _Saved(msgspec.Struct):
    estimator: str  # which says the type of the model
    schema: Schema
    level: Share
    ranges: list[tuple[float, float]]
    model: Any


class _Unparsed(_Saved):
    model: msgspec.Raw


class Predictor(NamedTuple):
    model: Model
    schema: Schema
    level: float
    ranges: Array  # (columns, 2): the least and the greatest of each input in training
    estimator: str | None  # its registered name; a user's own object has none

    def predict(self, inputs: Array) -> Predicted:
        """At inputs (columns, m), in blocks. A row with a missing input is NaN throughout."""
        complete: Array = ~np.asarray(np.isnan(inputs).any(axis=0))
        if complete.all() and len(complete):
            return predict_in_blocks(self.model, inputs)
        # One row of training stands in when there is no other, to learn which columns there are.
        found = predict_in_blocks(self.model, inputs[:, complete] if complete.any() else self.ranges[:, :1])

        def spread_out(values: Array) -> Array:
            full = np.full(len(complete), np.nan)
            full[complete] = values
            return full

        details = {name: spread_out(values) for name, values in found.details.items()}
        return Predicted(spread_out(found.mean), spread_out(found.se), details)

    def as_saved(self) -> tuple[bytes | None, list[str]]:
        """As JSON, or None for a model that is not plain data; and what the saved run should say of it."""
        model = self.model.for_saving()
        if model is None or self.estimator is None:
            return None, ["The saved run cannot predict: its model is code, and a run holds only data."]
        document = _Saved(self.estimator, self.schema, self.level, self.ranges.tolist(), model)
        return msgspec.json.encode(document, enc_hook=encode_array), model.saved_notes()


def predictor_of(estimator: Estimator, model: Model, data: Dataset, level: float) -> Predictor:
    return Predictor(model, data.schema, level, data.ranges, registered_name(estimator))


def opened(saved: msgspec.Raw) -> Predictor:
    try:
        found = msgspec.json.decode(saved, type=_Unparsed)
        kind: Any = estimator_class(found.estimator).model_type | LinearModel | TermsModel
        model = msgspec.json.decode(found.model, type=kind, dec_hook=decode_array)
        ranges = np.array(found.ranges).reshape(len(found.schema.variables), 2)
        model.predict(ranges[:, :1])  # parts that do not fit together show here, not among the user's rows
    except (msgspec.DecodeError, ValueError, LookupError, TypeError) as error:
        raise LsqlabError(f"The run's model is damaged ({error}). Restore the file, or fit again.") from None
    return Predictor(model, found.schema, found.level, ranges, found.estimator)


def predict_in_blocks(model: Model, inputs: Array) -> Predicted:
    """So that memory grows with the rows alone, however wide the design."""
    blocks = slices(inputs.shape[1], model.rows_at_once())
    parts = list(on_threads(lambda rows: model.predict(inputs[:, rows]), blocks))
    if len(parts) == 1:
        return parts[0]
    return Predicted(
        np.concatenate([part.mean for part in parts]),
        np.concatenate([part.se for part in parts]),
        {name: np.concatenate([part.details[name] for part in parts]) for name in parts[0].details},
    )
