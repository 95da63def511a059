"""From settings that name a user's table to a Dataset."""

from dataclasses import replace
from typing import Any

import numpy as np

from lsqlab.config.keys import Settings
from lsqlab.config.layers import STANDARD_INPUT
from lsqlab.data.columns import units
from lsqlab.data.columns.reading import Column
from lsqlab.data.conditions import conditions_of, held_out, keep_where
from lsqlab.data.dataset import ROW, Dataset, Mentions, NewRows, Schema, Variable
from lsqlab.data.new_rows import another_table, read_new_rows
from lsqlab.data.points import Points, complete_points
from lsqlab.data.roles import Roles, aliases_of, expressions_of, roles_of, wanted_names
from lsqlab.data.scoring_rows import is_apart, with_test_table
from lsqlab.data.sources.opening import opened
from lsqlab.data.sources.source import Source
from lsqlab.data.summaries.search import refuse_summary_rows
from lsqlab.data.table import Table
from lsqlab.data.variables import as_input, input_column, variable_of
from lsqlab.errors import LsqlabError, counted, listing
from lsqlab.groups import numbered
from lsqlab.notes import Routine


def load_dataset(settings: Settings, table: Any = None, mentions: Mentions | None = None) -> Dataset:
    """`table` holds the columns when they are in memory, and `mentions` are those of a formula."""
    piped = [key for key in ("data", "test", "predict") if getattr(settings, key) == STANDARD_INPUT]
    if len(piped) > 1:
        raise LsqlabError(f"{piped[0]} and {piped[1]} cannot both be standard input. Put one in a file.")
    apart = is_apart(settings, mentions)
    test = [] if apart else conditions_of(settings.test)
    wanted = wanted_names(settings, mentions, [*conditions_of(settings.where), *test])
    with opened("data", settings.data if table is None else table, wanted, settings) as source:
        _require_lines(source, settings)
        roles = roles_of(source, settings, mentions, test)
        columns = Table(source, roles.used, roles.as_text, settings)
    data = _dataset(columns, roles).with_source("data", columns.notes, source.sha256)
    columns.release()
    for expression in expressions_of(settings):
        if expression.text not in expression.variables.values() or expression.text == settings.truth:
            # One row is enough to refuse arithmetic on labels.
            expression(data.inputs[:, :1], data.positions, data.schema.variables)
    if apart:
        with another_table("test", settings.test, settings) as keys:
            data = with_test_table(data, keys, wanted)
    return with_new_rows(data, settings)


def _require_lines(source: Source, settings: Settings) -> None:
    if not source.laid_out and (settings.lines or settings.header):
        key = "lines" if settings.lines else "header"
        raise LsqlabError(
            f"{source.label} has named columns and no lines, so `{key}` does not apply. "
            "Remove it, and choose rows with `where`."
        )


def _points(table: Table, roles: Roles) -> tuple[Points, dict[str, Column]]:
    """The points, and the columns of `time` and `cluster`."""
    inputs = {j: input_column(table, j, j in roles.labels) for j in roles.inputs}
    others = {}
    if roles.time is not None:
        kind = table.kind(roles.time)
        others["time"] = table.column(roles.time, "number" if kind == "factor" else kind)
    if roles.cluster is not None:
        others["cluster"] = table.column(roles.cluster, "factor")
    refuse_summary_rows(table, [*roles.inputs, *roles.response.columns.values()])
    for key, column in others.items():
        table.drop(table.source.name(getattr(roles, key)), np.isnan(column.values))
    points = complete_points(table, inputs, roles.response, roles.weights)
    return points._replace(inputs=[inputs[j] for j in roles.inputs]), others


def _dataset(table: Table, roles: Roles) -> Dataset:
    source = table.source
    table.aliases |= aliases_of(source, roles.inputs)
    keep_where(table, roles.where)
    points, others = _points(table, roles)
    table.require_rows()
    held = held_out(table, roles.test)
    table.note_dropped()
    if table.settings.date_format and not table.has_moments:
        table.note(f"No used column fits the date_format {table.settings.date_format!r}.")
    training = table.keep & ~held
    rows = slice(None) if training.all() else training
    variables = [variable_of(source.name(j), column, rows) for j, column in zip(roles.inputs, points.inputs)]
    schema = _schema(variables, roles)
    summary = {"rows_dropped": table.dropped} | _scale("x", schema.variables[0])
    placed = {}
    for key, column in others.items():
        variable = variable_of(source.name(getattr(roles, key)), column, rows)
        placed[key] = as_input(table, column, variable, np.flatnonzero(training))
        summary |= _scale(key, variable)
    for each in variables:
        if scale := _scale("x", each):
            text = "{} is in {} since {}".format(each.name, *scale.values())
            table.note(Routine(f"{text}.", text))
    return replace(
        points.dataset(schema, training),
        test=points.dataset(schema, held) if roles.test else None,
        time=placed.get("time"),
        cluster=numbered(placed["cluster"])[1] if "cluster" in placed else None,
        summary=summary,
    )


def _schema(variables: list[Variable], roles: Roles) -> Schema:
    weights, columns = (roles.weights.text, tuple(roles.weights.columns)) if roles.weights else (None, ())
    return Schema(tuple(variables) or (ROW,), roles.positions, roles.response.text, weights, columns)


def _scale(key: str, variable: Variable) -> dict[str, Any]:
    if variable.kind not in ("date", "time"):
        return {}
    return dict(zip((f"{key}_unit", f"{key}_origin"), units.described(variable)))


def with_new_rows(data: Dataset, settings: Settings) -> Dataset:
    """The dataset with the complete rows of `predict`."""
    if settings.predict is None:
        return data
    new, notes, sha256 = read_new_rows(settings.predict, data.schema, settings)
    gaps = np.isnan(new.inputs)
    complete = ~gaps.any(axis=0)
    if not complete.all():
        lacking = listing(name for name, missing in zip(data.names, gaps) if missing.any())
        if not complete.any():
            raise LsqlabError(
                f"predict: 0 rows can be used ({lacking} has missing values). Give a complete row."
            )
        notes.append(
            f"Dropped {counted(np.count_nonzero(~complete), 'row')} with a missing value in {lacking}."
        )
        new = NewRows(new.inputs[:, complete], new.weights[complete], new.rows[complete])
    return replace(data, new=new).with_source("predict", notes, sha256)
