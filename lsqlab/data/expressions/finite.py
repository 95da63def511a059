"""Refusing values that are undefined or huge, such as log(0)."""

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import LARGEST
from lsqlab.data.dataset import Dataset
from lsqlab.errors import LsqlabError, listing


def said(value: float) -> str:
    """A value that may not be finite, as a message gives it."""
    return "undefined" if np.isnan(value) else "infinite" if np.isinf(value) else f"{value:g}"


def require_finite(values: Array, inputs: Array, what: str, data: Dataset | None = None) -> Array:
    """The values, unless one is undefined or huge, which is an error that names the point, or data's row."""
    if values.size and not (values.min() >= -LARGEST and values.max() <= LARGEST):
        at = int(np.argmin(np.abs(values) <= LARGEST))
        point = inputs.reshape(len(inputs), -1)[:, at]
        where, cure = "x = " + ", ".join(f"{value:g}" for value in point), "the range of x"
        if data is not None:
            cells = (
                f"{each.name} = {x:g}"
                for each, x in zip(data.schema.variables, point)
                if each.kind != "factor"
            )
            where = f"row {data.rows[at]}, {listing(cells)}".removesuffix(", ")
            cure = cure if data.random_state else "the rows with `where`"
        raise LsqlabError(
            f"{what} is {said(values.flat[at])} at {where}. "
            f"Change it, or {cure}, so that it stays finite and within ±{LARGEST:g}."
        )
    return values
