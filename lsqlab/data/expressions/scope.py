"""What the names in an expression stand for."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from lsqlab.arrays import Array
from lsqlab.data.columns import units
from lsqlab.data.dataset import Variable
from lsqlab.data.spelling import dates, labels
from lsqlab.errors import LsqlabError, listing, quoted


class Literal(NamedTuple):
    """What a column is compared with, as it was written."""

    text: str
    is_number: bool


class Scope(Protocol):
    """The columns that an expression is evaluated on."""

    def has(self, name: str) -> bool: ...
    def numbers(self, name: str) -> Array: ...
    def compare(self, name: str, test: np.ufunc, literal: Literal) -> Array: ...


def indicator(test: np.ufunc, left: Any, right: Any) -> Array:
    """1 or 0, and NaN where either side is missing."""
    return np.where(np.isnan(left) | np.isnan(right), np.nan, test(left, right))


def stated_moment(name: str, kind: str, literal: Literal, date_format: str | None = None) -> Array:
    found = None if literal.is_number and not date_format else dates.stated(literal.text, kind, date_format)
    if found is None:
        example = "2024-01-31" if kind == "date" else "09:30:00"
        raise LsqlabError(
            f"{name} holds a {kind}, and cannot be compared with {literal.text}. "
            f'Write one such as "{example}".'
        )
    return found


class ModelInputs(NamedTuple):
    """The inputs of a model, of shape (columns, ...)."""

    inputs: Array
    positions: Mapping[str, int]
    variables: Sequence[Variable]
    expression: str

    def has(self, name: str) -> bool:
        return name in self.positions

    def _variable(self, name: str) -> Variable:
        return self.variables[self.positions[name]] if self.variables else Variable(name)

    def numbers(self, name: str) -> Array:
        variable = self._variable(name)
        if variable.kind == "factor" and not variable.is_boolean:
            raise LsqlabError(
                f"{quoted(self.expression)}: {name} holds labels ({listing(variable.levels, 4)}). "
                f'Use it in a `formula`, or compare it, as in {name} == "{variable.levels[-1]}".'
            )
        values: Array = self.inputs[self.positions[name]]
        return values

    def compare(self, name: str, test: np.ufunc, literal: Literal) -> Array:
        variable, values = self._variable(name), self.inputs[self.positions[name]]
        if literal.is_number and (variable.kind != "factor" or variable.is_boolean):
            return indicator(test, values, float(literal.text))
        if variable.kind in ("date", "time"):
            moment = stated_moment(name, variable.kind, literal)
            return indicator(test, values, units.in_units(variable, moment)[0])
        if variable.kind == "number":
            raise LsqlabError(f"{quoted(self.expression)}: {name} holds numbers. Compare it with a number.")
        position = labels.position_of(literal.text, variable.levels)
        if position is None:
            raise LsqlabError(
                f"{quoted(self.expression)}: {name} has no level {literal.text!r}. "
                f"It has: {listing(variable.levels)}."
            )
        return indicator(test, values if test in (np.equal, np.not_equal) else self.numbers(name), position)
