"""Rows to predict at, read as the training rows were. Only the schema is needed, not the training data."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from msgspec.structs import replace

from lsqlab.arrays import Array
from lsqlab.config.keys import Settings
from lsqlab.config.layers import checked_value
from lsqlab.config.tables import Held, is_table
from lsqlab.data.dataset import NewRows, Schema
from lsqlab.data.expressions.parsing import parse
from lsqlab.data.points import evaluated, require_not_negative
from lsqlab.data.roles import Measure
from lsqlab.data.sources.opening import opened
from lsqlab.data.sources.source import Source
from lsqlab.data.table import Table
from lsqlab.data.variables import as_input, column_like, table_like
from lsqlab.errors import LsqlabError, listing


@contextmanager
def another_table(key: str, given: Any, settings: Settings) -> Iterator[Settings]:
    """The keys that apply to a table other than `data`. A refusal that names another says so."""
    listed = isinstance(given, dict) and all(isinstance(column, list) for column in given.values())
    if listed and not any("," in str(cell) for column in given.values() for cell in column):
        settings = replace(settings, decimal="point")  # a config holds its numbers as text
    try:
        yield replace(settings, header=None, lines=None, sheet=None)
    except LsqlabError as error:
        if not re.search(r"`(--)?(header|lines|sheet)\b", str(error)):
            raise
        advice = f"Save the {key} rows alone, under one line of names"
        raise LsqlabError(f"{error}\n`header`, `lines` and `sheet` apply only to `data`. {advice}.") from None


def _as_table(wanted: Any, names: list[str]) -> Any:
    """A path, or columns. Bare values are the one input, and a 2-D array has the inputs in their order."""
    if isinstance(wanted, str | os.PathLike):
        wanted = checked_value("predict", wanted)
    wanted = wanted.table if isinstance(wanted, Held) else wanted
    if isinstance(wanted, Mapping):
        return {name: _listed(values) for name, values in wanted.items()}
    if isinstance(wanted, str) or is_table(wanted):
        return wanted
    wanted = _listed(wanted)
    if isinstance(wanted, list | tuple) and wanted and isinstance(wanted[0], Mapping):
        return {name: [row.get(name) for row in wanted] for name in wanted[0]}
    if isinstance(wanted, list | tuple) and wanted and np.ndim(wanted[0]):
        wanted = np.array(wanted, object)
    if getattr(wanted, "ndim", 1) == 2 and wanted.shape[1] == len(names):
        return {name: wanted[:, j] for j, name in enumerate(names)}
    if len(names) > 1 or getattr(wanted, "ndim", 1) != 1:
        raise LsqlabError(
            f"predict needs a value for each of {listing(names)}. Give a file or a table with those columns."
        )
    return {names[0]: wanted}


def _listed(values: Any) -> Any:
    if isinstance(values, np.ndarray):
        return np.atleast_1d(values)
    return values if hasattr(values, "__len__") and not isinstance(values, str) else [values]


def _indices(source: Source, names: list[str]) -> list[int]:
    if len(names) == 1 and source.find(names[0]) is None and source.names in (["x"], ["column1"]):
        return [0]
    return [source.require(name) for name in names]


def _weight_measure(source: Source, schema: Schema, indices: list[int]) -> Measure | None:
    """None if the new rows lack a column that the weights need."""
    inputs = {variable.name: j for variable, j in zip(schema.variables, indices)}
    inputs |= {name: indices[at] for name, at in schema.positions.items()}
    columns = {}
    for name in schema.weight_columns:
        if (index := source.find(name)) is None and (index := inputs.get(name)) is None:
            return None
        columns[name] = index
    text = str(schema.weights)
    return Measure(text, columns, None if text in columns else parse(text))


def _weights(table: Table, schema: Schema, measure: Measure | None) -> Array:
    if measure is None:
        return np.full(len(table.keep), np.nan if schema.weights else 1.0)
    table.aliases |= measure.columns
    weights, _ = evaluated(table, measure)
    if measure.expression is None:
        require_not_negative(table, measure, weights)
    return np.where(np.isfinite(weights) & (weights > 0), weights, np.nan)


def read_new_rows(wanted: Any, schema: Schema, settings: Settings) -> tuple[NewRows, list[str], str | None]:
    """One row for each new row, in order; notes on them; and their file's hash."""
    names = [variable.name for variable in schema.variables]
    given = _as_table(wanted, names)
    with (
        another_table("predict", given, settings) as keys,
        opened("predict", given, [*names, "x"], keys) as source,
    ):
        if not source.names:
            raise LsqlabError(f"{source.label} has no columns. Give at least one.")
        indices = _indices(source, names) if schema.columns else [0]  # any column counts the rows
        measure = _weight_measure(source, schema, indices) if schema.weights else None
        table = table_like(source, schema, indices, measure.columns.values() if measure else (), keys)
    if not len(table.keep) and source.sha256:  # an empty frame has an empty answer
        raise LsqlabError(f"{source.label} has no rows. Give at least one.")
    inputs = np.ones((len(names), len(table.keep)))
    with np.errstate(all="ignore"):
        for values, j, variable in zip(inputs, indices, schema.columns):
            values[:] = as_input(table, column_like(table, j, variable), variable, slice(None))
        weights = _weights(table, schema, measure)
    return NewRows(inputs, weights, np.arange(1, len(weights) + 1)), table.notes, source.sha256
