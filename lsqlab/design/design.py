"""A design: the user's terms, and well-conditioned working columns with the same span."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array


class Design(NamedTuple):
    """Knots and scaling are frozen on the training x.

    With W the working columns and A the user's, A = W·from_user, and coefficients convert as
    β = to_user·γ. When `constant` names the constant term, the first working column is 1.
    """

    terms: tuple[str, ...]
    fill: Callable[[Array, Array], None]  # writes W for inputs (columns, m) into an array (b, m)
    to_user: Array
    from_user: Array
    constant: int | None = 0
    rounding: Array | float = 0.0  # the absolute error of each working column's entries
    ordered: bool = False  # whether its leading parts are fitted too, so that columns may not be reordered
    direct: Callable[[Array], Array] | None = None  # A itself, (b, m), if it is well conditioned off the data
    known_rank: int | None = None  # set when exactly this many leading columns are independent

    @property
    def size(self) -> int:
        return len(self.terms)

    def columns(self, inputs: Array) -> Array:
        """The working columns as rows: shape (b, m)."""
        out = np.empty((self.size, inputs.shape[1]))
        self.fill(inputs, out)
        return out


def constant_plus(names: list[str], functions: Callable[[Array], Array], rounding: float = 1e-14) -> Design:
    """A constant, then functions of x that are of size about 1 and fit to be solved in as they are."""

    def fill(inputs: Array, out: Array) -> None:
        out[0] = 1.0
        if names:
            out[1:] = functions(inputs[0])

    identity = np.eye(len(names) + 1)
    return Design(("1", *names), fill, identity, identity, rounding=rounding * len(identity))


def unit_interval(x: Array, domain: tuple[float, float]) -> Array:
    """x with the domain mapped to [0, 1]."""
    return (x - domain[0]) / (domain[1] - domain[0] or 1.0)
