"""The points of one experiment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lsqlab.arrays import Array


class NewRows(NamedTuple):
    """Rows to predict at: inputs of shape (columns, rows), their weights and their row numbers."""

    inputs: Array
    weights: Array
    rows: Array


@dataclass(frozen=True, eq=False)
class Dataset:
    """Finite inputs of shape (columns, n), a response, and positive weights or none."""

    inputs: Array
    y: Array
    rows: Array  # each point's number among the rows of its source, from 1
    domain: tuple[float, float]  # of the first input
    names: tuple[str, ...] = ("x",)
    y_name: str = "y"
    positions: Mapping[str, int] = field(default_factory=lambda: {"x": 0})  # of the names in expressions
    weights: Array | None = None
    new: NewRows | None = None
    random_state: Mapping[str, Any] | None = None  # of the main stream, after simulating these points
    summary: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    provenance: Mapping[str, Any] = field(default_factory=dict)

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def x(self) -> Array:
        first: Array = self.inputs[0]
        return first

    @cached_property
    def total_weight(self) -> float:
        return float(self.n if self.weights is None else self.weights.sum())

    @cached_property
    def root_weights(self) -> Array | None:
        return None if self.weights is None else np.sqrt(self.weights)

    def weighted(self, values: Array, rows: slice | Array = slice(None)) -> Array:
        """Values along the last axis times √w, which turns a weighted problem into a plain one."""
        return values if self.root_weights is None else values * self.root_weights[rows]

    def unweighted(self, values: Array, rows: slice = slice(None)) -> Array:
        return values if self.root_weights is None else values / self.root_weights[rows]

    def mean(self, values: Array) -> float:
        return float(values.mean() if self.weights is None else values @ self.weights / self.total_weight)
