"""From settings that name a user's table to a Dataset, and to the new rows to predict at."""

from dataclasses import replace
from typing import Any

import numpy as np

from lsqlab.arrays import Array
from lsqlab.config.keys import Settings
from lsqlab.config.layers import IN_MEMORY, STANDARD_INPUT
from lsqlab.data.columns import Numbers
from lsqlab.data.dataset import Dataset, Mentions, NewRows, Schema, Variable
from lsqlab.data.expressions import CONSTANTS, parse
from lsqlab.data.selection import select
from lsqlab.data.sources import Source, from_file, from_memory
from lsqlab.errors import LsqlabError, listing

_SECOND, _DAY = 10**6, 86_400 * 10**6


def _described(variable: Variable) -> tuple[str, str]:
    moment = str(np.datetime64(int(variable.origin), "us")).removesuffix(".000000").removesuffix("T00:00:00")
    return "days" if variable.unit == _DAY else "seconds", moment if variable.kind == "date" else "00:00:00"


def _as_input(variable: Variable, values: Array) -> Array:
    return values if variable.kind == "number" else (values - variable.origin) / variable.unit


def _variable(name: str, column: Numbers) -> Variable:
    if column.kind == "number":
        return Variable(name)
    if column.kind == "time":
        return Variable(name, "time", 0.0, _SECOND)
    first, last = column.values.min(), column.values.max()
    in_days = last - first >= 2 * _DAY or not (column.values % _DAY).any()
    return Variable(name, "date", float(first), _DAY if in_days else _SECOND)


def _x_names(source: Source, settings: Settings) -> list[str]:
    """A comma separates names, unless a column has that very name."""
    if isinstance(settings.x, str):
        return [settings.x] if source.find(settings.x) is not None else _split(settings.x)
    return list(settings.x or [])


def _split(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _roles(source: Source, settings: Settings, variables: list[str]) -> tuple[list[int], dict[str, int], int]:
    """The input columns, the input that each name in an expression means, and the response column."""
    xs, y = [source.require(name) for name in _x_names(source, settings)], settings.y
    response = source.find("y") if y is None else source.require(y)
    others = sorted({j for j, name in enumerate(source.names) if name} - {response, *xs})
    variables = [name for name in variables if name not in CONSTANTS or source.find(name) is not None]
    if not xs and ("x" in variables or not variables):
        named = source.find("x")
        xs = [named] if named is not None else others[:1] if len(others) == 1 + (response is None) else []
        others = [j for j in others if j not in xs]
    if response is None and len(others) == 1:
        response = others[0]
    if response is None or not (xs or variables):
        raise LsqlabError(
            f"{source.label}: say which columns to use, with --x and --y. It has: "
            f"{listing(source.names, 30)}."
        )
    means = {"x": xs[0]} if len(xs) == 1 else {}
    means |= {name: source.require(name) for name in variables if name not in means}
    inputs = xs + [j for j in dict.fromkeys(means.values()) if j not in xs]
    return inputs, {name: inputs.index(j) for name, j in means.items()}, response


def load_dataset(settings: Settings, table: Any = None, mentions: Mentions | None = None) -> Dataset:
    """`table` holds the columns when they are in memory."""
    texts = [*(settings.terms or []), *([settings.truth] if isinstance(settings.truth, str) else [])]
    variables = list(dict.fromkeys(name for text in texts for name in parse(text).variables.values()))
    if table is not None:
        source = from_memory(table, "data")
    elif settings.data == IN_MEMORY:
        raise LsqlabError("This run's data were in memory. Pass them again as `data`.")
    else:
        xs = [settings.x, *_split(settings.x)] if isinstance(settings.x, str) else settings.x or ["x"]
        wanted = [
            *xs,
            settings.y or "y",
            *variables,
            *(settings.where or {}),
            *filter(None, [settings.weights]),
        ]
        source = from_file(str(settings.data), wanted, settings.sheet)
    inputs, positions, response = _roles(source, settings, variables)
    indices = [*inputs, response, *([source.require(settings.weights)] if settings.weights else [])]
    columns, rows, dropped, notes = select(
        source, indices, settings, weights_last=bool(settings.weights), filtered=True
    )
    for j, column in list(zip(indices, columns))[len(inputs) :]:
        if column.kind != "number":
            raise LsqlabError(
                f"{source.label}: column {source.names[j]!r} holds a {column.kind}, which can only be an x."
            )
    names = [source.names[j] for j in inputs]
    axes = [_variable(name, column) for name, column in zip(names, columns)]
    summary: dict[str, Any] = {"rows_dropped": dropped}
    for at, (name, axis) in enumerate(zip(names, axes)):
        if axis.kind != "number":
            unit, origin = _described(axis)
            notes.append(f"{name} is in {unit} since {origin}.")
            summary |= {} if at else {"x_unit": unit, "x_origin": origin}
    values = np.array([_as_input(axis, column.values) for axis, column in zip(axes, columns)])
    data = Dataset(
        values,
        columns[len(inputs)].values,
        rows,
        (float(values[0].min()), float(values[0].max())),
        Schema(tuple(axes), positions, source.names[response], settings.weights),
        columns[-1].values if settings.weights else None,
        summary=summary,
        notes=tuple(notes),
        provenance={"data_sha256": source.sha256} if source.sha256 else {},
    )
    return with_new_rows(data, settings)


def with_new_rows(data: Dataset, settings: Settings) -> Dataset:
    """The dataset with the rows of `predict`."""
    if settings.predict is None:
        return data
    if settings.predict == settings.data == STANDARD_INPUT:
        raise LsqlabError("data and predict cannot both be standard input. Put one in a file.")
    new, notes, sha256 = read_new_rows(settings.predict, data.schema, settings)
    return replace(
        data,
        new=new,
        notes=(*data.notes, *(f"In predict: {note}" for note in notes)),
        provenance={**data.provenance, **({"predict_sha256": sha256} if sha256 else {})},
    )


def read_new_rows(wanted: Any, schema: Schema, settings: Settings) -> tuple[NewRows, list[str], str | None]:
    """The rows of a checked `predict` value, notes on them, and their file's hash."""
    names = [variable.name for variable in schema.variables]
    if isinstance(wanted, str):
        source = from_file(wanted, [*names, "x"], None)
    elif isinstance(wanted, list) and len(names) > 1:
        raise LsqlabError(
            f"predict needs a value for each of {listing(names)}. Give a file with those columns."
        )
    else:
        source = from_memory(wanted if isinstance(wanted, dict) else {names[0]: wanted}, "predict")
    if len(names) == 1 and source.find(names[0]) is None and source.names in (["x"], ["column1"]):
        indices = [0]
    else:
        indices = [source.require(name) for name in names]
    weight = source.find(settings.weights) if settings.weights else None
    indices += [] if weight is None else [weight]
    columns, rows, _, notes = select(
        source, indices, settings, weights_last=weight is not None, filtered=False
    )
    inputs = []
    for name, axis, column in zip(names, schema.variables, columns):
        if column.kind not in ("number", axis.kind):
            raise LsqlabError(
                f"predict gives a {column.kind} for {name}. Give a {axis.kind}, as in the data."
            )
        inputs.append(column.values if column.kind == "number" else _as_input(axis, column.values))
    weights = np.ones(len(rows)) if weight is None else columns[-1].values
    return NewRows(np.array(inputs), weights, rows), notes, source.sha256
