"""The points of one experiment."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
from msgspec import Struct

from lsqlab.arrays import Array, are_distinct
from lsqlab.data.spelling.labels import truth_of
from lsqlab.groups import numbered
from lsqlab.machine.passes import filled
from lsqlab.streams import Purpose, stream

_SAMPLE = 2**15  # rows; if each x came twice among 10⁸, so many would hold five ties


class Variable(Struct, frozen=True, omit_defaults=True):
    """How a column becomes an input.

    A date or time is (value − origin)/unit, in microseconds. A factor is the position of its level,
    from 0, so the baseline is 0.
    """

    name: str
    kind: Literal["number", "date", "time", "factor"] = "number"
    origin: float = 0.0
    unit: int = 1
    levels: tuple[str, ...] = ()
    nanoseconds: int = 0  # of the origin, beyond its microseconds
    decimal_comma: bool = False  # whether the training file wrote its numbers so

    @property
    def is_boolean(self) -> bool:
        """Whether the levels are false and true, so that their positions are 0 and 1."""
        return len(self.levels) == 2 and list(map(truth_of, self.levels)) == [False, True]


ROW = Variable("row")  # the one input of a model that names none


class Schema(Struct, frozen=True):
    """What it takes to read new rows as the training rows were read. It is saved with a model."""

    variables: tuple[Variable, ...] = (Variable("x"),)  # one for each input
    # The input that each name in an expression means.
    positions: dict[str, int] = msgspec.field(default_factory=lambda: {"x": 0})
    y_name: str = "y"
    weights: str | None = None  # a column or an expression
    weight_columns: tuple[str, ...] = ()  # the names in `weights` that are columns, or `weights` itself

    @property
    def columns(self) -> tuple[Variable, ...]:
        """The variables that are read from a table. A model such as `y ~ 1` has only the rows' numbers."""
        return () if self.variables == (ROW,) and not self.positions else self.variables


class Mentions(NamedTuple):
    """The columns that a formula asks for."""

    response: str  # a column or an expression
    names: tuple[str, ...]  # on the right-hand side, in order
    labels: tuple[str, ...] = ()  # those that it calls factors, whatever their cells look like
    rest: bool = False  # whether it has a dot, for every other column
    without: tuple[str, ...] = ()  # those that it takes out of the dot


class NewRows(NamedTuple):
    """Rows to predict at. An incomplete row has NaN inputs, and a weight that nobody gave is NaN."""

    inputs: Array  # (columns, rows)
    weights: Array
    rows: Array


@dataclass(frozen=True, eq=False)
class Dataset:
    """Finite inputs of shape (columns, n), a response, and positive weights or none."""

    inputs: Array
    y: Array
    rows: Array  # each point's number among the rows of its source, from 1
    domain: tuple[float, float]  # of the first input
    schema: Schema = field(default_factory=Schema)
    weights: Array | None = None
    new: NewRows | None = None
    test: "Dataset | None" = None  # the rows that were held out
    time: Array | None = None  # the column `time`, as numbers
    cluster: Array | None = None  # each row's cluster, numbered from 0
    random_state: Mapping[str, Any] | None = None  # of the main stream, after simulating these points
    summary: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    provenance: Mapping[str, Any] = field(default_factory=dict)

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.schema.variables)

    @property
    def positions(self) -> Mapping[str, int]:
        return self.schema.positions

    @property
    def y_name(self) -> str:
        return self.schema.y_name

    @property
    def x(self) -> Array:
        first: Array = self.inputs[0]
        return first

    @cached_property
    def total_weight(self) -> float:
        return float(self.n if self.weights is None else self.weights.sum())

    @cached_property
    def root_weights(self) -> Array | None:
        if (weights := self.weights) is None:
            return None
        return filled(lambda rows, out: np.sqrt(weights[rows], out=out), self.n)

    @cached_property
    def weight_ratio(self) -> float:
        """The largest weight over the smallest."""
        return 1.0 if self.weights is None else float(self.weights.max()) / float(self.weights.min())

    @cached_property
    def ranges(self) -> Array:
        """Each input's least and greatest value: (columns, 2)."""
        return np.stack([self.inputs.min(axis=1), self.inputs.max(axis=1)], axis=1)

    @cached_property
    def x_is_distinct(self) -> bool:
        return are_distinct(self.x)

    @cached_property
    def x_order(self) -> Array:
        """The rows by their x. Ties come in any order."""
        return np.argsort(self.x)

    @cached_property
    def x_looks_distinct(self) -> bool:
        """In a sample of very many rows, which spares sorting them all."""
        rows = stream(0, Purpose.CHECKS).choice(self.n, _SAMPLE, replace=False, shuffle=False)
        return are_distinct(self.x[rows])

    def with_source(self, key: str, notes: Iterable[str], sha256: str | None) -> "Dataset":
        """With the notes on the table that a key gave, and its hash if it was a file."""
        if key != "data":
            notes = [type(note)(f"In {key}: {note}") for note in notes]  # a routine note stays one
        hashes = {f"{key}_sha256": sha256} if sha256 else {}
        return replace(self, notes=(*self.notes, *notes), provenance={**self.provenance, **hashes})

    def taken(self, rows: Array | slice) -> "Dataset":
        """Some of the points, with the same schema and domain."""
        optional = {"weights": self.weights, "time": self.time, "cluster": self.cluster}
        parts: dict[str, Any] = {
            name: values[rows] for name, values in optional.items() if values is not None
        }
        if self.cluster is not None:
            parts["cluster"] = numbered(parts["cluster"])[1]
        return replace(self, inputs=self.inputs[:, rows], y=self.y[rows], rows=self.rows[rows], **parts)

    def leading(self, count: int) -> "Dataset":
        """With only so many first inputs; or with none, the rows' numbers."""
        positions = {name: at for name, at in self.positions.items() if at < count}
        variables = self.schema.variables[:count] or (ROW,)
        schema = msgspec.structs.replace(self.schema, variables=variables, positions=positions)
        inputs = self.inputs[:count] if count else self.rows[None].astype(float)
        return replace(self, inputs=inputs, schema=schema, new=None, test=None)

    def weighted(self, values: Array, rows: slice | Array = slice(None)) -> Array:
        """Values along the last axis times √w, which turns a weighted problem into a plain one."""
        return values if self.root_weights is None else values * self.root_weights[rows]

    def unweighted(self, values: Array, rows: slice | Array = slice(None)) -> Array:
        return values if self.root_weights is None else values / self.root_weights[rows]

    def mean(self, values: Array) -> float:
        return float(values.mean() if self.weights is None else values @ self.weights / self.total_weight)
