"""A part of a result, and the small pieces that several experiments share."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from lsqlab.arrays import Array, Table
from lsqlab.config.keys import Settings
from lsqlab.data.dataset import Dataset
from lsqlab.design.design import Design
from lsqlab.record import View
from lsqlab.simulation.truth import known_truth
from lsqlab.tables import digits_to_reproduce

CURVE_POINTS = 201
_SAMPLED_ROWS = 200  # enough to find the size of each term, to a digit


class Part(NamedTuple):
    tables: dict[str, Table]
    views: list[View]
    notes: list[str]
    summary: Mapping[str, Any] = {}


def joined(*parts: Part) -> Part:
    return Part(
        {name: table for part in parts for name, table in part.tables.items()},
        [view for part in parts for view in part.views],
        [note for part in parts for note in part.notes],
        {name: value for part in parts for name, value in part.summary.items()},
    )


def digits_for(design: Design, data: Dataset, estimates: Array) -> int:
    """How many digits to print of the coefficients, for them to give the fit again. Some rows tell that."""
    rows = np.linspace(0, data.n - 1, min(data.n, _SAMPLED_ROWS)).astype(np.intp)
    matrix = design.matrix(data.inputs[:, rows])
    return digits_to_reproduce(estimates, np.abs(matrix).max(axis=1), float(np.ptp(estimates @ matrix)))


def is_one_number(data: Dataset) -> bool:
    """Whether there is one input, and a curve can be drawn against it."""
    return len(data.names) == 1 and data.schema.variables[0].kind != "factor"


def curve_inputs(data: Dataset, count: int = CURVE_POINTS) -> Array | None:
    """An even grid on the domain, if there is one input to draw a curve against."""
    return np.linspace(*data.domain, count)[None] if is_one_number(data) else None


def true_curve(settings: Settings, data: Dataset, inputs: Array) -> Table:
    """Undefined, not an error, at a point such as the 0 of log(x), which only the picture would visit."""
    truth = known_truth(settings, data)
    return {} if truth is None else {"truth": truth.unchecked(inputs)}
